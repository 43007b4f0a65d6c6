"""The search space: problems, the axes of a schedule, their names, and what is left out.

A kernel is a C function, named rope_[OP_]DTYPE_LAYOUT_WIDTH_TARGET[_FORM]_ORDER[_pf][_nt]. A
candidate is a kernel with the axes that rope_apply reads at run time: _TRIG_bBLOCK[_wWEAVE].
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from gen.targets import BY_NAME, Target

OPS = ("rotate", "unaligned", "copy", "shift", "prologue", "alibi")
DTYPES = ("f32", "f16", "bf16")
LAYOUTS = ("half", "interleaved")
ROWS = 0  # the unroll that takes whole rows, head after head, rather than tiles of columns
UNROLLS = (ROWS, 1, 2, 4)
PREFETCHES = (False, True)
STREAMS = (False, True)
TRIGS = ("fly", "table")
BLOCKS = (16, 64)
WEAVES = (1, 4, 2)
MAX_ROW_STEPS = 16
MALLOC_SKEW = 16  # bytes


@dataclass(frozen=True)
class Problem:
    op: str
    dtype: str | None  # None: the job says
    layout: str
    pairs: int = 0  # 0: the job says
    distance: int = 0

    @property
    def element_bytes(self) -> int | None:
        return None if self.dtype is None else 4 if self.dtype == "f32" else 2

    @staticmethod
    def read(record: Mapping[str, Any]) -> "Problem":
        return Problem(
            _one_of(record["op"], OPS),
            _one_of(record["dtype"], DTYPES),
            _one_of(record["layout"], LAYOUTS),
            int(record["pairs"]),
            int(record["distance"]),
        )


@dataclass(frozen=True)
class Kernel:
    problem: Problem
    target: Target
    form: str  # a file in templates/form
    unroll: int  # steps in a tile, or ROWS
    prefetch: bool
    stream: bool = False  # its stores pass the caches by

    @property
    def template(self) -> str:
        return "alibi" if self.problem.op == "alibi" else "rotate"

    @property
    def lead(self) -> int:
        """Pairs in a short first step, after which an unaligned row's vectors are aligned. 16-bit
        types are bound by arithmetic, so they would not repay the extra step."""
        problem, lanes = self.problem, self.target.lanes
        if problem.op != "unaligned" or problem.dtype != "f32" or not lanes:
            return 0
        pairs = -MALLOC_SKEW // 4 % lanes // (1 if problem.layout == "half" else 2)
        return pairs if pairs < problem.pairs else 0

    @property
    def column(self) -> str:
        """The element at which pair i starts."""
        return "i" if self.problem.layout == "half" else "2 * i"

    @property
    def fuse(self) -> str:
        return "prologue" if self.problem.op == "prologue" else "none"

    @property
    def name(self) -> str:
        problem = self.problem
        width = f"d{2 * problem.pairs}" if problem.pairs else "any"
        if problem.distance != problem.pairs:
            width += f"of{2 * problem.distance}"
        parts = [
            "rope",
            problem.op if problem.op != "rotate" else None,
            problem.dtype,
            *((problem.layout, width) if self.template == "rotate" else ()),
            self.target.name,
            self.form if self.form != "plain" else None,
            f"u{self.unroll}" if self.unroll else "rows",
            "pf" if self.prefetch else None,
            "nt" if self.stream else None,
        ]
        return "_".join(part for part in parts if part)


@dataclass(frozen=True)
class Candidate:
    kernel: Kernel
    trig: str = "fly"
    block: int = BLOCKS[0]
    weave: int = 1

    @property
    def name(self) -> str:
        weave = f"_w{self.weave}" if self.weave > 1 else ""
        return f"{self.kernel.name}_{self.trig}_b{self.block}{weave}"

    @property
    def for_ram(self) -> bool:
        """It is made for data beyond the caches, and slow within them."""
        return self.weave > 1

    @property
    def axes(self) -> dict[str, str | int]:
        kernel = self.kernel
        return {
            "target": kernel.target.name,
            "width": "fixed" if kernel.problem.pairs else "any",
            "form": kernel.form,
            "order": "columns" if kernel.unroll else "rows",
            "unroll": kernel.unroll,
            "prefetch": int(kernel.prefetch),
            "stream": int(kernel.stream),
            "trig": self.trig,
            "block": self.block,
            "weave": self.weave,
        }

    @staticmethod
    def read(problem: Problem, axes: Mapping[str, Any]) -> "Candidate":
        if axes["width"] == "any":
            problem = Problem(problem.op, problem.dtype, problem.layout)
        target = BY_NAME[axes["target"]]
        form = _one_of(axes["form"], forms(problem, target))
        stream = bool(axes.get("stream")) and target.streams
        kernel = Kernel(problem, target, form, int(axes["unroll"]), bool(axes["prefetch"]), stream)
        trig, weave = _one_of(axes["trig"], TRIGS), int(axes.get("weave", 1))
        return Candidate(kernel, trig, int(axes["block"]), weave)


def _one_of(word: str, allowed: tuple[str, ...]) -> str:
    if word not in allowed:
        raise ValueError(f"{word!r} is not one of {', '.join(allowed)}")
    return word


def forms(problem: Problem, target: Target) -> tuple[str, ...]:
    """The ways to hold a problem's pairs in vectors, the likeliest to win first."""
    if target.lanes == 1:
        return ("plain",) if problem.layout == "half" else ("unzip",)
    words = problem.dtype == "bf16"
    if problem.layout == "interleaved":
        return ("words", "swap") if words else ("swap", "unzip")
    if words:
        return ("twins" if target.twins and problem.op != "alibi" else "evenodd", "plain")
    return ("long", "plain") if _is_long(problem, target) else ("plain",)


def _is_long(problem: Problem, target: Target) -> bool:
    """A row's halves are too far apart for the hardware to prefetch them as one stream, and the
    registers hold both."""
    fits = target.lanes == 16 and problem.pairs == target.lanes * step_vectors("long")
    return fits and problem.dtype == "f32" and problem.op not in ("unaligned", "prologue")


def step_vectors(form: str) -> int:
    """A step of this form covers this many vectors' worth of pairs."""
    return {"evenodd": 2, "twins": 2, "long": 8}.get(form, 1)


def excluded(candidate: Candidate) -> str | None:
    """Why a combination is not tried."""
    kernel = candidate.kernel
    problem, target = kernel.problem, kernel.target
    step_pairs = (target.lanes or 4) * step_vectors(kernel.form)
    steps = -(-problem.pairs // step_pairs)
    known = bool(target.lanes and problem.pairs)
    angles = problem.op not in ("shift", "alibi")
    long_block = candidate.block > BLOCKS[0]
    rules = {
        "the target adds nothing for this type": target.only_dtype not in (None, problem.dtype),
        "a row's length in vectors is not known": kernel.unroll == ROWS and not known,
        "a whole row is too much code": kernel.unroll == ROWS and steps > MAX_ROW_STEPS,
        "the tile is the whole row": known and kernel.unroll >= steps,
        "the row is shorter than a step": step_vectors(kernel.form) > 1
        and 0 < problem.pairs < step_pairs,
        "angles are not made for each token": not angles
        and (candidate.trig == "table" or long_block),
        "the buffer holds no more angles": long_block
        and candidate.trig == "fly"
        and problem.pairs > 48,
        "the hardware prefetches long rows": problem.op == "alibi" and kernel.prefetch,
        "a row's ends need more than a narrow tile": kernel.lead > 0
        and kernel.unroll in (1, 2)
        and steps > 2,
        "only a copy's stores can skip the caches, and only RAM is slower": kernel.stream
        and not (target.streams and problem.op == "copy" and candidate.for_ram),
        "these go a token at a time": candidate.for_ram and problem.op in ("prologue", "alibi"),
        "in RAM only the order of addresses matters": candidate.for_ram
        and (
            kernel.unroll != ROWS
            or kernel.prefetch
            or long_block
            or candidate.trig == "table"
            or kernel.form != forms(problem, target)[0]
        ),
        "a narrow target is bound by arithmetic": not target.thorough
        and (kernel.prefetch or long_block or kernel.unroll == 1 or candidate.for_ram),
    }
    return next((reason for reason, applies in rules.items() if applies), None)


def candidates(problem: Problem, target: Target) -> Iterator[Candidate]:
    axes = product(forms(problem, target), UNROLLS, PREFETCHES, STREAMS, TRIGS, BLOCKS, WEAVES)
    for form, unroll, prefetch, stream, trig, block, weave in axes:
        kernel = Kernel(problem, target, form, unroll, prefetch, stream)
        candidate = Candidate(kernel, trig, block, weave)
        if not excluded(candidate):
            yield candidate


def general_kernels(target: Target) -> list[Kernel]:
    """One kernel for each kind of call, for the widths and CPUs that were not tuned."""
    problems = [
        *(Problem("rotate", dtype, layout) for dtype, layout in product(DTYPES, LAYOUTS)),
        *(Problem("prologue", None, layout) for layout in LAYOUTS),
        *(Problem("alibi", dtype, "half") for dtype in DTYPES),
    ]
    kernels = []
    for problem in problems:
        if target.only_dtype not in (None, problem.dtype):
            continue
        form = forms(problem, target)[0]
        unroll = 2 // step_vectors(form) if target.thorough else 1
        prefetch = target.thorough and problem.op != "alibi"
        kernels.append(Kernel(problem, target, form, unroll, prefetch))
    return kernels


def general_kernel_for(problem: Problem, target: Target) -> Kernel | None:
    family = problem.op if problem.op in ("prologue", "alibi") else "rotate"
    wanted = (Problem(family, dtype, problem.layout) for dtype in (problem.dtype, None))
    kernels = {kernel.problem: kernel for kernel in general_kernels(target)}
    return next((kernels[each] for each in wanted if each in kernels), None)
