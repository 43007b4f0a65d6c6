"""Faulty candidates are recorded as what they are, never win, and do not stop the run."""

import json
import os
import re
import sys

import pytest
from running import ROOT, SMALL, load_result, ropetune

LAST = "((float *)(job->dst + (job->heads - 1) * job->dst_head))"
# K is the tensor of SMALL with two heads. Only the timer makes thousands of page-aligned calls.
TIMED = "job->src == job->dst && ((uintptr_t)job->src & 4095) == 0 && ++*calls > 2000"
COUNT = "static int calls[1];"


def planting(tmp_path, plants):
    """Options for a run whose compiler plants faults, and so has cache entries of its own."""
    cc = tmp_path / "cc"
    cc.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{ROOT}/tests/planting_cc.py" "$@"\n')
    cc.chmod(0o755)
    flags = [*SMALL, "--cc", cc, "--out", tmp_path / "out"]
    return flags, {"env": {**os.environ, "PLANTS": json.dumps(plants)}}


def test_each_kind_of_fault_is_named(tuned, tmp_path):
    names = [each["name"] for each in load_result(tuned)["problems"][0]["candidates"]]
    kernels = sorted({re.sub(r"_(fly|table)_b.*", "", n) for n in names if "_any_" not in n})
    faults = [
        ("compile_error", "not C;", "error"),
        ("crash", "__builtin_trap();", ""),
        ("overrun", ["", f"(void)*(volatile float *)&{LAST}[64];"], "guard page"),
        ("wrong", "return;", "element"),
        ("wrong", ["", f"if (job->heads == 2) {LAST}[63] *= 1.001F;"], "element 63"),
        ("crash", f"{COUNT} if ({TIMED}) __builtin_trap();", ""),
        ("timeout", f"{COUNT} while ({TIMED}) *calls = 9999;", "no answer"),
    ]
    assert len(kernels) >= len(faults)
    planted = dict(zip(kernels, faults, strict=False))
    flags, options = planting(tmp_path, {name: fault[1] for name, fault in planted.items()})
    done = ropetune("tune", *flags, **options)

    (problem,) = load_result(tmp_path / "out")["problems"]
    passed = set()
    for each in problem["candidates"]:
        kernel = re.sub(r"_(fly|table)_b.*", "", each["name"])
        outcome, _, words = planted.get(kernel, ("passed", "", ""))
        assert each["outcome"] == outcome and words in each.get("detail", ""), each
        assert ("timings" in each) == (outcome == "passed")
        passed |= {each["name"]} if outcome == "passed" else set()
    assert all({each["winner"], *each["ties"]} <= passed for each in problem["cases"])
    assert re.search(
        r"compile_error: \d+; wrong: \d+; overrun: \d+; crash: \d+; timeout", done.stderr
    )
    assert str(tmp_path.parent) not in (tmp_path / "out" / "result.json").read_text()


def test_the_fastest_loses_for_one_wrong_lane_of_k(tmp_path):
    """Every other kernel is slowed, so the wrong one would win if the gate let it in."""
    culprit = r"rope_f32_half_d64_portable_u4"
    slow = "for (volatile int i = 0; i < 3000; i++) continue;"
    wrong = ["", f"if (job->heads == 2) {LAST}[63] *= 1.001F;"]
    flags, options = planting(tmp_path, {culprit: wrong, rf"(?!{culprit})\w+": slow})
    ropetune("tune", *flags, "--max-isa", "portable", **options)
    (problem,) = load_result(tmp_path / "out")["problems"]
    culprits = [each for each in problem["candidates"] if each["name"].startswith(culprit)]
    assert culprits and all(each["outcome"] == "wrong" for each in culprits)
    assert culprit not in (tmp_path / "out" / "rope_tuned.h").read_text()


@pytest.mark.slow
def test_a_target_that_cannot_be_assembled_or_is_wrong_is_left_out(tuned, tmp_path):
    targets = load_result(tuned)["compilers"][0]["targets"]
    usable = [each["name"] for each in targets if each["status"] == "usable"][1:3]
    if len(usable) < 2:
        pytest.skip("this CPU has fewer than two vector targets")
    plants = {
        rf"\w+_any_{usable[0]}_\w+": '__asm__("no_such_instruction");',
        rf"\w+_any_{usable[1]}_\w+": "return;",
    }
    flags, options = planting(tmp_path, plants)
    done = ropetune("tune", *flags, "--max-isa", usable[1], **options)
    text = (tmp_path / "out" / "rope_tuned.h").read_text()
    for name in usable:
        assert f"note: {name} was left out: " in done.stderr and f"rope_{name}_target" not in text
    assert "no_such_instruction" in done.stderr


def test_with_no_survivor_the_old_header_stays(tmp_path):
    flags, options = planting(tmp_path, {r"\w+": "return;"})
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "rope_tuned.h").write_text("old")
    done = ropetune("tune", *flags, "--max-isa", "portable", status=1, **options)
    assert "no candidate can pass" in done.stderr
    assert {p.name: p.read_text() for p in (tmp_path / "out").iterdir()} == {"rope_tuned.h": "old"}
