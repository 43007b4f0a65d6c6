"""Finds the candidates of stored results in today's search space."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from gen import space
from gen.header import failed_targets
from gen.space import Candidate, Problem
from gen.targets import BY_NAME, Target

Record = Mapping[str, Any]


@cache
def _today(problem: Problem, target: Target) -> list[tuple[str, Record]]:
    general = space.general_kernel_for(problem, target)
    found = [*([Candidate(general)] if general else []), *space.candidates(problem, target)]
    return [(each.name, each.axes) for each in found]


def _distance(then: Record, now: Record) -> tuple[int, float]:
    """The axes that differ, and how far their numbers do. Those added or dropped are ignored."""
    pairs = [(then[axis], value) for axis, value in now.items() if then.get(axis, value) != value]
    numbers = [pair for pair in pairs if not any(isinstance(each, str) for each in pair)]
    return len(pairs), sum(abs(a - b) / (abs(a) + abs(b)) for a, b in numbers)


def _nearest(name: str, record: Record) -> Record | None:
    then = record["axes"]
    try:
        today = _today(Problem.read(record), BY_NAME[then["target"]])
        _, axes = min(today, key=lambda each: (_distance(then, each[1]), each[0] != name))
    except (KeyError, ValueError):
        return None
    return {"axes": axes, "exact": _distance(then, axes)[0] == 0}


def available(request: Record) -> dict[str, Record | None]:
    """For each name, the nearest candidate of its target today; None if a header cannot hold it."""
    failed = failed_targets(request["compilers"])
    return {
        name: None if record["axes"]["target"] in failed else _nearest(name, record)
        for name, record in request["candidates"].items()
    }
