"""Ellipses of random size, direction and place."""

from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from scatterfill.shapes.families import Family


class Ellipses(Family):
    free_centre: ClassVar[bool] = True
    semi_axes: tuple[PositiveFloat, PositiveFloat] = (0.5, 1.6)
    offset: NonNegativeFloat = 0.5

    @property
    def draws(self) -> int:
        return 5

    def shapes(self, uniforms: np.ndarray) -> np.ndarray:
        a, b = np.interp(uniforms[:, :2].T, (0, 1), self.semi_axes)
        turn, bearing = np.exp(2j * np.pi * uniforms[:, 2:4].T)
        return np.stack([(a - b) / 2 * turn**2, self.offset * np.sqrt(uniforms[:, 4]) * bearing, (a + b) / 2], -1)
