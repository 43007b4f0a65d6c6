"""Whole runs: what they write, print and reuse."""

import json
import os
import pty
import shutil
import subprocess

import pytest
from running import ROPETUNE, SMALL, load_result, ropetune

from gen.operations import OPERATIONS
from gen.targets import BY_NAME


def test_the_result_records_every_candidate(tuned):
    result = load_result(tuned)
    (problem,) = result["problems"]
    assert {each["outcome"] for each in problem["candidates"]} == {"passed"}
    assert {each["axes"]["trig"] for each in problem["candidates"]} == {"fly", "table"}
    for index, timed in enumerate(problem["cases"]):
        timings = {each["name"]: each["timings"][index] for each in problem["candidates"]}
        assert {timings[name]["stage"] for name in [timed["winner"], *timed["ties"]]} == {"final"}
        for figure in (timed["header_ns"], timed["floor_ns"], timed["plain_ns"]):
            assert 0 < figure[1] <= figure[0] <= figure[2]
    listed = OPERATIONS["rotation"].candidates
    targets = {each["axes"]["target"] for each in problem["candidates"]}
    space = {each.name: each for name in targets for each in listed(problem["key"], BY_NAME[name])}
    assert all(each["searched"] for each in problem["cases"])
    for each in problem["candidates"]:
        timing, hints = each["timings"][1], space[each["name"]]
        if hints.for_ram or hints.redundant_up_to >= 16:
            assert timing is None
            continue
        assert 0 < each["error"] < 5e-7 and len(timing["samples"]) >= 3
        missing = [event is None for event in result["counters"]["events"]]
        assert all(
            count is None for count, gone in zip(timing["counters"], missing, strict=True) if gone
        )
    assert all(point["error"] < 5e-7 for point in result["accuracy"]) and result["accuracy"]


@pytest.mark.slow
def test_candidates_for_ram_run_in_large_cases_and_a_shift_gets_one(tmp_path):
    shape = [
        "--head-dim",
        64,
        "--q-heads",
        24,
        "--kv-heads",
        8,
        "--dtype",
        "f32",
        "--layout",
        "half",
    ]
    ropetune("tune", *shape, "--ops", "shift", "--budget", 30, "--out", tmp_path)
    (problem,) = load_result(tmp_path)["problems"]
    assert [each["size"] for each in problem["cases"]] == [1, 16, 512, 32768]
    for_ram = [
        each["timings"] for each in problem["candidates"] if each["axes"]["token_streams"] > 1
    ]
    assert all(timings[:3] == [None] * 3 for timings in for_ram)
    assert any(timings[3] for timings in for_ram)


def test_the_table_goes_to_standard_output_and_notes_to_standard_error(tuned):
    table, notes = ((tuned.parent / f"tuned.{name}").read_text() for name in ("stdout", "stderr"))
    assert [line.split()[2] for line in table.splitlines() if line.startswith("f32")] == ["1", "16"]
    assert f"{tuned}/rope_tuned.h" in table and "#include" in table
    reason = load_result(tuned)["counters"]["reason"]
    assert "seed" in notes and "\r" not in notes and (not reason or notes.count(reason) == 1)
    assert sorted(os.listdir(tuned)) == ["result.json", "rope_tuned.h"]


def test_a_run_says_what_an_unusual_model_needs(tuned, tmp_path):
    odd = ["--head-dim", 96, "--rotary-dim", 64, "--rotary-offset", 32, "--shared-key"]
    odd += ["--scaling", "dynamic", "--factor", 2, "--max-position", 4096]
    odd += ["--mrope-section", "16,8,8"]
    done = ropetune("tune", *SMALL, *odd, "--budget", 0.1, "--out", "-odd", cwd=tmp_path)
    usual = (tuned.parent / "tuned.stdout").read_text()
    for words in ("rotary 64 from 32", "seq_len", "slice_only", "axis_stride"):
        assert words in done.stdout and words not in usual
    assert "the half layout" in usual
    assert done.stdout.endswith(" compare ./-odd --html ./-odd/report.html\n")


def test_a_repeat_on_one_core_and_a_terminal_compiles_nothing(tuned, tmp_path):
    ours, theirs = pty.openpty()
    running = subprocess.Popen(
        [ROPETUNE, "tune", *SMALL, "--out", tmp_path / "new folder", "--prefix", "Mine"],
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        env={**os.environ, "LC_ALL": "de_DE.UTF-8"},
        preexec_fn=lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))]),
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(4096)
    assert running.wait() == 0 and b"[####" in shown
    result = load_result(tmp_path / "new folder")
    assert result["compilers"][0]["batches_compiled"] == 0
    assert result["threading"]["threads"] == 1 and result["problems"][0]["cases"][0]["pinned"]
    text = (tmp_path / "new folder" / "rope_tuned.h").read_text()
    assert "Mine_apply" in text and "MINE_F32" in text and "ROPE_" not in text


@pytest.mark.slow
def test_every_operation_is_tuned_on_an_awkward_shape(tmp_path):
    threads = min(2, json.loads(ropetune("host", "--json").stdout)["core_kinds"][0]["cores"])
    shape = [
        "--head-dim",
        29,
        "--rotary-dim",
        22,
        "--rotary-offset",
        3,
        "--q-heads",
        3,
        "--kv-heads",
        1,
    ]
    kind = ["--dtype", "bf16", "--layout", "interleaved", "--tokens", 5, "--budget", 300]
    ropetune(
        "tune",
        *shape,
        *kind,
        "--ops",
        "inverse,shift,prologue",
        "--threads",
        threads,
        "--out",
        tmp_path,
    )
    result = load_result(tmp_path)
    assert [each["key"]["op"] for each in result["problems"]] == [
        "rotate",
        "copy",
        "shift",
        "prologue",
    ]
    assert {c["outcome"] for each in result["problems"] for c in each["candidates"]} == {"passed"}
    assert result["settings"]["threads"] == threads


@pytest.mark.slow
def test_a_short_budget_is_spent_on_one_real_search_in_the_models_layout(tmp_path):
    flags = ["--dtype", "f32", "--tokens", "1,16", "--budget", 0.1, "--out", tmp_path]
    done = ropetune("tune", "deepseek-v3", "--ops", "rotate", *flags)
    own, other = load_result(tmp_path)["problems"]
    assert [each["key"]["layout"] for each in (own, other)] == ["interleaved", "half"]
    best = own["candidates"][0]["axes"]["target"]
    assert all(
        each["outcome"] == "passed" for each in own["candidates"] if each["axes"]["target"] == best
    )
    assert not any(each["searched"] for each in other["cases"])
    assert "rope_convert_layout" not in done.stdout and "most candidates were not" in done.stderr


@pytest.mark.slow
def test_a_run_keeps_what_it_would_replace(tuned, tmp_path):
    out = shutil.copytree(tuned, tmp_path / "out")
    (out / "report.html").write_text("the first report")
    first = {path.name: path.read_text() for path in out.iterdir()}
    converted = [
        "llama-3.2-1b",
        "--layout",
        "interleaved",
        "--converted-weights",
        "--ops",
        "rotate",
    ]
    flags = [*converted, "--dtype", "f32", "--tokens", 1, "--budget", 0.1, "--out", out]
    done = ropetune("tune", *flags)
    kept = out / "earlier" / "custom-shape-1"
    assert str(kept) in done.stderr
    assert {path.name: path.read_text() for path in kept.iterdir()} == first
    assert load_result(out)["model"]["specs"][0]["layout"] == "interleaved"
    ropetune("tune", *flags)  # a repeat measures the same again, so nothing is lost
    assert sorted(os.listdir(out)) == ["earlier", "result.json", "rope_tuned.h"]
    assert os.listdir(out / "earlier") == [kept.name]


def test_an_alibi_model_gets_a_bias_kernel_even_with_no_time_to_search(tmp_path):
    flags = ["--dtype", "f16", "--tokens", 1, "--budget", 0.1, "--out", tmp_path]
    ropetune("tune", "baichuan-13b", "--ops", "alibi", *flags)
    (problem,) = load_result(tmp_path)["problems"]
    assert problem["cases"][0]["winner"].startswith("rope_alibi_f16_")
    assert {each["outcome"] for each in problem["candidates"]} == {"passed", "skipped"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--dtype", "f8"], "choose from f32, f16, bf16"),
        (["--tokens", "1,,2"], "whole numbers"),
        (["--tokens", "2000000"], "to 1048576"),
        (["--tokens", "1048576", "--q-heads", "1024", "--head-dim", "1024"], "needs"),
        (["--cache-dtype", "q5_1"], "choose from f32, f16, bf16, q8_0, q4_0"),
        (["--cache-dtype", "q8_0", "--head-dim", "80"], "multiple of 32"),
        (["--keys", "0"], "--keys 0"),
        (["--ops", "decode", "--tokens", "16"], "nothing of"),
        (["--ops", "attention", "--head-dim", "2048", "--rotary-dim", "64"], "head_dim is 2048"),
        (["--threads", "1000"], "may use only"),
        (["--budget", "nan"], "--budget nan"),
        (["--prefix", "a;b"], "C identifier"),
        (["--ops", "alibi"], "choose from all, rotate"),
        (["deepseek-v3", "--layout", "half"], "--converted-weights"),
        (["llama-3.1-8b", "--layout", "interleaved"], "have the other layout"),
        (["--converted-weights"], "needs --layout"),
        (["--max-isa", "mmx"], "choose from portable"),
        (["--dtpye", "f32"], "did you mean --dtype?"),
        (["--out"], "needs a value"),
    ],
)
def test_bad_usage_is_refused_in_one_line(flags, words, tmp_path):
    done = ropetune("tune", *flags, status=2, cwd=tmp_path)
    assert words in done.stderr.splitlines()[-1] and not done.stdout


def test_host_names_the_targets_and_counters():
    text = ropetune("host").stdout
    assert ["portable", "usable"] in [line.split() for line in text.splitlines()]
    assert "branch_misses" in text and ("missing" in text) == ("what would help" in text)
