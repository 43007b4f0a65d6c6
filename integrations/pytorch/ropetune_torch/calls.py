"""Decides, for each call of a model's rotation, whether the kernel takes it or leaves it."""

import contextlib
import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack
from torch._C._functorch import is_functorch_wrapped_tensor
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.utils._python_dispatch import _disable_current_modes

from .conventions import Form, Layout, convention
from .rope_op import has_tangent

_SIGNATURES = ([Tensor] * 4, [Tensor] * 3)  # Q and K, or one of them; then cos and sin
_TYPES = (torch.float32, torch.float16, torch.bfloat16)


class Prepared(NamedTuple):
    """The arguments of `conventions.rotate` that follow Q and K."""

    cos: Tensor
    sin: Tensor
    layout: Layout
    heads_first: bool


class _Kept:
    """A decision that holds until one of its tables is changed or freed.

    The checks cost more than a token's rotation, and a model's layers share their tables.
    """

    def __init__(self, key: Hashable, cos: Tensor, sin: Tensor, decision: Prepared | str) -> None:
        self.decision = decision
        # A version counts changes in place, which PyTorch does not do in inference mode.
        counted = not (cos.is_inference() or sin.is_inference())
        self.versions = (cos._version, sin._version) if counted else None
        self.tables = [weakref.ref(t, lambda _: _decisions.pop(key, None)) for t in (cos, sin)]


_decisions: dict[Hashable, _Kept] = {}


def decide(
    stock: Callable[..., Any], given: tuple[Any, ...], options: dict[str, Any]
) -> Prepared | str:
    """How to rotate so as to get `stock(*given, **options)`, or the reason to leave it that."""
    unsqueeze_dim = options.get("unsqueeze_dim")
    known_options = 0 if unsqueeze_dim is None else 1
    if len(options) != known_options or [*map(type, given)] not in _SIGNATURES:
        return "the arguments are not plain tensors in the usual order"
    heads, cos, sin = given[:-2], given[-2], given[-1]
    if cos.requires_grad or sin.requires_grad:
        return "cos or sin needs a gradient"
    if has_tangent(given):
        return "forward-mode differentiation is in use"
    if _are_functorch_transforms_active() and any(map(is_functorch_wrapped_tensor, given)):
        return "a transform of torch.func is in use"
    observed = _len_torch_dispatch_stack() > 0  # by a TorchDispatchMode
    if _is_tracing() or (observed and get_proxy_mode()):
        return "the model is being traced"

    q, k = heads[0], heads[-1]
    key = stock, id(cos), id(sin), len(heads), unsqueeze_dim, q.shape, k.shape, q.dtype, k.dtype
    kept = _decisions.get(key)
    if kept is None or (kept.versions and kept.versions != (cos._version, sin._version)):
        # Selective checkpointing expects to see the same operators when it runs a layer again.
        with _disable_current_modes() if observed else contextlib.nullcontext():
            decision = _prepare(stock, heads, cos, sin, unsqueeze_dim)
        kept = _decisions[key] = _Kept(key, cos, sin, decision)
    return kept.decision


def _prepare(
    stock: Callable[..., Any],
    heads: tuple[Tensor, ...],
    cos: Tensor,
    sin: Tensor,
    unsqueeze_dim: int | None,
) -> Prepared | str:
    if not cos.is_cpu:
        return f"the device is {cos.device}"
    if cos.dtype not in _TYPES:
        return f"the type is {cos.dtype}"
    if any(x.dtype != cos.dtype for x in (*heads, sin)):
        return "Q, K, cos and sin differ in type"
    if cos.dim() not in (2, 3) or cos.shape != sin.shape or any(x.dim() != 4 for x in heads):
        return "the shapes are unusual"

    batch, _, _, head_dim = heads[0].shape
    form = Form(len(heads), head_dim, cos.shape[-1], cos.dim(), unsqueeze_dim)
    # Detached, a view does not keep its table alive, and so not its decision either.
    cos, sin = (t.detach() if t.dim() == 3 else t.detach()[None] for t in (cos, sin))
    table_batch, tokens, _ = cos.shape
    token_axis = 2 if form.heads_first else 1
    shapes = {(x.shape[0], x.shape[token_axis], x.shape[3]) for x in heads}
    if shapes != {(batch, tokens, head_dim)} or table_batch not in (1, batch):
        return "the tables do not have one row for each token"

    found = convention(stock, form)
    if not found:
        return "the kernel does not compute this rotation"
    packing, layout = found
    cosines, sines = packing.split(cos), packing.split(sin)
    if packing.copies == 2 and not (torch.equal(*cosines) and torch.equal(*sines)):
        return "the two elements of a pair have different angles"
    return Prepared(cosines[0], sines[0], layout, form.heads_first)
