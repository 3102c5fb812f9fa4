"""The conventions that every layer shares: angles, the far-field constant and boundary conditions."""

import math
from dataclasses import dataclass

import numpy as np

from scatterfill.errors import ScatterfillError

DIRECTIONS = 90
MAX_DIRECTIONS = 2048
CONDITIONS = ("soft", "hard", "impedance")


def circle(count: int) -> np.ndarray:
    """Equally spaced angles from 0."""
    return 2 * np.pi * np.arange(count) / count


def require_directions(count: int) -> None:
    if not 1 <= count <= MAX_DIRECTIONS:
        raise ScatterfillError(f"directions must be from 1 to {MAX_DIRECTIONS}, not {count}")


def gamma(k: float) -> complex:
    """The far field of the fundamental solution centred at the origin."""
    return complex(np.exp(0.25j * np.pi) / np.sqrt(8 * np.pi * k))


def translation(k: float, shift: complex | np.ndarray, incident: np.ndarray, observation: np.ndarray) -> np.ndarray:
    """The factor on a far-field matrix when the obstacle moves by `shift` = x + iy (or by each of many)."""
    moved = np.asarray(shift)[..., None]
    rows, columns = (np.exp(1j * k * (moved * np.exp(-1j * angles)).real) for angles in (incident, observation))
    return rows[..., :, None] * columns.conj()[..., None, :]


@dataclass(frozen=True)
class Physics:
    """Wave number and boundary condition. The impedance condition is ∂u/∂ν + ikλu = 0."""

    k: float
    bc: str = "soft"
    impedance: float | None = None

    def __post_init__(self) -> None:
        if not (math.isfinite(self.k) and self.k > 0):
            raise ScatterfillError(f"k must be a positive finite number, not {self.k}")
        if self.bc not in CONDITIONS:
            raise ScatterfillError(f"bc must be one of {', '.join(CONDITIONS)}, not {self.bc!r}")
        if self.bc == "impedance" and self.impedance is None:
            raise ScatterfillError("bc 'impedance' needs a value for the impedance λ (--impedance)")
        if self.bc != "impedance" and self.impedance is not None:
            raise ScatterfillError(f"an impedance is given, but bc is {self.bc!r}; use bc 'impedance'")
        if self.impedance is not None and not (np.isrealobj(self.impedance) and 0 <= self.impedance < math.inf):
            raise ScatterfillError(f"the impedance must be real, finite and not negative, not {self.impedance}")
