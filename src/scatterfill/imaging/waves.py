"""What the imaging methods share: a measurement as plane waves, and their sum on a grid."""

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.measurement.measurement import Measurement
from scatterfill.physics import circle, translation
from scatterfill.solver.antennas import nearness
from scatterfill.solver.harmonics import bandwidth

EVANESCENT = 4  # a harmonic that an antenna's distance amplifies more than this does not propagate


def require_phases(measurement: Measurement) -> None:
    if np.isrealobj(measurement.msr):
        raise ScatterfillError("imaging needs phases, but these data are moduli; run `scatterfill retrieve` first")


def highest_order(size: float) -> int:
    """Of the harmonics that matter on a disc with k × radius = `size`."""
    return int(bandwidth(size, 1e-7)) + 1


def gaps(angles: np.ndarray) -> np.ndarray:
    """The steps from each of the sorted angles to the next, round the circle."""
    ordered = np.sort(angles % (2 * np.pi))
    return np.diff(ordered, append=ordered[0] + 2 * np.pi)


def back_projection(
    k: float, msr: np.ndarray, incident: np.ndarray, observation: np.ndarray, x: np.ndarray, y: np.ndarray, tol: float
) -> np.ndarray:
    """Σ F_ij exp(ik z·(x̂_j − d_i)) as [y, x] on equally spaced x and y, by a non-uniform FFT."""
    from finufft import nufft2d1

    middle = complex(x[len(x) // 2], y[len(y) // 2])
    centred = msr * translation(k, -middle, incident, observation)
    transfer = k * (np.exp(1j * observation) - np.exp(1j * incident)[:, None]).ravel()
    steps = transfer.imag * np.ptp(y) / (len(y) - 1), transfer.real * np.ptp(x) / (len(x) - 1)
    return nufft2d1(*steps, centred.ravel(), (len(y), len(x)), eps=tol, isign=1, nthreads=1)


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
    order = highest_order(k * min(reach, radius))
    orders = np.fft.ifftshift(np.arange(-order, order + 1))
    factors = nearness(orders, k * radius)
    factors = np.where((abs(factors) < EVANESCENT) | (abs(orders) < 2), factors, 0)
    harmonics = factors.conj()[:, None] * (np.exp(-1j * np.outer(orders, angles)) @ msr)
    return np.fft.ifft(harmonics, axis=0), circle(len(orders))
