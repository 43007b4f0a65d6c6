"""From a result's winners to the header's lists of kernels, one for each operation."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from gen.available import nearest
from gen.candidate import Candidate, Record
from gen.operations import OPERATIONS, Operation
from gen.targets import TARGETS, failed_targets


@dataclass(frozen=True)
class Row:
    """A rope_kernel."""

    candidate: Candidate
    min_size: int = 0  # 0 marks a fallback
    max_size: int | None = None
    compiler: str = ""  # the preprocessor's test for the compiler that it won under
    cpu: int = 0  # its place in a merged result's cpus, from 1; 0 is any

    @property
    def condition(self) -> str:
        target = self.candidate.kernel.target
        built = f"defined(ROPE_HAS_{target.name.upper()})" if target.condition else ""
        better = target.stands_in_for.upper() if not self.min_size else ""
        needed = f"!defined(ROPE_HAS_{better})" if better else ""
        return " && ".join(filter(None, (built, needed, self.compiler)))


def _last_size(case: Record, following: Record) -> int:
    """A winner serves while the data fits its cache, and at most halfway to the next size."""
    halfway = math.isqrt(int(case["size"] * following["size"]))
    return int(max(case["size"], min(halfway, case.get("cache_size") or halfway)))


def _size_before(case: Record, winner: Candidate | None) -> int:
    """A winner that is made for RAM serves only above a third of the size at which it won."""
    return int(case["size"]) // 3 if winner and winner.for_ram else 0


def winner_rows(problem: Record, compiler: str) -> Iterator[Row]:
    """A problem's winners. A merged result may name none, leaving those calls to later rows."""
    axes = {each["name"]: each["axes"] for each in problem["candidates"]}
    factor = max(1, OPERATIONS[problem["operation"]].size_factor(problem))
    runs = [
        (nearest(problem, name, axes[name]) if name else None, list(cases))
        for name, cases in groupby(problem["cases"], lambda each: each["winner"])
    ]
    starts = [_size_before(cases[0], winner) for winner, cases in runs]
    for index, ((_, earlier), (_, cases)) in enumerate(pairwise(runs), start=1):
        starts[index] = max(starts[index], _last_size(earlier[-1], cases[0]))
    for (winner, _), start, end in zip(runs, starts, [*starts[1:], None], strict=False):
        if winner:
            last = end and factor * end
            yield Row(winner, factor * start + 1, last, compiler, problem.get("cpu", 0))


def _by_compiler(result: Record) -> Iterator[tuple[Record, str]]:
    """Each problem of the fastest cores, with the preprocessor's test for its compiler. The first
    of each family speaks for it; a lone family speaks for every compiler."""

    def identity(problem: Record) -> str:
        return json.dumps([problem.get(field) for field in ("cpu", "tier", "operation", "key")])

    problems = [problem for problem in result["problems"] if problem["core_kind"] == 0]
    firsts: dict[str, dict[bool, int]] = {}
    for problem in problems:
        is_clang = result["compilers"][problem["compiler"]]["family"] == "clang"
        firsts.setdefault(identity(problem), {}).setdefault(is_clang, problem["compiler"])
    for is_clang, test in ((False, "!defined(__clang__)"), (True, "defined(__clang__)")):
        for problem in problems:
            families = firsts[identity(problem)]
            if families.get(is_clang) == problem["compiler"]:
                yield problem, test if len(families) > 1 else ""


def _precedence(problem: Record) -> int:
    """A CPU's own winners go before the common choices, whose tier is a target, widest first."""
    tiers = [None, *(target.name for target in reversed(TARGETS))]
    tier = problem.get("tier")
    return tiers.index(tier) if tier in tiers else len(tiers)


def _left_out(result: Record) -> set[str]:
    """The targets that failed the gate, and those that could have met it and never did."""
    tried = [target for compiler in result["compilers"] for target in compiler["targets"]]
    unchecked = {each["name"] for each in tried if each["status"] in ("absent", "capped")}
    checked = {each["name"] for each in tried if each["status"] == "usable"}
    return failed_targets(result["compilers"]) | (unchecked - checked)


def kernel_list(operation: Operation, result: Record) -> list[Row]:
    rows = [
        row
        for problem, test in sorted(_by_compiler(result), key=lambda each: _precedence(each[0]))
        if problem["operation"] == operation.name
        for row in winner_rows(problem, test)
    ]
    rows += [Row(each) for target in reversed(TARGETS) for each in operation.fallbacks(target)]
    left_out = _left_out(result)
    return [row for row in rows if row.candidate.kernel.target.name not in left_out]
