"""Every way to differentiate or batch gives what it gives without the adapter.

A mode takes a function from one tensor to another, and a point at which to apply it.
"""

import functools

import pytest
import torch
from ropetune_torch import counts, patch, rope
from torch import func
from torch.autograd import forward_ad, functional
from torch.utils.checkpoint import CheckpointPolicy, checkpoint
from torch.utils.checkpoint import create_selective_checkpoint_contexts as selective_contexts
from torch_helpers import Calls, inputs, reference, tiny


def direction(x):
    return torch.arange(x.numel()).sin().view(x.shape)


def loss(f):
    return lambda x: f(x).sin().sum()


def backward(f, x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(loss(f)(x), x)


def double_backward(f, x):
    return functional.vhp(loss(f), x, direction(x))


def dual(f, x):
    with forward_ad.dual_level():
        return tuple(forward_ad.unpack_dual(f(forward_ad.make_dual(x, direction(x)))))


def dual_over_backward(f, x):
    return dual(lambda x: torch.autograd.grad(loss(f)(x), x)[0], x.clone().requires_grad_())


def jvp(f):
    return lambda x: func.jvp(f, (x,), (direction(x),))[1]


def vjp(f, x):
    y, pull_back = func.vjp(f, x)
    return pull_back(direction(y))


def vmap(f, x):
    return func.vmap(f)(torch.stack((x, x / 2)))


def vmap_over_backward(f, x):
    x = x.clone().requires_grad_()
    y = f(x)
    return vmap(lambda weights: torch.autograd.grad(y, x, weights), direction(y))


def checkpointed(f, **options):
    return functools.partial(checkpoint, f, **{"use_reentrant": False} | options)


def reentrant_checkpoint(f, x):
    x = x.clone().requires_grad_()
    loss(checkpointed(f, use_reentrant=True))(x).backward()
    return x.grad


def selective_checkpoint(f, x):
    def save_all(*_, **__):
        return CheckpointPolicy.MUST_SAVE

    return backward(checkpointed(f, context_fn=lambda: selective_contexts(save_all)), x)


def compiled(f):
    torch.compiler.reset()
    return torch.compile(f, backend="aot_eager", fullgraph=True)


MODES = {
    "backward": backward,
    "double backward": double_backward,
    "batched backward": lambda f, x: functional.jacobian(f, x, vectorize=True),
    "forward_ad": dual,
    "forward_ad under no_grad": torch.no_grad()(dual),
    "forward_ad over backward": dual_over_backward,
    "batched forward_ad": lambda f, x: functional.jacobian(
        f, x, vectorize=True, strategy="forward-mode"
    ),
    "jvp": lambda f, x: jvp(f)(x),
    "jvp under no_grad": lambda f, x: torch.no_grad()(jvp(f))(x),
    "jvp of jvp": lambda f, x: jvp(jvp(loss(f)))(x),
    "grad": lambda f, x: func.grad(loss(f))(x),
    "grad under inference_mode": lambda f, x: torch.inference_mode()(func.grad(loss(f)))(x),
    "grad of jvp": lambda f, x: func.grad(jvp(loss(f)))(x),
    "grad of vmap": lambda f, x: func.grad(loss(functools.partial(vmap, f)))(x),
    "vjp": vjp,
    "jacrev": lambda f, x: func.jacrev(f)(x),
    "jacfwd": lambda f, x: func.jacfwd(f)(x),
    "hessian": lambda f, x: func.hessian(loss(f))(x),
    "vmap": vmap,
    "vmap under inference_mode": torch.inference_mode()(vmap),
    "vmap of grad": lambda f, x: vmap(func.grad(loss(f)), x),
    "vmap over backward": vmap_over_backward,
    "backward over vmap": lambda f, x: backward(functools.partial(vmap, f), x),
    "checkpoint": lambda f, x: backward(checkpointed(f), x),
    "reentrant checkpoint": reentrant_checkpoint,
    "selective checkpoint": selective_checkpoint,
    "vmap over a checkpoint's backward": lambda f, x: vmap_over_backward(checkpointed(f), x),
    "no_grad": lambda f, x: torch.no_grad()(f)(x.clone().requires_grad_()),
    "inference_mode": lambda f, x: torch.inference_mode()(f)(x),
    "compiled backward": lambda f, x: backward(compiled(f), x),
    "compiled jvp": lambda f, x: compiled(jvp(f))(x),
    "compiled grad": lambda f, x: compiled(func.grad(loss(f)))(x),
}


@pytest.mark.parametrize(
    ("varied", "interleaved", "inverse"),
    [(0, False, False), (1, True, True), (2, True, False), (3, False, True)],
    ids=["q", "k", "cos", "sin"],
)
@pytest.mark.parametrize("mode", MODES)
def test_the_operator(mode, varied, interleaved, inverse):
    arguments = inputs(tokens=2, head_dim=5, pairs=2)

    def plain(q, k, cos, sin, *_):
        return [reference(x, cos, -sin if inverse else sin, interleaved).float() for x in (q, k)]

    def apply(operator):
        def f(x):
            given = *arguments[:varied], x, *arguments[varied + 1 :]
            return torch.cat(operator(*given, interleaved, inverse), 1)

        return MODES[mode](f, arguments[varied].contiguous())

    torch.testing.assert_close(apply(rope), apply(plain), rtol=1e-5, atol=1e-5)


def llama_function(patched, varied):
    """A one-layer Llama as a function of its embeddings, or of a factor on its cos and sin."""
    # PyTorch lacks some derivatives of SiLU and of its fused attention.
    options = {"hidden_act": "tanh", "attn_implementation": "eager"}
    model = tiny("llama", num_hidden_layers=1, hidden_size=16, **options).model
    if patched:
        assert patch(model) == 1
    layer, hidden = model.layers[0], torch.randn(1, 3, 16)
    positions = torch.arange(3)[None]

    def f(x):
        cos, sin = model.rotary_emb(hidden, positions)
        if varied == "tables":
            return layer(hidden, position_embeddings=(cos * x, sin * x))
        return layer(x, position_embeddings=(cos, sin))

    return model, f, torch.ones(1, 3, 16) if varied == "tables" else hidden


@pytest.mark.parametrize("varied", ["embeddings", "tables"])
@pytest.mark.parametrize("mode", MODES)
def test_a_patched_model(mode, varied):
    stock, tuned = (MODES[mode](*llama_function(patched, varied)[1:]) for patched in (False, True))
    torch.testing.assert_close(tuned, stock, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("mode", "taken", "left"),
    [("backward", 1, 0), ("checkpoint", 2, 0), ("inference_mode", 1, 0), ("jvp", 0, 1)],
)
def test_which_modes_use_the_kernel(mode, taken, left):
    model, f, x = llama_function(True, "embeddings")
    MODES[mode](f, x)
    assert counts(model)[:2] == (taken, left)


def test_the_backward_pass_uses_the_kernel():
    q, k, cos, sin = inputs()
    total = rope(q.requires_grad_(), k, cos, sin)[0].sum()
    with Calls() as seen:
        total.backward()
    assert seen.count == 1
