"""Telling noise from model error. Scattered fields are smooth in the angles, so only noise is rough."""

import numpy as np

from scatterfill.arrays import Array, as_real, energy, host, like, namespace
from scatterfill.measurement.acquisition import Acquisition

ROWS = 48  # enough to measure a variance
MIN_FREEDOM = 30


def _rough_bases(mask: np.ndarray, angles: np.ndarray, bandwidth: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Some rows, an orthonormal basis of the smooth functions on each, and the dimensions that these leave."""
    rows = np.argsort(-mask.sum(1), kind="stable")[:ROWS]
    harmonics = as_real(np.exp(1j * angles[:, None] * np.arange(bandwidth + 1)))
    patterns, which = np.unique(mask[rows], axis=0, return_inverse=True)
    left, values, _ = np.linalg.svd(patterns[..., None] * harmonics, full_matrices=False)
    smooth = values > 1e-3 * values[:, :1]
    bases = (left * smooth[:, None])[..., : smooth.sum(1).max()]
    return rows, bases[which], int(mask[rows].sum() - smooth[which].sum())


class Roughness:
    """For an obstacle within `radius` of the origin."""

    def __init__(self, acquisition: Acquisition, radius: float) -> None:
        bandwidth = int((1 if acquisition.phased else 2) * acquisition.physics.k * radius) + 4
        along_rows = _rough_bases(acquisition.mask, acquisition.observation, bandwidth)
        along_columns = _rough_bases(acquisition.mask.T, acquisition.incident, bandwidth)
        self.transposed = along_columns[2] > along_rows[2]
        self.rows, self.bases, freedom = along_columns if self.transposed else along_rows
        self.freedom = freedom * (1 + acquisition.phased)

    @property
    def measurable(self) -> bool:
        return self.freedom >= MIN_FREEDOM

    def variance(self, residuals: Array) -> np.ndarray:
        """Of the white noise on each real number, from residual matrices that are zero in the gaps."""
        lines = (residuals.mT if self.transposed else residuals)[:, like(residuals, self.rows)]
        parts = as_real(lines[..., None])
        smooth = like(residuals, self.bases).mT @ namespace(parts).moveaxis(parts, 0, -1).reshape(*parts.shape[1:3], -1)
        rough = energy(lines) - (smooth**2).reshape(-1, len(lines)).sum(0)
        return host(rough).clip(0, None) / self.freedom
