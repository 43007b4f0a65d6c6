"""The schema, the results that are stored, and what the reader makes of damaged files."""

import copy
import getpass
import json
import random
import re
import socket
import statistics
import subprocess

import jsonschema
import made_up
import pytest
from running import ROOT, ROPETUNE, load_result, ropetune

SCHEMA = json.loads((ROOT / "results" / "result.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
STORED = sorted(
    path
    for path in (ROOT / "results").rglob("result.json")
    if path.relative_to(ROOT / "results").parts[0] != "local"
)


def small():
    whole = made_up.result(made_up.HASWELL, tokens=(1, 16), usable=1)
    del whole["problems"][0]["candidates"][2:]
    return whole


def places(value, path=()):
    """The path of everything within a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(whole, path, value):
    """A copy with one value replaced; by `...`, removed."""
    parent = whole = copy.deepcopy(whole)
    for key in path[:-1]:
        parent = parent[key]
    if value is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return whole


def rules(node):
    yield node
    for key in ("properties", "$defs"):
        for each in node.get(key, {}).values():
            yield from rules(each)
    for key in ("items", "additionalProperties"):
        if key in node:
            yield from rules(node[key])


def test_the_schema_keeps_to_what_the_program_checks():
    VALIDATOR.check_schema(SCHEMA)
    known = "type required properties additionalProperties items minItems maxItems minimum maximum"
    for node in rules(SCHEMA):
        if list(node) != ["$ref"]:
            assert set(node) <= {*known.split(), "$schema", "$defs", "title", "description"}
            assert "type" in node and set(node.get("required", [])) <= set(
                node.get("properties", [])
            )


def test_a_fresh_result_is_valid_and_names_nobody(tuned):
    VALIDATOR.validate(load_result(tuned))
    words = set(re.findall(r"[\w.-]+", (tuned / "result.json").read_text()))
    assert not words & {socket.gethostname(), getpass.getuser()}
    assert not re.search(r'[" ]/\w+/', (tuned / "result.json").read_text())
    assert (
        load_result(tuned)["problems"][0]["cases"][0]["winner"] in ropetune("compare", tuned).stdout
    )


def test_each_timing_is_paired_with_the_winners_samples(tuned):
    record = load_result(tuned)["problems"][0]
    timings = {each["name"]: each["timings"][1] for each in record["candidates"]}
    best = timings[record["cases"][1]["winner"]]
    assert best["over_winner"] == [1, 1, 1]
    finalists = [each for each in timings.values() if each and each["stage"] == "final"]
    assert len(finalists) > 1
    for each in finalists:
        ratios = [a / b for a, b in zip(each["samples"], best["samples"], strict=True)]
        assert each["over_winner"][0] == pytest.approx(statistics.median(ratios), rel=0.01)


def test_a_case_counts_its_elements_and_bytes(tuned):
    timed = load_result(tuned)["problems"][0]["cases"][1]
    elements = 16 * (6 + 2) * 64
    assert [timed[key] for key in ("elements", "working_set", "bytes")] == [
        elements,
        4 * elements,
        8 * elements,
    ]


@pytest.mark.parametrize("path", STORED, ids=lambda path: str(path.parent.relative_to(ROOT)))
def test_a_stored_result_is_valid_real_and_small(path):
    stored = json.loads(path.read_text())
    ropetune("compare", path)
    assert stored["host"]["virtualisation"] != "QEMU TCG"
    assert path.stat().st_size < 1 << 20


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], 3, "format 3 is newer than this ropetune"),
        (["format"], "1", 'format is "1", and its type should be integer'),
        (["host", "cores"], ..., "damaged: host.cores is missing"),
        (["problems", 0, "cases", 1, "header_ns", 0], 0, "cases[1].header_ns[0] is 0, which"),
        (["problems", 0, "cases", 0, "noise"], float("nan"), "noise is nan"),
        (["problems", 0, "cases", 0, "floor_ns"], [1], "floor_ns has too few items"),
        (["problems", 0, "cases", 0, "winner"], "x", "winner is not a candidate that was timed"),
        (["problems", 0, "cases", 1, "size"], 1, "size does not ascend"),
        (["model", "layers", 1], 1, "model.layers[1] is 1, and the result lists only 1"),
        (["problems", 0, "operation"], "new", "operation is not one that this ropetune has"),
        (["problems", 0, "compiler"], 1, "problems[0].compiler is 1, and the result lists only 1"),
        (["problems", 0, "candidates", 1, "axes", "new"], [], "candidates[1].axes.new is []"),
    ],
)
def test_a_fault_is_named(tmp_path, path, value, message):
    (file,) = made_up.save(tmp_path, changed(small(), path, value))
    for command in (["compare"], ["header", "--out", tmp_path / "a.h"]):
        error = ropetune(*command, file, status=2).stderr
        assert message in error and str(file) in error and error.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "cut short"), ('{"format": 1, "pro', "cut short"), ('{"head_dim": 8}', "not a result")],
)
def test_another_kind_of_file_is_refused(tmp_path, text, message):
    (tmp_path / "result.json").write_text(text)
    assert message in ropetune("compare", tmp_path, status=2).stderr


def test_a_result_saved_by_another_tool_reads_the_same(tmp_path):
    (file,) = made_up.save(tmp_path, small())
    expected = ropetune("compare", file, "--csv", "-").stdout
    floats = json.loads(file.read_text(), parse_int=float) | {"comment": "rack 3"}
    file.write_text(json.dumps(floats, indent=1), "utf-8-sig", newline="\r\n")
    assert ropetune("compare", file, "--csv", "-").stdout == expected


def test_the_reader_refuses_what_the_schema_does_and_survives_the_rest(tmp_path):
    whole, draw = small(), random.Random(1)
    for path in draw.sample(list(places(whole)), 100):
        value = draw.choice([..., None, "x", -1, 0, 1.5, 2**40, True, [], {}, [None]])
        damaged = changed(whole, path, value)
        files = made_up.save(tmp_path, damaged, whole)
        command = [ROPETUNE, "compare", *files, "--csv", tmp_path / "all.csv"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode in ((0, 2) if VALIDATOR.is_valid(damaged) else (2,)), (path, value)
        assert done.stderr.count("\n") == (done.returncode != 0), (path, value)
