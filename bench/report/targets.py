"""The project's speed targets, and whether a run meets them."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

from bench.report.cells import Cell
from bench.report.layout import Table, figure

MANY_HEADS = 32


@dataclass(frozen=True)
class Goal:
    """A limit on some figures: on each of them or, `on_mean`, on their geometric mean."""

    name: str
    limit: float
    at_most: bool
    on_mean: bool = False

    def allows(self, value: float) -> bool:
        return value <= self.limit if self.at_most else value >= self.limit

    def row(self, figures: dict[str, float]) -> list[str]:
        limit = f"{'≤' if self.at_most else '≥'} {self.limit:.3g}"
        limit += " mean" if self.on_mean else ""
        if not figures:
            return [self.name, "", "", limit, "", "not measured", ""]
        where = (max if self.at_most else min)(figures, key=figures.__getitem__)
        worst, mean = figures[where], geometric_mean(figures.values())
        within = f"{sum(map(self.allows, figures.values()))}/{len(figures)}"
        verdict = "met" if self.allows(mean if self.on_mean else worst) else "MISSED"
        return [self.name, figure(worst), figure(mean), limit, within, verdict, where]


@dataclass(frozen=True)
class Target:
    goal: Goal
    job: str
    role: str
    ours_on_top: bool  # the figure is our time over the role's; otherwise the role's over ours
    applies: Callable[[Cell], bool]

    def figures(self, cells: list[Cell]) -> dict[str, float]:
        ratio = Cell.ours_over_theirs if self.ours_on_top else Cell.theirs_over_ours
        return {
            cell.label: found.median
            for cell in cells
            if cell.job == self.job and self.applies(cell) and (found := ratio(cell, self.role))
        }


def _near(name: str, limit: float, job: str, role: str, applies: Callable[[Cell], bool]) -> Target:
    return Target(Goal(name, limit, at_most=True), job, role, True, applies)


def _beats(goal: Goal, job: str, role: str, applies: Callable[[Cell], bool]) -> Target:
    return Target(goal, job, role, False, applies)


def _f32_sizes(low: int, high: float) -> Callable[[Cell], bool]:
    return lambda c: c.dtype == "f32" and c.heads >= MANY_HEADS and low <= c.tokens <= high


def _cached(dtype: str) -> Callable[[Cell], bool]:
    return lambda c: c.in_cache and c.dtype == dtype


def _in_cache(cell: Cell) -> bool:
    return cell.in_cache


def _any(_: Cell) -> bool:
    return True


# A size between two rows' sizes is held to the row below it.
# fmt: off
TARGETS = (
    _near("f32 in place, 1 to 15 tokens / memory floor", 1.3, "rotate", "floor", _f32_sizes(1, 15)),
    _near("f32 in place, 16 to 511 tokens / memory floor", 1.15, "rotate", "floor",
          _f32_sizes(16, 511)),
    _near("f32 in place, from 512 tokens / memory floor", 1.10, "rotate", "floor",
          _f32_sizes(512, float("inf"))),
    _near("16-bit out of cache / memory floor", 1.10, "rotate", "floor",
          lambda c: c.dtype != "f32" and not c.in_cache),
    _near("16-bit in cache / conversion floor", 1.3, "rotate", "convert", _in_cache),
    _near("out of place / memcpy", 1.15, "copy", "floor", _any),
    _beats(Goal("ggml / ours, f32 in cache", 20, False, True), "rotate", "ggml", _cached("f32")),
    _beats(Goal("ggml / ours, f16 in cache", 60, False, True), "rotate", "ggml", _cached("f16")),
    _beats(Goal("ONNX Runtime / ours, in cache", 3, False, True), "copy", "onnxruntime", _in_cache),
    _near("ours / plain loop", 1.03, "rotate", "plain", _any),
    _beats(Goal("plain loop / ours, 16-bit", 2, False), "rotate", "plain",
           lambda c: c.dtype != "f32"),
    _beats(Goal("prologue: ggml / ours, in cache", 15, False), "prologue", "ggml", _in_cache),
    _beats(Goal("prologue: separate passes / ours, in cache", 1.3, False), "prologue", "passes",
           _in_cache),
    _beats(Goal("prologue: separate passes / ours, out of cache", 2, False), "prologue", "passes",
           lambda c: not c.in_cache),
    _beats(Goal("f16 cache shift: ggml / ours", 40, False), "shift", "ggml", _any),
    _beats(Goal("untuned width / tuned", 1.5, True), "untuned", "untuned", _any),
    Target(Goal("one thread / two, in cache", 1.7, False), "threads", "threads", True, _in_cache),
)
# fmt: on

AGREEMENT = Goal("tuner's time and this one, larger / smaller", 1.10, at_most=True)
SIDE_BY_SIDE = Goal("headers side by side, slowest / fastest", 1.03, at_most=True)


def header_spreads(cells: list[Cell]) -> dict[str, float]:
    spreads = {}
    for cell in cells:
        if others := [each["over_ours"][0] for each in cell.timed("other")]:
            spreads[cell.label] = max(1, *others) / min(1, *others)
    return spreads


def verdicts(cells: list[Cell], disagreements: dict[str, float]) -> Table:
    rows = [target.goal.row(target.figures(cells)) for target in TARGETS]
    rows.append(AGREEMENT.row(disagreements))
    if spreads := header_spreads(cells):
        rows.append(SIDE_BY_SIDE.row(spreads))
    heads = [
        "Ratio of times",
        "Worst",
        "Geomean",
        "Target",
        "Cells within",
        "Verdict",
        "Worst cell",
    ]
    note = "The worst cell decides, unless the target is on the mean."
    return Table("Targets", note, heads, rows, range(1, 5))
