"""How many nodes a curve needs: a guess before the solve, and an error estimate after it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scatterfill.arrays import Array, as_real, contiguous, energy, host, like, namespace
from scatterfill.physics import Physics
from scatterfill.shapes.curves import ample, modes, sample
from scatterfill.solver.equation import Equation

MAX_NODES = 6000
PROBES = 4


class Calibration(NamedTuple):
    """Fitted to thin, wiggly and folded curves at k = 0.01 to 50."""

    factors: tuple[float, ...]  # on the terms of `estimate`
    wavelengths: float  # how many nodes of each wavelength are lost to Cauchy's integral
    digits: float  # these two shape `first_guess`
    power: float


CALIBRATIONS = {
    "soft": Calibration((1.7, 0, 1.4, 60), wavelengths=0, digits=1, power=0.6),
    "hard": Calibration((30, 10, 1, 3000), wavelengths=3, digits=1.12, power=0.7),
    "impedance": Calibration((90, 30, 3, 9000), wavelengths=3, digits=1.55, power=0.72),
}


def rounded(counts: np.ndarray) -> np.ndarray:
    """Up to a ladder with few rungs, so that shapes can share batches."""
    step = 2 ** np.maximum(2, np.log2(counts).astype(int) - 5)
    return (np.ceil(counts / step) * step).astype(int)


def first_guess(curves: Array, physics: Physics, tol: float) -> np.ndarray:
    """A fit to the counts that many curves needed. It costs time if it is wrong, never accuracy."""
    xp = namespace(curves)
    speed, bend = (abs(sample(curves, ample(curves), n)) for n in (1, 2))
    size, sharpness = physics.k * host(xp.amax(speed, -1)), host(xp.amax(bend / speed.clip(1e-300, None), -1))
    wiggle = np.sqrt(host(energy(bend) / energy(speed))).clip(0, 30)
    digits, power = -CALIBRATIONS[physics.bc].digits * np.log(tol), CALIBRATIONS[physics.bc].power
    for_waves = 3.52 * size + 2.51 * (size * digits**2) ** (1 / 3) + 0.54 * digits * wiggle - 12.8
    counts = np.maximum(for_waves, 1.16 * digits * sharpness.clip(0, 100) ** power + 1.28 * size)
    return rounded(counts.clip(16, 10 * MAX_NODES))


def next_guess(count: int, errors: np.ndarray, tol: float) -> np.ndarray:
    """Extrapolate exponential convergence."""
    growth = np.log(tol / 300) / np.log(np.nan_to_num(errors, nan=1).clip(tol, 1) / 100)
    return rounded(count * growth.clip(1.05, 1.7))


@lru_cache(maxsize=16)
def _folding(count: int) -> np.ndarray:
    """Sums interleaved real and imaginary parts of the modes ±m, from the highest m down."""
    return 1.0 * (abs(np.fft.fftfreq(count, 1 / count)).repeat(2)[:, None].round() == np.arange(count // 2, -1, -1))


def _probes(values: Array) -> Array:
    """A few of the waves, as [scene, wave, node]. The odd stride meets both kinds of standing wave."""
    return contiguous(values[..., :: values.shape[2] // PROBES | 1].mT)


def _spectrum(values: Array) -> Array:
    """The share of the power in each |m|, from the highest down."""
    power = (as_real(namespace(values).fft.fft(values)) ** 2).sum(1)
    return power @ like(power, _folding(values.shape[2])) / power.sum(-1)[:, None]


def estimate(curves: Array, equation: Equation, physics: Physics, waves: Array, density: Array) -> np.ndarray:
    """A cautious estimate of the relative error of each far field, from the four ways in which nodes can be too few."""
    xp, nodes, calibration = namespace(curves), equation.boundary, CALIBRATIONS[physics.bc]
    steps = physics.k * equation.speed / (2 * np.pi)  # from node to node, in wavelengths
    count, waves, density = nodes.z.shape[1], _probes(waves), _probes(density)

    # Kress's rule aliases where the harmonics of the kernel, which are those of a wave, and of the density add up.
    spectrum = _spectrum(density)
    aliasing = (xp.flip(spectrum, (-1,))[:, 1:] * _spectrum(waves).cumsum(-1).cumsum(-1)[:, :-1]).sum(-1)
    top = spectrum[:, :3].sum(-1)
    tail = top + aliasing  # about the power of a product of two densities at the highest mode
    aliasing *= xp.amax(steps, -1).clip(6 / count, None)

    # The trapezoidal rule misses Cauchy's integral iπ where the curve is sharp or comes close to itself.
    rounding = 1e-15 * xp.amax(abs(nodes.z), -1)[:, None] / equation.speed
    defect = (abs(equation.cauchy + nodes.ddz / (2 * nodes.dz) - 1j * np.pi) - rounding).clip(0, 1)
    defect **= (1 - calibration.wavelengths * steps).clip(0.3, 1)
    weights = (density.real**2 + density.imag**2).sum(1)
    defect = (defect * weights).sum(-1) / weights.sum(-1)

    # Modes of the curve that the nodes cannot hold act through that tail, and at second order.
    m = abs(modes(curves))
    lost = (abs(curves) ** 2) * like(curves, 1.0 * (2 * m >= count))
    wave_number = (2 * np.pi / equation.speed.sum(-1)).clip(physics.k, None)
    geometry = wave_number * (lost.sum(-1) * tail) ** 0.5 + wave_number**2 * (lost @ like(curves, 1.0 * m))

    terms = aliasing, top, defect, geometry
    total = sum(factor * term for factor, term in zip(calibration.factors, terms, strict=True))
    if physics.impedance:  # only this condition contains |dz|, which is rougher than the curve
        speeds = _spectrum(abs(sample(curves, 2 * count, 1))[:, None])
        total += 1000 * max(1, physics.impedance) * speeds[:, : count // 2 + 3].sum(-1)
    return host(total)
