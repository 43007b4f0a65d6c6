"""Reproduces the coefficients in templates/rotation/series.h.

Each polynomial minimises the largest absolute error on [0, pi/4], by Lawson's reweighted least
squares. Coefficients are rounded to f32 one at a time, and the rest are fitted again.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def minimax(x: Array, wanted: Array, powers: list[int]) -> Array:
    basis = np.stack([x**power for power in powers], axis=1)
    weights = np.ones_like(x)
    for _ in range(300):
        root = np.sqrt(weights)
        fitted = np.linalg.lstsq(basis * root[:, None], wanted * root, rcond=None)[0]
        weights *= np.abs(basis @ fitted - wanted)
        weights /= weights.sum()
    return np.asarray(fitted, dtype=np.float64)


def fit(x: Array, wanted: Array, powers: list[int]) -> list[float]:
    coefficients = []
    for index, power in enumerate(powers):
        rounded = float(np.float32(minimax(x, wanted, powers[index:])[0]))
        coefficients.append(rounded)
        wanted = wanted - rounded * x**power
    return coefficients


def main() -> None:
    x = np.linspace(0, np.pi / 4, 2001)[1:]
    unit = 2 * np.pi / 2**34  # the kernels multiply by its nearest f32, which the fit makes up for
    angle = x * unit / float(np.float32(unit))
    print("sine", *(f"{c:.9g}F" for c in fit(x, np.sin(angle) - x, [3, 5, 7])))
    print("cosine", *(f"{c:.9g}F" for c in fit(x, np.cos(angle) - 1 + x**2 / 2, [4, 6, 8])))


if __name__ == "__main__":
    main()
