"""A tuned header as a PyTorch operator, `rope`, and `patch` to make a transformers model use it."""

import functools
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

torch.ops.load_library(str(Path(__file__).with_name("libropetune_torch.so")))

rope = torch.ops.ropetune.rope.default
"""rope(q, k, cos, sin, interleaved=False, inverse=False) returns the rotated q and k.

q and k are [batch, heads, tokens, head_dim], and cos and sin [batch or 1, tokens, pairs].
"""
# The same without the detour through Python's autograd hook, which takes longer than a token does.
_rope_no_grad = torch.ops.ropetune.rope_no_grad.default


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    _, _, cos, sin, ctx.interleaved, ctx.inverse = inputs
    if cos.requires_grad or sin.requires_grad:
        raise RuntimeError("ropetune::rope has no gradient for cos and sin; detach them")
    ctx.save_for_backward(cos, sin)


def _backward(ctx: Any, q_grad: Tensor, k_grad: Tensor) -> tuple[Tensor | None, ...]:
    grads = rope(q_grad, k_grad, *ctx.saved_tensors, ctx.interleaved, not ctx.inverse)
    return *grads, None, None, None, None


def _fake_output(x: Tensor) -> Tensor:
    """With the strides that rope_op.cpp gives its result."""
    if x.stride(2) > x.stride(1):
        return x.new_empty(x.transpose(1, 2).shape).transpose(1, 2)
    return x.new_empty(x.shape)


def _fake(q: Tensor, k: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
    return _fake_output(q), _fake_output(k)


torch.library.register_autograd(rope, _backward, setup_context=_remember)
torch.library.register_fake(rope, _fake)
torch.library.register_fake(_rope_no_grad, _fake)


class Packing(NamedTuple):
    """How a model family lays out its cosines and sines."""

    copies: int
    pack: Callable[[Tensor], Tensor]  # from one value a pair
    view: Callable[[Tensor], Tensor]  # and back


_PACKINGS = (
    Packing(2, lambda t: torch.cat((t, t), -1), lambda t: t[..., : t.shape[-1] // 2]),
    Packing(2, lambda t: t.repeat_interleave(2, -1), lambda t: t[..., ::2]),
    Packing(1, lambda t: t, lambda t: t),
)
_FUNCTION = "apply_rotary_pos_emb"
_SIGNATURES = ([Tensor] * 4, [Tensor] * 3)  # Q and K, or one of them; then cos and sin
_TYPES = (torch.float32, torch.float16, torch.bfloat16)


def _rotate(
    heads: tuple[Tensor, ...], cos: Tensor, sin: Tensor, interleaved: bool, head_axis: int
) -> Any:
    """Q and K, or one tensor alone, with the heads on axis 1 or 2."""
    if head_axis == 2:
        heads = tuple(x.transpose(1, 2) for x in heads)
    q, k = heads if len(heads) == 2 else (heads[0], heads[0][:, :0])
    q, k = (rope if q.requires_grad or k.requires_grad else _rope_no_grad)(
        q, k, cos, sin, interleaved
    )
    if head_axis == 2:
        q, k = q.transpose(1, 2), k.transpose(1, 2)
    return (q, k) if len(heads) == 2 else q


@functools.cache
def _convention(
    stock: Callable[..., Any], count: int, head_dim: int, width: int, head_axis: int | None
) -> tuple[Packing, bool] | None:
    """The packing and layout with which `rope` computes what `stock` does, if there are any.

    Families use one name for several rotations, so the function is tried on random numbers.
    """
    generator = torch.Generator().manual_seed(0)
    draw = functools.partial(torch.randn, generator=generator, dtype=torch.float32, device="cpu")
    heads = tuple(draw(2, 3, 3, head_dim) for _ in range(count))
    options = {"unsqueeze_dim": head_axis} if head_axis else {}
    for packing in _PACKINGS:
        cos, sin = draw(2, 2, 3, width // packing.copies)
        for interleaved in (False, True):
            try:
                expected = stock(*heads, packing.pack(cos), packing.pack(sin), **options)
                got = _rotate(heads, cos, sin, interleaved, head_axis or 1)
                torch.testing.assert_close(got, expected)
            except (AssertionError, RuntimeError, TypeError, ValueError, IndexError):
                continue
            return packing, interleaved
    return None


def _prepare(
    stock: Callable[..., Any], heads: tuple[Tensor, ...], cos: Tensor, sin: Tensor, axis: int | None
) -> tuple[Tensor, Tensor, bool, int] | None:
    """The rest of _rotate's arguments, or None if `rope` would not compute what `stock` does."""
    if (
        torch.jit.is_tracing()
        or axis not in (None, 1, 2)
        or not (cos.is_cpu and cos.dtype in _TYPES and cos.dim() == 3 and cos.shape == sin.shape)
        or any(t.requires_grad for t in (cos, sin))
        or any(t.dtype != cos.dtype for t in (*heads, sin))
        or any(x.dim() != 4 for x in heads)
    ):
        return None
    batch, head_dim = heads[0].shape[::3]
    shapes = {(x.shape[0], x.shape[1 if axis == 2 else 2], x.shape[3]) for x in heads}
    found = _convention(stock, len(heads), head_dim, cos.shape[2], axis)
    if not found or shapes != {(batch, cos.shape[1], head_dim)} or len(cos) not in (1, batch):
        return None
    packing, interleaved = found
    # Detached, a view does not keep alive the tensor that it is noted on.
    cosines, sines = (packing.view(t.detach()) for t in (cos, sin))
    if not (torch.equal(packing.pack(cosines), cos) and torch.equal(packing.pack(sines), sin)):
        return None  # some multimodal models give the two elements of a pair different angles
    return cosines, sines, interleaved, axis or 1


def _stand_in(stock: Callable[..., Any]) -> Callable[..., Any]:
    """Takes the place of one family's function, and leaves it the calls that `rope` cannot do."""

    def rotate(*given: Any, **options: Any) -> Any:
        axis = options.get("unsqueeze_dim")
        if (
            torch.compiler.is_compiling()
            or len(options) != (axis is not None)
            or [*map(type, given)] not in _SIGNATURES
        ):
            return stock(*given, **options)
        # The checks cost more than a token's rotation. Layers share `cos`, so it holds the verdict.
        heads, cos, sin = given[:-2], given[-2], given[-1]
        q, k = heads[0], heads[-1]
        key = id(stock), id(sin), len(given), axis, q.shape, k.shape, q.dtype, k.dtype
        notes = vars(cos).setdefault("_ropetune", {})
        if key not in notes:
            notes[key] = _prepare(stock, heads, cos, sin, axis), sin  # which keeps its id taken
        prepared, _ = notes[key]
        return _rotate(heads, *prepared) if prepared else stock(*given, **options)

    return rotate


@functools.cache
def _switched(forward: Any) -> Any:
    """A copy of an attention's `forward` that sees our rotation; None if it calls none we know.

    Replacing the function in its module would switch every model of the family.
    """
    if not isinstance(forward, types.FunctionType) or _FUNCTION not in forward.__code__.co_names:
        return None
    stock = forward.__globals__.get(_FUNCTION)
    if not stock or not any(_convention(stock, n, 16, w, None) for n in (2, 1) for w in (16, 8)):
        return None
    names = {**forward.__globals__, _FUNCTION: _stand_in(stock)}
    del names["__name__"]  # or torch.compile would look these names up in the module
    copy = types.FunctionType(
        forward.__code__, names, argdefs=forward.__defaults__, closure=forward.__closure__
    )
    copy.__kwdefaults__ = forward.__kwdefaults__
    return copy


def _is_patched(module: torch.nn.Module) -> bool:
    own = getattr(vars(module).get("forward"), "__func__", None)
    return own is not None and own is _switched(type(module).forward)


def patch(model: torch.nn.Module) -> int:
    """Switches this model, and no other, to the tuned rotation. Returns the number of layers."""
    for module in model.modules():
        if "forward" not in vars(module) and (forward := _switched(type(module).forward)):
            module.forward = types.MethodType(forward, module)
    count = sum(map(_is_patched, model.modules()))
    if not count:
        raise ValueError(
            f"no layer of {type(model).__name__} calls an {_FUNCTION} that ropetune knows"
        )
    return count


def unpatch(model: torch.nn.Module) -> None:
    for module in filter(_is_patched, model.modules()):
        del module.forward
