"""New outlines from one that fits roughly: jumps that no gradual change of a shape would make."""

import numpy as np

from scatterfill.physics import circle
from scatterfill.shapes import curves


def repeated(outline: np.ndarray, lit: complex, folds: int) -> np.ndarray:
    """Outlines of `folds` copies of an arc from the side towards `lit`, which so replaces the side in the shadow."""
    curve, turn = curves.by_arclength(outline[None], 64)[0], np.exp(2j * np.pi / folds)
    middle = np.angle((curves.sample(curve, 256) * np.conj(lit)).real @ np.exp(1j * circle(256)))
    halves = np.linspace(0.7, 1.3, 7) * np.pi / folds  # the whole perimeter is in doubt, so the arc's share is too
    arcs = curves.evaluate(curve, middle + np.outer(halves, np.linspace(-1, 1, 240 // folds + 1)))
    centres = (arcs[:, -1:] - turn * arcs[:, :1]) / (1 - turn)
    return centres + np.hstack([turn**fold * (arcs[:, :-1] - centres) for fold in range(folds)])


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
    """A quadrilateral with a deep cavity behind each of its sides in turn."""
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
