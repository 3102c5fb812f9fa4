"""Incident waves. By reciprocity a receiver is a source run backwards, so one class serves both."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scatterfill.arrays import Array, as_real, host, like, namespace
from scatterfill.physics import gamma
from scatterfill.solver.phasors import phasors


@dataclass(frozen=True, eq=False)
class Waves:
    """Plane waves, or line sources at a distance `radius` that are scaled to tend to them."""

    angles: np.ndarray  # the directions of travel
    radius: float | None = None

    def __len__(self) -> int:
        return len(self.angles)

    def reversed(self) -> Self:
        return type(self)(self.angles + np.pi, self.radius)

    @cached_property
    def _directions(self) -> np.ndarray:
        return np.exp(1j * self.angles)

    def on(self, z: Array, dz: Array, k: float) -> tuple[Array, Array]:
        """The values u and fluxes |dz| ∂_ν u, as [scene, node, wave]."""
        if self.radius is not None:
            return self._cylindrical(z, dz, k, self.radius)
        values, slopes = self._plane(z, dz, k)
        return values, 1j * slopes * values

    def _plane(self, z: Array, dz: Array, k: float) -> tuple[Array, Array]:
        """exp(iφ) and |dz| ∂_ν φ."""
        xp, vectors = namespace(z), like(z, k * np.stack([self._directions.real, self._directions.imag]))
        return phasors(xp.stack([z.real, z.imag], -1) @ vectors), xp.stack([dz.imag, -dz.real], -1) @ vectors

    def _cylindrical(self, z: Array, dz: Array, k: float, radius: float) -> tuple[Array, Array]:
        from scipy.special import j0, j1, y0, y1

        rays = host(z)[..., None] + radius * self._directions
        x = k * abs(rays)
        values = source_strength(k, radius) * (j0(x) + 1j * y0(x))
        slopes = -k * source_strength(k, radius) * (j1(x) + 1j * y1(x))
        return like(z, values), like(z, slopes * (rays.conj() * host(dz)[..., None]).imag / abs(rays))


class StandingWaves(Waves):
    """The cosine and the sine part of each plane wave. They also span the opposite wave, and they are real."""

    def on(self, z: Array, dz: Array, k: float) -> tuple[Array, Array]:
        values, slopes = self._plane(z, dz, k)
        return as_real(values), as_real(1j * slopes * values)


def source_strength(k: float, radius: float) -> complex:
    """The factor on H0 with which a line source tends to a unit plane wave as it recedes."""
    return complex(0.25j / gamma(k) * np.sqrt(radius) * np.exp(-1j * k * radius))
