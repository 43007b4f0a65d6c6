"""What the tests of the PyTorch adapter share."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

VIEWS = {
    "dense": lambda b, h, s, d, draw: draw(b, h, s, d),
    "transposed": lambda b, h, s, d, draw: draw(b, s, h, d).transpose(1, 2),
    "of a fused qkv": lambda b, h, s, d, draw: draw(b, s, 3, h, d)[:, :, 1].transpose(1, 2),
    "sliced": lambda b, h, s, d, draw: draw(b, h, 2 * s, d + 3)[:, :, ::2, 1 : d + 1],
    "expanded": lambda b, h, s, d, draw: draw(1, 1, s, d).expand(b, h, s, d),
    "scattered": lambda b, h, s, d, draw: draw(b, h, d, s).transpose(2, 3),
}


class Calls(TorchDispatchMode):
    """Counts the calls of our operator."""

    count = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.count += op.namespace == "ropetune"
        return op(*args, **kwargs or {})


def reference(x, cos, sin, interleaved):
    pairs = torch.arange(cos.shape[-1])
    first, second = (2 * pairs, 2 * pairs + 1) if interleaved else (pairs, pairs + len(pairs))
    x, cos, sin = x.double(), cos.double()[:, None], sin.double()[:, None]
    x0, x1 = x[..., first], x[..., second]
    return x.index_copy(3, first, x0 * cos - x1 * sin).index_copy(3, second, x1 * cos + x0 * sin)


def inputs(view="transposed", dtype=torch.float32, tokens=5, head_dim=16, pairs=8):
    torch.manual_seed(0)

    def draw(*shape):
        return torch.randn(shape).to(dtype)

    q, k = (VIEWS[view](2, heads, tokens, head_dim, draw) for heads in (6, 2))
    angles = 10 * torch.randn(2, tokens, pairs)
    return q, k, angles.cos().to(dtype), angles.sin().to(dtype)


SIZES = {"hidden_size": 64, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 99}
SIZES |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "initializer_range": 0.2}


def tiny(family, with_head=True, **more):
    """A small model with random weights. Two calls give the same weights."""
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SIZES | more)
    return (AutoModelForCausalLM if with_head else AutoModel).from_config(config).eval()
