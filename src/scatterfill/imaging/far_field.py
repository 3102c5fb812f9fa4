"""The far-field operator in cylindrical harmonics about the obstacle's centre, fitted to a complete matrix."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.imaging.waves import gaps, highest_order
from scatterfill.measurement.measurement import Measurement
from scatterfill.physics import gamma
from scatterfill.solver.antennas import outgoing

MAX_GAP = np.radians(91)
MAX_CONDITION = 30  # of the fit, so that it amplifies noise only mildly
MIN_NOISE = 1e-6
ADVICE = "complete them with `scatterfill retrieve`, or use the direct method"


@dataclass(frozen=True)
class FarField:
    """`matrix[n, m]` takes the incident harmonic m to the observed harmonic n, both from −order to order."""

    matrix: np.ndarray
    k: float
    centre: complex
    noise: float  # the spectral norm of the matrix's error, relative to that of the matrix


def require_full(measurement: Measurement, method: str) -> None:
    if missing := np.isnan(measurement.msr).sum():
        raise ScatterfillError(f"{method} needs full data, but {missing} entries are missing; {ADVICE}")
    for name in ("incident", "observation"):
        if (gap := gaps(getattr(measurement, name)).max()) > MAX_GAP:
            raise ScatterfillError(
                f"{method} needs full data, but the {name} angles leave out {np.degrees(gap):.0f}°; {ADVICE}"
            )


def fit(measurement: Measurement, centre: complex, radius: float, noise: float | None) -> FarField:
    k = measurement.k
    # A source is a receiver run backwards, and it stands opposite its direction of travel.
    sides = (
        (measurement.incident + np.pi, measurement.source_radius),
        (measurement.observation, measurement.receiver_radius),
    )
    most = min(highest_order(1.5 * k * radius + 1), (min(measurement.msr.shape) - 1) // 2)
    bases = [_harmonics(k, centre, angles, distance, most) for angles, distance in sides]

    def cut(order: int) -> list[np.ndarray]:
        return [basis[:, most - order : most + order + 1] for basis in bases]

    order = most if _stable(cut(most)) else bisect_left(range(most), True, key=lambda n: not _stable(cut(n))) - 1
    if order < min(max(0.8 * k * radius, 1), most):
        raise ScatterfillError(
            f"this method needs full data, but the angles have gaps too wide for the obstacle; {ADVICE}"
        )
    sources, receivers = map(_inverse, cut(order))
    matrix = receivers @ measurement.msr.T @ sources.T / abs(measurement.msr).max()  # symmetric, by reciprocity
    if noise is None:
        error = np.linalg.norm(matrix - matrix.T, 2) / np.sqrt(2)
    else:  # the spectral norm of a random matrix
        error = 2 * noise * np.linalg.norm(matrix) / np.sqrt(len(matrix))
    matrix = (matrix + matrix.T)[:, ::-1] / 2 * (-1.0) ** np.arange(-order, order + 1)
    largest = np.linalg.norm(matrix, 2)
    phase = gamma(k) / abs(gamma(k))
    return FarField(matrix / (largest * phase), k, centre, max(float(error / largest), MIN_NOISE))


def _harmonics(k: float, centre: complex, angles: np.ndarray, radius: float | None, order: int) -> np.ndarray:
    """What each antenna records of the outgoing waves from `centre` whose far fields are exp(inθ)."""
    delays = np.exp(-1j * k * (centre * np.exp(-1j * angles)).real)
    return delays[:, None] * outgoing(k, angles, radius, centre, np.arange(-order, order + 1))


def _stable(bases: list[np.ndarray]) -> bool:
    return all(
        np.isfinite(basis).all() and np.linalg.cond(basis / abs(basis).max(0)) < MAX_CONDITION for basis in bases
    )


def _inverse(basis: np.ndarray) -> np.ndarray:
    scale = abs(basis).max(0)
    return np.linalg.pinv(basis / scale) / scale[:, None]
