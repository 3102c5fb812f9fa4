"""The direct imaging functional I(z) = |Σ F_ij exp(ik z·(x̂_j − d_i))|², over the known entries."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from scatterfill.imaging.waves import as_plane_waves, bandwidth, plane_waves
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
    k, reach = measurement.k, np.hypot(abs(x).max(), abs(y).max())
    msr, incident, observation = as_plane_waves(measurement, entries, reach)
    (nodes_x, to_x), (nodes_y, to_y) = _nodes(x, 2 * k), _nodes(y, 2 * k)
    source_x, source_y = plane_waves(-k, incident, nodes_x, nodes_y)
    receiver_x, receiver_y = plane_waves(k, observation, nodes_x, nodes_y)
    field = [((source_x * a) @ msr * receiver_x) @ b for a, b in zip(source_y, receiver_y, strict=True)]
    return abs(to_y @ np.array(field) @ to_x.T) ** 2


def _nodes(pixels: np.ndarray, wave_number: float) -> tuple[np.ndarray, np.ndarray]:
    """The few Chebyshev points that determine a band-limited function, and the matrix from there to the pixels."""
    middle, half = (pixels[-1] + pixels[0]) / 2, (pixels[-1] - pixels[0]) / 2
    degree = bandwidth(wave_number * half) + 6
    if degree >= len(pixels):
        return pixels, np.eye(len(pixels))
    nodes = chebpts1(degree + 1)
    return middle + half * nodes, chebvander((pixels - middle) / half, degree) @ np.linalg.inv(
        chebvander(nodes, degree)
    )
