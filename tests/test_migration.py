"""Results of format 1, as the release that wrote that format measured them, open whole."""

import csv
import io
import json
import re

import made_up
import pytest
from headers import rotation, searched
from running import ROOT, ropetune

from gen.targets import BY_NAME

FIXTURES = ROOT / "tests" / "data" / "format-1"
STORED = [path for path in ROOT.glob("results/*/*/result.json") if "local" not in path.parts]
FORMAT_1 = [*FIXTURES.iterdir(), *(p for p in STORED if json.loads(p.read_text())["format"] == 1)]


@pytest.mark.parametrize("path", sorted(FORMAT_1), ids=lambda path: str(path.relative_to(ROOT)))
def test_every_candidate_and_figure_comes_out(path):
    rows = csv.DictReader(io.StringIO(ropetune("compare", path, "--csv", "-").stdout))
    found = [(row["op"], row["name"], row["tokens"], row["winner"], row["ns"]) for row in rows]
    expected = []
    for problem in json.loads(path.read_text())["problems"]:
        for index, timed in enumerate(problem["contests"]):
            for each in problem["candidates"]:
                timing = each["timings"][index] if "timings" in each else None
                won, ns = each["name"] == timed["winner"], timing and f"{timing['ns'][0]:.15g}"
                expected += [
                    (problem["op"], each["name"], str(timed["tokens"]), str(+won), ns or "")
                ]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "label"),
    [("rotation", "copy bf16 interleaved, 4+2 heads of 32"), ("alibi", "3 heads with 1024 keys")],
)
def test_its_header_has_the_same_winners(name, label, tmp_path):
    path = FIXTURES / f"{name}.json"
    assert label in ropetune("compare", path).stdout
    assert "stand in" not in ropetune("header", path, "--out", tmp_path / "a.h").stderr
    listed = re.findall(r'{"(rope_\w+)",[^"]*?}, [1-9]', (tmp_path / "a.h").read_text())
    then = {each["winner"] for each in json.loads(path.read_text())["problems"][0]["contests"]}
    now = {each.replace("_words_", "_shiftmask_") for each in then}
    assert set(listed) == {each.removesuffix("_fly_b16" * (name == "alibi")) for each in now}


def test_a_candidate_that_was_renamed_lines_up_with_its_old_self(tmp_path):
    space = searched(rotation("copy", "bf16", "interleaved", 16), BY_NAME["avx2"])
    winner = next(each for _, each in space if each.axes["form"] == "shiftmask")
    today = made_up.result(made_up.HASWELL, tokens=(16,))
    problem = today["problems"][0]
    problem |= space[0].problem | {"shape": {"head_dim": 32, "q_heads": 4, "kv_heads": 2}}
    renamed = next(c for c in problem["candidates"] if c["name"] == problem["cases"][0]["winner"])
    renamed |= {"name": winner.name, "axes": winner.axes | {"trig": "table", "block": 64}}
    problem["cases"][0]["winner"] = winner.name
    text = ropetune("compare", FIXTURES / "rotation.json", *made_up.save(tmp_path, today)).stdout
    assert re.search(r"^  1 Zen 3.* A +=? +\S*[%=]$", text, re.MULTILINE), text


def test_a_damaged_one_is_named_as_damaged(tmp_path):
    damaged = json.loads((FIXTURES / "rotation.json").read_text())
    damaged["problems"][0]["contests"][0] = 3
    damaged["problems"].append("not a problem")
    assert "damaged" in ropetune("compare", *made_up.save(tmp_path, damaged), status=2).stderr
