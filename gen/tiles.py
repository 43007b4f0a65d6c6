"""Cuts a row into the tiles and steps that a kernel template spells out, as C expressions."""

from dataclasses import dataclass

from gen.space import ROWS, Kernel, step_vectors

LINE_BYTES = 64


def _lanes(lanes: int | None, vectors: int) -> str:
    if lanes:
        return str(lanes * vectors)
    return "SIMD_LANES" if vectors == 1 else f"{vectors} * SIMD_LANES"


@dataclass(frozen=True)
class Step:
    """One vector's worth of pairs, `id` vectors past the tile's first pair, i."""

    form: str
    lanes: int | None
    id: int
    partial: int | str | None = None  # how many pairs, if the row ends within the step

    @property
    def ids(self) -> list[int]:
        return list(range(self.id, self.id + step_vectors(self.form)))

    @property
    def pairs(self) -> str:
        return str(self.partial or _lanes(self.lanes, 1))

    def _plus(self, base: str, vectors: int) -> str:
        return f"{base} + {_lanes(self.lanes, vectors)}" if vectors else base

    def pair(self, vector: int = 0) -> str:
        return self._plus("i", self.id + vector)

    def element(self, vector: int) -> str:
        """Where the first or the second vector of interleaved elements starts."""
        return self._plus("2 * i", 2 * self.id + vector)

    def elements(self, vector: int) -> str:
        """How many interleaved elements are left from there."""
        if self.partial is None:
            return self.pairs
        return f"2 * {self.partial}" + (f" - {_lanes(self.lanes, 1)}" if vector else "")


@dataclass(frozen=True)
class Tile:
    steps: list[Step]
    span: str | None  # pairs in one pass of its loop; None is the tail, of n pairs
    prefetches: list[tuple[str, str, str]]  # READ or WRITE, the row, the offset in bytes


def _prefetches(kernel: Kernel, pairs: int) -> list[tuple[str, str, str]]:
    if not kernel.prefetch:
        return []
    problem = kernel.problem
    size = 4 if problem.dtype == "f32" else 2
    if problem.layout == "half":
        runs = [(f"{size} * i", size * pairs), (f"{size} * (i + distance)", size * pairs)]
    else:
        runs = [(f"{2 * size} * i", 2 * size * pairs)]
    rows = [("READ", "from")] + [("WRITE", "to")] * (problem.op == "copy")
    return [
        (hint, row, f"{start} + {kernel.prefetch + line}")
        for hint, row in rows
        for start, length in runs
        for line in range(0, length, LINE_BYTES)
    ]


def _tile(kernel: Kernel, vectors: int, partial: int = 0) -> Tile:
    """`vectors` whole vectors and then `partial` pairs; what the form leaves over is plain."""
    lanes, wide = kernel.target.lanes, step_vectors(kernel.form)
    narrow = kernel.form if wide == 1 else "plain"
    covered = vectors - vectors % wide
    steps = [Step(kernel.form, lanes, start) for start in range(0, covered, wide)]
    steps += [Step(narrow, lanes, start) for start in range(covered, vectors)]
    steps += [Step(narrow, lanes, vectors, partial)] * bool(partial)
    pairs = vectors * (lanes or 4) + partial
    return Tile(steps, str(pairs) if lanes else _lanes(None, vectors), _prefetches(kernel, pairs))


def tiles(kernel: Kernel) -> list[Tile]:
    lanes, pairs = kernel.target.lanes, kernel.problem.pairs
    vectors = kernel.unroll * step_vectors(kernel.form)
    if lanes and pairs:
        left = pairs if kernel.unroll == ROWS else pairs % (vectors * lanes)
        main = [_tile(kernel, vectors)] if left < pairs else []
        return main + ([_tile(kernel, *divmod(left, lanes))] if left else [])

    # The row's length in vectors shows only at run time: halve the tile, then mask.
    whole = [_tile(kernel, vectors >> shift) for shift in range(vectors.bit_length())]
    tail = Tile([Step(whole[-1].steps[0].form, lanes, 0, "n")], None, [])
    return whole + [tail] * (lanes != 1)
