"""The register tiles that fit a target."""

from dataclasses import dataclass, replace

from gen.lists import FLOAT_BYTES
from gen.targets import Target

PAD = 16  # ROPE_PAD


@dataclass(frozen=True)
class Product:
    """One of a tile's two functions."""

    form: str  # "dots" or "values" with few rows, and "matrix" with many
    dtype: str
    rows: int
    columns: int  # keys in "dots", and vectors in the others
    target: Target
    rotates: bool = False  # "dots" only: it rotates the keys as it loads them

    @property
    def name(self) -> str:
        return f"{'rotated' if self.rotates else self.form}_{self.dtype}_{self.rows}x{self.columns}"

    @property
    def template(self) -> str:
        return "dots.c.j2" if self.form == "dots" else "matrix.c.j2"

    @property
    def many_rows(self) -> bool:
        return self.form == "matrix"

    @property
    def quantised(self) -> bool:
        return self.dtype not in FLOAT_BYTES

    @property
    def indexed(self) -> bool:
        """It loads four factors of each row at once, and multiplies by them lane by lane."""
        return self.form != "dots" and self.target.indexed_lanes

    @property
    def has_rest(self) -> bool:
        """A padded width may not be a whole number of tiles."""
        return PAD * (1 + self.quantised) % (self.columns * (self.target.lanes or PAD)) != 0

    @property
    def fits(self) -> bool:
        """Its sums and what it loads fit the registers."""
        factors = self.rows if self.indexed else 1
        loaded = self.columns
        if self.quantised:  # it loads two vectors at once, and needs a scale
            loaded = 3 * loaded if self.form == "dots" else loaded + loaded // 2
        whole_loads = self.form == "dots" or not self.quantised or self.columns % 2 == 0
        return whole_loads and self.rows * self.columns + loaded + factors <= self.target.registers


@dataclass(frozen=True)
class Tile:
    """A rope_tile."""

    scores: Product
    values: Product

    @property
    def rows(self) -> int:
        return self.values.rows

    @property
    def many_rows(self) -> bool:
        return self.values.many_rows

    def rotating(self, k_dtype: str) -> "Tile":
        """The same tile, but rotating the keys in its registers."""
        return replace(self, scores=replace(self.scores, dtype=k_dtype, rotates=True))


def _products(form: str, dtype: str, rows: int, target: Target) -> list[Product]:
    """Those that fit the registers, the widest first."""
    counts = (1,) if target.lanes == 1 else (4, 2, 1) if form == "dots" else (8, 4, 2, 1)
    every = (Product(form, dtype, rows, count, target) for count in counts)
    return [each for each in every if each.fits and each.columns * (target.lanes or PAD) <= 64]


def few_row_tile(k_dtype: str, v_dtype: str, rows: int, target: Target) -> Tile:
    dots = _products("dots", k_dtype, rows, target)[0]
    return Tile(dots, _products("values", v_dtype, rows, target)[0])


def many_row_tile(rows: int, target: Target) -> Tile:
    matrix = _products("matrix", "f32", rows, target)[0]
    return Tile(matrix, matrix)
