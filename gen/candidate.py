"""What an operation hands to the rest of the generator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gen.targets import Target

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Kernel:
    """A C function. Its template also gets `name`."""

    name: str
    target: Target
    template: str
    values: Record = field(compare=False)
    size: int = field(compare=False)  # of its code, in any unit; the smaller wins a tie


@dataclass(frozen=True)
class Candidate:
    """A kernel with the axes that are read at run time. Several may share one kernel."""

    name: str
    kernel: Kernel
    axes: Mapping[str, str | int] = field(compare=False)  # stored in results; "target" is one
    key: tuple[str | int, ...]  # rope_kernel.key, as C expressions
    schedule: tuple[int, ...] = ()  # rope_kernel.schedule
    needs_memory: bool = False  # from the caller, such as a table; it then loses a tie
    for_ram: bool = False  # it is made for data beyond the caches, and slow within them
    redundant_up_to: int = 0  # at sizes up to this, another candidate does just the same


def constant(word: str | None) -> str:
    """A field of a key: "f32" is ROPE_F32, and None takes any value."""
    return f"ROPE_{(word or 'any').upper()}"


def first_reason(rules: Mapping[str, bool]) -> str | None:
    """Of some reasons to leave a combination out, the first that applies."""
    return next((reason for reason, applies in rules.items() if applies), None)
