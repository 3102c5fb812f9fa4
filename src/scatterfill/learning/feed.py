"""Shuffled batches under a memory cap."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save

from scatterfill.learning.run import Run
from scatterfill.measurement.samples import Block, Samples, gather

Batch = dict[str, torch.Tensor]
PIECE = 500  # windows are random sets of runs of this many samples


class Feed:
    """Holds the encoded samples on the device if they fit, and otherwise one window of them at a time."""

    def __init__(self, samples: Samples, encode: Callable[[Block], Batch], run: Run) -> None:
        self.samples, self.encode, self.device = samples, encode, run.device
        first = gather(samples, 1)
        self.template = encode(first)
        size = sum(tensor.nbytes for tensor in self.template.values())
        self.pieces = np.arange(0, len(samples), PIECE)
        self.per_window = max(1, int(run.memory_mb * 1e6 / (size * PIECE)))
        self.window = {
            name: tensor.new_empty((min(len(samples), self.per_window * PIECE), *tensor.shape[1:]), device=run.device)
            for name, tensor in self.template.items()
        }
        self.resident, self.scratch = self.per_window >= len(self.pieces), None
        if self.resident:
            self._load(self.pieces)
        elif 4 * size < first.msr.nbytes:  # encoded samples are so small that keeping them beats encoding them again
            self.scratch = tempfile.TemporaryDirectory(prefix="scatterfill-")

    def _piece(self, start: int) -> Iterator[Batch]:
        encoded = map(self.encode, self.samples.blocks(start, start + PIECE))
        if self.scratch is None:
            return encoded
        if not (file := Path(self.scratch.name, str(start))).exists():
            parts = list(encoded)
            file.write_bytes(save({name: torch.cat([part[name] for part in parts]) for name in self.template}))
        return iter([load(file.read_bytes())])

    def _load(self, pieces: np.ndarray) -> int:
        filled = 0
        for start in pieces:
            for part in self._piece(start):
                for name, tensor in part.items():
                    self.window[name][filled : filled + len(tensor)] = tensor
                filled += len(tensor)
        return filled

    def epoch(self, batch_size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Every sample once, but for less than a batch of each window: all batches are the same size."""
        order = rng.permutation(self.pieces)
        for pieces in np.array_split(order, -(-len(order) // self.per_window)):
            count = len(self.samples) if self.resident else self._load(pieces)
            shuffled = torch.as_tensor(rng.permutation(count), device=self.device)
            for rows in shuffled.split(batch_size)[: max(1, count // batch_size)]:
                yield {name: tensor[rows] for name, tensor in self.window.items()}
