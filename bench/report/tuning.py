"""What the tuner's own results say: how its clock compares with this one, and what tuning buys."""

from collections.abc import Iterator
from statistics import geometric_mean, median

from bench.report.cells import Cell, Record
from bench.report.layout import Table, figure


def _problems(result: Record | None) -> list[Record]:
    """Those of the first compiler on the fastest cores."""
    listed = result["problems"] if result else []
    return [each for each in listed if each["compiler"] == each["core_kind"] == 0]


def _tuner_ns(cell: Cell, result: Record | None) -> float | None:
    if not result or result["settings"]["threads"] != 1:
        return None
    op = cell.job if cell.memory == "aligned" else None
    if (cell.job, cell.memory) == ("rotate", "malloc"):
        op = "unaligned"
    call = (op, cell.dtype, cell.layout, cell.kv_heads, cell.tokens)
    for problem in _problems(result):
        for contest in problem["contests"]:
            tuned = (*(problem[key] for key in ("op", "dtype", "layout")), problem["kv_heads"])
            if (*tuned, contest["tokens"]) == call and cell.q_heads in (0, problem["q_heads"]):
                return float(contest["header_ns"][0])
    return None


def disagreements(cells: list[Cell], results: Record) -> dict[str, float]:
    """For each cell that is a call which the tuner timed, the larger time over the smaller."""
    found = {}
    for cell in cells:
        theirs = _tuner_ns(cell, results.get(cell.ours["variant"]))
        if theirs and cell.timed("ours"):
            ratio = theirs / cell.ours["ns"][0]
            found[cell.label] = max(ratio, 1 / ratio)
    return found


def _slowdowns(problem: Record) -> dict[str, list[float | None]]:
    """Each candidate's time over the winner's, in each contest; None where it was not timed."""
    return {
        each["name"]: [timing and timing["over_winner"][0] for timing in each["timings"]]
        for each in problem["candidates"]
        if each["outcome"] == "passed"
    }


def _gains(problem: Record) -> Iterator[tuple[str, float]]:
    slowdowns = _slowdowns(problem)
    for contest in zip(*slowdowns.values(), strict=True):
        if timed := [each for each in contest if each]:
            yield "median candidate", median(timed)
    complete = [list(filter(None, row)) for row in slowdowns.values() if all(row)]
    for slowdown in min(complete, key=geometric_mean, default=[]):
        yield "best single variant for every size of call", slowdown


def gains(results: Record) -> Table:
    found: dict[str, list[float]] = {}
    for result in results.values():
        for problem in _problems(result):
            for name, slowdown in _gains(problem):
                found.setdefault(name, []).append(slowdown)
    rows = [
        [name, figure(geometric_mean(values)), figure(max(values)), str(len(values))]
        for name, values in found.items()
    ]
    heads = ["In place of the winner", "Geomean", "Largest", "Contests"]
    note = "Time over the winner's, from each header's result.json."
    return Table("What tuning buys", note, heads, rows, range(1, 4))
