"""The direct imaging functional I(z) = |Σ F_ij exp(ik z·(x̂_j − d_i))|², over the known entries."""

import numpy as np

from scatterfill.imaging.waves import as_plane_waves, back_projection
from scatterfill.measurement.measurement import Measurement


def direct(measurement: Measurement, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _project(measurement, _known(measurement), x, y)


def filtered(measurement: Measurement, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The functional in a band of |x̂ − d| whose sharp edges are tapered. It shows walls, and rings much less."""
    turn = measurement.incident[:, None] - measurement.observation
    return _project(measurement, reflections(measurement) * (np.cos(turn / 2) ** 2 + 0.01), x, y)


def reflections(measurement: Measurement) -> np.ndarray:
    """The entries weighted by |x̂ − d|/2. This mutes forward scattering, which is strong but tells no position."""
    turn = measurement.incident[:, None] - measurement.observation
    return _known(measurement) * (abs(np.sin(turn / 2)) + 0.01)


def _known(measurement: Measurement) -> np.ndarray:
    return np.where(np.isnan(measurement.msr), 0, measurement.msr) / np.nanmax(abs(measurement.msr))


def _project(measurement: Measurement, entries: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    waves = as_plane_waves(measurement, entries, np.hypot(abs(x).max(), abs(y).max()))
    return abs(back_projection(measurement.k, *waves, x, y, 1e-10)) ** 2
