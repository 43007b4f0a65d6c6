"""Renders kernels into files to compile, and says in a manifest where each one is."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from gen import space
from gen.render import Sources, render, templates_digest
from gen.space import Candidate, Kernel, Problem
from gen.targets import BY_NAME, TARGETS, Target
from gen.tiles import tiles

Record = dict[str, Any]


def _batch(
    folder: Path, name: str, target: Target, kernels: Sequence[Kernel], base: bool
) -> Record:
    path = folder / f"{name}.c"
    text = render("batch.c.j2", sources=Sources(), target=target, kernels=kernels, with_target=base)
    path.write_text(text, "utf-8")
    return {"file": path.name, "target": target.name, "kernels": len(kernels)}


def write_targets(request: Mapping[str, Any], folder: Path) -> Record:
    """One batch for each target of request["arch"], with its entry points and general kernels."""
    targets = [target for target in TARGETS if target.arch in (None, request["arch"])]
    return {
        "templates": templates_digest(),
        "batches": [
            _batch(folder, target.name, target, space.general_kernels(target), base=True)
            for target in targets
        ],
    }


def _entry(
    candidate: Candidate, problem: int, place: int, batch: int | None, kernel: int
) -> Record:
    return {
        "name": candidate.name,
        "problem": problem,
        "place": place,
        "batch": batch,  # None: the target's own
        "kernel": kernel,
        "size": sum(len(tile.steps) for tile in tiles(candidate.kernel))
        + candidate.kernel.prefetch,
        "axes": candidate.axes,
    }


def write_candidates(request: Mapping[str, Any], folder: Path) -> Record:
    """A batch for each target and problem, so that other requests find it in the cache."""
    batches: list[Record] = []
    entries: list[Record] = []
    for name, (index, record) in product(request["targets"], enumerate(request["problems"])):
        target, problem = BY_NAME[name], Problem.read(record)
        general = space.general_kernel_for(problem, target)
        if general:
            exported = space.general_kernels(target).index(general)
            entries.append(_entry(Candidate(general), index, 0, None, exported))
        found = [each for each in space.candidates(problem, target) if each.kernel != general]
        kernels = list(dict.fromkeys(candidate.kernel for candidate in found))
        entries += [
            _entry(candidate, index, place, len(batches), kernels.index(candidate.kernel))
            for place, candidate in enumerate(found)
        ]
        if kernels:
            batches.append(_batch(folder, f"{name}-{index}", target, kernels, base=False))
    return {"batches": batches, "candidates": entries}
