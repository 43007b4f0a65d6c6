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


def _match(name: str, record: Record) -> Record | None:
    """Axes that were added or dropped since are ignored; a value that is gone matches nothing."""
    then = record["axes"]
    try:
        today = _today(Problem.read(record), BY_NAME[then["target"]])
    except (KeyError, ValueError):
        return None
    matches = {
        known: axes
        for known, axes in today
        if all(then.get(axis, value) == value for axis, value in axes.items())
    }
    return matches.get(name) or next(iter(matches.values()), None)


def available(request: Record) -> dict[str, Record | None]:
    """Each name's axes today, or None if a header cannot hold it."""
    failed = failed_targets(request["compilers"])
    return {
        name: None if record["axes"]["target"] in failed else _match(name, record)
        for name, record in request["candidates"].items()
    }
