"""Real runs that put several setups in one result, and that share their folders."""

import os
import platform
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from running import ROOT, SMALL, load_result, ropetune
from tools import require

from gen.header import header

CEILING = "avx128" if platform.machine() == "x86_64" else "portable"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two compilers on two kinds of core, under a ceiling."""
    out = tmp_path_factory.mktemp("mixed")
    require("clang-19")
    ropetune(
        *("tune", *SMALL, "--tokens", "1", "--out", out, "--html"),
        *("--cc", "cc,clang-19", "--max-isa", CEILING),
        env=os.environ | {"HWLOC_XMLFILE": str(ROOT / "tests" / "unit" / "data" / "hybrid.xml")},
    )
    return out


def test_each_compiler_and_kind_of_core_is_tuned_apart(mixed):
    result = load_result(mixed)
    setups = [(each["compiler"], each["core_kind"]) for each in result["problems"]]
    assert setups == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert result["host"]["caches"] != result["other_core_kinds"][0]["caches"]
    assert result["other_core_kinds"][0]["counters"]["names"] == result["counters"]["names"]
    labels = re.findall(
        r"^\d .* (\w+), (\w+), up to (\w+):", ropetune("compare", mixed).stdout, re.M
    )
    assert labels == [
        (kind, family, CEILING)
        for family in (result["compilers"][0]["family"], "clang")
        for kind in ("performance", "efficiency")
    ]
    assert "efficiency, clang" in (mixed / "report.html").read_text()


def test_a_ceiling_keeps_better_targets_out(mixed):
    problems = load_result(mixed)["problems"]
    targets = {one["axes"]["target"] for each in problems for one in each["candidates"]}
    assert targets == {"portable", CEILING}


def test_each_compiler_sees_its_own_winner_on_the_fastest_cores(mixed):
    problems = load_result(mixed)["problems"]
    for compiler, record in (("cc", problems[0]), ("clang-19", problems[2])):
        text = subprocess.check_output([compiler, "-E", "-P", mixed / "rope_tuned.h"], text=True)
        listed = re.findall(r'{"(rope_\w+)",[^"]*?}, (\d+), [^,]+, 0}', text)
        assert [name for name, least in listed if least != "0"] == [record["cases"][0]["winner"]]


@pytest.mark.slow
def test_runs_that_share_a_cache_and_a_folder_leave_whole_pairs(tmp_path):
    out = tmp_path / "it's out"
    # A width of their own, so that both compile the same batches at once.
    shape = [*SMALL, "--head-dim", "12", "--max-isa", CEILING, "--out", out]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda base: ropetune("tune", *shape, "--base", base), (111, 222)))
    result = load_result(out)
    assert sorted(path.name for path in out.iterdir()) == ["earlier", "result.json", "rope_tuned.h"]
    (earlier,) = (out / "earlier").iterdir()
    assert (earlier / "rope_tuned.h").read_text() == header(load_result(earlier), "rope")
    assert (out / "rope_tuned.h").read_text() == header(result, "rope")
    assert {each["outcome"] for each in result["problems"][0]["candidates"]} == {"passed"}

    offer = shlex.split(runs[0].stdout.splitlines()[-1])
    subprocess.run(offer, check=True, capture_output=True)
    assert (out / "report.html").exists()
