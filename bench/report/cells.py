"""The cells of bench.json, and the ratios that are read from them."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

Record = dict[str, Any]


class Estimate(NamedTuple):
    """A median and its 95% interval."""

    median: float
    low: float
    high: float

    def inverse(self) -> "Estimate":
        return Estimate(1 / self.median, 1 / self.high, 1 / self.low)

    def spread(self) -> float:
        """Half the interval, as a share of the median."""
        return (self.high - self.low) / 2 / self.median


@dataclass(frozen=True)
class Cell:
    name: str
    job: str
    shape: str
    dtype: str
    layout: str
    tokens: int
    memory: str
    q_heads: int
    kv_heads: int
    in_cache: bool
    kernel: str
    contenders: list[Record]

    @property
    def label(self) -> str:
        return self.name.removesuffix("/aligned")

    @property
    def heads(self) -> int:
        return self.q_heads + self.kv_heads

    @property
    def ours(self) -> Record:
        return self.contenders[0]

    def timed(self, role: str) -> list[Record]:
        return [each for each in self.contenders if each["role"] == role and "ns" in each]

    def best(self, role: str) -> Record | None:
        """A role that several compilers built is represented by the fastest."""
        return min(self.timed(role), key=lambda each: each["ns"][0], default=None)

    def theirs_over_ours(self, role: str) -> Estimate | None:
        best = self.best(role)
        return Estimate(*best["over_ours"]) if best else None

    def ours_over_theirs(self, role: str) -> Estimate | None:
        ratio = self.theirs_over_ours(role)
        return ratio.inverse() if ratio else None


def read_cells(record: Record) -> list[Cell]:
    return [Cell(*(cell[field.name] for field in fields(Cell))) for cell in record["cells"]]
