"""A table, as plain text or as Markdown."""

from dataclasses import dataclass
from math import floor, log10

from bench.report.cells import Estimate


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    heads: list[str]
    rows: list[list[str]]
    numeric: range = range(0)  # the columns that are set flush right

    def _kept(self) -> list[int]:
        return [i for i in range(len(self.heads)) if any(row[i] for row in self.rows)]

    def text(self) -> str:
        lines = [self.heads, *self.rows]
        formats = {
            i: f"{'>' if i in self.numeric else '<'}{max(len(line[i]) for line in lines)}"
            for i in self._kept()
        }
        body = ("  ".join(format(line[i], how) for i, how in formats.items()) for line in lines)
        return "\n".join([f"{self.title}. {self.note}".rstrip(), *map(str.rstrip, body)]) + "\n"

    def markdown(self) -> str:
        rule = ["--:" if i in self.numeric else "---" for i in range(len(self.heads))]
        kept = self._kept()
        body = (
            "| " + " | ".join(line[i].replace("|", "\\|") for i in kept) + " |"
            for line in [self.heads, rule, *self.rows]
        )
        note = [self.note, ""] if self.note else []
        return "\n".join([f"## {self.title}", "", *note, *body]) + "\n"


def figure(value: float) -> str:
    """Three significant digits, or all of a larger number's whole ones."""
    return f"{value:,.{max(0, 2 - floor(log10(value)))}f}"


def with_spread(estimate: Estimate | None) -> str:
    return f"{figure(estimate.median)} ±{estimate.spread():.0%}" if estimate else ""
