"""What methods learn from, wherever it is kept."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from scatterfill.measurement.acquisition import Acquisition


class Block(NamedTuple):
    entries: np.ndarray  # [sample, measured entry]
    msr: np.ndarray  # the full far fields, on equally spaced angles
    curves: np.ndarray


class Samples(Protocol):
    acquisition: Acquisition

    def __len__(self) -> int: ...

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        """Consecutive samples, a few hundred at a time."""


def gather(samples: Samples, stop: int) -> Block:
    """The first samples in one block."""
    return Block(*map(np.concatenate, zip(*samples.blocks(0, stop), strict=True)))
