"""The report's tables, in the order in which they are printed."""

from bench.report import bounds, targets, tuning
from bench.report.cells import Cell, Estimate, Record, read_cells
from bench.report.layout import Table, figure, with_spread

# A column's head, its role, and whether our time is on top.
COLUMNS = (
    ("/floor", "floor", True),
    ("/convert", "convert", True),
    ("/turn", "turn", True),
    ("plain/", "plain", False),
    ("plain, warm row/", "warm", False),
    ("ggml/", "ggml", False),
    ("ORT/", "onnxruntime", False),
    ("OpenVINO/", "openvino", False),
)
RARE_COLUMNS = (
    ("passes/", "passes", False),
    ("untuned/", "untuned", False),
    ("/2 threads", "threads", True),
    ("/floor on 2 threads", "floor_threads", True),
    ("with table/", "with_table", False),
)


def setting(record: Record) -> Table:
    host = record["host"]
    caches = ", ".join(f"{name} {size >> 10} KiB" for name, size in host["caches"].items() if size)
    pinned = "pinned" if record["pinned"] else "NOT pinned"
    rows = [
        ["CPU", f"{host['cpu']} ({host['microarchitecture'] or host['arch']}); {caches}"],
        ["run", f"{record['date']}, {pinned}, {record['repetitions']} repetitions"],
        ["header's compiler", record["compiler"]],
    ]
    for name, rival in record["rivals"].items():
        rows.append([name, rival["version"] or f"MISSING: {rival['missing']}"])
    return Table("Setting", "", ["What", "Which"], rows)


def _ratio(cell: Cell, role: str, ours_on_top: bool) -> str:
    return with_spread(cell.ours_over_theirs(role) if ours_on_top else cell.theirs_over_ours(role))


def ratios(cells: list[Cell]) -> Table:
    rows = []
    for cell in cells:
        if not cell.timed("ours"):
            continue
        rare = [
            f"{head} {it}" for head, role, top in RARE_COLUMNS if (it := _ratio(cell, role, top))
        ]
        rows.append(
            [
                cell.label + ("" if cell.in_cache else " (RAM)"),
                with_spread(Estimate(*cell.ours["ns"])),
                *(_ratio(cell, role, on_top) for _, role, on_top in COLUMNS),
                ", ".join(rare),
                cell.kernel.split("_", 3)[-1],
            ]
        )
    heads = ["Cell", "ns", *(head for head, *_ in COLUMNS), "Other", "Kernel"]
    note = "/x is our time over x's, and x/ is x's over ours; ± is half the 95% interval."
    return Table("Ratios", note, heads, rows, range(1, 2 + len(COLUMNS)))


def side_by_side(cells: list[Cell]) -> Table:
    rows = [
        [cell.label, each["variant"], figure(each["ns"][0])]
        + [f"{each['over_ours'][0]:.3f} ±{Estimate(*each['over_ours']).spread():.1%}"]
        for cell in cells
        if cell.timed("other")
        for each in [cell.ours, *cell.timed("other")]
    ]
    heads = ["Cell", "Header", "ns", "Over the first"]
    return Table("Headers side by side", "", heads, rows, range(2, 4))


def _error(value: float | None) -> str:
    return "NaN" if value is None else f"{value:.1e}"


def errors(cells: list[Cell]) -> Table:
    """For the first cell of each job and type that has a rival; bench.json has every cell's."""
    rows, seen = [], set()
    for cell in cells:
        rivals = [
            each
            for role in ("plain", "ggml", "onnxruntime", "openvino")
            if (each := cell.best(role) or _checked(cell, role))
        ]
        if not rivals or (cell.job, cell.dtype) in seen:
            continue
        seen.add((cell.job, cell.dtype))
        for each in [cell.ours, *rivals]:
            name = f"plain ({each['variant']})" if each["role"] == "plain" else each["role"]
            time = figure(each["ns"][0]) if "ns" in each else ""
            rows.append([cell.label, name, time, *map(_error, each["errors"])])
    note = "The largest error over its pair's length, in a call that starts at each position."
    return Table("Errors", note, ["Cell", "By", "ns", "4k", "128k", "1M"], rows, range(2, 6))


def _checked(cell: Cell, role: str) -> Record | None:
    return next((one for one in cell.contenders if one["role"] == role and one["errors"]), None)


def faults(cells: list[Cell]) -> Table:
    rows = [
        [cell.label, f"{each['role']} {each['variant']}".strip(), each["fault"]]
        for cell in cells
        for each in cell.contenders
        if each["fault"]
    ]
    return Table("Not timed", "", ["Cell", "Contender", "Why"], rows)


def tables(record: Record) -> list[Table]:
    cells = read_cells(record)
    every = [
        setting(record),
        ratios(cells),
        side_by_side(cells),
        errors(cells),
        faults(cells),
        bounds.table(cells),
        tuning.gains(record["tuning"]),
        targets.verdicts(cells, tuning.disagreements(cells, record["tuning"])),
    ]
    return [table for table in every if table.rows]
