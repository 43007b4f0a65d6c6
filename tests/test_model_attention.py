"""Each layer's attention, as read from configs, GGUF files and flags.

The expected values are those of transformers' attention modules and masks, or of llama.cpp's code.
"""

import json
import math
import re
import subprocess

import pytest
from gguf_writing import write_model, yarn
from inspecting import parsed, refusal, report
from made_up import HASWELL, ROME, result, save
from running import ROOT, ROPETUNE, ropetune
from sample_models import config

PLAIN = {"q_heads": 4, "kv_heads": 4, "head_dim": 128, "value_dim": 128, "scale": 128**-0.5}
PLAIN |= {"window": 0, "softcap": 0, "bidirectional": False, "sinks": False, "alibi": False}
WINDOW, BOTH_WAYS, SINKS = {"window": 100}, {"bidirectional": True}, {"sinks": True}
LATENT = {"head_dim": 192, "scale": 192**-0.5}
LATENT |= {"absorbed": {"kv_heads": 1, "head_dim": 576, "value_dim": 512}}
YARN_LATENT = LATENT | {"scale": 192**-0.5 * (1 + 0.1 * math.log(40)) ** 2}


def write_config(folder, family, keys):
    path = folder / "config.json"
    shape = config(family, 512, 4, 4, 8, 8192, head_dim=128)
    path.write_text(json.dumps(shape | keys))
    return path


def layers(*words):
    """For each layer that attends, what sets it apart from PLAIN."""
    found = parsed(*words)
    assert found["attention"], found["attention_refusal"]
    return {
        layer: {
            key: value
            for key, value in each.items()
            if key not in ("layers", "left_to_engine")
            and (key not in PLAIN or value != pytest.approx(PLAIN[key]))
        }
        for each in found["attention"]
        for layer in each["layers"]
    }


def assert_layers(found, pattern, common, marked):
    """In `pattern`, x is a layer with `marked` on top of `common`, and - one with no attention."""
    assert sorted(found) == [layer for layer, mark in enumerate(pattern) if mark != "-"]
    for layer, got in found.items():
        want = common | (marked if pattern[layer] == "x" else {})
        assert got == want | {key: pytest.approx(want[key]) for key in want if key == "scale"}


def attention_refusal(*words):
    """The rotation must still read."""
    found = parsed(*words)
    assert found["attention"] == [] and found["ropes"]
    assert f"attention not read: {found['attention_refusal']}" in report(*words)
    return found["attention_refusal"]


W = {"sliding_window": 100}
QWEN = W | {"use_sliding_window": True, "max_window_layers": 5}
GEMMA = W | {"query_pre_attn_scalar": 144}
DEEPSEEK_YARN = {"rope_type": "yarn", "factor": 40, "mscale": 1, "mscale_all_dim": 1}
GEMMA_4 = {"num_global_key_value_heads": 1, "attention_k_eq_v": True}
ALTERNATING = {"layer_types": ["sliding_attention", "full_attention"] * 4}
CONFIGS = [
    ("llama", {"num_key_value_heads": 2}, "........", {"kv_heads": 2}, {}),
    ("mistral", {}, "xxxxxxxx", {}, {"window": 4096}),
    ("mistral", {"sliding_window": None}, "........", {}, {}),
    ("mistral", W | ALTERNATING, "x.x.x.x.", {}, WINDOW),
    ("phi3", W, "xxxxxxxx", {}, WINDOW),
    ("qwen2", W | {"max_window_layers": 5}, "........", {}, {}),
    ("qwen2", QWEN, ".....xxx", {}, WINDOW),
    ("qwen2_moe", QWEN, "x.x.x...", {}, WINDOW),
    ("qwen3_moe", QWEN, "xxxxxxxx", {}, WINDOW),
    ("mimo", W | {"use_sliding_window": False}, "........", {}, {}),
    ("smollm3", QWEN, "...x...x", {}, WINDOW),
    ("cohere2", W, "xxx.xxx.", {}, WINDOW),
    ("cwm", W, ".xxx.xxx", {}, WINDOW),
    ("gpt_oss", W, "x.x.x.x.", SINKS, WINDOW),
    (
        "gemma2",
        GEMMA | {"sliding_window_size": 100},
        "x.x.x.x.",
        {"scale": 1 / 12, "softcap": 50},
        WINDOW,
    ),
    ("gemma2", GEMMA | {"attn_logit_softcapping": None}, "x.x.x.x.", {"scale": 1 / 12}, WINDOW),
    ("gemma3_text", GEMMA, "xxxxx.xx", {"scale": 1 / 12}, WINDOW),
    (
        "gemma3_text",
        W | {"use_bidirectional_attention": True},
        "xxxxx.xx",
        BOTH_WAYS | {"scale": 1 / 16},
        {"window": 51},
    ),
    (
        "gemma4_text",
        GEMMA_4 | {"sliding_window": None},
        ".....x.x",
        {"scale": 1},
        {"kv_heads": 1, "head_dim": 512, "value_dim": 512},
    ),
    ("modernbert", {"local_attention": 128}, ".xx.xx.x", BOTH_WAYS, {"window": 65}),
    ("modernbert-decoder", {"local_attention": 128}, ".xx.xx.x", {}, {"window": 64}),
    ("granite", {"attention_multiplier": 1 / 128}, "........", {"scale": 1 / 128}, {}),
    (
        "mimo_v2_flash",
        W | {"v_head_dim": 64, "num_key_value_heads": 1},
        ".xxxx.xx",
        {"value_dim": 64, "kv_heads": 1},
        WINDOW | SINKS | {"kv_heads": 2},
    ),
    ("qwen3_next", {}, "---.---.", {}, {}),
    ("recurrent_gemma", {"attention_window_size": 100}, "--x--x--", {}, WINDOW),
    ("mllama", {"cross_attention_layers": [3]}, "...x....", {}, BOTH_WAYS),
    ("deepseek_v3", {}, "........", LATENT, {}),
    ("deepseek_v3", {"rope_scaling": DEEPSEEK_YARN}, "........", YARN_LATENT, {}),
    (
        "mpt",
        {"attn_config": {"alibi": True, "softmax_scale": 0.5}},
        "........",
        {"alibi": True, "scale": 0.5},
        {},
    ),
]


@pytest.mark.parametrize(("family", "keys", "pattern", "common", "marked"), CONFIGS)
def test_a_config_gives_each_layers_attention(family, keys, pattern, common, marked, tmp_path):
    assert_layers(layers(write_config(tmp_path, family, keys)), pattern, common, marked)


def test_mistrals_params_json_repeats_its_list_of_windows(tmp_path):
    keys = {"dim": 512, "n_heads": 4, "n_layers": 4, "hidden_dim": 8, "rope_theta": 1e6}
    (tmp_path / "params.json").write_text(json.dumps(keys | {"sliding_window": [None, 100]}))
    assert_layers(layers(tmp_path), ".x.x", {}, WINDOW)


SWA = {"attention.sliding_window": 100}
MLA = {"attention.kv_lora_rank": 512, "rope.dimension_count": 64}
EXPANDED = MLA | {"attention.key_length": 192, "attention.value_length": 128}
ABSORBED = MLA | {"attention.key_length": 576, "attention.value_length": 512}
ABSORBED |= {"attention.key_length_mla": 192, "attention.value_length_mla": 128}
ABSORBED |= {"attention.head_count_kv": 1, "rope.scaling.yarn_log_multiplier": 0.1} | yarn(
    40.0, 4096
)
WIDE = {"embedding_length": 576, "attention.key_length": 128}
FILES = [
    ("llama", {"attention.head_count_kv": [4, 0, 2, 4] * 2}, ".-x..-x.", {}, {"kv_heads": 2}),
    ("phi3", SWA, "xxxxxxxx", {}, WINDOW),
    ("phi3", {"attention.sliding_window": 0}, "........", {}, {}),
    ("smollm3", {}, "........", {}, {}),
    ("cohere2", SWA, "xxx.xxx.", {}, WINDOW),
    ("gemma2", {}, "x.x.x.x.", {"softcap": 50}, {"window": 4096}),
    (
        "gemma2",
        SWA | WIDE | {"block_count": 46},
        "x." * 23,
        {"softcap": 50, "scale": 1 / 12},
        WINDOW,
    ),
    ("gemma3n", SWA, "xxxx.xxx", {"scale": 1}, WINDOW),
    ("gpt-oss", SWA, "x.x.x.x.", SINKS, WINDOW),
    ("granite", {"attention.scale": 0.25}, "........", {"scale": 0.25}, {}),
    (
        "granite_swa",
        SWA | {"attention.sliding_window_pattern": [False, True] * 4},
        ".x.x.x.x",
        SINKS,
        WINDOW,
    ),
    ("grok", {"attention.output_scale": 0.5}, "........", {"scale": 0.5, "softcap": 30}, {}),
    ("jais", {"attention.max_alibi_bias": 8.0}, "........", {"scale": 1 / 128, "alibi": True}, {}),
    ("modern-bert", SWA, ".xx.xx.x", BOTH_WAYS, {"window": 51}),
    ("qwen3", {"attention.causal": False}, "........", BOTH_WAYS, {}),
    ("qwen3next", {}, "---.---.", {}, {}),
    ("llama4", {"attention.sliding_window": 0}, "........", {}, {}),
    ("deepseek2", EXPANDED, "........", LATENT, {}),
    ("deepseek2", ABSORBED, "........", YARN_LATENT, {}),
]


@pytest.mark.parametrize(("architecture", "keys", "pattern", "common", "marked"), FILES)
def test_a_gguf_gives_each_layers_attention(architecture, keys, pattern, common, marked, tmp_path):
    path = write_model(tmp_path / "m.gguf", architecture, keys)
    assert_layers(layers(path), pattern, common, marked)


@pytest.mark.parametrize(
    ("family", "keys", "reason"),
    [
        ("llama", W, "--ignore-keys sliding_window"),
        ("llama", {"attn_logit_softcapping": 30}, "--ignore-keys attn_logit_softcapping"),
        ("llama", {"is_causal": False}, "--ignore-keys is_causal"),
        ("llama", {"v_head_dim": 64}, "--ignore-keys v_head_dim"),
        ("llama", ALTERNATING, "layer_types[0] is sliding_attention"),
        ("llama", {"num_key_value_heads": 3}, "kv_heads is 3 (num_key_value_heads)"),
        ("mixtral", W | ALTERNATING, "layer_types[1] is full_attention"),
        ("mistral", {"sliding_window": "wide"}, 'sliding_window is "wide"'),
        ("gemma2", {"attn_logit_softcapping": 1e9}, "softcap is 1e+09"),
        ("llama4_text", {}, "attention_chunk_size is 8192"),
        ("deepseek_v32", {}, "sparse attention"),
        ("diffllama", {}, "differential attention"),
        ("new_family", {}, "is not known"),
    ],
)
def test_a_configs_attention_is_refused_alone(family, keys, reason, tmp_path):
    assert reason in attention_refusal(write_config(tmp_path, family, keys), "--layout", "half")


@pytest.mark.parametrize(
    ("architecture", "keys", "reason"),
    [
        ("llama", SWA, "--ignore-keys llama.attention.sliding_window"),
        ("llama", {"attention.scale": 0.5}, "--ignore-keys llama.attention.scale"),
        ("cohere2", {}, "sliding_window is missing; add it, or give --window"),
        ("llama4", {}, "chunks"),
        ("deepseek32", EXPANDED, "sparse attention"),
        ("new_architecture", {}, "is not known"),
    ],
)
def test_a_ggufs_attention_is_refused_alone(architecture, keys, reason, tmp_path):
    path = write_model(tmp_path / "m.gguf", architecture, keys)
    assert reason in attention_refusal(path, "--layout", "half")


def test_a_waived_key_and_a_flag_give_the_attention(tmp_path):
    path = write_config(tmp_path, "llama", W | {"n_kv_heads": 2})
    assert "n_kv_heads,sliding_window" in attention_refusal(path, "--ignore-keys", "n_kv_heads")
    found = layers(path, "--ignore-keys", "n_kv_heads,sliding_window", "--window", 100)
    assert_layers(found, "xxxxxxxx", {}, WINDOW)


def test_scalings_before_the_call_are_listed(tmp_path):
    path = write_config(tmp_path, "falcon_h1", {"key_multiplier": 0.4})
    assert parsed(path)["attention"][0]["left_to_engine"] == ["key_multiplier"]


def test_flags_describe_or_override_the_attention():
    heads = ("--q-heads", 4, "--kv-heads", 4)
    found = layers(*heads, "--value-dim", 64, "--scale", 0.5, "--window", 9, "--softcap", 30)
    assert found == {0: {"value_dim": 64, "scale": 0.5, "window": 9, "softcap": 30}}
    (alike,) = parsed("gemma-3-4b", "--window", 0)["attention"]
    assert (alike["window"], len(alike["layers"])) == (0, 34)
    assert "--window" in refusal("--window", -1)


def test_flags_for_mlas_absorbed_form_keep_its_scale():
    flags = ("--head-dim", 576, "--rotary-offset", 512, "--value-dim", 512, "--kv-heads", 1)
    (found,) = parsed("deepseek-v3", *flags)["attention"]
    assert found["scale"] == pytest.approx(YARN_LATENT["scale"])
    assert found.items() >= LATENT["absorbed"].items()


@pytest.mark.parametrize(
    ("preset", "windows"),
    [("mistral-7b-v0.3", [0]), ("gemma-3-4b", [1024, 0]), ("gpt-oss-20b", [128, 0])],
)
def test_a_preset_has_its_models_windows(preset, windows):
    assert [each["window"] for each in parsed(preset)["attention"]] == windows


def test_the_report_names_each_source(tmp_path):
    text = report(write_config(tmp_path, "gemma2", GEMMA))
    assert re.search(
        r"attention 0, layers 0, 2, 4, 6\n(.+\n)+  window +100 +sliding_window\n", text
    )
    assert re.search(r"softcap +50 +gemma2's default attn_logit_softcapping\n", text)


def test_each_row_of_attention_belongs_to_one_known_family():
    table = json.loads((ROOT / "runtime/model/families.json").read_text())
    names = " ".join(table["attention"]).split()
    assert len(set(names)) == len(names)
    assert set(names) <= set(" ".join(table["families"]).split())


STORED = {"q_heads": 4, "kv_heads": 2, "head_dim": 64, "value_dim": 32, "scale": 0.5, "window": 9}


def result_with(cpu, attention):
    made = result(cpu)
    return made | {"model": made["model"] | {"attention": attention}}


def test_the_header_gives_the_attention_of_whichever_result_has_it(tmp_path):
    keys = GEMMA | {"num_key_value_heads": 2}
    keys["layer_types"] = ["sliding_attention", "linear_attention", *["full_attention"] * 6]
    printer = [ROPETUNE.parent / "tests" / "print_model", write_config(tmp_path, "gemma2", keys)]
    attention = json.loads(subprocess.check_output(printer))["attention"]
    saved = save(tmp_path, result(HASWELL), result_with(ROME, attention))
    ropetune("header", *saved, "--out", tmp_path / "rope_tuned.h")
    source, program = ROOT / "tests" / "header" / "print_attention.c", tmp_path / "print"
    subprocess.run(["cc", "-std=c99", "-I", tmp_path, source, "-o", program, "-lm"], check=True)
    rows = subprocess.check_output([program], text=True).splitlines()
    none, full = "0 0 0 0 0 0 0", "4 2 128 128 0.0833333 0 50"
    assert rows == [none, "4 2 128 128 0.0833333 100 50", none, *[full] * 6, none]


@pytest.mark.parametrize(
    ("index", "change", "reason"),
    [
        (1, {}, "model.attention.layers[0] is 1"),
        (0, {"kv_heads": 3}, "kv_heads does not divide q_heads"),
        (0, {"head_dim": 2048}, "head_dim cannot be 2048"),
        (0, {"window": 0.5}, "window cannot be 0.5"),
        (0, {"scale": "1; abort()"}, "scale"),
        (0, {"chunk": 8}, "chunk is not a field"),
    ],
)
def test_a_damaged_record_is_not_written_into_a_header(index, change, reason, tmp_path):
    saved = save(tmp_path, result_with(ROME, {"layers": [index], "specs": [STORED | change]}))
    assert reason in ropetune("header", *saved, "--out", tmp_path / "a.h", status=2).stderr


def test_results_with_different_attention_do_not_merge(tmp_path):
    first = result_with(HASWELL, {"layers": [0], "specs": [STORED]})
    second = result_with(ROME, {"layers": [0], "specs": [STORED | {"window": 10}]})
    saved = save(tmp_path, first, second)
    assert "other specs" in ropetune("header", *saved, "--out", tmp_path / "a.h", status=2).stderr
