"""A far field as a double Fourier series in its two angles, and the regularised fit of one to measured entries."""

import numpy as np

from scatterfill.arrays import energy
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.physics import circle
from scatterfill.solver.antennas import outgoing


def _harmonics(acquisition: Acquisition, modes: np.ndarray) -> list[np.ndarray]:
    """[antenna, m] for the sources and the receivers: what takes the place of exp(imθ) in the series."""
    a = acquisition
    sides = (a.incident, a.source_radius, a.hub), (a.observation, a.receiver_radius, -a.hub)
    waves = (outgoing(a.physics.k, *side, modes) for side in sides)
    # Harmonics that are evanescent at the antennas would only amplify the series' own errors.
    return [np.where(abs(wave) < 100, wave, 0) for wave in waves]


def analysis(count: int, modes: np.ndarray) -> np.ndarray:
    """The matrix that takes values on `circle(count)` to Fourier coefficients."""
    return np.exp(-1j * modes[:, None] * circle(count)) / count


def disc_power(size: float) -> np.ndarray:
    """The variances of the coefficients if scatterers may be anywhere in a disc of radius `size` / k."""
    from scipy.special import jv

    m = np.arange(-int(size) - 2, int(size) + 3)
    means = jv(m, size) ** 2 - jv(m - 1, size) * jv(m + 1, size)
    return np.outer(means, means)


class Sampler:
    """What an acquisition would record of far fields that are given on `count` equally spaced angles."""

    def __init__(self, acquisition: Acquisition, count: int) -> None:
        self.acquisition, modes = acquisition.trimmed(), np.arange(-((count - 1) // 2), (count + 1) // 2)
        self.rows, self.columns = (side @ analysis(count, modes) for side in _harmonics(self.acquisition, modes))

    def matrices(self, msr: np.ndarray) -> np.ndarray:
        return self.rows.astype(msr.dtype) @ msr @ self.columns.T.astype(msr.dtype)

    def __call__(self, msr: np.ndarray) -> np.ndarray:
        return self.acquisition.observe(self.matrices(msr))


class SeriesFit:
    """The Wiener estimate of a reciprocal far field whose coefficients have the variances `power[m, n]`."""

    def __init__(self, acquisition: Acquisition, power: np.ndarray) -> None:
        self.acquisition, size = acquisition.trimmed(), len(power)
        self.modes = np.arange(size) - size // 2
        self.rows, self.columns = _harmonics(self.acquisition, self.modes)
        # Reciprocity ties the coefficient (m, n) to (n, m), which halves the unknowns.
        m, n = self.pairs = np.triu_indices(size)
        self.signs, self.spread = (-1.0) ** (m + n), np.sqrt(power[m, n]) / np.where(m == n, 2, 1)
        left, right = (
            (side.conj()[:, :, None] * side[:, None]).reshape(len(side), -1) for side in (self.rows, self.columns)
        )
        gram = (left.T @ (self.acquisition.mask @ right)).reshape((size,) * 4).transpose(0, 2, 1, 3)
        values, self.vectors = np.linalg.eigh(self._fold(np.moveaxis(self._fold(gram), -1, 0)).T)
        self.values = values.clip(0, None)

    def _fold(self, squares: np.ndarray) -> np.ndarray:
        m, n = self.pairs
        return (squares[..., m, n] + self.signs * squares[..., n, m]) * self.spread

    def __call__(
        self, entries: np.ndarray, directions: int, least_noise: float = 1e-6
    ) -> tuple[np.ndarray, np.ndarray]:
        """Full matrices, and minus the log evidence of each at the noise level that minimises it."""
        data = self.acquisition.spread(entries, 0)
        loads = self._fold(self.rows.conj().T @ data @ self.columns.conj()) @ self.vectors.conj()
        ratios = self.values.sum() / entries.shape[1] * np.geomspace(least_noise, 3, 40) ** 2
        unexplained = energy(entries)[:, None] - abs(loads) ** 2 @ (1 / (self.values[:, None] + ratios))
        surprise = entries.shape[1] * np.log(unexplained.clip(1e-300, None)) + np.log1p(
            self.values[:, None] / ratios
        ).sum(0)
        unknowns = (loads / (self.values + ratios[surprise.argmin(1), None])) @ self.vectors.T * self.spread
        (m, n), series = self.pairs, np.zeros((len(entries), len(self.modes), len(self.modes)), complex)
        series[:, m, n] = unknowns
        series[:, n, m] += self.signs * unknowns
        synthesis = np.exp(1j * circle(directions)[:, None] * self.modes)
        return synthesis @ series @ synthesis.T, surprise.min(1)
