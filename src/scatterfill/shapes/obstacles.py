"""Users' outlines, checked and put in a standard form: counter-clockwise, with no repeated point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scatterfill.arrays import batches
from scatterfill.errors import ScatterfillError
from scatterfill.shapes import curves

MAX_POINTS = 100_000
MAX_VERTICES = 200


@dataclass(frozen=True, eq=False)
class Smooth:
    curve: np.ndarray  # Fourier coefficients

    def outline(self) -> np.ndarray:
        return curves.sample(self.curve, max(512, curves.ample(self.curve)))

    def rotated(self, angle: float, shift: complex = 0) -> "Smooth":
        return Smooth(curves.moved(self.curve * np.exp(1j * angle), shift))


@dataclass(frozen=True, eq=False)
class Polygon:
    vertices: np.ndarray  # x + iy

    def outline(self) -> np.ndarray:
        return curves.along_polygon(self.vertices, max(512, 32 * len(self.vertices)))

    def rotated(self, angle: float, shift: complex = 0) -> "Polygon":
        return Polygon(self.vertices * np.exp(1j * angle) + shift)


Obstacle = Smooth | Polygon


def _points(xy: ArrayLike) -> np.ndarray:
    """x + iy, without a last point that repeats the first."""
    try:
        array = np.asarray(xy)
    except ValueError:
        raise ScatterfillError("a curve must be an n×2 array of real x, y rows, but its rows differ") from None
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "fiu":
        raise ScatterfillError(f"a curve must be an n×2 array of real x, y rows, not {array.dtype} {array.shape}")
    z = np.ascontiguousarray(array, float).view(complex)[:, 0]
    if not 3 <= len(z) <= MAX_POINTS:
        raise ScatterfillError(f"a curve needs from 3 to {MAX_POINTS:,} points, not {len(z):,}")
    return z[:-1] if abs(z[-1] - z[0]) <= 1e-4 * min(abs(z[1] - z[0]), abs(z[-1] - z[-2])) else z


def _require(good: np.ndarray, rows: Sequence[int] | np.ndarray, many: bool, fault: str) -> None:
    if not good.all():
        raise ScatterfillError(f"curve {rows[int(good.argmin())]} {fault}" if many else f"the curve {fault}")


def smooth_curves(outlines: Sequence[ArrayLike] | np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Fourier coefficients of sampled curves, as (which of the outlines, their curves) for each order."""
    points = [_points(outline) for outline in outlines]
    lengths, many = np.array([len(z) for z in points]), len(points) > 1
    groups: dict[int, list[tuple[np.ndarray, np.ndarray]]] = {}
    for length in np.unique(lengths):
        for rows in batches(np.flatnonzero(lengths == length), 100_000 // length):
            z = np.array([points[row] for row in rows])
            _require(np.isfinite(z).all(-1), rows, many, "contains NaN or infinite coordinates")
            series = curves.through(z)
            series = np.where(curves.area(series)[:, None] < 0, series[:, ::-1], series)
            # Modes at the level of rounding errors carry nothing, and would slow every later step.
            present = (abs(series) > 1e-15 * abs(series).max(-1, keepdims=True)).any(0)
            series = curves.resized(series, int(abs(curves.modes(series))[present].max(initial=1)))
            size = abs(series * curves.modes(series)).max(-1)
            good = curves.is_simple(series) & (curves.area(series) > 1e-12 * size**2)
            _require(good, rows, many, "intersects itself or encloses no area")
            groups.setdefault(curves.order(series), []).append((rows, series))
    return [(np.concatenate([r for r, _ in parts]), np.concatenate([s for _, s in parts])) for parts in groups.values()]


def smooth(xy: ArrayLike) -> Smooth:
    return Smooth(smooth_curves([xy])[0][1][0])


def polygon(xy: ArrayLike) -> Polygon:
    import shapely

    z = _points(xy)
    _require(np.isfinite(z).all(keepdims=True), [0], False, "contains NaN or infinite coordinates")
    z = z[z != np.roll(z, -1)]
    if len(z) < 3 or not shapely.is_valid(shape := shapely.Polygon(curves.as_xy(z))):
        raise ScatterfillError("the polygon intersects itself or encloses no area")
    z = z if shape.exterior.is_ccw else z[::-1]
    z = z[abs(np.angle((np.roll(z, -1) - z) / (z - np.roll(z, 1)))) > 1e-13]
    if len(z) > MAX_VERTICES:
        raise ScatterfillError(f"a polygon may have {MAX_VERTICES} corners, not {len(z)}; is it a smooth curve?")
    return Polygon(z)


def require_disjoint(scene: Sequence[Obstacle]) -> None:
    import shapely

    # Chords cut a curve's bends short, so overlaps are looked for on a fine outline.
    points = [o.vertices if isinstance(o, Polygon) else curves.sample(o.curve, 8 * len(o.outline())) for o in scene]
    areas = [shapely.Polygon(curves.as_xy(z)) for z in points]
    for first, second in shapely.STRtree(areas).query(areas, "intersects").T:
        if first < second:
            raise ScatterfillError(f"obstacles {first + 1} and {second + 1} overlap or touch")
