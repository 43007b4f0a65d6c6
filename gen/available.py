"""Finds the candidates of stored results in today's search space."""

import json
from functools import cache

from gen.candidate import Candidate, Record
from gen.operations import OPERATIONS
from gen.targets import BY_NAME, failed_targets


@cache
def _today(operation: str, key: str, target: str) -> list[Candidate]:
    return list(OPERATIONS[operation].candidates(json.loads(key), BY_NAME[target]))


def _distance(then: Record, now: Record) -> tuple[int, float]:
    """The axes that differ, and how far their numbers do. Those added or dropped are ignored."""
    pairs = [(then[axis], value) for axis, value in now.items() if then.get(axis, value) != value]
    numbers = [pair for pair in pairs if not any(isinstance(each, str) for each in pair)]
    return len(pairs), sum(abs(a - b) / (abs(a) + abs(b)) for a, b in numbers)


def nearest(problem: Record, name: str, axes: Record) -> Candidate:
    """Today's candidate for a stored one, of the same problem and target."""
    today = _today(problem["operation"], json.dumps(problem["key"]), axes["target"])
    return min(today, key=lambda each: (_distance(axes, each.axes), each.name != name))


def available(request: Record) -> dict[str, Record | None]:
    """For each name, the nearest candidate of its target today; None if a header cannot hold it."""
    failed = failed_targets(request["compilers"])
    found: dict[str, Record | None] = dict.fromkeys(request["candidates"])
    for name, stored in request["candidates"].items():
        try:
            axes = nearest(stored, name, stored["axes"]).axes
        except (KeyError, TypeError, ValueError):
            continue
        if axes["target"] not in failed:
            found[name] = {"axes": axes, "exact": _distance(stored["axes"], axes)[0] == 0}
    return found
