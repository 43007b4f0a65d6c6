"""transformers models that `patch` has switched to the operator."""

import copy
import gc
import io
import pickle
import subprocess
import sys
import weakref

import pytest
import subject
import torch
import transformers
from ropetune_torch import counts, patch, unpatch
from torch.fx.experimental.proxy_tensor import make_fx
from torch_helpers import SIZES, Calls, tiny

IDS = torch.tensor([[3, 14, 15, 92, 65, 35, 89, 79, 32], [27, 18, 28, 18, 28, 45, 90, 45, 23]])
YARN = {"rope_type": "yarn", "factor": 4.0, "rope_theta": 1e4}
GEMMA4 = {"vocab_size_per_layer_input": 99, "global_head_dim": 32}
DEEPSEEK = {"num_key_value_heads": 4, "qk_rope_head_dim": 16, "q_lora_rank": 8, "kv_lora_rank": 8}
PIXTRAL = {"patch_size": 4, "image_size": 16}


@pytest.mark.parametrize(
    ("family", "more", "layers", "calls"),
    [
        ("llama", {"rope_parameters": YARN}, 2, 2),
        ("qwen3", {}, 2, 2),
        ("gemma3_text", {}, 2, 2),
        ("gpt_neox", {}, 2, 2),  # a quarter of each head
        ("cohere", {}, 2, 2),  # interleaved
        ("glm", {}, 2, 2),  # interleaved and partial, from tables in halves
        ("gpt_oss", {"num_local_experts": 4}, 2, 2),  # one value a pair
        ("gemma4_text", GEMMA4, 2, 4),  # Q and K apart, tokens before heads
        ("deepseek_v3", DEEPSEEK, 2, 2),  # reads interleaved pairs and writes halves
        ("deepseek_v3", DEEPSEEK | {"rope_interleave": False}, 2, 2),
        ("smollm3", {"no_rope_layers": [1, 0]}, 1, 1),  # a layer without a rotation
        ("cohere2", {"layer_types": ["sliding_attention", "full_attention"]}, 1, 1),
    ],
)
def test_families_keep_their_logits_and_gradients(family, more, layers, calls):
    stock = tiny(family, **more)
    tuned = copy.deepcopy(stock)
    assert patch(tuned) == layers
    results = []
    for model, expected in ((stock, 0), (tuned, calls)):
        with Calls() as seen:
            out = model(IDS, labels=IDS)
        assert seen.count == expected
        assert counts(model) == (expected, 0, {})
        out.loss.backward()
        results.append((out.logits, model.get_input_embeddings().weight.grad))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def test_a_vision_model_with_tables_that_have_no_batch_axis():
    model = tiny("pixtral", with_head=False, **PIXTRAL)
    images = torch.randn(2, 3, 8, 12)
    expected = model(images).last_hidden_state
    assert patch(model) == 2
    with Calls() as seen:
        torch.testing.assert_close(model(images).last_hidden_state, expected, rtol=1e-4, atol=1e-4)
    assert seen.count == counts(model).taken == 2


def test_a_vision_tower_counts_unless_the_given_inputs_miss_it():
    parts = {"text_config": SIZES.copy(), "vision_config": SIZES | PIXTRAL}
    model = tiny("mistral3", with_head=False, **parts)
    assert patch(model) == 4
    assert patch(model, {"input_ids": IDS}) == 2


def test_an_audio_model_that_refuses_the_first_made_up_shape():
    sizes = {"num_filters": 2, "upsample_groups": 64, "codebook_size": 4, "codebook_dim": 256}
    assert patch(tiny("mimi", with_head=False, **sizes)) == 4  # an encoder and a decoder


def test_layers_that_never_rotate_are_not_claimed():
    config = transformers.FalconConfig(
        hidden_size=64, num_attention_heads=4, num_hidden_layers=2, vocab_size=99, alibi=True
    )
    with pytest.warns(UserWarning, match="no layer rotated"):
        assert patch(transformers.FalconModel(config)) == 0


def test_a_layer_alone_needs_inputs_to_be_claimed():
    model = tiny("llama").model
    layer, hidden = model.layers[0], torch.randn(1, 3, 64)
    with pytest.warns(UserWarning, match=r"as in patch\(model, inputs\)"):
        assert patch(layer) == 0
    tables = model.rotary_emb(hidden, torch.arange(3)[None])
    assert patch(layer, {"hidden_states": hidden, "position_embeddings": tables}) == 1


def test_a_model_without_rope_is_refused():
    with pytest.raises(ValueError, match="no layer of GPT2LMHeadModel"):
        patch(tiny("gpt2"))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script.* is deprecated")
def test_a_scripted_part_is_passed_over():
    model = tiny("llama")
    model.extra = torch.jit.script(torch.nn.ModuleList([torch.nn.Linear(2, 2)]))
    assert patch(model) == 2


def test_the_trial_run_changes_nothing():
    dynamic = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
    model = tiny("llama", rope_parameters=dynamic, max_position_embeddings=4, attention_dropout=0.5)
    model.train()(IDS)  # stretches the frequencies, which a short input would undo
    frequencies, generator = model.model.rotary_emb.inv_freq.clone(), torch.get_rng_state()
    assert patch(model) == 2
    assert all(module.training for module in model.modules())
    assert torch.equal(model.model.rotary_emb.inv_freq, frequencies)
    assert torch.equal(torch.get_rng_state(), generator)


def test_patching_twice_and_undoing():
    model = tiny("llama")
    assert patch(model) == patch(model) == 2
    with Calls() as seen:
        model(IDS)
        assert seen.count == 2
        unpatch(model)
        model(IDS)
        assert seen.count == 2
    assert b"ropetune" not in pickle.dumps(model)


def saved_and_loaded(model):
    file = io.BytesIO()
    torch.save(model, file)
    file.seek(0)
    return torch.load(file, weights_only=False)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, saved_and_loaded, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_has_a_patch_of_its_own(duplicate):
    model = tiny("llama")
    patch(model)
    expected = model(IDS).logits
    twin = duplicate(model)
    unpatch(model)
    model.requires_grad_(False).model.layers[0].self_attn.q_proj.weight.zero_()
    assert torch.equal(twin(IDS).logits, expected)
    assert counts(twin).taken == 2
    assert patch(twin) == 2


def test_another_process_loads_the_patch(tmp_path):
    model = tiny("llama")
    patch(model)
    torch.save((model, IDS, model(IDS).logits.detach()), tmp_path / "saved.pt")
    script = """
import sys, torch
model, ids, logits = torch.load(sys.argv[1], weights_only=False)
torch.testing.assert_close(model(ids).logits, logits)
from ropetune_torch import counts, patch
print(counts(model).taken, patch(model))
"""
    command = [sys.executable, "-c", script, tmp_path / "saved.pt"]
    assert subprocess.check_output(command, text=True) == "2 2\n"


def test_a_hooked_layer_is_left_and_an_unhooked_one_is_patched():
    model = tiny("llama")
    first, second = (layer.self_attn for layer in model.model.layers)
    stock = first.forward
    first.forward = hook = lambda *given, **options: stock(*given, **options)
    second.forward = second.forward  # what removing a hook leaves behind
    assert patch(model) == 1
    unpatch(model)
    assert first.forward is hook


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("float64", "the type is torch.float64"),
        ("autocast", "Q, K, cos and sin differ in type"),
        ("two angles a pair", "the two elements of a pair have different angles"),
    ],
)
def test_other_calls_stay_with_the_models_own_code(case, reason):
    model = tiny("llama")
    if case == "float64":
        model.double()
    if case == "two angles a pair":  # as HunYuan-VL has for an image
        model.model.rotary_emb.register_forward_hook(lambda *a: [t.cumsum(-1) for t in a[2]])
    with torch.autocast("cpu", enabled=case == "autocast"):
        expected = model(IDS).logits
        with pytest.warns(UserWarning, match=reason):
            assert patch(model) == 0
        assert torch.equal(model(IDS).logits, expected)
    assert counts(model) == (0, 2, {reason: 2})


def test_compiled_layers_share_one_graph_of_the_models_own_code():
    model = tiny("llama", num_hidden_layers=3)
    expected = model(IDS, use_cache=False).logits
    patch(model)
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    for layer in model.model.layers:
        layer.compile(backend=backend, fullgraph=True)
    assert torch.equal(model(IDS, use_cache=False).logits, expected)
    assert len(graphs) == 1


def test_a_trace_holds_the_models_own_code():
    model = tiny("llama")
    patch(model)
    mask = torch.zeros(2, 1, 9, 9)
    graph = make_fx(lambda ids: model(ids, attention_mask=mask, use_cache=False).logits)(IDS)
    assert "ropetune" not in graph.code
    assert counts(model) == (0, 2, {"the model is being traced": 2})


def test_tables_that_outlive_a_call_may_change_and_are_not_kept():
    model = tiny("llama").model
    tables = list(model.rotary_emb(torch.ones(1), torch.arange(9)[None]))
    model.rotary_emb.register_forward_hook(lambda *_: tables)
    patch(model, {"input_ids": IDS})
    tables[0][..., 0] += 0.5
    got = model(IDS).last_hidden_state
    unpatch(model)
    assert torch.equal(got, model(IDS).last_hidden_state)
    storage = weakref.ref(tables[0].untyped_storage())
    del got, tables[:]
    gc.collect()
    assert storage() is None


@torch.no_grad()
def test_the_model_agrees(assert_model_agrees):
    model = transformers.AutoModelForCausalLM.from_pretrained(subject.folder(), dtype=torch.float32)
    ids = subject.tokens(264)

    def logits():
        cache = transformers.DynamicCache(config=model.config)
        batches = torch.tensor([ids]).split([256] + [1] * 8, 1)
        return torch.cat([model(b, past_key_values=cache).logits[0] for b in batches]).numpy()

    stock = logits()
    assert patch(model) == 30
    tuned = logits()
    assert counts(model) == (9 * 30, 0, {})
    assert_model_agrees(stock, tuned, 1e-3)
