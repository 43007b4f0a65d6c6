"""Prints a run's tables, and writes them as Markdown, with a chart, beside its bench.json."""

import argparse
import json
import sys
from pathlib import Path

from bench.report import chart
from bench.report.cells import read_cells
from bench.report.tables import tables

FORMAT = 2


def report(source: Path, picture: Path) -> None:
    record = json.loads(source.read_bytes())
    if not isinstance(record, dict) or record.get("format") != FORMAT or "cells" not in record:
        raise ValueError("not a bench.json of this version; run `make bench` again")
    found = tables(record)
    markdown = source.with_suffix(".md")
    markdown.write_text("\n".join(table.markdown() for table in found), "utf-8")
    host = record["host"]
    cpu = f"{host['cpu']} ({host['microarchitecture'] or host['arch']})"
    drawn = chart.draw(read_cells(record), cpu, picture)
    written = [source, markdown, picture] if drawn else [source, markdown]
    print("wrote", *written, file=sys.stderr)
    print("\n".join(table.text() for table in found), end="")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("--chart", type=Path, help="another place or format, such as a .png")
    given = parser.parse_args()
    try:
        report(given.json, given.chart or given.json.with_suffix(".svg"))
    except (OSError, ValueError) as error:
        sys.exit(f"bench: {given.json}: {error}")


if __name__ == "__main__":
    main()
