"""Plane waves, cylindrical harmonics, and what a finite distance does to them."""

import numpy as np
from scipy.special import hankel1e

from scatterfill.errors import ScatterfillError
from scatterfill.measurement.measurement import Measurement
from scatterfill.physics import circle

EVANESCENT = 4  # a harmonic that an antenna's distance amplifies more than this does not propagate


def require_phases(measurement: Measurement) -> None:
    if np.isrealobj(measurement.msr):
        raise ScatterfillError("imaging needs phases, but these data are moduli; run `scatterfill retrieve` first")


def bandwidth(size: float) -> int:
    """The order beyond which the harmonics of a wave on a disc with k × radius = `size` fall below about 1e-8."""
    return int(size + 6 * size ** (1 / 3)) + 4


def gaps(angles: np.ndarray) -> np.ndarray:
    """The steps from each of the sorted angles to the next, round the circle."""
    ordered = np.sort(angles % (2 * np.pi))
    return np.diff(ordered, append=ordered[0] + 2 * np.pi)


def plane_waves(k: float, angles: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two factors of exp(ik z·d) on a grid, as [x, angle] and [y, angle]."""
    return np.exp(1j * k * np.outer(x, np.cos(angles))), np.exp(1j * k * np.outer(y, np.sin(angles)))


def nearness(orders: np.ndarray, distance: float | np.ndarray) -> np.ndarray:
    """The outgoing harmonic H_n at k × radius = `distance`, over its far-field form."""
    phase = 1j ** (abs(orders) % 4) * np.exp(0.25j * np.pi)
    return hankel1e(abs(orders), distance) * np.sqrt(np.pi * distance / 2) * phase


def as_plane_waves(
    measurement: Measurement, msr: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A matrix and its angles that give with plane waves the image that `msr` gives with the antennas' waves.

    This holds within `reach` of the origin. It leaves out evanescent harmonics, and so the antennas' singularities.
    """
    k = measurement.k
    msr, incident = _expand(msr, measurement.incident, k, measurement.source_radius, reach)
    msr, observation = _expand(msr.T, measurement.observation, k, measurement.receiver_radius, reach)
    return msr.T, incident, observation


def _expand(
    msr: np.ndarray, angles: np.ndarray, k: float, radius: float | None, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """By Graf's addition theorem, a line source is a plane wave with each harmonic scaled by its `nearness`."""
    if radius is None:
        return msr, angles
    order = bandwidth(k * min(reach, radius))
    orders = np.fft.ifftshift(np.arange(-order, order + 1))
    factors = nearness(orders, k * radius)
    factors = np.where((abs(factors) < EVANESCENT) | (abs(orders) < 2), factors, 0)
    harmonics = factors.conj()[:, None] * (np.exp(-1j * np.outer(orders, angles)) @ msr)
    return np.fft.ifft(harmonics, axis=0), circle(len(orders))
