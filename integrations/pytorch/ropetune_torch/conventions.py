"""Learns which rotation a model family's function computes.

Families use one name for several rotations, so the function is tried on arbitrary numbers.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

import torch
from torch import Tensor

from .rope_op import rope, rope_without_autograd


class Packing(NamedTuple):
    """How a family lays out its cosines and sines."""

    copies: int  # of each pair's value
    pack: Callable[[Tensor], Tensor]  # from one value a pair
    split: Callable[[Tensor], tuple[Tensor, ...]]  # into a view of each copy


_PACKINGS = (
    Packing(2, lambda t: torch.cat((t, t), -1), lambda t: t.chunk(2, -1)),
    Packing(2, lambda t: t.repeat_interleave(2, -1), lambda t: (t[..., ::2], t[..., 1::2])),
    Packing(1, lambda t: t, lambda t: (t,)),
)
# DeepSeek V3 uses the last: it reads interleaved pairs, and writes them in halves.
Layout = Literal["half", "interleaved", "interleaved to half"]


class Form(NamedTuple):
    """How a layer calls the function."""

    tensors: int  # 2 for Q and K together, 1 for either alone
    head_dim: int
    table_width: int
    table_axes: int = 3  # 2 without a batch axis
    unsqueeze_dim: int | None = None  # transformers' option; None if it is not passed

    @property
    def heads_first(self) -> bool:
        """Whether Q is [batch, heads, tokens, head_dim], or has its tokens before its heads."""
        return self.unsqueeze_dim != 2


def rotate(
    heads: tuple[Tensor, ...], cos: Tensor, sin: Tensor, layout: Layout, heads_first: bool
) -> Any:
    """Rotates Q and K, or one tensor alone. None of them may have a tangent."""
    if not heads_first:
        heads = tuple(x.transpose(1, 2) for x in heads)
    if layout == "interleaved to half":
        heads = tuple(x.unflatten(3, (-1, 2)).mT.flatten(3) for x in heads)
    q, k = heads if len(heads) == 2 else (heads[0], heads[0][:, :0])
    operator = rope if q.requires_grad or k.requires_grad else rope_without_autograd
    q, k = operator(q, k, cos, sin, layout == "interleaved", False)
    if not heads_first:
        q, k = q.transpose(1, 2), k.transpose(1, 2)
    return (q, k) if len(heads) == 2 else q


def _arbitrary(*shape: int) -> Tensor:
    """Numbers with no pattern. Not random ones, which torch.vmap forbids."""
    index = torch.arange(math.prod(shape), dtype=torch.float64, device="cpu")
    return index.square().sin().float().reshape(shape)


@functools.cache
def convention(stock: Callable[..., Any], form: Form) -> tuple[Packing, Layout] | None:
    """The packing and layout with which `rotate` computes what `stock` does, if there are any."""
    batch, head_count, tokens = 2, 3, 5
    middle_axes = (head_count, tokens) if form.heads_first else (tokens, head_count)
    heads = _arbitrary(form.tensors, batch, *middle_axes, form.head_dim).unbind()
    rows = (batch, tokens) if form.table_axes == 3 else (tokens,)
    options = {} if form.unsqueeze_dim is None else {"unsqueeze_dim": form.unsqueeze_dim}
    for packing, layout in itertools.product(_PACKINGS, get_args(Layout)):
        pairs, remainder = divmod(form.table_width, packing.copies)
        if remainder or not pairs:
            continue
        cos, sin = _arbitrary(2, *rows, pairs)
        try:
            expected = stock(*heads, packing.pack(cos), packing.pack(sin), **options)
            cos, sin = cos.view(-1, tokens, pairs), sin.view(-1, tokens, pairs)
            torch.testing.assert_close(rotate(heads, cos, sin, layout, form.heads_first), expected)
        except (AssertionError, RuntimeError, TypeError, ValueError, IndexError):
            continue
        return packing, layout
    return None


def is_known(stock: Callable[..., Any]) -> bool:
    """Whether `rotate` can stand in for some common call: on a whole head, or on half of one."""
    forms = (Form(tensors, 16, table_width) for tensors in (2, 1) for table_width in (16, 8))
    return any(convention(stock, form) for form in forms)
