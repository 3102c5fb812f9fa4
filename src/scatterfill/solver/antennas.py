"""What antennas at a finite distance record of cylindrical waves."""

import numpy as np


def nearness(orders: np.ndarray, distance: float | np.ndarray) -> np.ndarray:
    """The outgoing harmonic H_n at k × radius = `distance`, over its far-field form."""
    from scipy.special import hankel1e

    phase = 1j ** (abs(orders) % 4) * np.exp(0.25j * np.pi)
    return hankel1e(abs(orders), distance) * np.sqrt(np.pi * distance / 2) * phase


def outgoing(k: float, angles: np.ndarray, radius: float | None, centre: complex, orders: np.ndarray) -> np.ndarray:
    """[antenna, n]: the waves that leave `centre`, scaled to tend to exp(inθ) as the antennas' circle grows."""
    directions = np.exp(1j * angles)[:, None]
    if radius is None:
        return directions**orders
    rays = radius * directions - centre
    distance = abs(rays)
    detour = distance - radius + (centre * directions.conj()).real
    spread = np.sqrt(radius / distance) * np.exp(1j * k * detour)
    return (rays / distance) ** orders * nearness(orders, k * distance) * spread
