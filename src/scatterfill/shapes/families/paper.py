"""Gao and Zhang's star-shaped family, r(t) = a0 [1 + (1/2N) Σ n^−q (a_n cos nt + b_n sin nt)]."""

import numpy as np
from pydantic import Field, PositiveFloat

from scatterfill.shapes.families import Family


class Paper(Family):
    modes: int = Field(5, ge=1, le=40)  # N
    decay: float = Field(0, ge=0)  # q
    radius: tuple[PositiveFloat, PositiveFloat] = (0.5, 1.5)  # the range of a0

    @property
    def draws(self) -> int:
        return 1 + 2 * self.modes

    def shapes(self, uniforms: np.ndarray) -> np.ndarray:
        a, b = np.split(2 * uniforms[:, 1:] - 1, 2, axis=1)
        upper = (a - 1j * b) * np.arange(1, self.modes + 1) ** -float(self.decay) / (4 * self.modes)
        ones = np.ones((len(uniforms), 1))
        radius = np.interp(uniforms[:, :1], (0, 1), self.radius) * np.hstack([upper[:, ::-1].conj(), ones, upper])
        return np.pad(radius, ((0, 0), (2, 0)))  # z = r e^{it} moves every mode up by one
