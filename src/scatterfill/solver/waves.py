"""Incident waves. By reciprocity a receiver is a source run backwards, so one class serves both."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from scatterfill.arrays import Array, host, like, namespace
from scatterfill.physics import gamma
from scatterfill.solver.phasors import phasors


@dataclass(frozen=True, eq=False)
class Waves:
    """Plane waves, or line sources on a circle that are scaled to tend to plane waves as it grows."""

    angles: np.ndarray  # the directions of travel
    radius: float | None = None
    hub: complex = 0  # the centre of that circle

    def __len__(self) -> int:
        return len(self.angles)

    def reversed(self) -> Self:
        return replace(self, angles=self.angles + np.pi)

    @cached_property
    def _directions(self) -> np.ndarray:
        return np.exp(1j * self.angles)

    def on(self, z: Array, dz: Array, k: float) -> tuple[Array, Array]:
        """The values u and fluxes |dz| ∂_ν u, as [scene, node, wave]."""
        if self.radius is None:
            xp, vectors = namespace(z), like(z, k * np.stack([self._directions.real, self._directions.imag]))
            values = phasors(xp.stack([z.real, z.imag], -1) @ vectors)
            return values, 1j * (xp.stack([dz.imag, -dz.real], -1) @ vectors) * values
        from scipy.special import j0, j1, y0, y1

        paths = self.radius - (self.hub * self._directions.conj()).real
        strengths = 0.25j / gamma(k) * np.sqrt(self.radius) * np.exp(-1j * k * paths)
        rays = host(z)[..., None] - self.hub + self.radius * self._directions
        x = k * abs(rays)
        slopes = -(k**2) * (rays.conj() * host(dz)[..., None]).imag / x
        return like(z, strengths * (j0(x) + 1j * y0(x))), like(z, strengths * slopes * (j1(x) + 1j * y1(x)))
