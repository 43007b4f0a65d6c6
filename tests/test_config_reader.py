"""config.json: the spellings, defaults and faults of real files."""

import json
import math
import re

import pytest
from inspecting import inspect, parsed, picked, refusal, report, rope, ropes
from running import ROOT

LLAMA = {
    "model_type": "llama",
    "hidden_size": 512,
    "num_attention_heads": 4,
    "num_hidden_layers": 8,
    "max_position_embeddings": 8192,
}
TRAINED = "original_max_position_embeddings"
YARN = {"rope_type": "yarn", "factor": 4, TRAINED: 2048}
LINEAR = {"rope_type": "linear", "factor": 8}


@pytest.fixture
def config(tmp_path):
    def write(base=LLAMA, **keys):
        path = tmp_path / "config.json"
        path.write_text(json.dumps({**base, **keys}, indent=2))
        return path

    return write


def longrope(count, **keys):
    return {"type": "longrope", "short_factor": [1] * count, "long_factor": [4] * count, **keys}


def test_old_and_new_spellings_agree_and_name_their_keys(config):
    old = rope(config(rope_theta=5e5, rope_scaling=None))
    path = config(rope_parameters={"rope_type": "default", "rope_theta": 5e5})
    assert rope(path) == old
    assert old["inv_freq"] == pytest.approx([5e5 ** (-i / 64) for i in range(64)], rel=1e-13)
    assert re.search(r"base +500000 +rope_parameters.rope_theta\n", report(path))
    assert re.search(r"base +10000 +llama's default rope_theta\n", report(config()))


@pytest.mark.parametrize("keys", [["type"], ["rope_type"], ["type", "rope_type"]])
def test_either_type_key_is_read(config, keys):
    found = rope(config(rope_scaling={"factor": 2, **dict.fromkeys(keys, "linear")}))
    assert (found["scaling"], found["inv_freq"][0]) == ("linear", 0.5)


def test_type_aliases(config):
    for name in ["su", "yarn"]:
        block = longrope(64, type=name)
        assert rope(config(model_type="phi3", rope_scaling=block))["scaling"] == "longrope"
    block = {"type": "mrope", "rope_type": "default", "mrope_section": [32, 16, 16]}
    found = rope(config(model_type="qwen2_vl", num_key_value_heads=2, rope_scaling=block))
    assert found["mrope_axes"] == [0] * 32 + [1] * 16 + [2] * 16


def test_the_family_decides_how_mrope_deals_its_pairs(config):
    found = rope(config(model_type="qwen3_vl_text"))
    assert found["mrope_axes"] == [0, 1, 2] * 20 + [0] * 4


def test_gemma3_scales_only_its_global_layers_and_takes_class_defaults(config):
    text = {"hidden_size": 2560, "num_hidden_layers": 12}
    wrapper = {"model_type": "gemma3", "vision_config": {**LLAMA, "rope_theta": 100}}
    full, sliding = ropes(config(wrapper, text_config={**text, "rope_scaling": LINEAR}))
    names = "theta scaling q_heads kv_heads head_dim"
    assert picked(full, names) == (1e6, "linear", 8, 4, 256)
    assert picked(sliding, names) == (1e4, "default", 8, 4, 256)
    assert (full["layers"], len(sliding["layers"])) == ([5, 11], 10)
    keyed = {
        "sliding_attention": {"rope_theta": 1e4},
        "full_attention": {**LINEAR, "rope_theta": 1e6},
    }
    assert ropes(config(wrapper, text_config={**text, "rope_parameters": keyed})) == [full, sliding]


def test_mimo_slides_with_its_own_base_and_twice_the_key_heads(config):
    keys = {"model_type": "mimo_v2_flash", "rope_theta": 5e6, "swa_rope_theta": 2e4}
    full, sliding = ropes(config(**keys, hybrid_layer_pattern=[0, 1] * 4))
    assert picked(full, "theta rotary_dim kv_heads layers") == (5e6, 64, 4, [0, 2, 4, 6])
    assert picked(sliding, "theta rotary_dim kv_heads") == (2e4, 64, 8)
    assert ropes(config(**keys))[0]["layers"] == [0, 5]


def test_per_layer_config_replaces_gemma4s_global_head(config):
    own = {"05": {"head_dim": 384, "num_key_value_heads": 1}, "07": {"head_dim": 384}}
    found = ropes(config(model_type="gemma4_text", per_layer_config=own))
    assert [picked(each, "head_dim kv_heads layers") for each in found[:2]] == [
        (384, 1, [5]),
        (384, 4, [7]),
    ]
    assert sum(value > 0 for value in found[0]["inv_freq"]) == 48


@pytest.mark.parametrize(
    ("keys", "names", "values"),
    [
        ({"hidden_size": 5120, "num_attention_heads": 32, "head_dim": 128}, "head_dim", (128,)),
        ({"head_dim": None, "num_key_value_heads": None}, "head_dim kv_heads", (128, 4)),
        ({"model_type": "mistral", "num_attention_heads": 16}, "kv_heads", (8,)),
        ({"model_type": "mistral", "num_key_value_heads": None}, "kv_heads", (4,)),
        ({"model_type": "qwen3", "hidden_size": 64}, "head_dim", (128,)),
        ({"model_type": "phi", "hidden_size": 260}, "head_dim rotary_dim", (65, 32)),
        ({"model_type": "gpt_neox", "rotary_emb_base": 5}, "theta rotary_dim", (5, 32)),
        ({"model_type": "gptj"}, "theta layout", (1e4, "interleaved")),
        ({"model_type": "falcon", "num_kv_heads": 4}, "kv_heads", (1,)),
        (
            {"model_type": "dbrx", "attn_config": {"kv_n_heads": 2, "rope_theta": 5e5}},
            "kv_heads theta",
            (2, 5e5),
        ),
        ({"model_type": "gpt_oss", "rope_scaling": None}, "scaling theta", ("yarn", 150000)),
        ({"model_type": "chatglm", "rope_ratio": 500}, "theta rotary_dim", (5e6, 64)),
        (
            {"model_type": "chatglm", "rope_ratio": 16, "_name_or_path": "THUDM/chatglm2-6b-32k"},
            "theta scaling",
            (1e4, "linear"),
        ),
        (
            {"model_type": "deepseek_v3", "rope_interleave": False},
            "layout output_permutation rotary_offset rotated_k_heads",
            ("half", "none", 128, 1),
        ),
        (
            {"model_type": "hunyuan_v1_dense", "rope_scaling": {"type": "dynamic", "alpha": 1e3}},
            "scaling",
            ("ntk",),
        ),
    ],
)
def test_family_rules(config, keys, names, values):
    assert picked(rope(config(**keys)), names) == values


@pytest.mark.parametrize(
    "keys",
    [
        {"rotary_dim": 64},
        {"rotary_pct": 0.5},
        {"partial_rotary_factor": 0.5, "rotary_dim": 64},
        {"rope_parameters": {"partial_rotary_factor": 0.5}},
    ],
)
def test_every_spelling_of_partial_rotation(config, keys):
    found = rope(config(model_type="minimax_m2", **keys))
    assert (found["rotary_dim"], len(found["inv_freq"])) == (64, 32)


@pytest.mark.parametrize(
    ("keys", "layers"),
    [
        ({"model_type": "smollm3"}, [0, 1, 2, 4, 5, 6]),
        ({"model_type": "llama4_text", "no_rope_layers": [0, 1] * 4}, [1, 3, 5, 7]),
        ({"model_type": "cohere2"}, [0, 1, 2, 4, 5, 6]),
        ({"model_type": "exaone4", "sliding_window_pattern": "LG"}, [0, 2, 4, 6]),
        ({"model_type": "exaone4", "sliding_window": None}, list(range(8))),
        ({"model_type": "qwen3_next"}, [3, 7]),
        ({"model_type": "bamba", "attn_layer_indices": [2, 6]}, [2, 6]),
        ({"model_type": "lfm2", "layer_types": ["conv", "full_attention"] * 4}, [1, 3, 5, 7]),
        ({"model_type": "recurrent_gemma"}, [2, 5]),
        ({"num_hidden_layers": None, "layer_types": ["mamba", "full_attention"] * 2}, [1, 3]),
        ({"model_type": "minimax_m2", "attn_type_list": [0, 1] * 4}, [1, 3, 5, 7]),
        ({"model_type": "mllama_text_model"}, [0, 1, 2, 4, 5, 6, 7]),
        ({"model_type": "granite_swa", "layer_rope_theta": [0] * 7 + [500]}, [7]),
    ],
)
def test_which_layers_rotate(config, keys, layers):
    assert rope(config(**keys))["layers"] == layers


@pytest.mark.parametrize(
    ("block", "gain"),
    [
        ({}, 1 + 0.1 * math.log(4)),
        ({"factor": None}, 1 + 0.1 * math.log(4)),
        ({"mscale": 1, "attn_factor": 1}, 1 + 0.1 * math.log(4)),
        ({"factor": 128, "attention_factor": 1.4852}, 1.4852),
        ({"factor": 64, "attention_factor": 1.0}, 1),
        ({"factor": 40, "mscale": 0.707, "mscale_all_dim": 0.707}, 1),
    ],
)
def test_yarn_gain(config, block, gain):
    assert rope(config(rope_scaling={**YARN, **block}))["attention_factor"] == pytest.approx(gain)


def test_longrope_lists_follow_the_rotary_width_and_the_length_picks_one(config):
    keys = {"model_type": "phi3", "partial_rotary_factor": 0.75}
    for count in [47, 64]:
        message = refusal(config(**keys, rope_scaling=longrope(count)))
        assert f"rope_scaling.short_factor has {count} entries; it must have 48" in message
    path = config(**keys, rope_scaling=longrope(48))
    short, long = rope(path), rope(path, "--seq-len", 4097)
    assert (short["name"], short["seq_len"], short["inv_freq"][0]) == ("short", 4096, 1)
    assert (long["name"], long["inv_freq"][0]) == ("long", 0.25)
    assert "the trained length" in report(path)


def test_an_unknown_family_needs_one_layout(config):
    path = config(model_type="novel", rotary_pct=0.25, rope_theta=500)
    assert re.search("novel.*--layout", refusal(path))
    assert "--layout" in refusal(path, "--layout", "half,interleaved")
    found = rope(path, "--layout", "interleaved")
    assert picked(found, "layout rotary_dim theta") == ("interleaved", 32, 500)


@pytest.mark.parametrize(
    ("keys", "heads", "first"),
    [
        ({"model_type": "bloom", "n_head": 16, "n_embed": 1024}, 16, 2**-0.5),
        ({"model_type": "mpt", "n_heads": 8, "attn_config": {"alibi_bias_max": 16}}, 8, 0.25),
        ({"model_type": "falcon", "num_attention_heads": 32, "alibi": True}, 32, 2**-0.25),
        ({"model_type": "baichuan", "hidden_size": 5120, "num_attention_heads": 40}, 40, 2**-0.25),
    ],
)
def test_alibi_models_report_slopes(config, keys, heads, first):
    alibi = parsed(config(keys))["alibi"]
    assert (alibi["heads"], len(alibi["slopes"])) == (heads, heads)
    assert alibi["slopes"][0] == pytest.approx(first)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"rope_scaling": {**YARN, "type": "linear"}}, "type is linear, but .*rope_type is yarn"),
        ({"rope_scaling": {"type": "warp"}}, 'rope_scaling.type is "warp"'),
        ({"rope_scaling": {"factor": 2}}, "rope_scaling.rope_type is missing"),
        ({"rope_scaling": {"type": "yarn"}}, "rope_scaling.factor is missing"),
        ({"rope_scaling": {**LINEAR, "factor": 0}}, "rope_scaling.factor is 0"),
        ({"rope_scaling": "linear"}, "rope_scaling is .linear"),
        ({"rope_scaling": YARN, "rope_parameters": {"rope_theta": 5e5}}, "rope_scaling hides it"),
        ({"rope_scaling": LINEAR, "partial_rotary_factor": 0.5}, "partial_rotary_factor is 0.5"),
        ({"rope_scaling": {"mrope_section": [16, 24, 24]}}, "llama family has no M-RoPE"),
        ({"rope_theta": math.inf}, "rope_theta is Infinity"),
        ({"rope_theta": "1e4"}, 'rope_theta is "1e4"'),
        ({"rope_theta": 1}, r"base is 1.0 \(rope_theta\)"),
        ({"hidden_size": 520, "num_attention_heads": 8}, r"rotary_dim is 65 \(hidden_size / num_"),
        ({"head_dim": 2048}, r"to 1024; rotary_dim is 2048 \(head_dim\)"),
        ({"num_attention_heads": 0}, "num_attention_heads is 0"),
        ({"num_hidden_layers": 10**9}, "num_hidden_layers is 1000000000"),
        ({"max_position_embeddings": 2**31}, "max_position_embeddings is 2147483648"),
        ({"layer_types": ["full_attention"]}, "layer_types .* each layer"),
        ({"layer_types": ["warp"] * 8}, r"layer_types\[0\] is .warp"),
        ({"model_type": "gptj", "rotary_dim": 0}, "rotary_dim is 0"),
        ({"model_type": "gptj", "rotary_dim": 7}, "rotary_dim is 7"),
        ({"model_type": "gptj", "rotary_dim": 256}, "head_dim is 128.*rotary_dim is 256"),
        ({"model_type": "phi", "rotary_dim": 32, "partial_rotary_factor": 0.5}, "makes it 64"),
        ({"model_type": "xlm-roberta", "position_embedding_type": "rotary"}, "--layout"),
        ({"model_type": "gpt2"}, "gpt2.*no rotation"),
        ({"model_type": "nanochat"}, "nanochat.*other way"),
        ({"model_type": "qwen2_vl_vision"}, "vision part"),
        ({"model_type": None, "_class_name": "CogVideoXTransformer3DModel"}, "CogVideoX.*--axes"),
        ({"model_type": "bamba", "attn_layer_indices": ["2"]}, r"indices\[0\] is .2"),
        ({"model_type": "exaone4", "sliding_window_pattern": "lllg"}, "pattern is .lllg"),
        ({"model_type": "mpt", "attn_config": {"rope": True}}, "attn_config.rope changes"),
        ({"model_type": "esm"}, "position_embedding_type .*no rotation"),
        ({"model_type": "bamba"}, "none of its layers rotates"),
        ({"model_type": "roformer", "rotary_value": True}, "rotary_value"),
        ({"model_type": "chatglm", "rope_ratio": 16}, "ChatGLM2 and ChatGLM3"),
        ({"model_type": "gemma3_text", "rope_scaling": {"type": "linear"}}, "no rope_type"),
        ({"model_type": "gemma4_text", "rope_scaling": LINEAR}, "which layers"),
        ({"model_type": "apertus", "rope_theta": 1e6}, "rope_theta is 1000000.0, but transformers"),
        ({"model_type": "olmo3", "rope_theta": 1e6}, "sliding layers 500000"),
        ({"rope_parameters": {"full_attention": {**YARN, "truncate": False}}}, "truncate is false"),
        (
            {"model_type": "phimoe", "rope_scaling": longrope(64, short_mscale=1, long_mscale=1)},
            "--scaling longrope",
        ),
    ],
)
def test_bad_input_names_the_file_and_the_field(config, keys, named):
    path = config(**keys)
    assert re.search(f"{re.escape(str(path))}: .*{named}", refusal(path))


def test_a_model_always_has_a_name(config):
    assert report(config(_name_or_path="./")).startswith("llama\n")
    assert report(config(model_type="\n"), "--layout", "half").startswith("model\n")


def test_the_way_a_file_was_saved_changes_nothing(config, tmp_path):
    clean = parsed(config())
    keys = {**LLAMA, "_name_or_path": "/home/zoë/通义\n千问", "time_step_limit": [0, math.inf]}
    text = json.dumps(keys, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    path = tmp_path / "模型 (1).JSON"
    path.write_bytes(text.encode("utf-8-sig") + b"\r\n")
    assert parsed(path) == clean
    assert report(path).startswith("通义 千问\n")


@pytest.mark.parametrize(
    ("contents", "named"),
    [
        (b"", "cut short"),
        (b'{"model_type": "lla', "cut short"),
        (b"[1]", "not a JSON object"),
        (b'{"do_sample": true}', "neither model_type nor"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"<!doctype html>", "web page"),
        (json.dumps(LLAMA).encode("utf-16"), "UTF-16"),
        pytest.param(b" " * (9 << 20), "limit of 8192 KiB", id="huge"),
    ],
)
def test_files_that_are_no_config(tmp_path, contents, named):
    (tmp_path / "config.json").write_bytes(contents)
    assert named in refusal(tmp_path)


def test_every_family_gives_a_rotation_or_names_the_key_it_lacks(config):
    table = json.loads((ROOT / "runtime" / "model" / "families.json").read_text())
    types = " ".join(table["families"]).split()
    assert len(types) == len(set(types)) > 150
    for name in types:
        done = inspect(config({"model_type": name}))
        lacks = re.search(
            "is missing|is not|none of its layers|add(s)? up|must be even", done.stderr
        )
        assert done.returncode == (2 if lacks else 0), done.stderr


def test_the_table_of_families_names_only_what_the_reader_knows():
    folder = ROOT / "runtime" / "model"
    table = json.loads((folder / "families.json").read_text())
    described = (folder / "families.h").read_text()
    traits = {name.lower() for name in re.findall(r"(\w+) = 1 <<", described)}
    members = set(re.findall(r"^ \*   (\w+)  ", described, re.MULTILINE))
    for row in [*table["families"].values(), table["unknown"]]:
        assert set(row) <= members
        assert set(row.get("traits", "").split()) <= traits
    targets = {*table["wrappers"], *(signature["family"] for signature in table["signatures"])}
    assert targets <= set(" ".join(table["families"]).split())
