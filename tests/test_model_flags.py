"""Presets, and the flags that describe or override a model."""

import math
import re

import pytest
from inspecting import parsed, picked, refusal, report, rope

SHAPE = "head_dim rotary_dim rotary_offset q_heads kv_heads theta scaling"


def test_the_default_is_llama_3_1_unless_a_shape_flag_is_given():
    assert rope() == rope("llama-3.1-8b") == rope("--layout", "half,interleaved")
    assert picked(rope("--layout", "interleaved"), "layout scaling") == ("interleaved", "llama3")
    assert picked(rope("--head-dim", 64), SHAPE) == (64, 64, 0, 32, 8, 1e4, "default")


def test_help_lists_presets_that_load_with_no_key_unused():
    listed = report("--help").split("a preset:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\S+)", listed, re.MULTILINE)
    assert len(names) >= 12
    for name in names:
        text = report(name)
        assert text.startswith(name + "\n")
        assert "unused" not in text


def test_a_hub_id_gives_its_preset():
    assert rope("meta-llama/Llama-3.1-8B") == rope("META-LLAMA/llama-3.1-8b-instruct") == rope()
    assert rope("Qwen/Qwen3-0.6B") == rope("qwen3-0.6b")


def test_flags_override_a_model_and_leave_the_rest():
    found = rope("llama-3.1-8b", "--head-dim", 64, "--base", 1e6, "--max-position", 100)
    assert picked(found, SHAPE) == (64, 64, 0, 32, 8, 1e6, "llama3")
    assert rope("phi-2", "--head-dim", 128)["rotary_dim"] == 32
    assert rope("gpt-oss-20b", "--max-position", 9)["inv_freq"] == rope("gpt-oss-20b")["inv_freq"]
    assert rope("gpt-oss-20b", "--scaling", "default")["attention_factor"] == 1
    assert re.search(r"base +99 +--base\n", report("phi-2", "--base", 99))


@pytest.mark.parametrize(
    ("flags", "frequencies"),
    [
        ("", [1, 0.01]),
        ("--scaling linear --factor 4", [0.25, 0.0025]),
        ("--scaling ntk --factor 4", [1, 0.0025]),
        ("--scaling dynamic --factor 2 --max-position 10 --seq-len 20", [1, 0.01 / 3]),
        ("--scaling qwen_dynamic --original-max-position 10 --seq-len 21", [1, 0.01 / 7]),
        ("--scaling yarn --factor 4 --original-max-position 400", [1, 0.0025]),
        ("--scaling llama3 --factor 8 --original-max-position 400", [1, 0.00125]),
        ("--scaling longrope --max-position 9 --short-factor 2,4 --long-factor 8,8", [0.5, 0.0025]),
        ("--scaling proportional --turning-pairs 1", [1, 0]),
        ("--frequencies 0.3,-2", [0.3, -2]),
        ("--divisors 2,5", [0.5, 0.002]),
    ],
)
def test_flags_set_every_scheme(flags, frequencies):
    assert rope("--head-dim", 4, *flags.split())["inv_freq"] == pytest.approx(frequencies)


def test_flags_describe_mla_mrope_and_alibi():
    found = rope("--head-dim", 192, "--rotary-offset", 128, "--shared-key")
    assert picked(found, "rotary_dim rotated_k_heads") == (64, 1)
    assert found["softmax_scale"] == pytest.approx(1 / math.sqrt(192))
    found = rope("--head-dim", 8, "--mrope-section", "2,1,1", "--mrope-interleaved")
    assert found["mrope_axes"] == [0, 1, 2, 0]
    slopes = parsed("--alibi", "--q-heads", 6)["alibi"]["slopes"]
    assert slopes == [2.0**-n for n in (2, 4, 6, 8, 1, 3)]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--head-dim 65", "rotary_dim must be even"),
        ("--rotary-dim 256", "rotary_dim is 256 (--rotary-dim)"),
        ("--layout neox", "half, interleaved"),
        ("--scaling warp", "--scaling warp"),
        ("--scaling yarn", "needs --factor"),
        ("--scaling yarn --factor 4", "original_max_position"),
        ("--factor 4", "set --scaling too"),
        ("--frequencies 1,2", "--frequencies has 2 entries; it must have 64"),
        ("--mrope-section 1,2,3", "must add up"),
        ("--mrope-section 32,32", "three numbers"),
        ("--mrope-interleaved", "needs --mrope-section"),
        ("baichuan-13b --base 500", "no effect on ALiBi"),
        ("gemma-3-4b --alibi", "several rotations"),
        ("llama3.1-8b", "did you mean llama-3.1-8b?"),
        ("someone/Llama-3.1-8B-128k", "name that file; the nearest preset is llama-3.1-8b"),
        ("someone/novel-7b", "download its config.json"),
        ("--axes-dims 16,56", "adds up to 72"),
        ("--axes-dims 63,65", "must be even"),
        ("llama-3.1-8b --axes-dims 64,64", "no scaling"),
        ("no/such/file.json", "No such file"),
    ],
)
def test_bad_flags_are_named(words, named):
    assert named in refusal(*words.split())
