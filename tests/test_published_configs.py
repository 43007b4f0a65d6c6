"""The forms in which models are published, against rotations that were worked out apart."""

import json

import pytest
from inspecting import parsed, refusal, rope, ropes
from sample_models import CASES, EXTRA_FOLDERS, LLAMA3_RATES, META, POPULAR, write_case


def assert_ropes(model, expected):
    for length in {want.get("seq_len") for want in expected}:
        wanted = [want for want in expected if want.get("seq_len") == length]
        found = ropes(model, *(["--seq-len", length] if length else []))
        assert [set(got) for got in found] == [set(want) for want in wanted]
        for got, want in zip(found, wanted, strict=True):
            for key, value in want.items():
                assert got[key] == pytest.approx(value, rel=2e-6, abs=0), key


@pytest.mark.parametrize("case", [*CASES, *EXTRA_FOLDERS], ids=lambda x: getattr(x, "name", x))
def test_config_gives_the_expected_rotation(case, tmp_path):
    folder = write_case(case, tmp_path) if case in CASES else case
    expected = json.loads((folder / "expected.json").read_text())
    if "ALiBi" in expected.get("refuse", ""):
        heads = json.loads((folder / "config.json").read_text())["num_attention_heads"]
        assert len(parsed(folder)["alibi"]["slopes"]) == heads
    elif "refuse" in expected:
        assert "no rotation" in refusal(folder)
    else:
        assert_ropes(folder, expected["ropes"])


@pytest.mark.parametrize("name", POPULAR)
def test_a_preset_gives_the_rotation_of_its_model(name):
    assert_ropes(name, POPULAR[name][1])


def test_metas_scaling_needs_its_factor(tmp_path):
    path = tmp_path / "params.json"
    path.write_text(json.dumps({**META, "rope_theta": 5e5, "use_scaled_rope": True}))
    assert "--factor 8" in refusal(path)
    found = rope(path, "--factor", 8)
    assert (found["layout"], found["max_position"]) == ("interleaved", 131072)
    assert found["inv_freq"] == pytest.approx(LLAMA3_RATES)
    assert found == rope(tmp_path, "--factor", 8) == rope(path, "--scaling=llama3", "--factor=8")
    assert rope(path, "--scaling", "default")["scaling"] == "default"


def test_a_folder_with_both_forms_is_ambiguous(tmp_path):
    folder = write_case("llama-2-7b", tmp_path)
    (folder / "params.json").write_text(json.dumps(META))
    assert "both config.json and params.json" in refusal(folder)


def test_a_diffusers_folder_gives_its_transformer(tmp_path):
    write_case("flux", tmp_path).rename(tmp_path / "transformer")
    assert_ropes(tmp_path, CASES["flux"][1])


def test_axes_dims_gives_the_same_rotation_as_a_config():
    flags = ["--axes-dims", "16,56,56", "--layout", "interleaved"]
    found, (wanted,) = rope(*flags), CASES["flux"][1]
    assert found["inv_freq"] == pytest.approx(wanted["inv_freq"])
    assert found["mrope_axes"] == wanted["mrope_axes"]
    assert rope(*flags, "--base", 256)["inv_freq"][1] == pytest.approx(256 ** (-1 / 8))
