"""Cuts a row into the tiles and steps that a kernel template spells out, as C expressions."""

from dataclasses import dataclass, replace

from gen.ops.rotation.space import ROWS, Code, step_vectors

LINE_BYTES = 64
AHEAD_BYTES = 4096
USUAL_END = 8  # pairs: nearly every model's width is a multiple of this


def _lanes(lanes: int | None, vectors: int, shift: int = 0) -> str:
    if lanes or not vectors:
        return str((lanes or 0) * vectors + shift)
    return "SIMD_LANES" if vectors == 1 else f"{vectors} * SIMD_LANES"


@dataclass(frozen=True)
class Step:
    """One vector's worth of pairs, `id` vectors and `shift` pairs past the tile's first pair."""

    form: str
    lanes: int | None
    id: int
    partial: int | str | None = None  # how many pairs, if the row ends within the step
    shift: int = 0
    store: str = "store"  # or "stream"

    @property
    def form_file(self) -> str:
        return f"rotation/forms/{self.form}.c.j2"

    @property
    def ids(self) -> list[int]:
        return list(range(self.id, self.id + step_vectors(self.form)))

    @property
    def vectors(self) -> list["Step"]:
        """Its vectors, as steps of their own."""
        return [replace(self, form="plain", id=each) for each in self.ids]

    @property
    def pairs(self) -> str:
        return str(self.partial or _lanes(self.lanes, 1))

    def pair(self, vector: int = 0) -> str:
        return _lanes(self.lanes, self.id + vector, self.shift)

    @property
    def partner(self) -> str:
        """Where the second halves of half-split pairs start."""
        return f"distance + {self.pair()}" if self.id else "distance"

    def element(self, vector: int) -> str:
        """Where the first or the second vector of interleaved elements starts."""
        return _lanes(self.lanes, 2 * self.id + vector, 2 * self.shift)

    def elements(self, vector: int) -> str:
        """How many interleaved elements are left from there."""
        if self.partial is None:
            return self.pairs
        return f"2 * {self.partial}" + (f" - {_lanes(self.lanes, 1)}" if vector else "")


@dataclass(frozen=True)
class Tile:
    steps: list[Step]
    span: str | None  # pairs in one pass of its loop; None is the tail, which takes up to n
    prefetches: list[str]  # statements for each head
    walks: int = 0  # the pairs that it covers, if it prefetches along a rope_walk
    once: bool = False  # it starts the row, and does not repeat
    leaves: int = 0  # the tail leaves an end of just this many pairs to the next tile

    @property
    def angle_lines(self) -> range:
        """Where the cache lines of its cosines start, in bytes."""
        vectors = sum(len(step.ids) for step in self.steps)
        return range(0, 4 * vectors * (self.steps[0].lanes or 4), LINE_BYTES)


def _prefetches(kernel: Code, pairs: int) -> list[str]:
    """Whole rows look a fixed way ahead. Tiles of columns jump about, which the hardware cannot
    follow, so between them they walk through a later token."""
    problem = kernel.problem
    size = problem.element_bytes or 4
    if not kernel.prefetch:
        return []
    if kernel.unroll != ROWS:
        lines = range(0, 2 * pairs * size, LINE_BYTES)
        return [*(f"ROPE_PREFETCH_READ(ahead.at, {at})" for at in lines), "ahead.at += ahead.step"]
    second = problem.distance if problem.layout == "half" else pairs
    touched = [*range(pairs), *range(second, second + pairs)]
    offsets = sorted({element * size // LINE_BYTES * LINE_BYTES for element in touched})
    rows = [("READ", "from")]
    if problem.op == "copy" and not kernel.stream:
        rows.append(("WRITE", "to"))
    return [
        f"ROPE_PREFETCH_{how}({row}, {AHEAD_BYTES + at})" for how, row in rows for at in offsets
    ]


def _narrow_form(kernel: Code) -> str:
    return kernel.form if step_vectors(kernel.form) == 1 else "plain"


def _tile(kernel: Code, vectors: int, partial: int = 0, peel: int = 0) -> Tile:
    """`peel` pairs, whole vectors and then `partial` pairs; what the form leaves over is plain."""
    lanes, wide = kernel.target.lanes, step_vectors(kernel.form)
    narrow = _narrow_form(kernel)
    steps = [Step(narrow, lanes, 0, peel)] if peel else []
    first, shift = len(steps), peel - (lanes or 0) if peel else 0
    covered = vectors - vectors % wide
    steps += [Step(kernel.form, lanes, first + i, None, shift) for i in range(0, covered, wide)]
    steps += [Step(narrow, lanes, first + i, None, shift) for i in range(covered, vectors)]
    if partial:
        steps.append(Step(narrow, lanes, first + vectors, partial, shift))
    if kernel.stream:
        steps = [replace(step, store="stream") for step in steps]
    pairs = peel + vectors * (lanes or 4) + partial
    span = str(pairs) if lanes else _lanes(None, vectors)
    walks = pairs if kernel.prefetch and kernel.unroll != ROWS else 0
    once = bool(peel) and pairs < kernel.problem.pairs
    return Tile(steps, span, _prefetches(kernel, pairs), walks, once)


def _fixed_tiles(kernel: Code, lanes: int, vectors: int) -> list[Tile]:
    peel, left = kernel.peel, kernel.problem.pairs - kernel.peel
    if kernel.unroll == ROWS or left <= vectors * lanes:
        return [_tile(kernel, *divmod(left, lanes), peel)]
    found = [_tile(kernel, vectors - 1, 0, peel)] if peel else []
    repeats, left = divmod(left - len(found) * (vectors - 1) * lanes, vectors * lanes)
    if repeats == 1 and peel:  # the end joins it, which saves a pass
        return [*found, _tile(kernel, vectors + left // lanes, left % lanes)]
    if repeats:
        found.append(_tile(kernel, vectors))
    return [*found, _tile(kernel, *divmod(left, lanes))] if left else found


def tiles(kernel: Code) -> list[Tile]:
    lanes, pairs = kernel.target.lanes, kernel.problem.pairs
    vectors = kernel.unroll * step_vectors(kernel.form)
    if lanes and pairs:
        return _fixed_tiles(kernel, lanes, vectors)

    # The row's length in vectors shows only at run time, so single steps finish it.
    tail = Tile([Step(_narrow_form(kernel), lanes, 0, "n")], None, [])
    if kernel.problem.op == "rotate" and (lanes or 0) > USUAL_END:
        end = _tile(replace(kernel, prefetch=False), 0, USUAL_END)
        return [_tile(kernel, vectors), replace(tail, leaves=USUAL_END), end]
    has_tail = lanes != 1 or vectors > 1
    return [_tile(kernel, vectors), tail] if has_tail else [_tile(kernel, vectors)]
