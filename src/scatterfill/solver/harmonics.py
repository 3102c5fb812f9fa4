"""A far field is band-limited in both angles, so a coarse circle of directions determines all others."""

from functools import cache

import numpy as np

from scatterfill.arrays import Array, like, real_times
from scatterfill.physics import circle
from scatterfill.solver.waves import StandingWaves, Waves

_RATIOS = np.geomspace(1 - 1e-9, 1e-30, 2000)
_EXPONENTS = np.arccosh(1 / _RATIOS) - np.sqrt(1 - _RATIOS**2)
_ORDERS = np.arange(1, 4096)


@cache
def _largest_sizes(tol: float) -> np.ndarray:
    """For each order m, the x up to which Kapteyn's bound keeps J_m(x) below `tol`."""
    return _ORDERS * np.interp(-np.log(tol) / _ORDERS, _EXPONENTS, _RATIOS)


def bandwidth(size: float | np.ndarray, tol: float) -> np.ndarray:
    """The highest harmonic that matters when k times the obstacle's distance from the origin is at most `size`."""
    # A small sound-hard obstacle scatters so weakly that one more harmonic counts.
    return np.searchsorted(_largest_sizes(tol), size) + (np.asarray(size) < 1)


def enough_directions(size: float | np.ndarray, tol: float) -> np.ndarray:
    return 4 * (bandwidth(size, tol) // 2 + 1)


def interpolation(count: int, angles: np.ndarray) -> np.ndarray:
    """The real matrix that takes values on `circle(count)` to `angles`."""
    m = np.arange(count // 2 + 1)
    shares = np.where((m == 0) | (2 * m == count), 1, 2) / count
    return ((np.exp(1j * angles[:, None] * m) * shares) @ np.exp(-1j * m[:, None] * circle(count))).real


class Interpolator:
    """Takes the responses between standing waves on a coarse circle to those between any plane waves."""

    def __init__(self, count: int, sources: Waves, reversed_receivers: Waves) -> None:
        self.waves = StandingWaves(circle(count)[: count // 2])
        self.phases = np.outer(*[np.tile([1, 1j], count // 2)] * 2)
        self.matrices = []
        for waves in sources, reversed_receivers:
            along, against = np.split(interpolation(count, waves.angles), 2, 1)
            self.matrices.append(np.stack([along + against, along - against], -1).reshape(-1, count))

    def __call__(self, coarse: Array) -> Array:
        """In the precision of `coarse`."""
        rows, columns = (like(coarse, matrix.astype(f"f{coarse.real.itemsize}")) for matrix in self.matrices)
        phases = like(coarse, self.phases.astype(f"c{coarse.itemsize}"))
        return real_times(rows, real_times(columns, coarse.mT * phases).mT)
