"""The cells of bench.json, and the ratios that are read from them."""

from dataclasses import dataclass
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
    problem: Record
    in_cache: bool
    kernel: str
    variants: list[Record]

    @property
    def job(self) -> str:
        return self.name.split("/")[0]

    @property
    def operation(self) -> str:
        return str(self.problem.get("operation", ""))

    @property
    def dtype(self) -> str:
        return self.name.split("/")[2]

    @property
    def size(self) -> int:
        return int(self.name.split("/")[4])

    @property
    def label(self) -> str:
        return self.name.removesuffix("/aligned")

    def timed(self, role: str) -> list[Record]:
        return [each for each in self.variants if each["role"] == role and "ns" in each]

    def best(self, role: str) -> Record | None:
        """A role that several compilers built is represented by the fastest."""
        return min(self.timed(role), key=lambda each: each["ns"][0], default=None)

    def ratio(self, role: str) -> Estimate | None:
        """Our time over a floor's, or any other variant's time over ours."""
        if not (best := self.best(role)):
            return None
        theirs_over_ours = Estimate(*best["over_ours"])
        return theirs_over_ours.inverse() if best["is_floor"] else theirs_over_ours

    def fastest_peer_ratio(self) -> Estimate | None:
        """The time of the fastest peer over ours."""
        peers = [each for each in self.variants if each.get("is_peer") and "ns" in each]
        return self.ratio(min(peers, key=lambda each: each["ns"][0])["role"]) if peers else None


def read_cells(record: Record) -> list[Cell]:
    return [Cell(**cell) for cell in record["cells"]]
