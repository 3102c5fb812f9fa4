"""Kinds of shape that an unknown obstacle may be, from an ellipse to a rough curve or a polygon.

Each is started from an outline that roughly fits already. The evidence then decides how much freedom the data support.
"""

import numpy as np

from scatterfill.inversion.spaces import CurveSpace, PolygonSpace, unit_basis
from scatterfill.physics import circle
from scatterfill.shapes import curves


def curve_priors(order: int) -> np.ndarray:
    """[hypothesis, mode]: standard deviations, relative to the obstacle's size. The first suits any shape."""
    m = abs(np.arange(-order, order + 1))
    high = m.clip(1, None)
    open_ended = [0.25 * high**-1.7, 0.25 * high**-2.5, 0.1 / high, 0.3 * 0.5 ** (high - 1.0)]
    few_modes = [0.3 / high * (m <= top) for top in (1, 2, 3, 4)]
    point_symmetric = [prior * (m % 2) for prior in (open_ended[0], open_ended[3], few_modes[2])]
    return np.where(m <= 1, 0.5, np.array(open_ended + few_modes + point_symmetric))


def curve_space(starts: np.ndarray, priors: np.ndarray) -> CurveSpace:
    """One prior for each start, about the circle that best matches it."""
    m = curves.modes(starts)
    sizes = abs(starts[:, m == 1])
    return CurveSpace(unit_basis(len(m)), starts * ((m == 0) | (m == 1)), (sizes * priors).repeat(2, -1))


def polygon_space(starts: np.ndarray) -> PolygonSpace:
    """A prior for each start, about the regular polygon that best matches it."""
    count, middle = starts.shape[1], starts.mean(1, keepdims=True)
    regular = np.exp(1j * circle(count))
    turns = np.exp(1j * np.angle((starts * regular.conj()).sum(1, keepdims=True)))
    sizes = abs(starts - middle).mean(1, keepdims=True)
    return PolygonSpace(unit_basis(count), middle + sizes * turns * regular, 0.5 * sizes.repeat(2 * count, 1))


def rectangle(outline: np.ndarray) -> tuple[PolygonSpace, np.ndarray]:
    """Rectangles near the smallest one round an outline, and a start of the outline's area."""
    turns = np.exp(1j * circle(180)[:45, None])
    turned = outline / turns
    widths, heights = np.ptp(turned.real, axis=1), np.ptp(turned.imag, axis=1)
    best, middle = (widths * heights).argmin(), outline.mean()
    shrink = np.sqrt(abs(curves.area(curves.through(outline))) / (widths * heights)[best])
    along, across = turns[best] * np.array([[1, -1, -1, 1], [1j, 1j, -1j, -1j]]) / 2
    corners = shrink * (widths[best] * along + heights[best] * across)
    basis = np.array([[0.5] * 4, [0.5j] * 4, along, across, 1j * corners / np.linalg.norm(corners)])
    return PolygonSpace(basis, middle + corners[None], np.full((1, 5), 0.85 * abs(corners[0]))), middle + corners[None]


def _corner_areas(z: np.ndarray) -> np.ndarray:
    return abs(((z - np.roll(z, 1)).conj() * (np.roll(z, -1) - z)).imag)


def simplified(outline: np.ndarray, most: int) -> list[np.ndarray]:
    """Polygons of `most` down to three corners, by dropping the corner that holds the least area each time."""
    corners, polygons = outline[:: max(1, len(outline) // 64)], []
    while len(corners) > 3:
        corners = np.delete(corners, _corner_areas(corners).argmin())
        if len(corners) <= most:
            polygons.append(corners)
    return polygons


def hollowed(corners: np.ndarray) -> list[np.ndarray]:
    """A quadrilateral with a deep cavity behind each of its sides in turn: no gradual change gets there."""
    cups = []
    for a, b, c, d in (np.roll(corners, step) for step in range(4)):
        left, right = a + 0.85 * (d - a), b + 0.85 * (c - b)
        cups.append(np.array([a, 0.85 * left + 0.15 * right, 0.15 * left + 0.85 * right, b, c, d]))
    return cups


def neighbours(corners: np.ndarray) -> list[np.ndarray]:
    """Polygons with one corner less, with one turned inside out, or with a new one that dents or bulges a side."""
    sides = np.roll(corners, -1) - corners
    fewer = [np.delete(corners, index) for index in np.argsort(_corner_areas(corners))[:4] if len(corners) > 3]
    more = [
        np.insert(corners, index + 1, corners[index] + sides[index] * (0.5 + 1j * depth))
        for index in np.argsort(-abs(sides))[:4]
        for depth in (0.35, -0.25)
    ]
    before, chords = np.roll(corners, 1), np.roll(corners, -1) - np.roll(corners, 1)
    mirrored = before + ((corners - before) / chords).conj() * chords
    turned = [np.where(np.arange(len(corners)) == index, mirrored, corners) for index in range(len(corners))]
    return fewer + more + turned * (len(corners) > 3)
