"""Telling noise from model error. Scattered fields are smooth in the angles, so only noise is rough."""

from typing import NamedTuple

import numpy as np

from scatterfill.arrays import Array, as_real, energy, host, like, namespace
from scatterfill.measurement.acquisition import Acquisition

LINES, ENTRIES = 48, 1500  # enough to measure a variance
MIN_FREEDOM, AMPLE_FREEDOM = 30, 150
WEAK = 1e-3  # a function with a smaller singular value does not count as smooth


class Groups(NamedTuple):
    """Sets of entries, each with an orthonormal basis of the smooth functions on it."""

    places: np.ndarray  # [group, entry], in the flattened matrix
    bases: np.ndarray  # [group, entry, function]
    freedom: int  # the dimensions that these leave


def _lines(mask: np.ndarray, places: np.ndarray, angles: np.ndarray, bandwidth: int) -> Groups:
    """The fullest rows, each on its own."""
    rows = np.argsort(-mask.sum(1), kind="stable")[:LINES]
    harmonics = as_real(np.exp(1j * angles[:, None] * np.arange(bandwidth + 1)))
    patterns, which = np.unique(mask[rows], axis=0, return_inverse=True)
    left, values, _ = np.linalg.svd(patterns[..., None] * harmonics, full_matrices=False)
    smooth = values > WEAK * values[:, :1]
    bases = (left * smooth[:, None])[..., : smooth.sum(1).max()]
    return Groups(places[rows], bases[which], int(mask[rows].sum() - smooth[which].sum()))


def _whole(acquisition: Acquisition, bandwidth: int) -> Groups:
    """All entries together, for rows too sparse to be rough. Smoothness across rows and reciprocity then count too."""
    a, places = acquisition, np.flatnonzero(acquisition.mask)[:ENTRIES]
    rows, columns = np.unravel_index(places, a.mask.shape)
    sources, receivers = (
        np.exp(1j * angles[:, None] * np.arange(-bandwidth, bandwidth + 1))
        for angles in (a.incident[rows] + np.pi, a.observation[columns])
    )
    kernel = (sources @ sources.conj().T).real * (receivers @ receivers.conj().T).real
    if a.source_radius == a.receiver_radius:
        swapped = (sources @ receivers.conj().T).real
        kernel += swapped * swapped.T
    values, vectors = np.linalg.eigh(kernel)
    smooth = values > WEAK**2 * values[-1]
    return Groups(places[None], vectors[None, :, smooth], int((~smooth).sum()))


class Roughness:
    """For an obstacle within `radius` of the origin."""

    def __init__(self, acquisition: Acquisition, radius: float) -> None:
        a, places = acquisition, np.arange(acquisition.mask.size).reshape(acquisition.mask.shape)
        bandwidth = int((1 if a.phased else 2) * a.physics.k * radius) + 4
        choices = [_lines(a.mask, places, a.observation, bandwidth), _lines(a.mask.T, places.T, a.incident, bandwidth)]
        if max(groups.freedom for groups in choices) < AMPLE_FREEDOM:
            choices.append(_whole(a, bandwidth))
        self.places, self.bases, freedom = max(choices, key=lambda groups: groups.freedom)
        self.freedom = freedom * (1 + a.phased)

    @property
    def measurable(self) -> bool:
        return self.freedom >= MIN_FREEDOM

    def variance(self, residuals: Array) -> np.ndarray:
        """Of the white noise on each real number, from residual matrices that are zero in the gaps."""
        groups = residuals.reshape(len(residuals), -1)[:, like(residuals, self.places)]
        parts = as_real(groups[..., None])
        smooth = like(residuals, self.bases).mT @ namespace(parts).moveaxis(parts, 0, -1).reshape(*parts.shape[1:3], -1)
        rough = energy(groups) - (smooth**2).reshape(-1, len(groups)).sum(0)
        return host(rough).clip(0, None) / self.freedom
