"""The report's tables, in the order in which they are printed."""

from collections.abc import Iterator
from statistics import geometric_mean, median

from bench.report.cells import Cell, Estimate, Record, read_cells
from bench.report.layout import Table, figure, with_spread

RATIOS = (
    '"vs" is our time over that of a floor, and a speed-up is the time of another way over ours.'
    " ± is half the 95% interval."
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
    for name, found in record["baselines"].items():
        rows.append([name, found["version"] or f"missing: {found['missing']}"])
    return Table("Setting", "", ["What", "Which"], rows)


def _columns(cells: list[Cell]) -> dict[str, str]:
    """A title for each role that these cells compare ours with."""
    return {
        each["role"]: ("vs {}" if each["is_floor"] else "speed-up on {}").format(each["title"])
        for cell in cells
        for each in cell.variants
        if each["role"] not in ("ours", "other")
    }


def _by_job(cells: list[Cell]) -> dict[str, list[Cell]]:
    """A job that several operations have gets a title for each."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        shared = any(each.job == cell.job and each.operation != cell.operation for each in cells)
        groups.setdefault(f"{cell.job} ({cell.operation})" if shared else cell.job, []).append(cell)
    return groups


def ratios(job: str, cells: list[Cell]) -> Table:
    columns = _columns(cells)
    rows = [
        [
            cell.label + ("" if cell.in_cache else " (RAM)"),
            with_spread(Estimate(*cell.variants[0]["ns"])),
            *(with_spread(cell.ratio(role)) for role in columns),
            cell.kernel.removeprefix("rope_"),
        ]
        for cell in cells
    ]
    heads = ["Cell", "ns", *columns.values(), "Kernel"]
    return Table(job.capitalize(), RATIOS, heads, rows, range(1, 2 + len(columns)))


def summary(cells: list[Cell]) -> Table:
    groups: dict[str, list[Cell]] = {}
    for job, group in _by_job(cells).items():
        for cell in group:
            where = "in cache" if cell.in_cache else "in RAM"
            groups.setdefault(f"{job}, {cell.dtype}, {where}", []).append(cell)
    rows = []
    for name, group in sorted(groups.items()):
        columns = {
            title: [cell.ratio(role) for cell in group] for role, title in _columns(group).items()
        }
        columns["speed-up on the fastest peer"] = [cell.fastest_peer_ratio() for cell in group]
        for title, estimates in columns.items():
            if found := [each.median for each in estimates if each]:
                figures = map(figure, (geometric_mean(found), min(found), max(found)))
                rows.append([name, title, *figures, str(len(found))])
    heads = ["Cells", "Ratio", "Geometric mean", "Least", "Most", "Count"]
    return Table("Summary", "", heads, rows, range(2, 6))


def side_by_side(cells: list[Cell]) -> Table:
    rows = [
        [cell.label, each["source"], figure(each["ns"][0])]
        + [f"{each['over_ours'][0]:.3f} ±{Estimate(*each['over_ours']).spread():.1%}"]
        for cell in cells
        if cell.timed("other")
        for each in [cell.variants[0], *cell.timed("other")]
    ]
    heads = ["Cell", "Header", "ns", "Over the first"]
    return Table("Headers side by side", "", heads, rows, range(2, 4))


def _error(value: float | None) -> str:
    return "NaN" if value is None else f"{value:.1e}"


def errors(cells: list[Cell]) -> Table:
    """For the first cell of each job and type with a variant other than ours."""
    rows, seen = [], set()
    for cell in cells:
        checked = [each for each in cell.variants if each["errors"]]
        if len({each["title"] for each in checked}) < 2 or (cell.job, cell.dtype) in seen:
            continue
        seen.add((cell.job, cell.dtype))
        for each in {each["title"]: each for each in checked}.values():
            rows.append([cell.label, each["title"], *map(_error, each["errors"])])
    note = "The largest relative error, in a call that starts at each position."
    return Table("Errors", note, ["Cell", "By", "4k", "128k", "1M"], rows, range(2, 5))


def faults(cells: list[Cell]) -> Table:
    rows = [
        [cell.label, f"{each['role']} {each['source']}".strip(), each["fault"]]
        for cell in cells
        for each in cell.variants
        if each["fault"]
    ]
    return Table("Not timed", "", ["Cell", "Variant", "Why"], rows)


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
    """What tuning buys, by the tuner's own results for the first compiler and fastest cores."""
    found: dict[str, list[float]] = {}
    for result in results.values():
        for problem in result["problems"] if result else []:
            if problem["compiler"] or problem["core_kind"]:
                continue
            for name, slowdown in _gains(problem):
                found.setdefault(name, []).append(slowdown)
    rows = [
        [name, figure(geometric_mean(values)), figure(max(values)), str(len(values))]
        for name, values in found.items()
    ]
    heads = ["In place of the winner", "Geometric mean", "Largest", "Tuning cases"]
    note = "Time over the winner's, from each header's result.json."
    return Table("What tuning buys", note, heads, rows, range(1, 4))


def tables(record: Record) -> list[Table]:
    cells = read_cells(record)
    timed = [cell for cell in cells if cell.timed("ours")]
    every = [
        setting(record),
        *(ratios(job, group) for job, group in _by_job(timed).items()),
        side_by_side(cells),
        errors(cells),
        faults(cells),
        gains(record["tuning"]),
        summary(timed),
    ]
    return [table for table in every if table.rows]
