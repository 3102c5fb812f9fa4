"""How far a retrieval is from the truth."""

import numpy as np

from scatterfill.arrays import energy
from scatterfill.physics import circle


def matrix_errors(raw: np.ndarray, recovered: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """The quadrants' errors are those of the method's raw output; the others are those of the recovered matrix."""
    half = truth.shape[1] // 2
    sides, raw_misses = (slice(half), slice(half, None)), raw - truth
    scores = {
        f"e{i + 1}{j + 1}": np.sqrt(energy(raw_misses[:, rows, columns]) / energy(truth[:, rows, columns]))
        for i, rows in enumerate(sides)
        for j, columns in enumerate(sides)
    }
    squares = energy(recovered - truth)
    mse = squares / truth[0].size
    psnr = 10 * np.log10(abs(truth).max((1, 2)) ** 2 / mse.clip(1e-300, None))
    return scores | {"error": np.sqrt(squares / energy(truth)), "mse": mse, "psnr": psnr}


def best_shift(msr: np.ndarray, truth: np.ndarray, k: float) -> complex:
    """The translation that brings a far field closest to another: ever finer grids about the best correlation."""
    angles, products, best = circle(len(msr)), msr * truth.conj(), 0j
    for reach, count in (8, 41), (0.4, 9), (0.1, 9), (0.02, 9), (4e-3, 9), (8e-4, 9), (1.6e-4, 9), (3e-5, 9), (6e-6, 9):
        axis = np.linspace(-reach, reach, count) / k
        shifts = best + (axis + 1j * axis[:, None]).ravel()
        waves = np.exp(1j * k * (shifts[:, None] * np.exp(-1j * angles)).real)
        best = shifts[((waves @ products) * waves.conj()).real.sum(1).argmax()]
    return complex(best)


def hausdorff(first: np.ndarray, second: np.ndarray) -> float:
    """Between two closed polylines of x + iy; each point is measured to the segments at its nearest vertex."""
    squares = (first.real[:, None] - second.real) ** 2 + (first.imag[:, None] - second.imag) ** 2
    farthest = 0.0
    for points, line, nearest in (first, second, squares.argmin(1)), (second, first, squares.argmin(0)):
        offsets, sides = (
            points - line[nearest],
            np.stack([np.roll(line, step)[nearest] for step in (1, -1)]) - line[nearest],
        )
        along = (offsets * sides.conj()).real / abs(sides).clip(1e-150, None) ** 2
        farthest = max(farthest, abs(offsets - along.clip(0, 1) * sides).min(0).max())
    return float(farthest)
