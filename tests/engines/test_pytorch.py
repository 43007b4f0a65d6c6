"""The PyTorch operator: its values, the views that it reads and the arguments that it refuses."""

import pytest
import torch
from ropetune_torch import rope
from torch_helpers import VIEWS, inputs, reference

TYPES = [torch.float32, torch.float16, torch.bfloat16]


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("shape", [(1, 64, 32), (0, 8, 4), (7, 21, 5), (7, 2, 1), (301, 64, 32)])
def test_values_and_gradients(shape, view, dtype, interleaved):
    q, k, cos, sin = inputs(view, dtype, *shape)
    heads = [x.requires_grad_() for x in (q, k)]
    got = rope(q, k, cos, sin, interleaved)
    expected = tuple(reference(x, cos, sin, interleaved).to(dtype) for x in heads)
    torch.testing.assert_close(got, expected)
    weights = [torch.randn_like(q), torch.ones((), dtype=dtype).expand_as(k)]
    torch.testing.assert_close(*(torch.autograd.grad(y, heads, weights) for y in (got, expected)))


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t[:1],
        lambda t: t[:1].expand_as(t),
        lambda t: t[:, :1].expand_as(t),
        lambda t: t.repeat_interleave(2, -1)[..., ::2],
        lambda t: t.repeat_interleave(3, -1)[..., ::3],
        lambda t: t.repeat(1, 2, 2)[:, :5, :8],
        lambda t: t.mT.contiguous().mT,
        lambda t: t.half(),
    ],
)
def test_tables_in_any_packing(view):
    q, k, cos, sin = inputs()
    cos, sin = view(cos), view(sin)
    torch.testing.assert_close(rope(q, k, cos, sin)[1], reference(k, cos, sin, False).float())


@pytest.mark.parametrize("view", ["transposed", "of a fused qkv", "sliced"])
def test_views_are_not_copied(view):
    q, k, cos, sin = inputs(view)
    with torch.profiler.profile() as profile:
        rope(q, k, cos[..., :4], sin[..., :4])
    ran = {event.name for event in profile.events()}
    assert "ropetune::rope" in ran
    assert not ran & {"aten::copy_", "aten::clone"}


@pytest.mark.parametrize("view", VIEWS)
def test_pytorchs_own_checks_of_an_operator(view):
    q, k, cos, sin = inputs(view)
    torch.library.opcheck(rope, (q.requires_grad_(), k.requires_grad_(), cos, sin))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda q, k, c, s: (q[0], k, c, s), "q and k must be"),
        (lambda q, k, c, s: (q, k[:, :, 1:], c, s), "q and k must be"),
        (lambda q, k, c, s: (q, k, c[:, 1:], s[:, 1:]), "cos and sin must be"),
        (lambda q, k, c, s: (q, k, c, s[..., 1:]), "cos and sin must be"),
        (lambda q, k, c, s: (q[..., :8], k[..., :8], c, s), "must fit in a head"),
        (lambda q, k, c, s: (q, k.half(), c, s), "one type"),
        (lambda q, k, c, s: (q.double(), k.double(), c, s), "takes float32"),
    ],
)
def test_bad_arguments_get_an_error(change, message):
    with pytest.raises(RuntimeError, match=message):
        rope(*change(*inputs()))


@pytest.mark.parametrize(("q_heads", "k_heads"), [(6, 0), (0, 2), (0, 0)])
def test_either_tensor_may_have_no_heads(q_heads, k_heads):
    q, k, cos, sin = inputs()
    q, k = q[:, :q_heads], k[:, :k_heads]
    expected = tuple(reference(x, cos, sin, False).float() for x in (q, k))
    torch.testing.assert_close(rope(q, k, cos, sin), expected)


def test_q_and_k_may_be_one_tensor():
    q, _, cos, sin = inputs()
    expected = reference(q, cos, sin, False).float()
    torch.testing.assert_close(rope(q, q, cos, sin), (expected, expected))
