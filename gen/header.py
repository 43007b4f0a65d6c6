"""Renders the tuned header from a result."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from gen import ctext, space
from gen.render import Sources, render
from gen.space import Candidate, Problem
from gen.targets import TARGETS

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Row:
    """A line of the header's list of kernels."""

    candidate: Candidate
    min_rows: int = 0  # in a call, as tokens times heads; 0 marks a general kernel
    max_rows: int | None = None
    compiler: str = ""  # the preprocessor's test for the compiler that it won under
    cpu: int = 0  # its place in a merged result's cpus, from 1; 0 is any

    @property
    def condition(self) -> str:
        target = self.candidate.kernel.target
        built = f"defined(ROPE_HAS_{target.name.upper()})" if target.condition else ""
        spare = target.stands_in_for.upper() if not self.min_rows else ""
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


def _last_token(contest: Record, following: Record) -> int:
    """A winner serves while the data fits its cache, and at most halfway to the next size."""
    halfway = math.isqrt(contest["tokens"] * following["tokens"])
    return max(int(contest["tokens"]), min(halfway, int(contest.get("cache_tokens") or halfway)))


def _heads(record: Record) -> int:
    """In the calls that were timed."""
    q_heads = 0 if record["op"] == "shift" else int(record["q_heads"])
    return max(1, q_heads + (0 if record["op"] == "alibi" else int(record["kv_heads"])))


def _first_token(contest: Record, winner: Candidate | None) -> int:
    """A winner that is made for RAM serves only from a third of the size at which it won."""
    return int(contest["tokens"]) // 3 if winner and winner.for_ram else 0


def winner_rows(record: Record, compiler: str) -> Iterator[Row]:
    """A problem's winners. A merged result may name none, leaving those calls to later rows."""
    axes = {each["name"]: each["axes"] for each in record["candidates"]}
    heads = _heads(record)
    runs = [
        (Candidate.read(Problem.read(record), axes[name]) if name else None, list(contests))
        for name, contests in groupby(record["contests"], lambda each: each["winner"])
    ]
    ends = [
        heads * max(_last_token(own[-1], later[0]), _first_token(later[0], following))
        for (_, own), (following, later) in pairwise(runs)
    ]
    before = [heads * _first_token(runs[0][1][0], runs[0][0]), *ends] if runs else []
    for (winner, _), start, end in zip(runs, before, [*ends, None], strict=False):
        if winner:
            yield Row(winner, start + 1, end, compiler, record.get("cpu", 0))


def _by_compiler(result: Record) -> Iterator[tuple[Record, str]]:
    """Each problem of the fastest cores, with the preprocessor's test for its compiler. The first
    of each family speaks for it; a lone family speaks for every compiler."""
    keys = ("cpu", "tier", "op", "dtype", "layout", "pairs", "distance")
    records = [record for record in result["problems"] if record["core_kind"] == 0]
    firsts: dict[tuple[object, ...], dict[bool, int]] = {}
    for record in records:
        clang = result["compilers"][record["compiler"]]["family"] == "clang"
        firsts.setdefault(tuple(map(record.get, keys)), {}).setdefault(clang, record["compiler"])
    for clang, test in ((False, "!defined(__clang__)"), (True, "defined(__clang__)")):
        for record in records:
            families = firsts[tuple(map(record.get, keys))]
            if families.get(clang) == record["compiler"]:
                yield record, test if len(families) > 1 else ""


def _precedence(record: Record) -> tuple[bool, int]:
    """An operation's own rows go before the rotation's, which stand in for them; and a CPU's own
    winners before the common choices, which have a target as their tier, the widest first."""
    tiers = [None, *(target.name for target in reversed(TARGETS))]
    tier = record.get("tier")
    return record["op"] == "rotate", tiers.index(tier) if tier in tiers else len(tiers)


def failed_targets(compilers: Sequence[Record]) -> set[str]:
    return {
        target["name"]
        for compiler in compilers
        for target in compiler["targets"]
        if target["status"] == "failed"
    }


def _rows(result: Record) -> list[Row]:
    problems = sorted(_by_compiler(result), key=lambda each: _precedence(each[0]))
    winners = [row for record, test in problems for row in winner_rows(record, test)]
    tried = [target for compiler in result["compilers"] for target in compiler["targets"]]
    unverified = {each["name"] for each in tried if each["status"] in ("absent", "capped")}
    unverified -= {each["name"] for each in tried if each["status"] == "usable"}
    left_out = failed_targets(result["compilers"]) | unverified
    generals = [
        Row(Candidate(kernel))
        for target in reversed(TARGETS)
        for kernel in space.general_kernels(target)
    ]
    return [row for row in winners + generals if row.candidate.kernel.target.name not in left_out]


def _provenance(results: Sequence[Record]) -> dict[str, str]:
    values = {
        "cpu": [each["host"]["cpu"] for each in results],
        "microarchitecture": [each["host"]["microarchitecture"] for each in results],
        "compiler": [cc["version"] for each in results for cc in each["compilers"]],
        "templates": [each.get("templates") for each in results],
    }
    return {key: " | ".join(dict.fromkeys(v or "" for v in found)) for key, found in values.items()}


def _example(result: Record) -> dict[str, bool]:
    """What the opening example must show for the model's first spec."""
    spec = result["model"]["specs"][0]
    return {
        "alibi": "alibi_max_bias" in spec,
        "needs_length": spec.get("scaling", {}).get("type")
        in ("dynamic", "qwen_dynamic", "longrope"),
        "shared_key": any(problem.get("shared_key") for problem in result["problems"][:1]),
    }


def header(result: Record, prefix: str) -> str:
    """`result` is a run's own, or several as runtime/results/fleet.c merges them."""
    results = result.get("sources", [result])
    rows = _rows(result)
    kernels = dict.fromkeys(row.candidate.kernel for row in rows)
    by_target = [(each, [k for k in kernels if k.target == each]) for each in TARGETS]
    text = render(
        "header.h.j2",
        sources=Sources(),
        results=results,
        cpus=result.get("cpus"),
        model=result["model"],
        example=_example(result),
        specs=[list(_fields(spec)) for spec in result["model"]["specs"]],
        threading={key: int(result["threading"][key]) for key in ("threads", "pay_from")},
        tuned=_provenance(results),
        kernels_by_target=[(target, kernels) for target, kernels in by_target if kernels],
        rows=[(test, list(group)) for test, group in groupby(rows, lambda row: row.condition)],
    )
    return ctext.with_prefix(text, prefix)
