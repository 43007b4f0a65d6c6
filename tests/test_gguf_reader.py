"""GGUF files, written by the gguf package as llama.cpp's converters write them."""

import functools
import math
import re
import struct

import gguf
import numpy as np
import pytest
from gguf_writing import Type, assert_same_rotation, finish, write_model, yarn
from inspecting import parsed, picked, refusal, report, rope, ropes


@pytest.fixture
def model(tmp_path):
    return functools.partial(write_model, tmp_path / "model.gguf")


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
        (array(Type.STRING, 2**27), 2**31, "limit of 64 MiB"),
        (header(0, tensors=2**25), 2**31, "limit of 64 MiB at the list of tensors"),
        (header(10**6), 2**31, "limit of 2048 keys"),
        (header(0, tensors=2**18), 2**31, "limit of 65536 tensors"),
        (header(1) + struct.pack("<Q3sIB", 3, b"a\0b", Type.UINT8, 1), None, "the byte 0"),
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
        ("llama", {"context_length": (2**32 + 8, Type.UINT64)}, "context_length is 4294967304"),
        ("llama", {"block_count": (2**64 - 1, Type.UINT64)}, "block_count is 1.8"),
        ("gemma3", {"attention.sliding_window": (-1, Type.INT32)}, "sliding_window is -1"),
        ("mimo2", {}, "sliding_window_pattern is missing"),
        ("zonos3", {}, "full_attention_interval is missing"),
        ("baichuan", {}, "32 (RoPE) or 40 (ALiBi)"),
        ("hunyuan_vl", {"rope.dimension_sections": [16] * 4}, "a fourth axis"),
        ("dflash", {"hyper_connection.count": 4}, "DeepSeek V4"),
        ("gemma4", {}, "rope_freqs.weight is missing"),
        ("qwen2vl", {}, "dimension_sections is missing"),
        ("granitehybrid", {"rope.scaling.finetuned": False}, "no rotation"),
        ("gpt2", {}, "no rotation"),
        ("clip", {}, "vision"),
    ],
)
def test_bad_values_are_named(model, architecture, keys, named):
    assert named in refusal(model(architecture, keys))


def test_a_key_may_be_repeated_only_with_the_same_value(model):
    def repeated(base):
        path = model("llama", {"rope.freq_base": 5e5, "rope.freq_basX": base})
        path.write_bytes(path.read_bytes().replace(b"freq_basX", b"freq_base"))
        return path

    assert rope(repeated(5e5))["theta"] == 5e5
    assert "llama.rope.freq_base twice, as 500000.0 and as 100.0" in refusal(repeated(100.0))


@pytest.mark.parametrize(
    ("architecture", "keys", "tensors", "unused"),
    [
        ("llama", {"rope.warp": 2.0}, {}, "llama.rope.warp"),
        ("llama", {"rope.freq_base_swa": 500.0}, {}, "llama.rope.freq_base_swa"),
        ("llama", {"rope.dimension_sections": [16, 24, 24]}, {}, "llama.rope.dimension_sections"),
        ("llama", {"rope.scaling.alpha": 8.0}, {}, "llama.rope.scaling.alpha"),
        ("llama", {"rope.partial_rotary_factor": 0.5}, {}, "llama.rope.partial_rotary_factor"),
        (
            "llama",
            {"attention.recurrent_layers": [True] * 8},
            {},
            "llama.attention.recurrent_layers",
        ),
        ("falcon", {"attention.max_alibi_bias": 8.0}, {}, "falcon.attention.max_alibi_bias"),
        ("cogvlm", {"rope.freq_base": 5e5}, {}, "cogvlm.rope.freq_base"),
        ("cohere2", {"rope.freq_base_swa": 500.0}, {}, "cohere2.rope.freq_base_swa"),
        (
            "qwen2",
            {"rope.scaling.factor": 2.0, "rope.scale_linear": 4.0},
            {},
            "qwen2.rope.scale_linear",
        ),
        ("llama", {}, {"blk.3.rope_freqs": [2] * 64}, "blk.3.rope_freqs.weight"),
        ("llada", {}, {"rope_freqs": [2] * 64}, "rope_freqs.weight"),
        ("bloom", {}, {"rope_freqs": [2] * 64}, "rope_freqs.weight"),
    ],
)
def test_what_could_matter_and_was_not_used_is_refused(model, architecture, keys, tensors, unused):
    path = model(architecture, keys, tensors)
    assert refusal(path).endswith(f"--ignore-keys {unused}\n")
    assert f"unused key: {unused}" in report(path, "--ignore-keys", unused)


@pytest.mark.parametrize(
    "key",
    [
        {"attention.sliding_window": 512},
        {"full_attention_interval": 4},
        {"rope.freq_base_swa": 500.0},
        {"rope.dimension_sections": [16, 24, 24, 0]},
        {"rope.scaling.yarn_log_multiplier": 0.1},
        {"rope.scaling.finetuned": False},
        {"twist": 2},
    ],
)
def test_an_unknown_architecture_is_read_only_if_every_key_is_understood(model, key):
    keys = {**yarn(4.0, 2048), "feed_forward_length": 64, "attention.layer_norm_epsilon": 1e-5}
    assert rope(model("novel", keys), "--layout", "half")["scaling"] == "yarn"
    (name,) = key
    assert f"--ignore-keys novel.{name}" in refusal(model("novel", keys | key), "--layout", "half")


ONES = ",".join(["1"] * 64)


@pytest.mark.parametrize(
    ("architecture", "keys", "flags", "wanted"),
    [
        (
            "llama",
            {"attention.head_count": None},
            ["--q-heads", 8],
            {"head_dim": 64, "kv_heads": 8},
        ),
        ("llama", {"embedding_length": None}, ["--head-dim", 96], {"rotary_dim": 96}),
        ("llama", {"rope.freq_base": 0.0}, ["--base", 500], {"theta": 500}),
        ("deepseek2", {}, ["--rotary-dim", 32], {"rotary_offset": 96}),
        ("qwen2vl", {}, ["--mrope-section", "16,24,24"], {"mrope_section": [16, 24, 24]}),
        (
            "gemma4",
            {"attention.sliding_window_pattern": [False] * 8},
            ["--divisors", ONES],
            {"theta": 1e6},
        ),
        (
            "llama",
            {"rope.scaling.type": "longrope"},
            ["--short-factor", ONES, "--long-factor", ONES],
            {"scaling": "longrope"},
        ),
        (
            "llama",
            {"rope.scaling.type": "su"},
            ["--scaling", "ntk", "--factor", 2],
            {"scaling": "ntk"},
        ),
        ("mpt", {}, ["--alibi-max-bias", 4], {"max_bias": 4}),
    ],
)
def test_the_flag_that_a_refusal_names_is_accepted(model, architecture, keys, flags, wanted):
    path = model(architecture, keys)
    assert flags[0] in refusal(path)
    found = parsed(path, *flags)
    assert wanted.items() <= (found.get("alibi") or found["ropes"][0]).items()
