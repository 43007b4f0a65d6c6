"""Renders the tuned header from a result."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from gen import ctext, space
from gen.render import Sources, render, templates_digest
from gen.space import Candidate, Problem
from gen.targets import TARGETS

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Row:
    """A line of the header's list of kernels."""

    candidate: Candidate
    min_tokens: int = 0  # 0 marks a general kernel
    max_tokens: int | None = None
    compiler: str = ""  # the preprocessor's test for the compiler that it won under

    @property
    def condition(self) -> str:
        target = self.candidate.kernel.target
        built = f"defined(ROPE_HAS_{target.name.upper()})" if target.condition else ""
        spare = target.stands_in_for.upper() if not self.min_tokens else ""
        needed = f"!defined(ROPE_HAS_{spare})" if spare else ""
        return " && ".join(filter(None, (built, needed, self.compiler)))


@dataclass(frozen=True)
class Field:
    """An assignment to a rope_spec; with `values`, of a static array named `value`."""

    name: str
    value: str
    ctype: str = ""
    values: Sequence[str] = ()


def _number(value: object) -> str:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a number")
    return repr(int(value) if isinstance(value, bool) else value)  # reads back exactly


def _word(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", text):
        raise ValueError(f"{text!r} is not a name in rope_spec")
    return text


def _fields(spec: Record, parent: str = "") -> Iterator[Field]:
    for key, value in spec.items():
        name = parent + _word(key)
        if isinstance(value, Mapping):
            yield from _fields(value, f"{name}.")
        elif isinstance(value, str):
            family = "ROPE_SCALING_" if parent else "ROPE_"
            yield Field(name, family + _word(value).upper())
        elif key == "mrope_section":
            yield from (Field(f"{name}[{i}]", _number(each)) for i, each in enumerate(value))
        elif isinstance(value, list):
            ctype = "uint8_t" if key == "pair_axes" else "double"
            yield Field(name, key, ctype, [_number(each) for each in value])
        else:
            yield Field(name, _number(value))


def _compiler_tests(compilers: Sequence[Record]) -> dict[int, str]:
    """The first of each family speaks for it; a lone family speaks for every compiler."""
    firsts: dict[bool, int] = {}
    for index, compiler in enumerate(compilers):
        firsts.setdefault(compiler["family"] == "clang", index)
    tests = {True: "defined(__clang__)", False: "!defined(__clang__)"}
    return {index: tests[clang] if len(firsts) > 1 else "" for clang, index in firsts.items()}


def winner_rows(record: Record, compiler: str) -> Iterator[Row]:
    """A problem's winners. Each serves up to the geometric mean of its token count and the next."""
    problem = Problem.read(record)
    axes = {each["name"]: each["axes"] for each in record["candidates"]}
    start = 1
    for contest, following in pairwise([*record["contests"], None]):
        if following and following["winner"] == contest["winner"]:
            continue
        end = math.isqrt(contest["tokens"] * following["tokens"]) if following else None
        yield Row(Candidate.read(problem, axes[contest["winner"]]), start, end, compiler)
        start = (end or 0) + 1


def _rows(result: Record) -> list[Row]:
    tests = _compiler_tests(result["compilers"])
    # An operation's own winners go before the rotation's, which stand in for them.
    problems = sorted(result["problems"], key=lambda problem: problem["op"] == "rotate")
    winners = [
        row
        for problem in problems
        if problem["core_kind"] == 0 and problem["compiler"] in tests
        for row in winner_rows(problem, tests[problem["compiler"]])
    ]
    failed = {
        target["name"]
        for compiler in result["compilers"]
        for target in compiler["targets"]
        if target["status"] in ("failed", "absent", "capped")
    }
    generals = [
        Row(Candidate(kernel))
        for target in reversed(TARGETS)
        for kernel in space.general_kernels(target)
    ]
    return [row for row in winners + generals if row.candidate.kernel.target.name not in failed]


def header(result: Record, prefix: str) -> str:
    rows = _rows(result)
    kernels = dict.fromkeys(row.candidate.kernel for row in rows)
    by_target = [(each, [k for k in kernels if k.target == each]) for each in TARGETS]
    text = render(
        "header.h.j2",
        sources=Sources(),
        results=[result],
        model=result["model"],
        specs=[list(_fields(spec)) for spec in result["model"]["specs"]],
        threading={key: int(result["threading"][key]) for key in ("threads", "pay_from")},
        templates_digest=templates_digest(),
        kernels_by_target=[(target, kernels) for target, kernels in by_target if kernels],
        rows=[(test, list(group)) for test, group in groupby(rows, lambda row: row.condition)],
    )
    return ctext.with_prefix(text, prefix)
