"""The tuned header as its users call it."""

import json
import subprocess

import numpy as np
import pytest
from headers import made_up_header, problems, searched
from running import ROOT, ROPETUNE, load_result, ropetune
from sample_models import CASES, EXTRA_FOLDERS, write_case
from toolchains import host_has
from tools import require

from gen.header import header
from gen.targets import BY_NAME, TARGETS


def build(name, include, folder, compiler=("cc",)):
    program = folder / name
    source = ROOT / "tests" / "header" / f"{name}.c"
    subprocess.run([*compiler, "-std=c99", "-I", include, source, "-o", program, "-lm"], check=True)
    return program


def expect_silent_success(program):
    done = subprocess.run([program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["properties", "nans", "mistakes"])
def test_properties(name, tuned, tmp_path):
    expect_silent_success(build(name, tuned, tmp_path))


@pytest.mark.parametrize("compiler", ["cc", "gcc -O2 -ffast-math", "clang-19 -O2 -ffast-math"])
def test_a_nan_stays_a_nan_in_tuned_and_fallback_prologues(compiler, tmp_path):
    require(compiler.split()[0])
    bf16 = [each for each in problems(("prologue",)) if each["key"]["dtype"] == "bf16"]
    winners = [searched(each, target)[0] for target in TARGETS[::-1] for each in bf16]
    (tmp_path / "rope_tuned.h").write_text(made_up_header(winners))
    expect_silent_success(build("nans", tmp_path, tmp_path, compiler.split()))


@pytest.mark.parametrize("ending", ["_table_b64", "_fly_b16_w2", "_nt_fly_b16_w4"])
def test_long_calls_give_the_portable_bits(ending, tmp_path):
    if not host_has("avx2"):
        pytest.skip("needs AVX2")
    op = "copy" if "_nt_" in ending else "rotate"
    winners = [
        next(
            each
            for each in searched(record, BY_NAME["avx2"])
            if each.candidate.name.endswith(ending)
        )
        for record in problems((op,))
    ]
    (tmp_path / "rope_tuned.h").write_text(made_up_header(winners, targets=["portable", "avx2"]))
    printed = subprocess.check_output([build("long_calls", tmp_path, tmp_path)], text=True)
    by_token, by_head = printed.split()[::2], printed.split()[1::2]
    assert by_token == [each.name for _, each in winners]
    if winners[0].candidate.for_ram:  # which only BSHD can use
        assert all("_any_avx2_" in name for name in by_head)
    else:
        assert by_head == by_token


def test_contract_and_the_switch_between_winners(tuned, tmp_path):
    done = subprocess.run([build("contract", tuned, tmp_path)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    one, sixteen = (each["winner"] for each in load_result(tuned)["problems"][0]["cases"])
    assert done.stdout.split() == [one, one, one, sixteen, sixteen]  # 1, 2, 4, 8 and 16 tokens


def test_verify_passes_a_header_and_says_when_it_is_stale(tuned, tmp_path):
    text = (tuned / "rope_tuned.h").read_text()
    moved = tmp_path / "a copy.h"
    moved.write_text(text.replace('ROPE_TUNED_CPU "', 'ROPE_TUNED_CPU "Other '), newline="\r\n")
    lines = ropetune("verify", moved).stdout.splitlines()
    assert " passed: " in lines[0]
    assert len(lines) == 2 and lines[1].startswith("stale: tuned with the CPU Other ")


def test_verify_fails_a_damaged_header(tuned, tmp_path):
    damaged = tmp_path / "rope_tuned.h"
    damaged.write_text(
        (tuned / "rope_tuned.h").read_text().replace("-0.5F, 0.0416", "-0.5F, 0.0417")
    )
    assert "fails the gate" in ropetune("verify", damaged, status=1).stderr
    assert "not a header" in ropetune("verify", tuned / "result.json", status=2).stderr
    assert "No such file" in ropetune("verify", tmp_path / "none.h", status=2).stderr


@pytest.mark.parametrize(
    ("right", "wrong", "name"),
    [
        ("from % pairs * 2 + from / pairs", "from", "rope_convert_layout"),
        ('"q.heads and k.heads are both 0"', "NULL", "rope_args_fault"),
    ],
)
def test_verify_checks_the_calls_that_run_no_kernel(right, wrong, name, tmp_path):
    text = made_up_header(targets=["portable"])
    assert right in text
    (tmp_path / "a.h").write_text(text.replace(right, wrong))
    assert f"fails the gate: {name}" in ropetune("verify", tmp_path / "a.h", status=1).stderr


def test_verify_refuses_a_header_of_another_version(tuned, tmp_path):
    (tmp_path / "a.h").write_text((tuned / "rope_tuned.h").read_text().replace("_ABI ", "_ABI 1"))
    assert "`ropetune header`" in ropetune("verify", tmp_path / "a.h", status=2).stderr


def expected_row(rope, row, positions):
    pairs = np.arange(rope["rotary_dim"] // 2)
    first = rope["rotary_offset"] + (pairs if rope["layout"] == "half" else 2 * pairs)
    second = first + (len(pairs) if rope["layout"] == "half" else 1)
    angles = np.array(positions)[rope.get("mrope_axes", 0 * pairs)] * np.array(rope["inv_freq"])
    rotated = (row[first] + 1j * row[second]) * rope["attention_factor"] * np.exp(1j * angles)
    want, slack = row.astype(float), np.zeros(len(row))
    want[first], want[second] = rotated.real, rotated.imag
    slack[first] = slack[second] = abs(rotated) * (5e-7 + 2e-6 * angles)  # inv_freq is f32
    return want, slack


def test_every_published_rotation_comes_out_of_the_header(tuned, tmp_path):
    """All the models share one header, which saves thirty compilations."""
    merged, cases = {"name": "all", "specs": [], "layers": []}, []
    for folder in [*(write_case(name, tmp_path) for name in CASES), *EXTRA_FOLDERS]:
        path = folder / "expected.json"
        ropes = json.loads(path.read_text()).get("ropes")
        if not ropes or 3 in ropes[0].get("mrope_axes", []):  # rotate_row.c takes three positions
            continue
        printer = [ROPETUNE.parent / "tests" / "print_model", path.parent]
        model = json.loads(subprocess.check_output(printer))
        for rope in ropes:
            index = model["layers"][rope["layers"][0]]
            assert [i for i, used in enumerate(model["layers"]) if used == index] == rope["layers"]
            cases.append((path.parent.name, rope, len(merged["specs"]) + index))
        merged["layers"] += [i if i < 0 else i + len(merged["specs"]) for i in model["layers"]]
        merged["specs"] += model["specs"]
    (tmp_path / "rope_tuned.h").write_text(header({**load_result(tuned), "model": merged}, "rope"))
    program = build("rotate_row", tmp_path, tmp_path)
    assert list(map(int, subprocess.check_output([program]).split())) == merged["layers"]

    assert len(cases) > len(CASES)
    for name, rope, index in cases:
        row = np.random.default_rng(1).uniform(-1, 1, rope["head_dim"]).astype(np.float32)
        last = rope.get("seq_len", 900001) - 1
        for positions in ((5, 7, 11), (min(70001, last), min(3000, last), last)):
            command = map(str, [program, index, rope.get("seq_len", 0), *positions])
            got = np.array(
                subprocess.check_output(command, input=row.tobytes()).split(), np.float32
            )
            want, slack = expected_row(rope, row, positions)
            assert (abs(got - want) <= slack).all(), name
