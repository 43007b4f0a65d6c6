"""Renders kernels into files to compile, and says in a manifest where each one is."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gen.candidate import Candidate, Kernel, Record
from gen.operations import OPERATIONS, Operation
from gen.render import Sources, render, templates_digest
from gen.targets import BY_NAME, TARGETS, Target


def _fallbacks(target: Target) -> list[Kernel]:
    return [each.kernel for op in OPERATIONS.values() for each in op.fallbacks(target)]


def _batch(
    path: Path, target: Target, kernels: Sequence[Kernel], operations: Iterable[Operation]
) -> Record:
    values = {"target": target, "kernels": kernels, "operations": list(operations)}
    text = render("batch.c.j2", sources=Sources(), is_base=path.stem == target.name, **values)
    path.write_text(text, "utf-8")
    return {"file": path.name, "target": target.name, "kernels": len(kernels)}


def write_targets(request: Record, folder: Path) -> Record:
    """A base batch for each target of request["arch"], with its helpers and fallbacks."""
    batches = [
        _batch(folder / f"{target.name}.c", target, _fallbacks(target), OPERATIONS.values())
        for target in TARGETS
        if target.arch in (None, request["arch"])
    ]
    return {"templates": templates_digest(), "batches": batches}


def _entry(candidate: Candidate, problem: int, batch: int | None, kernel: int) -> Record:
    """With no batch, the kernel is a fallback, in its target's base batch."""
    hints = ("name", "axes", "schedule", "needs_memory", "for_ram", "redundant_up_to")
    place = {"problem": problem, "batch": batch, "kernel": kernel, "size": candidate.kernel.size}
    return {hint: getattr(candidate, hint) for hint in hints} | place


def write_candidates(request: Record, folder: Path) -> Record:
    """A batch for each problem and target, so that other requests find it in the cache. Batches
    and candidates are listed in the order in which a short budget is spent: the fallbacks, each
    problem on its best target, each on its second best, and so on."""
    entries: list[Record] = []
    searches = []
    for index, problem in enumerate(request["problems"]):
        operation, rank = OPERATIONS[problem["operation"]], 0
        for target in (BY_NAME[name] for name in request["targets"]):
            base, found = _fallbacks(target), list(operation.candidates(problem["key"], target))
            entries += [
                _entry(each, index, None, base.index(each.kernel))
                for each in found
                if each.kernel in base
            ]
            if searched := [each for each in found if each.kernel not in base]:
                searches.append((rank, index, operation, target, searched))
                rank += 1
    batches: list[Record] = []
    for _, index, operation, target, searched in sorted(searches, key=lambda each: each[:2]):
        kernels = list(dict.fromkeys(each.kernel for each in searched))
        entries += [
            _entry(each, index, len(batches), kernels.index(each.kernel)) for each in searched
        ]
        batches.append(_batch(folder / f"{target.name}-{index}.c", target, kernels, [operation]))
    return {"batches": batches, "candidates": entries}
