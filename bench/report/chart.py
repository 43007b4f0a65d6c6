"""Time a token against the size of the call, for one shape. The one file that uses matplotlib."""

from fnmatch import fnmatch
from pathlib import Path

from bench.report.cells import Cell

SHOWN = "rotate/d128/*/half/*/aligned"

# A role's label, colour (which colour-blind readers can tell apart) and line.
LINES = {
    "ggml": ("ggml", "#D55E00", "-"),
    "openvino": ("OpenVINO", "#CC79A7", "-"),
    "plain": ("plain loop", "#E69F00", "-"),
    "ours": ("ropetune", "#0072B2", "-"),
    "convert": ("conversion floor", "#555555", ":"),
    "floor": ("memory floor", "#555555", "--"),
}


def draw(cells: list[Cell], cpu: str, path: Path) -> bool:
    """False if the run has too few of the cells that the chart shows."""
    panels: dict[str, list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: cell.size):
        if fnmatch(cell.name, SHOWN) and cell.timed("ours"):
            panels.setdefault(cell.dtype, []).append(cell)
    if not any(len(panel) > 1 for panel in panels.values()):
        return False

    import matplotlib  # slow, and most filtered runs draw nothing
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "ropetune"})
    chart = Figure(figsize=(9, 3.8), layout="constrained")
    grid = chart.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    legend = {}
    for axes, (dtype, panel) in zip(grid, panels.items(), strict=True):
        for role, (label, colour, line) in LINES.items():
            points = [(c.size, it["ns"][0] / c.size) for c in panel if (it := c.best(role))]
            if points:
                marker = "o" if line == "-" else ""
                (legend[label],) = axes.plot(
                    *zip(*points, strict=True), line, color=colour, marker=marker, markersize=3
                )
        axes.set(title=dtype, xlabel="tokens in a call", xscale="log", yscale="log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_locator(matplotlib.ticker.LogLocator(subs=(1, 2, 5)))
        axes.minorticks_off()
        axes.grid(color="#e5e5e5")
        axes.spines[["top", "right"]].set_visible(False)
        shape = panel[0].problem["shape"]
    grid[0].set_ylabel("ns a token (lower is better)")
    heads = f"{shape['q_heads']}+{shape['kv_heads']} heads of {shape['head_dim']}"
    chart.suptitle(f"Q and K rotated in place, {heads}, on one core of {cpu}", parse_math=False)
    labels = [label for label, *_ in LINES.values() if label in legend]
    handles = [legend[label] for label in labels]
    chart.legend(handles, labels, loc="lower center", ncols=len(labels), frameon=False)
    chart.set_layout_engine("constrained", rect=(0, 0.08, 1, 0.92))
    chart.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
    return True
