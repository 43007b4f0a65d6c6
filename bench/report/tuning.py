"""What the tuner's own results say of what tuning buys."""

from collections.abc import Iterator
from statistics import geometric_mean, median

from bench.report.cells import Record
from bench.report.layout import Table, figure


def _problems(result: Record | None) -> list[Record]:
    """Those of the first compiler on the fastest cores."""
    listed = result["problems"] if result else []
    return [each for each in listed if each["compiler"] == each["core_kind"] == 0]


def _slowdowns(problem: Record) -> dict[str, list[float | None]]:
    """Each candidate's time over the winner's, in each case; None where it was not timed."""
    return {
        each["name"]: [timing and timing["over_winner"][0] for timing in each["timings"]]
        for each in problem["candidates"]
        if each["outcome"] == "passed"
    }


def _gains(problem: Record) -> Iterator[tuple[str, float]]:
    slowdowns = _slowdowns(problem)
    for case in zip(*slowdowns.values(), strict=True):
        if timed := [each for each in case if each]:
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
    heads = ["In place of the winner", "Geometric mean", "Largest", "Tuning cases"]
    note = "Time over the winner's, from each header's result.json."
    return Table("What tuning buys", note, heads, rows, range(1, 4))
