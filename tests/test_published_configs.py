"""Published configs against the values that transformers computes, where they are at hand."""

import json

import pytest
from inspecting import parsed, refusal, ropes
from running import ROOT

MODELS = ROOT.parent / "shared" / "models"
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason=f"{MODELS} does not exist")


@pytest.mark.parametrize("name", sorted(p.parent.name for p in MODELS.glob("*/expected.json")))
def test_config_gives_the_expected_rotation(name):
    folder = MODELS / name
    expected = json.loads((folder / "expected.json").read_text())
    if "ALiBi" in expected.get("refuse", ""):
        heads = json.loads((folder / "config.json").read_text())["num_attention_heads"]
        assert len(parsed(folder)["alibi"]["slopes"]) == heads
    elif "refuse" in expected:
        assert "no rotation" in refusal(folder)
    else:
        for length in {want.get("seq_len") for want in expected["ropes"]}:
            wanted = [want for want in expected["ropes"] if want.get("seq_len") == length]
            found = ropes(folder, *(["--seq-len", length] if length else []))
            assert [set(got) for got in found] == [set(want) for want in wanted]
            for got, want in zip(found, wanted, strict=True):
                for key, value in want.items():
                    assert got[key] == pytest.approx(value, rel=2e-6, abs=0), key


@pytest.mark.parametrize(
    "name",
    ["llama-2-7b", "llama-3.1-8b", "qwen3-0.6b", "qwen2-vl-2b", "baichuan2-7b", "baichuan-13b"]
    + ["gemma-3-4b", "phi-2", "gpt-oss-20b", "deepseek-v3"],
)
def test_preset_equals_the_published_config(name):
    assert parsed(name) == parsed(MODELS / name)
