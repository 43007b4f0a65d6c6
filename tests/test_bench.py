"""The benchmark's selection, checks and tables. Nothing here depends on a measured time."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from running import ROOT

from bench.report import chart
from bench.report.cells import Cell, read_cells
from bench.report.tables import gains, ratios, side_by_side, summary, tables

BENCH = Path(os.environ.get("ROPETUNE_BUILD", ROOT / "build")) / "bench" / "ropetune-bench"


def bench(*arguments, status=0):
    done = subprocess.run([BENCH, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def cell(name, in_cache=True, **times):
    """A cell in which ours takes 100 ns, and each role the given time or list of times."""
    variants = [
        {"role": role, "title": role, "is_floor": role == "floor", "source": "h", "fault": None}
        | {
            "errors": None,
            "ns": [ns, ns * 0.9, ns * 1.1],
            "over_ours": [ns / 100, ns / 110, ns / 90],
        }
        for role, each in {"ours": 100, **times}.items()
        for ns in (each if isinstance(each, list) else [each])
    ]
    problem = {"shape": {"q_heads": 32, "kv_heads": 8, "head_dim": 128}}
    return Cell(f"{name}/aligned", problem, in_cache, "rope_k", variants)


def test_ratios_point_the_way_that_their_columns_say():
    table = ratios("rotate", [cell("rotate/a/f32/half/1", floor=50, ggml=2000)])
    assert table.markdown().splitlines()[-3::2] == [
        "| Cell | ns | vs floor | speed-up on ggml | Kernel |",
        "| rotate/a/f32/half/1 | 100 ±10% | 2.00 ±10% | 20.0 ±10% | k |",
    ]


def test_the_summary_keeps_jobs_types_and_ram_apart():
    cells = [cell("rotate/a/f32/half/1", ggml=1000), cell("rotate/b/f32/half/2", ggml=9000)]
    cells += [cell("rotate/a/f32/half/9", in_cache=False, ggml=200)]
    cells += [cell("rotate/a/f16/half/1", floor=50), cell("copy/a/f32/half/1", floor=80)]
    assert summary(cells).rows == [
        ["copy, f32, in cache", "vs floor", "1.25", "1.25", "1.25", "1"],
        ["rotate, f16, in cache", "vs floor", "2.00", "2.00", "2.00", "1"],
        ["rotate, f32, in RAM", "speed-up on ggml", "2.00", "2.00", "2.00", "1"],
        ["rotate, f32, in cache", "speed-up on ggml", "30.0", "10.0", "90.0", "2"],
    ]


def test_the_summary_takes_the_fastest_peer_of_each_cell():
    cells = [
        cell("attend/a/f16/1/64", plain=150, ggml=[900, 200], pytorch=300),
        cell("attend/b/f16/1/64", ggml=900, pytorch=800),
        cell("attend/c/f16/1/64", plain=150),
    ]
    for one in (one for each in cells for one in each.variants):
        one["is_peer"] = one["role"] in ("ggml", "pytorch")
    assert summary(cells).rows[-1][1:] == [
        "speed-up on the fastest peer",
        "4.00",
        "2.00",
        "8.00",
        "2",
    ]


def test_the_better_compiler_stands_for_the_plain_loop():
    assert cell("rotate/a/f32/half/1", plain=[400, 80]).ratio("plain").median == 0.8


def test_headers_side_by_side():
    rows = side_by_side([cell("rotate/a/f32/half/1", other=[98, 102])]).rows
    assert [row[-1].split()[0] for row in rows] == ["1.000", "0.980", "1.020"]


def tuning_result():
    times = {"a": [1, 2], "b": [4, 1], "c": [3, 3], "d": [1.5, None]}
    candidates = [
        {"name": name, "outcome": "passed", "timings": [it and {"over_winner": [it]} for it in row]}
        for name, row in times.items()
    ]
    return {"h": {"problems": [{"compiler": 0, "core_kind": 0, "candidates": candidates}]}}


def test_what_tuning_buys():
    median, fixed = gains(tuning_result()).rows
    assert median[1:] == ["2.12", "2.25", "2"]
    assert fixed[1:] == ["1.41", "2.00", "2"]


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


def test_a_real_run_checks_and_times_every_variant(tuned, tmp_path):
    chosen = ["--filter", "d64/f(32|16)/half", "--tokens", 3, "--repetitions", 3]
    done = bench("--header", tuned / "rope_tuned.h", *chosen, "--min-time", 1e-4, "--out", tmp_path)
    record = json.loads((tmp_path / "bench.json").read_text())
    cells = read_cells(record)
    assert {each.job for each in cells} == {"rotate", "copy"}
    variants = [one for each in cells for one in each.variants]
    assert all(not one["fault"] and len(one["samples"]) == 3 for one in variants)
    peers = {"ggml", "onnxruntime", "openvino"}
    present = {name for name in peers if record["baselines"][name]["version"]}
    roles = {one["role"] for one in variants}
    assert roles == {"ours", "floor", "convert", "compute", "plain", "warm"} | present
    assert all(f"{name}missing" in done.stdout.replace(" ", "") for name in peers - present)
    assert done.stdout.endswith(tables(record)[-1].text())
    assert "## Summary" in (tmp_path / "bench.md").read_text()


def test_a_wrong_header_is_not_timed(tuned, tmp_path):
    header = Path(shutil.copy(tuned / "rope_tuned.h", tmp_path))
    idle = "#define rope_apply_part idle\n"
    idle += "static rope_status idle(const rope_plan *p, const rope_args *a, int i, int n)"
    header.write_text(f"{header.read_text()}{idle} {{ return ROPE_OK; }}\n")
    done = bench("--header", header, "--filter", "rotate/d64", "--out", tmp_path, status=1)
    assert "wrong output in rotate/d64" in done.stderr
    assert not (tmp_path / "bench.json").exists()
