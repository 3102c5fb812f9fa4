"""Quadrature nodes on a batch of boundaries, and the operators that depend only on their number."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.linalg import block_diag, circulant

from scatterfill.arrays import Array, namespace, on
from scatterfill.physics import circle
from scatterfill.shapes.curves import sample


@dataclass(frozen=True)
class Boundary:
    """Nodes [scene, node] and the derivatives of z with respect to the node's index."""

    z: Array
    dz: Array
    ddz: Array
    counts: tuple[int, ...]  # nodes on each obstacle of a scene
    graded: bool = False  # whether the nodes crowd into corners

    @classmethod
    def on(cls, curves: Array, count: int) -> Self:
        z, dz, ddz = (sample(curves, count, n) * (2 * np.pi / count) ** n for n in range(3))
        return cls(z, dz, ddz, (count,))

    def on_device(self, device: str) -> Self:
        return replace(self, z=on(device, self.z), dz=on(device, self.dz), ddz=on(device, self.ddz))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        xp = namespace(parts[0].z)
        z, dz, ddz = (xp.concatenate([getattr(part, name) for part in parts], -1) for name in ("z", "dz", "ddz"))
        return cls(z, dz, ddz, sum((part.counts for part in parts), ()), any(part.graded for part in parts))


def _circulants(columns: list[np.ndarray]) -> np.ndarray:
    """A block-diagonal matrix with one circulant block for each first column."""
    blocks = [circulant(column) for column in columns]
    return blocks[0] if len(blocks) == 1 else block_diag(*blocks)


@lru_cache(maxsize=32)
def _log_column(count: int) -> np.ndarray:
    m = abs(np.fft.fftfreq(count, 1 / count))
    chords = np.r_[2 * np.pi / count, 2 * np.sin(circle(count)[1:] / 2)]
    return -count * np.fft.ifft(np.r_[0, 1 / m[1:]]).real - 2 * np.log(chords)


def log_weights(counts: tuple[int, ...]) -> np.ndarray:
    """What Kress's rule adds to log r² in the trapezoidal rule."""
    return _circulants([_log_column(count) for count in counts])


def differentiation(counts: tuple[int, ...]) -> np.ndarray:
    """The spectral derivative with respect to the node's index."""
    return _circulants([np.fft.ifft(2j * np.pi * np.fft.fftfreq(count)).real for count in counts])
