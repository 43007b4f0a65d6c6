"""The PyTorch operator, and transformers models switched over to it."""

import copy

import pytest
import subject
import torch
import transformers
from ropetune_torch import patch, rope, unpatch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoConfig, AutoModelForCausalLM

TYPES = [torch.float32, torch.float16, torch.bfloat16]
VIEWS = {
    "dense": lambda b, h, s, d, draw: draw(b, h, s, d),
    "transposed": lambda b, h, s, d, draw: draw(b, s, h, d).transpose(1, 2),
    "of a fused qkv": lambda b, h, s, d, draw: draw(b, s, 3, h, d)[:, :, 1].transpose(1, 2),
    "sliced": lambda b, h, s, d, draw: draw(b, h, 2 * s, d + 3)[:, :, ::2, 1 : d + 1],
    "expanded": lambda b, h, s, d, draw: draw(1, 1, s, d).expand(b, h, s, d),
    "scattered": lambda b, h, s, d, draw: draw(b, h, d, s).transpose(2, 3),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Calls(TorchDispatchMode):
    """Counts the calls of our operator."""

    count = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.count += op.namespace == "ropetune"
        return op(*args, **kwargs or {})


def reference(x, cos, sin, interleaved):
    pairs = torch.arange(cos.shape[-1])
    first, second = (2 * pairs, 2 * pairs + 1) if interleaved else (pairs, pairs + len(pairs))
    x = x.double()
    turned = torch.complex(x[..., first], x[..., second])
    turned = turned * torch.complex(cos.double(), sin.double())[:, None]
    return x.index_copy(3, first, turned.real).index_copy(3, second, turned.imag)


def inputs(view="transposed", dtype=torch.float32, tokens=5, head_dim=16, pairs=8):
    def draw(*shape):
        return torch.randn(shape).to(dtype)

    q, k = (VIEWS[view](2, heads, tokens, head_dim, draw) for heads in (6, 2))
    angles = 10 * torch.randn(2, tokens, pairs)
    return q, k, angles.cos().to(dtype), angles.sin().to(dtype)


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
        (lambda q, k, c, s: (q, k, c.requires_grad_(), s), "no gradient for cos"),
    ],
)
def test_bad_arguments_get_an_error(change, message):
    with pytest.raises(RuntimeError, match=message):
        rope(*change(*inputs()))


def tiny(family, **more):
    sizes = {"hidden_size": 64, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 99}
    sizes |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "initializer_range": 0.2}
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **sizes | more)).eval()


YARN = {"rope_type": "yarn", "factor": 4.0, "rope_theta": 1e4}
GEMMA4 = {"vocab_size_per_layer_input": 99, "global_head_dim": 32}


@pytest.mark.parametrize(
    ("family", "more", "calls"),
    [
        ("llama", {"rope_parameters": YARN}, 2),
        ("qwen3", {}, 2),
        ("gemma3_text", {}, 2),
        ("gpt_neox", {}, 2),  # a quarter of each head
        ("cohere", {}, 2),  # interleaved
        ("glm", {}, 2),  # interleaved and partial, from tables in halves
        ("gpt_oss", {"num_local_experts": 4}, 2),  # one value a pair
        ("gemma4_text", GEMMA4, 4),  # Q and K apart, tokens before heads
    ],
)
def test_families_keep_their_logits_and_gradients(family, more, calls):
    stock, ids = tiny(family, **more), torch.randint(3, 99, (2, 9))
    tuned = copy.deepcopy(stock)
    assert patch(tuned) == 2
    tuned(ids)  # the first call at each width also tries the operator out
    results = []
    for model, expected in ((stock, 0), (tuned, calls)):
        with Calls() as seen:
            out = model(ids, labels=ids)
        assert seen.count == expected
        out.loss.backward()
        results.append((out.logits, model.get_input_embeddings().weight.grad))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def test_patching_twice_copying_and_undoing():
    model, ids = tiny("llama"), torch.tensor([[3, 4]])
    assert patch(model) == patch(model) == 2
    twin = copy.deepcopy(model)
    unpatch(model)
    twin(ids)
    with Calls() as seen:
        model(ids)
        assert seen.count == 0
        twin(ids)
        assert seen.count == 2


def test_a_model_without_rope_is_refused():
    with pytest.raises(ValueError, match="no layer of GPT2LMHeadModel"):
        patch(tiny("gpt2"))


@pytest.mark.parametrize("case", ["float64", "autocast", "two angles a pair", "compiled"])
def test_other_calls_stay_with_the_models_own_code(case):
    model, ids = tiny("llama"), torch.tensor([[3, 4, 5]])
    if case == "float64":
        model.double()
    if case == "two angles a pair":  # as HunYuan-VL has for an image
        model.model.rotary_emb.register_forward_hook(lambda *a: [t.cumsum(-1) for t in a[2]])
    with torch.autocast("cpu", enabled=case == "autocast"):
        expected = model(ids).logits
        patch(model)
        run = torch.compile(model, backend="eager", fullgraph=True) if case == "compiled" else model
        assert torch.equal(run(ids).logits, expected)


@torch.no_grad()
def test_the_model_agrees(assert_model_agrees):
    model = AutoModelForCausalLM.from_pretrained(subject.folder(), dtype=torch.float32)
    ids = subject.tokens(264)

    def logits():
        cache = transformers.DynamicCache(config=model.config)
        batches = torch.tensor([ids]).split([256] + [1] * 8, 1)
        return torch.cat([model(b, past_key_values=cache).logits[0] for b in batches]).numpy()

    stock = logits()
    assert patch(model) == 30
    with Calls() as seen:
        tuned = logits()
    assert seen.count >= 9 * 30
    assert_model_agrees(stock, tuned, 1e-3)
