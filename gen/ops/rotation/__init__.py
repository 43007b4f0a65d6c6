"""The rotation. A candidate is named after its kernel, with _TRIG_bBLOCK[_wSTREAMS] behind."""

from collections.abc import Iterator
from dataclasses import replace

from gen.candidate import Candidate, Kernel, Record, constant
from gen.ops.rotation import space
from gen.ops.rotation.space import Problem, Schedule
from gen.ops.rotation.tiles import tiles
from gen.targets import Target


def _key(problem: Problem) -> tuple[str | int, ...]:
    words = (f"call_{problem.op}", problem.dtype, problem.layout)
    return *map(constant, words), problem.pairs or "ROPE_ANY", problem.distance or "ROPE_ANY"


def _candidate(problem: Problem, schedule: Schedule) -> Candidate:
    code, cut = schedule.code, tiles(schedule.code)
    size = sum(len(tile.steps) for tile in cut) + code.prefetch
    values = {"kernel": code, "tiles": cut}
    streams = f"_w{schedule.token_streams}" if schedule.for_ram else ""
    longer = replace(schedule, block=space.BLOCKS[-1])
    has_longer = code.problem.pairs and longer != schedule and not space.excluded(longer)
    return Candidate(
        name=f"{code.name}_{schedule.trig}_b{schedule.block}{streams}",
        kernel=Kernel(code.name, code.target, "rotation/kernel.c.j2", values, size),
        axes=schedule.axes,
        key=_key(problem),
        schedule=(schedule.block, int(schedule.trig == "table"), schedule.token_streams),
        needs_memory=schedule.trig == "table",
        for_ram=schedule.for_ram,
        # The longer block is the one to time, since it carries over better to larger calls.
        redundant_up_to=schedule.block if has_longer else 0,
    )


def fallbacks(target: Target) -> list[Candidate]:
    return [_candidate(code.problem, Schedule(code)) for code in space.fallbacks(target)]


def candidates(key: Record, target: Target) -> Iterator[Candidate]:
    problem = Problem.read(key)
    family = "prologue" if problem.op == "prologue" else "rotate"
    for code in space.fallbacks(target):
        if code.problem in (
            Problem(family, each, problem.layout) for each in (problem.dtype, None)
        ):
            yield _candidate(problem, Schedule(code))
    for schedule in space.schedules(problem, target):
        yield _candidate(problem, schedule)


def size_factor(problem: Record) -> int:
    """The heads of Q and K in the calls that were timed."""
    shape = problem["shape"]
    return int(shape["kv_heads"] + (0 if problem["key"]["op"] == "shift" else shape["q_heads"]))
