"""A tuned header as a PyTorch operator, `rope`, and `patch` to make a transformers model use it."""

from .patching import Counts, counts, patch, unpatch
from .rope_op import rope

__all__ = ["Counts", "counts", "patch", "rope", "unpatch"]
