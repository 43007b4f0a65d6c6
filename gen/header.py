"""Renders the tuned header from a result."""

import math
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from gen import ctext
from gen.candidate import Record
from gen.kernel_lists import kernel_list
from gen.operations import OPERATIONS
from gen.render import Sources, render
from gen.targets import TARGETS

IDENTITY = "ROPE_IDENTITY"  # stands for a checksum until the rest of the text is known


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


def _provenance(results: Sequence[Record]) -> dict[str, str]:
    values = {
        "cpu": [each["host"]["cpu"] for each in results],
        "microarchitecture": [each["host"]["microarchitecture"] for each in results],
        "compiler": [cc["version"] for each in results for cc in each["compilers"]],
        "templates": [each.get("templates") for each in results],
    }
    return {key: " | ".join(dict.fromkeys(v or "" for v in found)) for key, found in values.items()}


def header(result: Record, prefix: str) -> str:
    """`result` is a run's own, or several as runtime/results/fleet.c merges them."""
    results, model = result.get("sources", [result]), result["model"]
    lists = {name: kernel_list(operation, result) for name, operation in OPERATIONS.items()}
    kernels = dict.fromkeys(row.candidate.kernel for rows in lists.values() for row in rows)
    by_target = [(each, [k for k in kernels if k.target == each]) for each in TARGETS]
    shape: Record = next((problem["shape"] for problem in result["problems"]), {})
    text = render(
        "header.h.j2",
        sources=Sources(),
        operations=OPERATIONS.values(),
        identity=IDENTITY,
        results=results,
        cpus=result.get("cpus"),
        model=model,
        example=render("front/example.j2", model=model, shape=shape),
        specs=[list(_fields(spec)) for spec in model["specs"]],
        threading={key: int(result["threading"][key]) for key in ("threads", "pay_from")},
        tuned=_provenance(results),
        kernels_by_target=[(target, kernels) for target, kernels in by_target if kernels],
        rows={
            name: [(test, list(group)) for test, group in groupby(rows, lambda row: row.condition)]
            for name, rows in lists.items()
        },
    )
    checksum = zlib.crc32((prefix + text).encode("utf-8", "replace"))
    return ctext.with_prefix(text, prefix, {IDENTITY: f"{checksum | 1:#010x}"})


def probe(prefix: str) -> str:
    """C that exports the static functions of a header with this prefix."""
    sources = Sources(follow_includes=False)
    text = render("probe.c.j2", sources=sources, operations=OPERATIONS.values())
    return ctext.with_prefix(text, prefix)
