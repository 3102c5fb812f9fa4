"""A disc that roughly holds the obstacles, from any phased data."""

import numpy as np

from scatterfill.imaging.direct import reflections
from scatterfill.imaging.waves import as_plane_waves, back_projection, gaps, require_phases
from scatterfill.measurement.measurement import Measurement

PIXEL = 0.6  # lengths here are in units of 1/k
REACH = (8.0, 300.0)  # the least and the most distance from the origin that is searched


def locate(measurement: Measurement, *, bright: float = 0.43) -> tuple[complex, float]:
    """The centre x + iy and the radius of the smallest disc round the bright part of a wide, coarse image.

    `bright` is the share of the peak amplitude that counts as obstacle; a lower one gives a safer, larger disc.
    """
    require_phases(measurement)
    k, known = measurement.k, ~np.isnan(measurement.msr)
    steps = _step(measurement.incident[known.any(1)]), _step(measurement.observation[known.any(0)])
    radii = [radius for radius in (measurement.source_radius, measurement.receiver_radius) if radius]
    inside = 0.9 * k * min(radii, default=np.inf)
    # Angles `step` apart echo each scatterer 2π/step away from itself.
    reach = min(float(np.clip(2 * np.pi / min(steps), *REACH)), inside)
    points, amplitude = _survey(measurement, reach)
    for radius in radii:  # the antennas' own waves grow towards them
        amplitude *= np.sqrt(1 - abs(points / (k * radius)) ** 2)
    peak = amplitude.argmax()
    distances = abs(points - points[peak])
    # What noise and irregular gaps reach by chance. A stray speck costs the more the farther out it lies.
    clutter = (4.5 + distances / 10) * np.median(amplitude)
    unaliased = distances < 0.7 * reach
    power = (amplitude**2 - clutter**2).clip(0, None) * unaliased
    # A round obstacle focuses on its centre, which outshines its boundary but holds little of the power.
    for dimming in 0.7 ** np.arange(6):
        threshold = np.clip(clutter, dimming * bright * amplitude[peak], 0.9 * amplitude[peak])
        centre, radius = _enclose(points[(amplitude >= threshold) & unaliased])
        if power[abs(points - centre) < radius + 3].sum() >= 0.5 * power.sum():
            break
    return centre / k, min(max(radius, PIXEL), inside) / k


def _step(angles: np.ndarray) -> float:
    """The mean spacing within the aperture."""
    steps = np.sort(gaps(angles))
    steps = steps[steps > 1e-6][:-1]
    return float(steps.mean()) if len(steps) else 2 * np.pi


def _shares(angles: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Trapezoidal weights, without which uneven angles smear each scatterer far and wide."""
    order = np.flatnonzero(used)[np.argsort(angles[used] % (2 * np.pi))]
    steps, usual, shares = gaps(angles[used]), _step(angles[used]), np.zeros(len(angles))
    steps = np.where(steps > 6 * usual, usual, steps)  # the aperture's ends
    shares[order] = (steps + np.roll(steps, 1)) / 2
    return shares


def _survey(measurement: Measurement, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Points within `reach`, and the back-projection's amplitude there."""
    axis = PIXEL * np.arange(-(reach // PIXEL) - 1, reach // PIXEL + 2)
    known = ~np.isnan(measurement.msr)
    shares = np.outer(_shares(measurement.incident, known.any(1)), _shares(measurement.observation, known.any(0)))
    waves = as_plane_waves(measurement, reflections(measurement) * shares, reach / measurement.k)
    points, image = axis + 1j * axis[:, None], back_projection(1, *waves, axis, axis, 1e-3)
    return points[abs(points) <= reach], abs(image[abs(points) <= reach])


def _enclose(points: np.ndarray) -> tuple[complex, float]:
    """Nearly the smallest enclosing disc, by Bădoiu and Clarkson's steps towards the farthest point."""
    centre = points.mean()
    for step in range(2, 200):
        centre += (points[abs(points - centre).argmax()] - centre) / step
    return complex(centre), float(abs(points - centre).max())
