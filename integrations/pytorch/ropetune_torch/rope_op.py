"""Loads the operator of rope_op.cpp, and teaches PyTorch to differentiate, batch and trace it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

torch.ops.load_library(str(Path(__file__).parent.with_name("libropetune_torch.so")))

rope = torch.ops.ropetune.rope.default
"""rope(q, k, cos, sin, interleaved=False, inverse=False) returns the rotated q and k.

q and k are [batch, heads, tokens, head_dim], and cos and sin [batch or 1, tokens, pairs].
"""


def rope_without_autograd(*arguments: Any) -> Any:
    """Takes all six arguments straight to the kernel, which is quicker than `_autograd` is."""
    with torch._C._AutoDispatchBelowAutograd():
        return torch._C._dispatch_call_boxed(rope._handle, *arguments)


def has_tangent(tensors: Iterable[Tensor]) -> bool:
    """Whether forward-mode differentiation is following one of these."""
    if forward_ad._current_level < 0:
        return False
    return any(forward_ad.unpack_dual(x).tangent is not None for x in tensors)


def _rotate_in_torch(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Tensor:
    batch, _, tokens, head_dim = x.shape
    pairs = cos.shape[-1]
    cos, sin = (table.expand(batch, tokens, pairs).unsqueeze(1) for table in (cos, sin))
    wide = x.to(torch.promote_types(x.dtype, torch.float32))  # so as to round only once
    head, rest = wide.split((2 * pairs, head_dim - 2 * pairs), -1)
    pair_axis, paired_shape = (-1, (pairs, 2)) if interleaved else (-2, (2, pairs))
    first, second = head.reshape(*x.shape[:3], *paired_shape).unbind(pair_axis)
    rotated = torch.stack((first * cos - second * sin, second * cos + first * sin), pair_axis)
    return torch.cat((rotated.reshape(head.shape), rest), -1).to(x.dtype)


def _rope_in_torch(
    q: Tensor, k: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False, inverse: bool = False
) -> tuple[Tensor, Tensor]:
    """The same rotation from PyTorch's own operators, which every transform understands."""
    if inverse:
        sin = -sin
    return _rotate_in_torch(q, cos, sin, interleaved), _rotate_in_torch(k, cos, sin, interleaved)


class _Rope(torch.autograd.Function):  # type: ignore[misc]
    """The gradient of a rotation is the inverse rotation, so the kernel does both passes."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        _, _, cos, sin, ctx.interleaved, ctx.inverse = arguments
        ctx.save_for_backward(cos, sin)
        return rope_without_autograd(*arguments)

    @staticmethod
    def backward(ctx: Any, q_grad: Tensor, k_grad: Tensor) -> tuple[Tensor | None, ...]:
        grads = rope(q_grad, k_grad, *ctx.saved_tensors, ctx.interleaved, not ctx.inverse)
        return *grads, None, None, None, None


def _autograd(
    q: Tensor, k: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False, inverse: bool = False
) -> Any:
    """In place of torch.library.register_autograd, which drops forward-mode tangents."""
    arguments = q, k, cos, sin, interleaved, inverse
    recording = torch.is_grad_enabled()
    if (
        torch._C._are_functorch_transforms_active()
        or has_tangent((q, k, cos, sin))
        or (recording and (cos.requires_grad or sin.requires_grad))
    ):
        return _rope_in_torch(*arguments)
    if recording and (q.requires_grad or k.requires_grad):
        return _Rope.apply(*arguments)
    return rope_without_autograd(*arguments)


def _fake_output(x: Tensor) -> Tensor:
    """With the strides that rope_op.cpp gives its result."""
    if x.stride(2) > x.stride(1):
        return x.new_empty(x.transpose(1, 2).shape).transpose(1, 2)
    return x.new_empty(x.shape)


def _fake(q: Tensor, k: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
    return _fake_output(q), _fake_output(k)


_library = torch.library.Library("ropetune", "IMPL")
_library.impl("rope", _autograd, "Autograd")
_library.impl("rope", _rope_in_torch, "FuncTorchBatched")
torch.library.register_fake(rope, _fake)
