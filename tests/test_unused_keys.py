"""A config is read rightly or refused: unused keys, missing keys, and text that loses a value."""

import json
import re

import pytest
from inspecting import inspect, parsed, picked, refusal, report, rope
from sample_models import META, TRAINED, config, yarn_gain

LLAMA = config("llama", 512, 4, None, 4, 8192)
NOVEL = {**LLAMA, "model_type": "novel"}
YARN = {"rope_type": "yarn", "factor": 4, TRAINED: 2048}
MIXED = ["sliding_attention", "full_attention"] * 2
LLAMA3 = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
LONGROPE = {"type": "longrope", "short_factor": [1, 2], "long_factor": [3, 4], TRAINED: 64}


@pytest.fixture
def saved(tmp_path):
    """The words that name a file with these keys or this text."""

    def write(keys):
        path = tmp_path / "config.json"
        path.write_text(keys if isinstance(keys, str) else json.dumps(keys))
        return [path, *(["--layout", "half"] if "novel" in path.read_text() else [])]

    return write


@pytest.mark.parametrize(
    ("keys", "unused"),
    [
        ({**LLAMA, "n_kv_heads": 2}, "n_kv_heads"),
        ({**LLAMA, "n_head": 8}, "n_head"),
        ({**LLAMA, "Rope_Theta": 5e5, "numKeyValueHeads": 2}, "Rope_Theta,numKeyValueHeads"),
        ({"model_type": "qwen2", "dim": 512}, "dim"),
        ({"model_type": "llama", "max_sequence_length": 4096}, "max_sequence_length"),
        ({**LLAMA, "partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({**LLAMA, "rope_interleaved": True}, "rope_interleaved"),
        ({**LLAMA, "position_embedding_type": "alibi"}, "position_embedding_type"),
        ({**LLAMA, "no_rope_layers": [1, 1, 1, 0]}, "no_rope_layers"),
        ({**LLAMA, "model_type": "qwen3", "rope_traditional": True}, "rope_traditional"),
        ({**LLAMA, "model_type": "gpt_neox", "rope_theta": 5e5}, "rope_theta"),
        ({**LLAMA, "model_type": "gptj", "rope_scaling": {"factor": 2}}, "rope_scaling.factor"),
        ({**LLAMA, "rope_scaling": {**YARN, "mscale": 0.5}}, "rope_scaling.mscale"),
        ({**LLAMA, "rope_scaling": {**YARN, "temperature": 2}}, "rope_scaling.temperature"),
        ({**LLAMA, "rope_scaling": YARN, TRAINED: 1024}, f"rope_scaling.{TRAINED}"),
        ({**LLAMA, "extras": {"inner": [{"theta": 5}, {"theta": 6}]}}, "extras.inner.theta"),
        ({**LLAMA, "per_layer_config": {"1": {"skip": True}}}, "per_layer_config.1.skip"),
        ({**LLAMA, "rope_scaling": YARN, "rope_scaling.factor": 2}, "rope_scaling.factor"),
        ({**LLAMA, "rope $(x), y": 1}, "rope___x___y"),
        ({"model_type": "llava", "text_config": LLAMA, "rope_theta": 5e5}, "rope_theta"),
        (
            {"encoder": {**LLAMA, "num_attention_heads": 8}, "decoder": LLAMA},
            "encoder.num_attention_heads",
        ),
        ({**META, "use_hf_rope": True}, "use_hf_rope"),
        ({"_class_name": "WanTransformer3DModel", "rope_theta": 256}, "rope_theta"),
        ({**NOVEL, "twist": True}, "twist"),
        ({**NOVEL, "rope_traditional": True}, "rope_traditional"),
        ({**NOVEL, "axes_dims_rope": [16, 56, 56]}, "axes_dims_rope"),
        ({**NOVEL, "full_attention_interval": 4}, "full_attention_interval"),
        ({**NOVEL, "sliding_window": 512}, "sliding_window"),
        ({**NOVEL, "kv_lora_rank": 512}, "kv_lora_rank"),
        ({**NOVEL, "mamba_d_state": 16}, "mamba_d_state"),
        ({**NOVEL, "layer_types": MIXED}, "layer_types"),
        ({**NOVEL, "block_configs": [{"attention": {"x": 1}}]}, "block_configs.attention.x"),
    ],
)
def test_an_unused_key_refuses_the_file_and_names_its_waiver(saved, keys, unused):
    words = saved(keys)
    assert refusal(*words).endswith(f" give --ignore-keys {unused}\n")
    words += ["--ignore-keys", unused]
    assert re.findall("unused key: (.*)", report(*words)) == unused.split(",")
    assert re.findall("unused key: (.*)", inspect(*words, "--json").stderr) == unused.split(",")


def test_a_waiver_covers_only_the_keys_that_it_names(saved):
    words = saved({**LLAMA, "rope_a": 1, "rope_ab": 2})
    message = refusal(*words, "--ignore-keys", "rope_ab")
    assert re.search("rope_a is 1, .* --ignore-keys rope_a,rope_ab$", message)
    words = saved(LLAMA | {f"rope_key_{i}": 1 for i in range(100)})
    assert refusal(*words).endswith("--ignore-keys all\n")
    assert rope(*words, "--ignore-keys", "all")["head_dim"] == 128


@pytest.mark.parametrize("base", [LLAMA, NOVEL], ids=["known", "unknown"])
@pytest.mark.parametrize(
    "keys",
    [
        {"vocab_size": 9, "rms_norm_eps": 1e-5, "attention_dropout": 0.1},
        {"sliding_window": 64, "use_sliding_window": False},
        {"vision_config": {"rope_theta": 100}, "quantization_config": {"lm_head": False}},
        {"n_kv_heads": 4, "dim": 512, "rotary_pct": 1.0, "rope_interleaved": False},
        {"model_max_length": 99, "rope_scaling": None, "rope_novelty": None},
        {"rope_parameters": {"rope_type": "default", "factor": 1.0}, "rope_theta": 10000},
    ],
)
def test_harmless_and_agreeing_keys_change_nothing(saved, base, keys):
    clean = parsed(*saved(base))
    assert parsed(*saved(base | keys)) == clean


def test_a_wrapper_may_repeat_its_text_model(saved):
    text = {**LLAMA, "rope_scaling": YARN}
    assert rope(*saved({**text, "model_type": "llava", "text_config": text}))["scaling"] == "yarn"


def test_engines_disagree_on_attn_factor(saved):
    words = saved({**LLAMA, "rope_scaling": {**YARN, "attn_factor": 0.5}})
    gains = re.findall(r"--attention-factor (\S+)", refusal(*words))
    assert list(map(float, gains)) == pytest.approx([yarn_gain(4) / 2, yarn_gain(4)])
    assert rope(*words, "--attention-factor", 0.75)["attention_factor"] == 0.75


def without(keys, path):
    first, _, rest = path.partition(".")
    kept = {key: value for key, value in keys.items() if key != first}
    return kept | {first: without(keys[first], rest)} if rest else kept


@pytest.mark.parametrize(
    ("keys", "missing", "flag"),
    [
        (NOVEL, "num_attention_heads", "--q-heads 4"),
        ({**LLAMA, "model_type": "internlm2"}, "hidden_size", "--head-dim 128"),
        ({**LLAMA, "model_type": "minicpmv", "rope_theta": 1e6}, "rope_theta", "--base 1e6"),
        ({**META, "head_dim": 64, "rope_theta": 1e6}, "rope_theta", "--base 1e6"),
        ({**META, "hidden_dim": 64, "rope_theta": 1e6}, "rope_theta", "--base 1e6"),
        ({**LLAMA, "rope_scaling": YARN}, "rope_scaling.factor", "--factor 4"),
        ({**LLAMA, "rope_scaling": YARN}, "rope_scaling.rope_type", "--scaling yarn"),
        ({**LLAMA, "rope_scaling": LLAMA3}, "rope_scaling.factor", "--factor 8"),
        ({**LLAMA, "rope_scaling": LLAMA3}, "rope_scaling.low_freq_factor", "--low-freq-factor 1"),
        (
            {**LLAMA, "rope_scaling": LLAMA3},
            "rope_scaling.high_freq_factor",
            "--high-freq-factor 4",
        ),
        (
            {**LLAMA, "head_dim": 4, "rope_scaling": LONGROPE},
            "rope_scaling.short_factor",
            "--short-factor 1,2",
        ),
        (
            {**LLAMA, "head_dim": 4, "rope_scaling": LONGROPE},
            "rope_scaling.long_factor",
            "--long-factor 3,4",
        ),
        (
            {**NOVEL, "head_dim": 4, "rope_scaling": LONGROPE},
            "max_position_embeddings",
            "--max-position 8192",
        ),
        (
            {**NOVEL, "rope_scaling": {"type": "dynamic", "factor": 2}},
            "max_position_embeddings",
            "--original-max-position 8192",
        ),
        ({"model_type": "qwen", "seq_length": 2048}, "seq_length", "--original-max-position 2048"),
        (
            {**NOVEL, "qk_rope_head_dim": 64, "qk_nope_head_dim": 128},
            "qk_nope_head_dim",
            "--rotary-offset 128",
        ),
        (
            {**NOVEL, "multi_query_attention": True, "multi_query_group_num": 2},
            "multi_query_group_num",
            "--kv-heads 2",
        ),
        (
            {**META, "rope_theta": 1e6, "yarn": {"factor": 4, TRAINED: 512}},
            "yarn.factor",
            "--factor 4",
        ),
    ],
)
def test_a_flag_supplies_a_missing_key(saved, keys, missing, flag):
    whole = parsed(*saved(keys))
    words = saved(without(keys, missing))
    assert f"{missing} is missing; add it, or give {flag.split()[0]}\n" in refusal(*words)
    assert parsed(*words, *flag.split()) == whole


def test_another_scaling_replaces_a_block_that_cannot_be_read(saved):
    words = saved({**LLAMA, "rope_scaling": {"type": "warp", "factor": 3}})
    assert "--scaling" in refusal(*words)
    found = rope(*words, "--scaling", "linear", "--factor", 2)
    assert (found["scaling"], found["inv_freq"][0]) == ("linear", 0.5)


@pytest.mark.parametrize(
    ("members", "named"),
    [
        ('"rope_theta": 1e4,\n"rope_theta": 5e5', "rope_theta stands twice, as 1e4 in line 1 .* 2"),
        ('"rope_theta": 5, "rope\\u005ftheta": null', "rope_theta stands twice"),
        ('"rope_scaling": {"factor": 2, /* } */ \'factor\': 4}', "factor stands twice"),
        ('"rope_scaling": {"factor": 2}, "rope_scaling": {}', "rope_scaling stands twice"),
        ('"rope_theta\\u0000x": 5', "zero byte"),
        ('"rope_theta": 100000000000000000000', "rope_theta is 100000000000000000000.* 1e\\+20"),
        ('"rope_theta": -9223372036854775809', "does not fit 64 bits"),
        pytest.param('"x": [' + "{}," * 100_000 + "{}]", "100000 objects", id="objects"),
        pytest.param('"x": [' + "0," * 200_000 + "0]", "200000 values", id="values"),
        pytest.param(f'"{"x" * 1025}": 1', "1024 bytes", id="long key"),
        pytest.param(",".join(f'"k{i}": 1' for i in range(4097)), "4096 keys", id="keys"),
    ],
)
def test_text_that_would_lose_a_value_or_passes_a_limit_is_refused(saved, members, named):
    assert re.search(named, refusal(*saved(f'{{"model_type": "llama", {members}}}')))


def test_equal_repeats_and_lookalikes_are_read(saved):
    text = """{"model_type": "llama", "rope_theta": 5e5, "rope_theta": 500000, "a": {"b": 1},
        "c": [{"b": 2}, {"b": 3}], "d": "\\"d\\": 100000000000000000000",
        "e": 100000000000000000000.0}"""
    assert picked(rope(*saved(text)), "theta") == (5e5,)
