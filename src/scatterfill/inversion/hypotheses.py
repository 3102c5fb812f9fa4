"""Kinds of shape that an unknown obstacle may be, from an ellipse to a rough curve or a polygon.

Each is a prior about an outline that roughly fits already. The evidence then decides how much freedom the data support.
"""

import numpy as np

from scatterfill.inversion.spaces import CurveSpace, PolygonSpace, Space, unit_basis
from scatterfill.physics import circle
from scatterfill.shapes import curves


def curve_priors(order: int) -> np.ndarray:
    """[hypothesis, mode]: standard deviations, relative to the obstacle's size. The first suits any shape."""
    m = abs(np.arange(-order, order + 1))
    high = m.clip(1, None)
    open_ended = [0.25 * high**-1.7, 0.25 * high**-2.5, 0.1 / high, 0.3 * 0.5 ** (high - 1.0)]
    few_modes = [0.3 / high * (m <= top) for top in (1, 2, 3, 4)]
    point_symmetric = [prior * (m % 2) for prior in (open_ended[3], few_modes[2])]
    return np.where(m <= 1, 0.5, np.array(open_ended + few_modes + point_symmetric))


def symmetric_prior(order: int, folds: int) -> np.ndarray:
    """For curves that a turn by 1/`folds` of the circle leaves unchanged."""
    m = np.arange(-order, order + 1)
    return np.where((m == 0) | (m == 1), 0.5, 0.35 * abs(m).clip(1, None) ** -1.3 * ((m - 1) % folds == 0))


def curve_space(starts: np.ndarray, priors: np.ndarray) -> CurveSpace:
    """One prior for each start, about the circle that best matches it."""
    m = curves.modes(starts)
    scales = (abs(starts[:, m == 1]) * priors).repeat(2, -1)
    free = scales.any(0)
    return CurveSpace(unit_basis(len(m))[free], starts * ((m == 0) | (m == 1)), scales[:, free])


def is_restricted(space: Space) -> bool:
    """Whether the first curve of a space lacks some modes, as one with a symmetry does."""
    return np.count_nonzero(space.scales[0]) < 2 * space.mean.shape[1]


def flawed_priors(space: Space, free: np.ndarray) -> np.ndarray:
    """For curves that depart from a restricted space by a trace, a little or a lot, as real objects do."""
    order = curves.order(space.mean)
    own = space.scales[0] @ abs(space.basis) / (2 * abs(space.mean[0, order + 1]))
    return np.maximum(own, np.outer([0.02, 0.15, 1], curves.resized(free, order)))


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
