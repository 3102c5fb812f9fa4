"""Simulated far fields of the broad family, from which the training samples of any acquisition follow."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from scatterfill.arrays import as_real, batches
from scatterfill.devices import in_threads
from scatterfill.errors import ScatterfillError
from scatterfill.files import atomic
from scatterfill.inversion.series import Sampler
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.samples import Block
from scatterfill.ondemand.cache import cached
from scatterfill.physics import Physics, circle, translation
from scatterfill.progress import progress
from scatterfill.settings import digest
from scatterfill.shapes import curves
from scatterfill.shapes.families.broad import Broad
from scatterfill.solver import harmonics
from scatterfill.solver.batch import Solver
from scatterfill.solver.waves import Waves

FAMILY = Broad(small=0.15, offset=0)
SHAPES, TOLERANCE, OFFSET, BLOCK = 16_000, 1e-3, 0.5, 500
FORMAT = 1


def _simulate(physics: Physics, path: Path) -> None:
    shapes = FAMILY.sample(0, "train", 0, SHAPES)
    waves = Waves(circle(int(harmonics.enough_directions(physics.k * max(FAMILY.radius), TOLERANCE))))
    solver, msr = Solver(physics, waves, waves), np.empty((SHAPES, len(waves), len(waves)), np.complex64)
    with progress("simulating", SHAPES) as advance:

        def solve(rows: np.ndarray) -> None:
            msr[rows] = solver.far_fields(shapes[rows], TOLERANCE, complex64=True)
            advance(len(rows), "")

        in_threads(solve, [(rows,) for rows in batches(np.arange(SHAPES), 1000)])
    with atomic(path) as draft:
        draft.write_bytes(save({"curves": as_real(shapes), "msr": msr}))


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise ScatterfillError(f"{path} is unreadable ({error})") from None


class BankSamples:
    """`count` samples: the bank's shapes again and again, each time turned and, for phased data, moved."""

    def __init__(self, acquisition: Acquisition, count: int) -> None:
        self.acquisition, self.count, physics = acquisition, count, acquisition.physics
        name = f"simulations-{digest(FORMAT, FAMILY, SHAPES, vars(physics))}.safetensors"
        bank = cached(name, _read, lambda path: _simulate(physics, path))
        self.curves, self.msr = bank["curves"].view(complex), bank["msr"]
        room = 0.8 * acquisition.inner_radius
        self.offset = min(OFFSET, room / 5) * acquisition.phased
        self.usable = np.flatnonzero(curves.reach(self.curves) + self.offset < room)
        if not len(self.usable):
            raise ScatterfillError(
                "the antennas are within a tenth of a wavelength of the centre; check k and the radii"
            )
        self.directions = int(harmonics.enough_directions(physics.k * (max(FAMILY.radius) + self.offset), TOLERANCE))
        self.sampler = Sampler(acquisition, self.directions)

    def __len__(self) -> int:
        return self.count

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        stop = min(stop or self.count, self.count)
        for first in range(start - start % BLOCK, stop, BLOCK):
            block, part = self._block(first), slice(max(start - first, 0), stop - first)
            yield Block(*(array[part] for array in block))

    def _block(self, first: int) -> Block:
        rng, angles = np.random.default_rng(first), circle(self.directions)
        rows, turn = self.usable[np.arange(first, first + BLOCK) % len(self.usable)], rng.uniform(0, 2 * np.pi)
        shifts = self.offset * np.sqrt(rng.random(BLOCK)) * np.exp(2j * np.pi * rng.random(BLOCK))
        msr = harmonics.resampled(self.msr[rows], self.directions, turn)
        msr *= translation(self.acquisition.physics.k, shifts, angles, angles)
        turned = self.curves[rows] * np.exp(1j * turn * (1 - curves.modes(self.curves)))  # c_1 stays real
        return Block(self.sampler(msr), msr, curves.moved(turned, shifts))
