"""How much room the CPU leaves: the bare turn beside the floors, ggml and us."""

from itertools import product
from statistics import geometric_mean

from bench.report.cells import Cell
from bench.report.layout import Table, figure
from bench.report.targets import MANY_HEADS

DTYPES = ("f32", "f16", "bf16")
LAYOUTS = ("half", "interleaved")


def _mean(cells: list[Cell], top: str, bottom: str) -> str:
    pairs = ((cell.best(top), cell.best(bottom)) for cell in cells)
    ratios = [a["ns"][0] / b["ns"][0] for a, b in pairs if a and b]
    return figure(geometric_mean(ratios)) if ratios else ""


def table(cells: list[Cell]) -> Table:
    usual = [
        cell
        for cell in cells
        if cell.timed("turn")
        and cell.in_cache
        and cell.heads >= MANY_HEADS
        and cell.memory == "aligned"
    ]
    rows = []
    for dtype, layout in product(DTYPES, LAYOUTS):
        if group := [cell for cell in usual if (cell.dtype, cell.layout) == (dtype, layout)]:
            floor = "floor" if dtype == "f32" else "convert"
            ratios = [("turn", floor), ("ours", "turn"), ("plain", "turn"), ("ggml", "turn")]
            rows.append(
                [f"{dtype} {layout}", str(len(group)), *(_mean(group, *each) for each in ratios)]
            )
    heads = ["Problem", "Cells", "turn / its floor", "ours / turn", "plain / turn", "ggml / turn"]
    note = f"Geometric means over aligned cells in cache, with {MANY_HEADS} heads or more."
    return Table("The bare turn", note, heads, rows, range(1, 6))
