"""Attention: its accuracy, its gate, and one real run with all that reads the result."""

import csv
import io
import json
import os
import signal

import pytest
from headers import covering_header
from made_up import HASWELL, ROME, save
from running import load_result, ropetune
from test_bench import bench
from toolchains import GATE, HOST, PROGRAMS, ROOT, Compiler, run

SMALL_SHAPE = ["--head-dim", 64, "--q-heads", 9, "--kv-heads", 3]  # the benchmark's "small"


def with_the_gate(builder, name):
    return builder.program(Compiler("gcc"), covering_header(), PROGRAMS / f"{name}.c", *GATE)


@pytest.mark.parametrize("tokens", [1, 9], ids=["few rows", "many rows"])
@pytest.mark.parametrize(("keys", "width"), [(70, 576), (1000, 128), (32768, 128), (1 << 20, 32)])
def test_the_error_is_small_at_any_length(builder, keys, width, tokens):
    error = float(HOST.run(with_the_gate(builder, "long_attention"), keys, width, tokens).stdout)
    assert 0 < error <= 3e-6


MISREAD = ["scale", "window", "softcap", "causality", "mask_heads", "sinks", "slopes"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        *((name, "of token") for name in [*MISREAD, "key_positions"]),
        ("norm", "the stored K"),
        ("hidden_cell", "nan"),
        ("one_bit", "bits"),
        ("threads", "threads give other bits"),
        ("stray_write", "a stray write hit Q"),
        ("late_refusal", "a stray write hit"),
    ],
)
def test_the_gate_finds_a_planted_fault(builder, fault, words):
    assert words in HOST.run(with_the_gate(builder, "planted_attention"), fault).stdout


def test_the_gate_passes_no_fault_and_guards_the_scratch(builder):
    program = with_the_gate(builder, "planted_attention")
    assert HOST.run(program, "none").stdout == "\n"
    HOST.run(program, "past_scratch", status=-signal.SIGSEGV)


@pytest.fixture(scope="module")
def decoding(tmp_path_factory):
    """The folder of a real run, which searches its first problem however short the budget is."""
    out = tmp_path_factory.mktemp("decoding")
    flags = ["--ops", "decode", "--keys", "100,600", "--budget", 0.1]
    ropetune("tune", *SMALL_SHAPE, *flags, "--out", out)
    return out


def test_a_run_records_its_problem_and_puts_the_winners_in_the_header(decoding):
    (problem,) = load_result(decoding)["problems"]
    key = problem["key"]
    assert (key["op"], key["k_dtype"], key["group"], problem["unit"]) == (
        "decode",
        "f16",
        3,
        "keys",
    )
    assert [each["size"] for each in problem["cases"]] == [100, 600]
    assert [each["elements"] for each in problem["cases"]] == [9 * 128 * 100, 9 * 128 * 600]
    assert {each["outcome"] for each in problem["candidates"]} <= {"passed", "skipped"}
    header = (decoding / "rope_tuned.h").read_text()
    assert all(f'"{each["winner"]}"' in header for each in problem["cases"])


def test_known_answers_shares_and_scratch(decoding, tmp_path):
    source = ROOT / "tests" / "header" / "attention.c"
    run("cc", "-std=c99", "-I", decoding, source, "-o", tmp_path / "a", "-lm")
    run(tmp_path / "a")


def test_two_machines_are_compared_and_merged(decoding, tmp_path):
    results = [load_result(decoding), load_result(decoding)]
    timed = [each for each in results[0]["problems"][0]["candidates"] if "timings" in each]
    names = [each["name"] for each in timed if all(each["timings"])][-2:]
    for result, cpu, name in zip(results, (HASWELL, ROME), names, strict=True):
        result["host"] |= cpu
        for case in result["problems"][0]["cases"]:
            case["winner"], case["ties"] = name, []
    files = save(tmp_path, *results)
    assert "decode f16 f16, 9+3 heads of 64" in ropetune("compare", *files).stdout
    ropetune("header", *files, "--out", tmp_path / "fleet.h")
    assert all(f'"{name}"' in (tmp_path / "fleet.h").read_text() for name in names)


def test_the_csv_gives_both_operations_one_column_for_each_name(decoding, tuned):
    rows = csv.DictReader(io.StringIO(ropetune("compare", tuned, decoding, "--csv", "-").stdout))
    assert len(set(rows.fieldnames)) == len(rows.fieldnames)
    assert {(row["op"], row["head_dim"], row["tokens"], row["keys"]) for row in rows} == {
        *(("rotate", "64", tokens, "") for tokens in ("1", "16")),
        *(("decode", "64", "1", keys) for keys in ("100", "600")),
    }


def test_the_benchmark_checks_and_times_it(decoding, tmp_path):
    chosen = ["--filter", "(decode|threads)/small", "--tokens", 700, "--repetitions", 3]
    against = ["--against", "floor,read,peak"]
    bench("--header", decoding / "rope_tuned.h", *chosen, *against, "--out", tmp_path)
    cells = json.loads((tmp_path / "bench.json").read_text())["cells"]
    assert len(cells) == 3
    timed = {one["role"] for cell in cells for one in cell["variants"] if "samples" in one}
    on_threads = {"threads", "floor_threads"} if len(os.sched_getaffinity(0)) > 1 else set()
    assert timed >= {"ours", "floor", "read", "peak"} | on_threads
    assert all(one["fault"] != "wrong output" for cell in cells for one in cell["variants"])
