"""An image: the window, and one method's indicator on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.imaging import far_field, sampling
from scatterfill.imaging.direct import direct, filtered
from scatterfill.imaging.location import locate
from scatterfill.imaging.waves import require_phases
from scatterfill.measurement.measurement import Measurement, noise_level, numbers

PROJECTING = {"direct": direct, "filtered": filtered}
SAMPLING = {"factorization": sampling.factorization, "lsm": sampling.lsm, "music": sampling.music}
METHODS = (*PROJECTING, *SAMPLING)
MAX_PIXELS = 2048
MAX_EXTENT = 2000  # k × the distance from the origin to the window's farthest edge


@dataclass(eq=False)
class Image:
    """`indicator[y, x]` is large on or in the obstacle. Its maximum is 1."""

    x: np.ndarray
    y: np.ndarray
    indicator: np.ndarray
    method: str


def image(
    measurement: Measurement,
    method: str = "direct",
    *,
    pixels: int = 256,
    centre: Sequence[float] | None = None,
    half_width: float | None = None,
    noise: float | None = None,
) -> Image:
    """Image the obstacle on a square window, which by default holds it with a margin.

    `centre` is (x, y). The relative `noise` regularises factorization, lsm and music; by default it is the
    measurement's own, or else estimated from the data.
    """
    if method not in METHODS:
        raise ScatterfillError(f"the imaging method must be one of {', '.join(METHODS)}, not {method!r}")
    if not (isinstance(pixels, int | np.integer) and 2 <= pixels <= MAX_PIXELS):
        raise ScatterfillError(f"pixels must be a whole number from 2 to {MAX_PIXELS}, not {pixels}")
    noise = measurement.noise if noise is None else noise_level(noise)
    require_phases(measurement)
    if method in SAMPLING:
        far_field.require_full(measurement, method)
    disc = locate(measurement, bright=0.33)  # low enough for a large obstacle beside a glinting small one
    x, y = _window(measurement.k, *disc, pixels, centre, half_width)
    if method in SAMPLING:
        indicator = SAMPLING[method](far_field.fit(measurement, *disc, noise), x, y)
    else:
        indicator = PROJECTING[method](measurement, x, y)
    return Image(x, y, indicator / indicator.max(), method)


def _window(
    k: float, found: complex, radius: float, pixels: int, centre: Sequence[float] | None, half_width: float | None
) -> tuple[np.ndarray, np.ndarray]:
    middle = numbers("centre", (found.real, found.imag) if centre is None else centre)
    if middle.shape != (2,) or not np.isfinite(middle).all():
        raise ScatterfillError(f"the centre must be two finite numbers, x and y, not {middle.ravel().tolist()}")
    if half_width is None:
        # Incomplete data show only the lit side, so the margin has room for the other.
        half_width = 1.5 * radius + np.pi / k + abs(complex(*middle) - found)
    if not half_width > 0:
        raise ScatterfillError(f"the half-width must be positive, not {half_width}")
    if (extent := k * (abs(middle).max() + half_width)) > MAX_EXTENT:
        raise ScatterfillError(f"the window reaches k × distance = {extent:.3g}, past the limit of {MAX_EXTENT}")
    offsets = np.linspace(-half_width, half_width, pixels)
    return middle[0] + offsets, middle[1] + offsets
