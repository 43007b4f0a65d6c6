"""`ropetune compare` in the terminal and as CSV, on made-up results."""

import csv
import io
import re

import pytest
from made_up import HASWELL, ICELAKE, N1, ROME, pick, result, save
from running import ropetune

A, B, C = (pick("avx2", i) for i in range(3))
WIDE = pick("avx512", 0)


def compare(folder, *results, options=()):
    return ropetune("compare", *save(folder, *results), *options).stdout


def rows(text, tokens=1):
    """The cells of the first table for that size, after each machine's label."""
    table = re.search(rf", {tokens} tokens?\b.*\n.*\n((?:  \d.*\n)+)", text)[1]
    cells = re.sub(r"^.*?(?=[\d.]+ [nu]s)", "", table, flags=re.MULTILINE)
    return [re.findall(r"no ISA|\S+ [nu]s!?|\S+", line) for line in cells.splitlines()]


def sheet(folder, *results):
    return list(csv.DictReader(io.StringIO(compare(folder, *results, options=["--csv", "-"]))))


def test_one_result_gives_time_cycles_bandwidth_floor_and_winner(tmp_path):
    text = compare(tmp_path, result(HASWELL, {A: 2}))
    assert "rotate f32 half, 6+2 heads of 64\n" in text
    assert re.search(rf"^ +16 +3.20 us +0.500 +20.5 +2.00 +{A}$", text, re.MULTILINE)


def test_each_machine_loses_what_the_others_winner_costs_it(tmp_path):
    text = compare(tmp_path, result(HASWELL, {A: 1, B: 1.25}), result(ROME, {A: 2.1, B: 2}))
    assert rows(text) == [
        ["100 ns", "0.250", "41.0", "1.00", "1.00", "A", "=", "+25%"],
        ["200 ns", "0.500", "20.5", "2.00", "2.00", "B", "+5.0%", "="],
    ]
    assert f"A: {A}\n  B: {B}\n" in text
    assert re.search(r"geometric mean.*\n.* 1.00\n.* 2.00\n", text)


def test_a_loss_is_taken_from_paired_ratios_and_not_from_drifting_times(tmp_path):
    drifted = result(HASWELL, {A: 1, B: 1.25})
    other = next(each for each in drifted["problems"][0]["candidates"] if each["name"] == B)
    other["timings"][0] |= {"ns": [500, 500, 500], "floor_ratio": 0.9}
    assert rows(compare(tmp_path, drifted, result(ROME, {B: 2})))[0][-1] == "+25%"


def test_differences_within_the_noise_are_marked(tmp_path):
    tied = result(ROME, {A: 1.05, B: 1.01})
    tied["problems"][0]["cases"][0] |= {"ties": [A], "noisy": True}
    text = compare(tmp_path, result(HASWELL, {A: 1, B: 1.005}), tied)
    assert rows(text)[0][-2:] == ["=", "~+0.5%"]
    assert rows(text)[1][0] == "101 ns!" and rows(text)[1][-4:] == ["~1.01", "B", "~+4.0%", "="]
    assert rows(text, 16)[1][-2] == "+4.0%"


def test_a_winner_that_has_no_time_elsewhere_says_why(tmp_path):
    text = compare(
        tmp_path,
        result(HASWELL, {A: 1, B: None, C: "wrong"}),
        result(ROME, {B: 1}),
        result(ROME, {C: 1}),
        result(ICELAKE, {WIDE: 1}, usable=4),
        result(N1, {pick("neon", 0): 1}),
    )
    assert rows(text)[0][-5:] == ["=", "untimed", "rejected", "no ISA", "no ISA"]


@pytest.mark.parametrize(
    ("where", "change", "label"),
    [
        ("shape", {"q_heads": 8}, "rotate f32 half, 8+2 heads of 64"),
        ("key", {"dtype": "f16"}, "rotate f16 half, 6+2 heads of 64"),
        ("key", {"layout": "interleaved"}, "rotate f32 interleaved, 6+2 heads of 64"),
        ("key", {"op": "copy"}, "copy f32 half, 6+2 heads of 64"),
        ("key", {"pairs": 8, "distance": 8}, "heads of 64, rotary 16"),
        ("key", {"pairs": 8}, "heads of 64, 8 pairs rotate"),
        ("shape", {"shared_key": True}, "heads of 64, shared key"),
        ("settings", {"threads": 2}, "heads of 64, 2 threads"),
    ],
)
def test_unlike_problems_are_left_out_and_named(tmp_path, where, change, label):
    other = result(ROME)
    (other if where == "settings" else other["problems"][0])[where].update(change)
    text = compare(tmp_path, result(HASWELL), other)
    assert "No two of these timed the same problem" in text
    assert f"{label}, tokens 1, 16: timed only on 2 EPYC-Rome, gcc\n" in text


def test_sizes_line_up_by_tokens_and_not_by_place(tmp_path):
    later = result(ROME, tokens=(16, 64)) | {"templates": "1" * 16}
    text = compare(tmp_path, result(HASWELL), later, result(ICELAKE, tokens=(1,)))
    assert [row[0] for row in rows(text, 16)] == ["4.80 us", "4.80 us"]
    assert "16 tokens (timed on 2 of the 3 machines)" in text
    assert "tokens 64: timed only on 2 " in text and "geometric mean" not in text
    assert "1 of 3 results come from other kernel templates" in text


def test_the_csv_has_every_candidate_and_every_axis(tmp_path):
    old, new = result(HASWELL, {A: 1, B: 1.5, C: "crash"}), result(ROME, tokens=(4,))
    new["problems"][0]["candidates"][0]["axes"]["novel"] = "yes"
    found = sheet(tmp_path, old, new)
    assert len(found) == 3 * len(old["problems"][0]["candidates"])
    assert [row["axis_novel"] for row in found].count("yes") == 1
    first = {row["name"]: row for row in found if row["tokens"] == "1"}
    keys = ("outcome", "winner", "over_winner", "ns", "count_cycles", "axis_target")
    assert [[first[name][key] for key in keys] for name in (A, B, C)] == [
        ["passed", "1", "1", "100", "128", "avx2"],
        ["passed", "0", "1.5", "150", "192", "avx2"],
        ["crash", "0", "", "", "", "avx2"],
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", ' =a,"b"\r\nc'])
def test_a_name_is_no_formula(tmp_path, name):
    odd = result(HASWELL | {"cpu": name})
    odd["problems"][0]["candidates"][0]["axes"]["form"] = name
    row = sheet(tmp_path, odd)[0]
    assert row["cpu"] == row["axis_form"] == "'" + re.sub(r"\s", " ", name)


def test_a_name_cannot_drive_the_terminal(tmp_path):
    name = "é\x1b[2J\x9b2J\r%s%n"
    odd = result(HASWELL | {"cpu": name, "governor": name, "core_kind": name}, family=name)
    odd["model"]["name"] = odd["date"] = name
    record = odd["problems"][0]
    record["unit"] = record["key"]["dtype"] = record["candidates"][0]["name"] = name
    for timed in record["cases"]:
        timed["winner"] = name
    for results in ([odd], [odd, odd], [odd, result(ROME)]):
        text = compare(tmp_path, *results)
        assert "é [2J  2J %s%n" in text and text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "command", [["compare", "--html"], ["compare", "--csv"], ["header", "--out"]]
)
def test_an_output_never_replaces_a_result(tmp_path, command):
    files = save(tmp_path, result(HASWELL), result(ROME))
    before = files[0].read_text()
    assert "would overwrite a JSON file" in ropetune(*command, *files, status=2).stderr
    assert "name of a file" in ropetune(*command, tmp_path, *files, status=2).stderr
    assert files[0].read_text() == before and sorted(tmp_path.iterdir()) == files
