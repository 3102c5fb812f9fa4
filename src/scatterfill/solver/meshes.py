"""Node placement beyond the plain curve: crowded into corners, and towards a close neighbour."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scatterfill.arrays import batches
from scatterfill.physics import Physics, circle
from scatterfill.shapes import curves
from scatterfill.shapes.obstacles import Obstacle, Polygon
from scatterfill.solver.boundary import Boundary
from scatterfill.solver.resolution import first_guess


class Mesh(NamedTuple):
    nodes: float  # at a refinement factor of 1
    refined: Callable[[float], Boundary]


def grading(s: np.ndarray, power: float) -> np.ndarray:
    """Kress's map of [0, 1] onto itself, flat to order `power` at both ends. Takes complex s too."""
    v = (1 / power - 0.5) * (1 - 2 * s) ** 3 + (2 * s - 1) / power + 0.5
    return v**power / (v**power + (1 - v) ** power)


def graded(vertices: np.ndarray, counts: np.ndarray, power: float) -> Boundary:
    """Nodes on a batch of polygons, `counts[e]` of them on edge e and none on a corner."""
    edge = np.repeat(np.arange(len(counts)), counts)
    s = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    sides = (np.roll(vertices, -1, -1) - vertices)[:, edge]
    slope = grading(s + 1e-20j, power).imag * 1e20 / counts[edge]  # the complex-step derivative
    # Only the normal part of ddz is ever used, and edges are straight.
    return Boundary(vertices[:, edge] + sides * grading(s, power), sides * slope, 0 * sides, (len(s),), graded=True)


def _crowding(points: np.ndarray, others: list[np.ndarray], floor: float) -> np.ndarray:
    """A smooth stand-in for 1 / (distance to the closed polylines `others`), at most about 1 / `floor`."""
    from scipy.spatial.distance import cdist

    total = np.zeros(len(points))
    for outline in others:
        lengths = abs(np.roll(outline, -1) - np.roll(outline, 1)) / 2
        for part in batches(np.arange(len(points)), 64):
            inverse = 1 / (
                cdist(curves.as_xy(points[part]), curves.as_xy(outline), "sqeuclidean") + lengths**2 + floor**2
            )
            total[part] += inverse**3 @ lengths / (inverse**2 @ lengths)
    return np.sqrt(total)


def _polygon_mesh(vertices: np.ndarray, others: list[np.ndarray], k: float) -> Mesh:
    sides = np.roll(vertices, -1) - vertices
    samples = vertices[:, None] + sides[:, None] * np.linspace(0, 1, 16)
    crowding = _crowding(samples.ravel(), others, 1e-3 * abs(sides).max()).reshape(samples.shape).mean(-1)
    openings = np.pi - abs(np.angle(sides / np.roll(sides, 1)))  # the two sides of a sharp corner lie close together
    needs = (20 / np.minimum(openings, np.roll(openings, -1))).clip(None, 100) + abs(sides) * (
        1.3 * k + 3 * crowding + 16 / abs(sides).sum()
    )

    def mesh(factor: float) -> Boundary:
        counts = np.ceil(factor * needs).astype(int)
        # The steepest grading under which the nodes next to a corner stay apart in floating point.
        closest = 1e-14 * abs(vertices).max() / abs(sides)
        power = next((p for p in np.arange(8, 2, -0.25) if (grading(0.5 / counts, p) > closest).all()), 2)
        return graded(vertices[None], counts, power)

    return Mesh(needs.sum(), mesh)


def _smooth_mesh(curve: np.ndarray, others: list[np.ndarray], count: int) -> Mesh:
    t = circle(max(4096, curves.ample(curve)))
    speed = abs(curves.sample(curve, len(t), 1))
    demand = speed * _crowding(curves.sample(curve, len(t)), others, 2 * speed.max() * t[1])
    density = curves.through(np.hypot(count, 16 * demand))  # nodes for each turn of the parameter
    m = curves.modes(density)
    density = curves.resized(density * np.exp(-36 * (m / m[-1]) ** 4), m[-1] - 1)
    m, total = curves.modes(density), density[curves.order(density)].real
    primitive = density / np.where(m, 1j * m * total, np.inf)

    def mesh(factor: float) -> Boundary:
        wanted = circle(int(factor * total) | 1)
        lead = curves.sample(primitive, len(t)).real
        places = wanted - np.interp(wanted, t + lead, lead, period=2 * np.pi)
        for _ in range(6):  # Newton's method
            miss = places + curves.evaluate(primitive, places).real - wanted
            rate = curves.evaluate(density, places).real / total
            if abs(miss).max() < 1e-14:
                break
            places -= miss / rate
        z = curves.evaluate(curve, places)
        dz = curves.evaluate(1j * curves.modes(curve) * curve, places) * 2 * np.pi / (len(z) * rate)
        ddz = curves.sample(curves.through(dz), len(z), 1) * 2 * np.pi / len(z)
        return Boundary(z[None], dz[None], ddz[None], (len(z),))

    return Mesh(total, mesh)


def meshes(scene: list[Obstacle], physics: Physics, tol: float) -> list[Mesh]:
    """A family of ever finer meshes for each obstacle."""
    outlines = [o.outline() if isinstance(o, Polygon) else curves.sample(o.curve, 2048) for o in scene]
    result = []
    for index, obstacle in enumerate(scene):
        others = outlines[:index] + outlines[index + 1 :]
        if isinstance(obstacle, Polygon):
            result.append(_polygon_mesh(obstacle.vertices, others, physics.k))
        else:
            result.append(_smooth_mesh(obstacle.curve, others, first_guess(obstacle.curve[None], physics, tol)[0]))
    return result
