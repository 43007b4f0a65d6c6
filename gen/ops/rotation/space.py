"""The rotation's search space: its problems, the axes of a schedule, and what is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from gen.candidate import Record, first_reason
from gen.lists import FLOAT_BYTES, enum_words
from gen.targets import Target

CALLS = enum_words("rotation/job.h", "rope_call_kind", "ROPE_CALL_")[:-1]
LAYOUTS = enum_words("front/types.h", "rope_layout")
ROWS = 0  # the unroll that takes whole rows, head after head, rather than tiles of columns
UNROLLS = (ROWS, 1, 2, 4)
OFF_AND_ON = (False, True)
TRIGS = ("fly", "table")
BLOCKS = (16, 64)
TOKEN_STREAMS = (1, 4, 2)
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
        return FLOAT_BYTES[self.dtype] if self.dtype else None

    @staticmethod
    def read(key: Record) -> "Problem":
        problem = Problem(**key)
        known = problem.op in CALLS and problem.dtype in FLOAT_BYTES and problem.layout in LAYOUTS
        if not known or not 0 < problem.pairs <= problem.distance:
            raise ValueError(f"{key} is not a rotation")
        return problem


@dataclass(frozen=True)
class Code:
    """The axes that are compiled into a kernel."""

    problem: Problem
    target: Target
    form: str  # a file in templates/rotation/forms
    unroll: int  # steps in a tile, or ROWS
    prefetch: bool
    stream: bool = False  # its stores are non-temporal

    @property
    def peel(self) -> int:
        """Pairs in a short first step, after which an unaligned row's vectors are aligned. 16-bit
        types are bound by arithmetic, so they would not repay the extra step."""
        problem, lanes = self.problem, self.target.lanes
        if problem.op != "unaligned" or problem.dtype != "f32" or not lanes:
            return 0
        floats = (lanes - MALLOC_SKEW // 4) % lanes
        pairs = floats if problem.layout == "half" else floats // 2
        return pairs if pairs < problem.pairs else 0

    @property
    def column(self) -> str:
        """The element at which pair i starts."""
        return "i" if self.problem.layout == "half" else "2 * i"

    @property
    def is_prologue(self) -> bool:
        return self.problem.op == "prologue"

    @property
    def name(self) -> str:
        """rope_[OP_]DTYPE_LAYOUT_WIDTH_TARGET[_FORM]_ORDER[_pf][_nt]"""
        problem = self.problem
        width = f"d{2 * problem.pairs}" if problem.pairs else "any"
        if problem.distance != problem.pairs:
            width += f"of{2 * problem.distance}"
        parts = [
            "rope",
            problem.op if problem.op != "rotate" else None,
            problem.dtype,
            problem.layout,
            width,
            self.target.name,
            self.form if self.form != "plain" else None,
            f"u{self.unroll}" if self.unroll else "rows",
            "pf" if self.prefetch else None,
            "nt" if self.stream else None,
        ]
        return "_".join(part for part in parts if part)


@dataclass(frozen=True)
class Schedule:
    """A kernel, with the axes that rope_apply reads at run time."""

    code: Code
    trig: str = TRIGS[0]
    block: int = BLOCKS[0]
    token_streams: int = 1

    @property
    def for_ram(self) -> bool:
        return self.token_streams > 1

    @property
    def axes(self) -> dict[str, str | int]:
        code = self.code
        return {
            "target": code.target.name,
            "width": "fixed" if code.problem.pairs else "any",
            "form": code.form,
            "order": "columns" if code.unroll else "rows",
            "unroll": code.unroll,
            "prefetch": int(code.prefetch),
            "stream": int(code.stream),
            "trig": self.trig,
            "block": self.block,
            "token_streams": self.token_streams,
        }


def forms(problem: Problem, target: Target) -> tuple[str, ...]:
    """The ways to hold a problem's pairs in vectors, the likeliest to win first."""
    if target.lanes == 1:
        return ("plain",) if problem.layout == "half" else ("unzip",)
    if problem.layout == "interleaved":
        return ("shiftmask", "swap") if problem.dtype == "bf16" else ("swap", "unzip")
    if problem.dtype == "bf16":
        return ("pack2" if target.packs_bf16 else "evenodd", "plain")
    return ("long", "plain") if _is_long(problem, target) else ("plain",)


def _is_long(problem: Problem, target: Target) -> bool:
    """A row's halves are too far apart for the hardware to prefetch them as one stream, and the
    registers hold both."""
    fits = target.lanes == 16 and problem.pairs == target.lanes * step_vectors("long")
    return fits and problem.dtype == "f32" and problem.op not in ("unaligned", "prologue")


def step_vectors(form: str) -> int:
    """A step of this form covers this many vectors' worth of pairs."""
    return {"evenodd": 2, "pack2": 2, "long": 8}.get(form, 1)


def excluded(schedule: Schedule) -> str | None:
    """Why a combination is not tried."""
    code = schedule.code
    problem, target = code.problem, code.target
    step_pairs = (target.lanes or 4) * step_vectors(code.form)
    steps = -(-problem.pairs // step_pairs)
    long_block, tabled = schedule.block > BLOCKS[0], schedule.trig == "table"
    simplest = code.unroll == ROWS and code.form == forms(problem, target)[0]
    rules = {
        "the target adds nothing for this type": not target.serves(problem.dtype),
        "a row's length in vectors is not known": code.unroll == ROWS and not target.lanes,
        "a whole row is too much code": code.unroll == ROWS and steps > MAX_ROW_STEPS,
        "the tile is the whole row": bool(target.lanes) and code.unroll >= steps,
        "the row is shorter than a step": step_vectors(code.form) > 1
        and problem.pairs < step_pairs,
        "a shift has one angle for all tokens": problem.op == "shift" and (tabled or long_block),
        "the buffer holds no more angles": long_block and not tabled and problem.pairs > 48,
        "a row's ends need more than a narrow tile": code.peel > 0
        and code.unroll in (1, 2)
        and steps > 2,
        "only a copy's stores can skip the caches, and only RAM is slower": code.stream
        and not (target.streams and problem.op == "copy" and schedule.for_ram),
        "a prologue goes a token at a time": schedule.for_ram and code.is_prologue,
        "in RAM only the order of addresses matters": schedule.for_ram
        and (not simplest or code.prefetch or long_block or tabled),
        "a narrow target is bound by arithmetic": not target.thorough
        and (code.prefetch or long_block or code.unroll == 1 or schedule.for_ram),
    }
    return first_reason(rules)


def schedules(problem: Problem, target: Target) -> Iterator[Schedule]:
    for compiled in product(forms(problem, target), UNROLLS, OFF_AND_ON, OFF_AND_ON):
        for at_run_time in product(TRIGS, BLOCKS, TOKEN_STREAMS):
            if not excluded(schedule := Schedule(Code(problem, target, *compiled), *at_run_time)):
                yield schedule


def fallbacks(target: Target) -> Iterator[Code]:
    """Kernels of any width, for the specs and CPUs that were not tuned."""
    rotations = [Problem("rotate", *each) for each in product(FLOAT_BYTES, LAYOUTS)]
    prologues = [Problem("prologue", None, layout) for layout in LAYOUTS]
    for problem in rotations + prologues:
        if target.serves(problem.dtype):
            form = forms(problem, target)[0]
            unroll = 2 // step_vectors(form) if target.thorough else 1
            yield Code(problem, target, form, unroll, prefetch=target.thorough)
