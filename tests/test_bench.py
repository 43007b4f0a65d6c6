"""The benchmark's selection, checks and tables. Nothing here depends on a measured time."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from running import ROOT

from bench.report import chart, targets, tuning
from bench.report.cells import read_cells
from bench.report.tables import ratios, tables

BENCH = Path(os.environ.get("ROPETUNE_BUILD", ROOT / "build")) / "bench" / "ropetune-bench"


def bench(*arguments, status=0):
    done = subprocess.run([BENCH, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def cell(name, in_cache=True, q_heads=32, **times):
    """A cell in which ours takes 100 ns, and each role the given time or list of times."""
    job, shape, dtype, layout, tokens = name.split("/")
    contenders = [
        {"role": role, "variant": "h", "fault": None, "errors": None}
        | {"ns": [ns, ns * 0.9, ns * 1.1], "over_ours": [ns / 100, ns / 110, ns / 90]}
        for role, each in {"ours": 100, **times}.items()
        for ns in (each if isinstance(each, list) else [each])
    ]
    fields = {"job": job, "shape": shape, "dtype": dtype, "layout": layout, "tokens": int(tokens)}
    fields |= {"name": name, "memory": "aligned", "q_heads": q_heads, "kv_heads": 8}
    fields |= {"in_cache": in_cache, "kernel": "rope_f32_half_k", "contenders": contenders}
    return read_cells({"cells": [fields]})[0]


def verdict(start, *cells):
    (row,) = [row for row in targets.verdicts(list(cells), {}).rows if row[0].startswith(start)]
    return row[1:]


def test_the_worst_cell_decides_a_floor_target():
    near, far = cell("rotate/a/f32/half/1", floor=100), cell("rotate/b/f32/half/3", floor=50)
    others = [
        cell("rotate/few/f32/half/1", q_heads=4, floor=1),
        cell("rotate/a/f32/half/16", floor=1),
        cell("rotate/a/f16/half/1", floor=1),
        cell("copy/a/f32/half/1", floor=1),
    ]
    row = "f32 in place, 1 to"
    assert verdict(row, near, far, *others) == ["2.00", "1.41", "≤ 1.3", "1/2", "MISSED", far.name]
    assert verdict(row, near)[4] == "met"
    assert verdict(row, *others)[4] == "not measured"


def test_the_mean_of_cells_in_cache_decides_against_ggml():
    cells = [cell("rotate/a/f32/half/1", ggml=1000), cell("rotate/a/f32/half/2", ggml=9000)]
    beyond = cell("rotate/a/f32/half/9", in_cache=False, ggml=1)
    row = verdict("ggml / ours, f32", *cells, beyond)
    assert row[:5] == ["10.0", "30.0", "≥ 20 mean", "1/2", "met"]


def test_the_better_compiler_stands_for_the_plain_loop():
    assert verdict("ours / plain", cell("rotate/a/f32/half/1", plain=[400, 80]))[0] == "1.25"


def test_ratios_point_the_way_that_their_columns_say():
    table = ratios([cell("rotate/a/f32/half/1", floor=50, ggml=2000)])
    assert table.markdown().splitlines()[-3::2] == [
        "| Cell | ns | /floor | ggml/ | Kernel |",
        "| rotate/a/f32/half/1 | 100 ±10% | 2.00 ±10% | 20.0 ±10% | k |",
    ]


def test_two_threads_and_headers_side_by_side():
    assert verdict("one thread", cell("threads/a/f32/half/512", threads=50))[0] == "2.00"
    row = verdict("headers side", cell("rotate/a/f32/half/1", other=[98, 102]))
    assert (row[0], row[4]) == ("1.04", "MISSED")


def tuning_result():
    times = {"a": [1, 2], "b": [4, 1], "c": [3, 3], "d": [1.5, None]}
    candidates = [
        {"name": name, "outcome": "passed", "timings": [it and {"over_winner": [it]} for it in row]}
        for name, row in times.items()
    ]
    problem = {"op": "rotate", "dtype": "f32", "layout": "half", "q_heads": 32, "kv_heads": 8}
    problem |= {"compiler": 0, "core_kind": 0, "candidates": candidates}
    problem["contests"] = [
        {"tokens": 1, "winner": "a", "header_ns": [80]},
        {"tokens": 16, "winner": "b", "header_ns": [105]},
    ]
    return {"h": {"settings": {"threads": 1}, "problems": [problem]}}


def test_what_tuning_buys():
    median, fixed = tuning.gains(tuning_result()).rows
    assert median[1:] == ["2.12", "2.25", "2"]
    assert fixed[1:] == ["1.41", "2.00", "2"]


def test_only_the_tuners_own_calls_are_compared_with_it():
    cells = [cell(f"rotate/a/f32/half/{tokens}") for tokens in (1, 3, 16)]
    cells.append(cell("rotate/b/f32/half/1", q_heads=4))
    cells.append(replace(cells[0], name="off a line", memory="malloc"))
    found = tuning.disagreements(cells, tuning_result())
    assert found == pytest.approx({"rotate/a/f32/half/1": 1.25, "rotate/a/f32/half/16": 1.05})


def test_the_chart_names_what_was_timed(tmp_path):
    cells = [cell(f"rotate/d128/f32/half/{tokens}", floor=80) for tokens in (1, 16)]
    assert not chart.draw(cells[:1], "a CPU", tmp_path / "chart.svg")
    assert chart.draw(cells, "a CPU", tmp_path / "chart.svg")
    picture = (tmp_path / "chart.svg").read_text()
    assert "memory floor" in picture and "ggml" not in picture


def test_the_quick_set_has_every_job_and_is_part_of_the_full_one():
    quick, full = (set(bench("--list", *more).stdout.split()) for more in ([], ["--full"]))
    assert quick < full
    assert {name.split("/")[0] for name in quick} == {name.split("/")[0] for name in full}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--filter", "nothing"], "matches no cell"),
        (["--filter", "("], "not an extended regular expression"),
        (["--against", "torch"], "torch"),
        (["--header", ROOT / "LICENSE"], "not a header that ropetune wrote"),
    ],
)
def test_bad_input_is_named(arguments, message, tmp_path):
    done = bench(*arguments, "--out", tmp_path, status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1


def test_a_real_run_checks_and_times_every_contender(tuned, tmp_path):
    chosen = ["--filter", "d64/f(32|16)/half", "--tokens", 3, "--repetitions", 3]
    done = bench("--header", tuned / "rope_tuned.h", *chosen, "--min-time", 1e-4, "--out", tmp_path)
    record = json.loads((tmp_path / "bench.json").read_text())
    cells = read_cells(record)
    assert {each.job for each in cells} == {"rotate", "copy"}
    contenders = [one for each in cells for one in each.contenders]
    assert all(not one["fault"] and len(one["samples"]) == 3 for one in contenders)
    peers = {"ggml", "onnxruntime", "openvino"}
    present = {name for name in peers if record["rivals"][name]["version"]}
    roles = {one["role"] for one in contenders}
    assert roles == {"ours", "floor", "convert", "turn", "plain", "warm"} | present
    assert all(f"{name}MISSING" in done.stdout.replace(" ", "") for name in peers - present)
    assert done.stdout.endswith(tables(record)[-1].text())
    assert "## Targets" in (tmp_path / "bench.md").read_text()


def test_a_wrong_header_is_not_timed(tuned, tmp_path):
    header = Path(shutil.copy(tuned / "rope_tuned.h", tmp_path))
    idle = "#define rope_apply_part idle\n"
    idle += "static rope_status idle(const rope_plan *p, const rope_args *a, int i, int n)"
    header.write_text(f"{header.read_text()}{idle} {{ return ROPE_OK; }}\n")
    done = bench("--header", header, "--filter", "rotate/d64", "--out", tmp_path, status=1)
    assert "wrong output in rotate/d64" in done.stderr
    assert not (tmp_path / "bench.json").exists()
