"""The operations, which the rest of the generator knows only through this interface."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module

from gen.candidate import Candidate, Record
from gen.lists import OPERATION_NAMES, TEMPLATES
from gen.targets import Target


@dataclass(frozen=True)
class Operation:
    """The functions are those of the module gen/ops/NAME."""

    name: str
    # For a problem's key: the fallback that serves it, if the target has one, and then the search
    # space, with the likeliest to win first.
    candidates: Callable[[Record, Target], Iterable[Candidate]]
    # The kernels that every header holds, so that each valid spec runs.
    fallbacks: Callable[[Target], Iterable[Candidate]]
    # A plan chooses by a size of its own, such as rows. This is how many one unit of a stored
    # problem's sizes makes.
    size_factor: Callable[[Record], int]

    def helpers(self, target: Target) -> str:
        """A C expression for rope_kernel.helpers."""
        text = (TEMPLATES / self.name / "simd.h").read_text("utf-8")
        defined = f"simd_{self.name}_helpers" in text
        return f"&rope_{target.name}_{self.name}_helpers" if defined else "NULL"


def _load(name: str) -> Operation:
    module = import_module(f"gen.ops.{name}")
    return Operation(name, module.candidates, module.fallbacks, module.size_factor)


OPERATIONS = {name: _load(name) for name in OPERATION_NAMES}
