"""ALiBi's search space. A kernel is named rope_alibi_DTYPE_TARGET[_evenodd]_uUNROLL."""

from collections.abc import Iterator
from itertools import product

from gen.candidate import Candidate, Kernel, Record, constant
from gen.lists import FLOAT_BYTES
from gen.targets import Target

UNROLLS = (1, 2, 4)


def _forms(dtype: str, target: Target) -> tuple[str, ...]:
    """evenodd takes bf16 apart by shift and mask, two vectors a step."""
    return ("evenodd", "plain") if dtype == "bf16" and target.lanes != 1 else ("plain",)


def _candidate(dtype: str, target: Target, form: str, unroll: int) -> Candidate:
    name = f"rope_alibi_{dtype}_{target.name}_{form}_u{unroll}".replace("_plain", "")
    values = {"dtype": dtype, "form": form, "vectors": unroll * (2 if form == "evenodd" else 1)}
    kernel = Kernel(name, target, "alibi/kernel.c.j2", values, size=unroll)
    axes: Record = {"target": target.name, "form": form, "unroll": unroll}
    return Candidate(name, kernel, axes, key=(constant(dtype),))


def _fallback(dtype: str, target: Target) -> Candidate:
    form = _forms(dtype, target)[0]
    return _candidate(dtype, target, form, 2 if target.thorough and form == "plain" else 1)


def fallbacks(target: Target) -> list[Candidate]:
    return [_fallback(dtype, target) for dtype in FLOAT_BYTES if target.serves(dtype)]


def candidates(key: Record, target: Target) -> Iterator[Candidate]:
    dtype = key["dtype"]
    if dtype in FLOAT_BYTES and target.serves(dtype):
        fallback = _fallback(dtype, target)
        yield fallback
        for form, unroll in product(_forms(dtype, target), UNROLLS):
            if (candidate := _candidate(dtype, target, form, unroll)) != fallback:
                yield candidate


def size_factor(problem: Record) -> int:
    return int(problem["shape"]["q_heads"])
