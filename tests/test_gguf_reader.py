"""GGUF files, written by the gguf package as llama.cpp's converters write them."""

import math
import re
import struct

import gguf
import numpy as np
import pytest
from inspecting import parsed, picked, refusal, report, rope, ropes

Type = gguf.GGUFValueType
SHAPE = {
    "block_count": 8,
    "context_length": 8192,
    "embedding_length": 512,
    "attention.head_count": 4,
}
TYPES = {bool: Type.BOOL, int: Type.UINT32, float: Type.FLOAT32, str: Type.STRING, list: Type.ARRAY}


def yarn(factor, trained):
    return {
        "rope.scaling.type": "yarn",
        "rope.scaling.factor": factor,
        "rope.scaling.original_context_length": trained,
    }


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def model(tmp_path):
    """A key's value may be a (value, type) pair, or None to leave it out."""

    def write(architecture, keys=(), tensors=(), **options):
        writer = gguf.GGUFWriter(tmp_path / "model.gguf", architecture, **options)
        writer.add_token_list(["a", "β", ""])
        for key, value in {**SHAPE, **dict(keys)}.items():
            if value is not None:
                typed = value if isinstance(value, tuple) else (value, TYPES[type(value)])
                writer.add_key_value(f"{architecture}.{key}", *typed)
        for name, values in {"token_embd": [0] * 8, **dict(tensors)}.items():
            writer.add_tensor(f"{name}.weight", np.array(values, dtype=np.float32))
        finish(writer)
        return tmp_path / "model.gguf"

    return write


def assert_same_rotation(found, wanted):
    for got, want in zip(found, wanted, strict=True):
        assert picked(got, "head_dim rotary_offset") == picked(want, "head_dim rotary_offset")
        assert got["inv_freq"] == pytest.approx(want["inv_freq"], rel=1e-6, abs=0)
        assert got["attention_factor"] == pytest.approx(want["attention_factor"], rel=1e-6)


def test_the_layout_follows_the_architecture(model):
    assert rope("llama-2-7b")["layout"] == "half"
    assert rope(model("llama"))["layout"] == "interleaved"
    assert rope(model("qwen2"))["layout"] == "half"
    keys = {"rope.dimension_count": 64}
    assert rope(model("glm4", keys))["layout"] == "interleaved"
    keys["rope.dimension_sections"] = [8, 12, 12, 0]
    assert picked(rope(model("glm4", keys)), "layout mrope_section") == ("half", [8, 12, 12])
    assert "--layout" in refusal(model("novel"))
    assert rope(model("novel"), "--layout", "interleaved")["layout"] == "interleaved"


def test_llama3_scaling_travels_in_a_tensor(model):
    keys = {"rope.freq_base": 5e5}
    plain, wanted = rope(model("llama", keys)), rope("llama-3.1-8b")
    divisors = np.divide(plain["inv_freq"], wanted["inv_freq"])
    assert divisors[-1] == pytest.approx(8)
    path = model("llama", keys, {"rope_freqs": divisors})
    assert_same_rotation(ropes(path), [wanted])
    assert re.search("divisors +64 values +rope_freqs.weight", report(path))
    assert "has 63 entries" in refusal(model("llama", keys, {"rope_freqs": divisors[1:]}))


def test_longrope_factors_are_tensors(model):
    keys = {"rope.scaling.original_context_length": 4096, "rope.scaling.attn_factor": 1.25}
    path = model("phi3", keys, {"rope_factors_long": [4] * 64, "rope_factors_short": [2] * 64})
    for length, name, first in [(4096, "short", 0.5), (4097, "long", 0.25)]:
        found = rope(path, "--seq-len", length)
        assert (*picked(found, "name attention_factor"), found["inv_freq"][0]) == (
            name,
            1.25,
            first,
        )
    assert "rope_factors_short" in refusal(model("phi3", keys, {"rope_factors_long": [4] * 64}))


@pytest.mark.parametrize(
    "width",
    [{"attention.key_length": 192}, {"attention.key_length": 576, "attention.key_length_mla": 192}],
)
def test_deepseek_stores_a_tenth_of_its_mscale(model, width):
    keys = {"rope.dimension_count": 64, "rope.scaling.yarn_log_multiplier": 0.0707}
    found = rope(model("deepseek2", {**keys, **width, **yarn(40.0, 4096)}))
    wanted = rope("deepseek-v3", "--mscale", 0.707, "--mscale-all-dim", 0.707)
    assert_same_rotation([found], [wanted])
    assert found["attention_factor"] == 1
    assert found["softmax_scale"] == pytest.approx(wanted["softmax_scale"])


def test_yarn_gains(model):
    def gain(architecture, keys, *flags):
        return rope(model(architecture, {**yarn(8.0, 1024), **keys}), *flags)["attention_factor"]

    usual = 1 + 0.1 * math.log(8)
    assert gain("qwen2", {}) == pytest.approx(usual)
    assert gain("qwen2", {"rope.scaling.attn_factor": 0.5}) == pytest.approx(usual / 2)
    assert gain("olmo2", {"rope.scaling.yarn_attn_factor": usual}) == pytest.approx(usual)
    assert gain("mistral3", {"rope.scaling.yarn_log_multiplier": 1.0}) == 1
    other = {"rope.scaling.yarn_attn_factor": 1.0}
    assert "--attention-factor" in refusal(model("qwen2", {**yarn(8.0, 1024), **other}))
    assert gain("qwen2", other, "--attention-factor", 1) == 1


@pytest.mark.parametrize(
    ("preset", "architecture", "keys"),
    [
        (
            "gpt-oss-20b",
            "gpt-oss",
            {"attention.key_length": 64, "rope.freq_base": 15e4, **yarn(32.0, 4096)},
        ),
        (
            "gemma-3-4b",
            "gemma3",
            {
                "attention.key_length": 256,
                "attention.sliding_window": 1024,
                "rope.freq_base": 1e6,
                "rope.scaling.type": "linear",
                "rope.scaling.factor": 8.0,
            },
        ),
        (
            "qwen2-vl-2b",
            "qwen2vl",
            {"rope.freq_base": 1e6, "rope.dimension_sections": [16, 24, 24]},
        ),
        ("chatglm3-6b", "chatglm", {"rope.dimension_count": 64}),
    ],
)
def test_both_forms_of_a_model_agree(model, preset, architecture, keys):
    found, wanted = ropes(model(architecture, keys)), ropes(preset)
    assert_same_rotation(found, wanted)
    assert found[0].get("mrope_axes") == wanted[0].get("mrope_axes")


def test_gemma4_rests_the_pairs_with_huge_divisors(model):
    keys = {
        "attention.key_length": 512,
        "attention.key_length_swa": 256,
        "attention.head_count_kv": [4, 1] * 4,
        "attention.sliding_window_pattern": [True, False] * 4,
        "rope.dimension_count": 512,
        "rope.dimension_count_swa": 256,
        "rope.freq_base": 1e6,
    }
    full, sliding = ropes(model("gemma4", keys, {"rope_freqs": [1] * 64 + [1e30] * 192}))
    assert picked(full, "scaling kv_heads layers") == ("proportional", 1, [1, 3, 5, 7])
    assert full["inv_freq"][63:65] == [pytest.approx(1e6 ** (-63 / 256)), 0]
    assert picked(sliding, "rotary_dim theta kv_heads") == (256, 1e4, 4)


@pytest.mark.parametrize(
    ("architecture", "keys", "layers"),
    [
        ("lfm2", {"block_count": 4, "attention.head_count_kv": [0, 0, 2, 0]}, [2]),
        ("llama4", {}, [0, 1, 2, 4, 5, 6]),
        ("llama4", {"attention.sliding_window": 0}, list(range(8))),
        ("qwen3next", {"full_attention_interval": 3}, [2, 5]),
        ("glm4moe", {"nextn_predict_layers": 1}, list(range(7))),
        ("modern-bert", {"attention.sliding_window": 128}, [0, 3, 6]),
        ("gemma3", {}, list(range(8))),
    ],
)
def test_layers_of_the_first_rope(model, architecture, keys, layers):
    assert ropes(model(architecture, keys))[0]["layers"] == layers


@pytest.mark.parametrize("kind", [Type.UINT8, Type.INT16, Type.UINT32, Type.INT32, Type.UINT64])
def test_a_count_may_have_any_integer_type(model, kind):
    assert rope(model("llama", {"attention.head_count_kv": (2, kind)}))["kv_heads"] == 2


def test_alibi(model):
    shape = {"block_count": 40, "attention.head_count": 40, "embedding_length": 5120}
    slopes = parsed(model("baichuan", shape))["alibi"]["slopes"]
    assert slopes == parsed("baichuan-13b")["alibi"]["slopes"]
    assert parsed(model("mpt", {"attention.max_alibi_bias": 4.0}))["alibi"]["slopes"][0] == 0.5


def test_keys_in_any_order_version_2_and_another_alignment(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "weights.bin", "llama")
    architecture = writer.kv_data[0].pop("general.architecture")
    writer.add_uint64("general.size", 2**63)
    writer.add_float64("llama.rope.freq_base", 1e6)
    writer.add_array("nested", [["a"], ["b", "c"]])
    writer.add_name("通义 " + "é" * 200)
    writer.add_custom_alignment(4096)
    writer.add_head_count(1)
    writer.add_embedding_length(4)
    writer.kv_data[0]["general.architecture"] = architecture
    writer.add_tensor("rope_freqs.weight", np.array([2, 4], dtype=np.float32))
    finish(writer)
    path = tmp_path / "weights.bin"
    path.write_bytes(b"GGUF\x02" + path.read_bytes()[5:])
    assert rope(path)["inv_freq"] == pytest.approx([0.5, 0.00025])
    assert report(path).startswith("通义 éé")


def test_a_split_file_is_read_from_any_part_or_its_folder(model, tmp_path):
    model("llama", tensors={"output": [0] * 8, "rope_freqs": [2] * 64}, split_max_tensors=1)
    parts = sorted(tmp_path.glob("*.gguf"))
    assert len(parts) == 3
    for source in [*parts, tmp_path]:
        assert rope(source)["inv_freq"][0] == 0.5
    parts[2].unlink()
    assert re.search(f"{parts[2].name}: .*all of its parts", refusal(parts[0]))
    assert "00001-of-00003.gguf" in refusal(parts[0].rename(tmp_path / "renamed.gguf"))


def test_a_folder_must_hold_one_model(model, tmp_path):
    assert "holds no config.json" in refusal(tmp_path)
    (tmp_path / "mmproj-f16.gguf").touch()
    assert parsed(model("llama")) == parsed(tmp_path)
    (tmp_path / "config.json").touch()
    assert "both model.gguf and config.json" in refusal(tmp_path)


def test_a_file_cut_at_any_byte_is_refused(model):
    path = model("llama", {"embedding_length": 64}, {"rope_freqs": [2] * 8})
    assert rope(path)["inv_freq"][0] == 0.5
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert "cut short" in refusal(path)


def test_forty_gigabytes_of_weights_are_not_read(tmp_path):
    path, size = tmp_path / "large.gguf", 40 << 30
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_head_count(32)
    writer.add_embedding_length(4096)
    writer.add_tensor_info("output.weight", [size // 4], np.dtype(np.float32), size)
    writer.add_tensor_info("rope_freqs.weight", [64], np.dtype(np.float32), 256)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    with path.open("r+b") as file:  # the hole takes no room on disk
        file.seek(writer.ggml_pad(path.stat().st_size, 32) + size)
        file.write(np.full(64, 2, dtype=np.float32).tobytes())
    found = rope(path)
    path.unlink()
    assert found["inv_freq"][0] == 0.5


def header(keys, version=3, tensors=0):
    return struct.pack("<4sIQQ", b"GGUF", version, tensors, keys)


def array(kind, count):
    return header(1) + struct.pack("<Q1sIIQ", 1, b"k", Type.ARRAY, kind, count)


@pytest.mark.parametrize(
    ("contents", "size", "named"),
    [
        (header(1) + struct.pack("<Q", 2**62), None, "cut short or damaged at key number 1"),
        (header(2**60), None, "cut short"),
        (header(0, tensors=2**60), None, "cut short"),
        (array(Type.UINT64, 2**61), None, "cut short"),
        (array(Type.STRING, 2**27), 2**31, "limit of 128 MiB"),
        (header(0, tensors=2**25), 2**31, "limit of 128 MiB at the list of tensors"),
        (header(10**6), 2**31, "limit of 65536"),
        (array(99, 1), None, "value type 99"),
        (header(0, version=1), None, "version 1"),
        (header(0, version=3 << 24), None, "big-endian"),
        (header(0), None, "general.architecture is missing"),
        (b"GGML" + bytes(60), None, "does not start with GGUF"),
        (b"version https://git-lfs.github.com/spec/v1\n", None, "git lfs pull"),
    ],
)
def test_damaged_containers(tmp_path, contents, size, named):
    with (tmp_path / "model.gguf").open("wb") as file:
        file.write(contents)
        file.truncate(size)
    assert named in refusal(tmp_path / "model.gguf")


@pytest.mark.parametrize(
    ("architecture", "keys", "named"),
    [
        ("llama", {"attention.head_count": 0}, "llama.attention.head_count is 0"),
        ("llama", {"attention.head_count": None}, "llama.attention.head_count is missing"),
        ("llama", {"attention.head_count_kv": (-1, Type.INT8)}, "head_count_kv is -1"),
        ("llama", {"attention.head_count_kv": [1, 1]}, "an entry for each layer"),
        ("llama", {"rope.dimension_count": 7}, "7 (llama.rope.dimension_count)"),
        ("llama", {"rope.freq_base": math.nan}, 'freq_base is "not finite"'),
        ("llama", {"rope.scaling.type": "warp"}, 'rope.scaling.type is "warp"'),
        ("gemma4", {}, "rope_freqs.weight is missing"),
        ("qwen2vl", {}, "dimension_sections is missing"),
        ("granitehybrid", {"rope.scaling.finetuned": False}, "no rotation"),
        ("gpt2", {}, "no rotation"),
        ("clip", {}, "vision"),
    ],
)
def test_bad_values_are_named(model, architecture, keys, named):
    assert named in refusal(model(architecture, keys))
