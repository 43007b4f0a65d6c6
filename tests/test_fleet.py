"""`ropetune header`: one header from several machines' results."""

import platform
import re
import subprocess

import pytest
from made_up import A72, HASWELL, ICELAKE, N1, ROME, pick, result, save
from running import ROOT, load_result, ropetune
from tools import require

from gen.available import available

A, B, COMMON, GONE, CAPPED, FLAWED = (pick("avx2", i) for i in range(6))
TABLED, WIDE, NARROW = pick("avx2", 0, "table"), pick("avx512", 0), pick("avx128", 0)
NEON_A, NEON_COMMON, NEON_TABLED = pick("neon", 0), pick("neon", 1), pick("neon", 0, "table")


def machines():
    haswell = result(HASWELL, {A: 1, COMMON: 1.1, FLAWED: 1.01, NARROW: 2})
    # Its own best can no longer be generated.
    rome = result(ROME, {GONE: 0.95, TABLED: 1, COMMON: 1.1, FLAWED: 1.01})
    gone = next(each for each in rome["problems"][0]["candidates"] if each["name"] == GONE)
    gone["name"], gone["axes"]["form"] = "rope_retired", "retired"
    for timed in rome["problems"][0]["cases"]:
        timed["winner"] = "rope_retired"
    capped = result(HASWELL, {CAPPED: 1, COMMON: 1.1, FLAWED: 1.01})
    capped["settings"]["max_isa"] = "avx2"
    icelake = result(ICELAKE, {WIDE: 1, COMMON: 1.1, FLAWED: "wrong"}, usable=4)
    icelake["threading"]["pay_from"] = 64
    clang = result(HASWELL, {B: 1}, family="clang")
    clang["problems"][0]["cases"][0]["cache_size"] = 2
    clang["problems"][0]["cases"][1]["winner"] = CAPPED
    # The same, and nothing else came near.
    n1 = result(N1, {NEON_A: 1, NEON_COMMON: 1.15})
    next(each for each in n1["problems"][0]["candidates"] if each["name"] == NEON_A)["axes"][
        "block"
    ] += 1
    return [
        *(capped, haswell, rome, icelake, clang),
        n1,
        result(A72, {NEON_TABLED: 1, NEON_COMMON: 1.1}),
    ]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    done = ropetune("header", *save(folder, *machines()), "--out", folder / "rope_tuned.h")
    (folder / "notes").write_text(done.stderr)
    return folder


def choices(folder, compiler, emulator, *cpus):
    program = folder / "choice"
    flags = ["-static", "-std=c99", "-Wall", "-Wextra", "-Werror", "-I", folder, "-o", program]
    source = ROOT / "tests" / "programs" / "choice_main.c"
    subprocess.run([require(compiler), *flags, source, "-lm"], check=True)
    run = [[require(emulator), "-cpu", cpu, program] for cpu in cpus]
    found = [subprocess.check_output(each, text=True, stderr=subprocess.DEVNULL) for each in run]
    return [each.split() for each in found]


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="builds with the x86 compilers")


@on_x86
def test_each_x86_cpu_gets_its_winners_and_others_the_common_choice(fleet):
    cpus = ["Haswell", "EPYC-Rome", "Broadwell", "EPYC", "Icelake-Server,-avx512f", "Nehalem"]
    *found, old = choices(fleet, "gcc", "qemu-x86_64", *cpus)
    assert found == [[A, A, "no-table"], [TABLED, TABLED, "table"]] + 3 * [
        [COMMON, COMMON, "no-table"]
    ]
    assert "_portable_" in old[0]


@on_x86
def test_the_winners_are_those_of_the_compiler_that_builds_it(fleet):
    found = choices(fleet, "clang-19", "qemu-x86_64", "Haswell", "EPYC-Rome")
    assert found == [[B, CAPPED, "no-table"], [TABLED, TABLED, "table"]]


def test_each_arm_cpu_gets_its_winners_and_room_for_any_core(fleet):
    cpus = ["neoverse-n1", "cortex-a72", "cortex-a53"]
    found = choices(fleet, "aarch64-linux-gnu-gcc", "qemu-aarch64", *cpus)
    assert found == [[name, name, "table"] for name in (NEON_A, NEON_TABLED, NEON_COMMON)]


def test_the_merge_says_what_it_passed_over(fleet):
    notes, text = (fleet / "notes").read_text(), (fleet / "rope_tuned.h").read_text()
    assert "1 Haswell, gcc, up to avx2: another run on the same CPU and compiler speaks" in notes
    assert "3 EPYC-Rome, gcc: 2 of its winners cannot be built any more" in notes
    assert re.search(r"\d+ kernels passed", notes)
    assert re.search(
        rf'{{"{B}",\n.*\n.*\n.*, 1, 16, 1}}', text
    )  # 2 tokens of 8 heads fit its cache
    assert "#define ROPE_THREADS_PAY_FROM 64\n" in text
    assert re.search(rf'{{"{WIDE}",\n.*\n.*\n.*INT64_MAX, 0}}', text)  # for other CPUs with AVX-512


def test_one_result_gives_the_header_of_its_run_which_asks_for_no_cpu(tuned, tmp_path):
    ropetune("header", tuned, "--out", tmp_path / "again.h")
    text = (tmp_path / "again.h").read_text()
    assert text == (tuned / "rope_tuned.h").read_text()
    assert "rope_read_cpu" not in text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"no_such_field": 1}, "no_such_field is not a field"),
        ({"factor": 2}, "factor is not a field"),
        ({"scaling": {"type": "default", "new": 1}}, "new is not a field"),
        ({"scaling": {"type": "novel"}}, 'type cannot be "novel"'),
        ({"layout": "f32"}, 'layout cannot be "f32"'),
        ({"head_dim": 64.5}, "head_dim cannot be 64.5"),
        ({"base": [1, 2]}, "base cannot be"),
        ({"rotary_dim": 66}, "at most head_dim"),
        ({"scaling": {"type": "custom", "frequencies": [1, 2]}}, "frequencies"),
        ({"pair_axes": [0, 1]}, "pair_axes"),
    ],
)
def test_a_spec_that_no_header_can_hold_is_refused_by_name(tmp_path, change, words):
    odd = result(HASWELL)
    odd["model"]["specs"][0] |= change
    done = ropetune("header", *save(tmp_path, odd), "--out", tmp_path / "a.h", status=2)
    assert words in done.stderr and "0.json: model.specs[0]" in done.stderr


def test_a_header_that_does_not_build_leaves_the_old_one(tmp_path):
    (tmp_path / "old.h").write_text("old")
    saved = save(tmp_path, result(HASWELL))
    ropetune("header", *saved, "--out", tmp_path / "old.h", "--cc", "true", status=1)
    assert (tmp_path / "old.h").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_results_of_different_models_are_refused(tuned, tmp_path):
    other = load_result(tuned)
    other["model"]["specs"][0]["base"] = 123
    done = ropetune("header", tuned, *save(tmp_path, other), "--out", tmp_path / "a.h", status=2)
    assert "has other specs or layers" in done.stderr


@pytest.mark.parametrize(
    ("change", "exact"),
    [
        ({"dropped_axis": 3}, True),
        ({"prefetch": None}, True),  # an axis that came later
        ({"token_streams": None, "stream": None, "block": 4}, False),
        ({"form": "../x"}, False),
        ({"target": "mmx"}, None),
    ],
)
def test_a_stored_candidate_is_found_in_todays_space_by_its_axes(change, exact):
    record = result(HASWELL)["problems"][0]
    axes = next(each["axes"] for each in record["candidates"] if each["name"] == A)
    then = {axis: value for axis, value in (axes | change).items() if value is not None}
    request = {"compilers": [], "candidates": {"old_name": record | {"axes": then}}}
    expected = None if exact is None else {"axes": axes, "exact": exact}
    assert available(request) == {"old_name": expected}
