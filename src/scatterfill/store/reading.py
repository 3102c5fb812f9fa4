"""Read shards in bulk through Dask, checking every chunk."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import dask.array
import numpy as np
import zarr

from scatterfill.devices import cores
from scatterfill.errors import ScatterfillError
from scatterfill.measurement.acquisition import Acquisition
from scatterfill.measurement.samples import Block
from scatterfill.store.integrity import FORMAT, DamagedShardError, check_seal


class _Checked:
    """An array of a shard that names the shard when a read fails. Zarr itself reads a lost chunk as NaN."""

    def __init__(self, shard: Path, name: str) -> None:
        self.shard = shard
        try:
            group = zarr.open_group(shard, mode="r")
            version, self.array = group.attrs["format_version"], zarr.open_array(shard / name, mode="r")
        except (ValueError, KeyError, TypeError, FileNotFoundError):
            raise DamagedShardError(shard, "its metadata is unreadable") from None
        if version != FORMAT:
            raise ScatterfillError(f"shard {shard} has format {version}, and this scatterfill reads format {FORMAT}")
        self.shape, self.dtype, self.ndim = self.array.shape, self.array.dtype, self.array.ndim

    def __getitem__(self, index: tuple[slice, ...]) -> np.ndarray:
        try:
            values = np.asarray(self.array[index])
        except ValueError:
            raise DamagedShardError(self.shard, f"a chunk of {self.array.basename} fails its checksum") from None
        if np.isnan(values[:, 0]).any():
            raise DamagedShardError(self.shard, f"a chunk of {self.array.basename} is missing")
        return values

    def lazy(self) -> dask.array.Array:
        return dask.array.from_array(self, self.array.chunks, name=False, meta=np.empty((0,) * self.ndim, self.dtype))


def verify(shard: Path) -> None:
    """Read all of a shard, and raise if it is damaged."""
    for name in "curve", "msr":
        _Checked(shard, name).lazy().sum().compute()


class StoredSamples:
    """The first `count` samples of a run of shards."""

    def __init__(self, shards: Sequence[Path], count: int, acquisition: Acquisition) -> None:
        for shard in shards:
            check_seal(shard)
        self.acquisition = acquisition
        self.curves, self.msr = (
            dask.array.concatenate([_Checked(shard, name).lazy() for shard in shards])[:count]
            for name in ("curve", "msr")
        )
        if len(self.msr) < count:
            raise ScatterfillError(f"the shards hold {len(self.msr)} samples, not {count}")

    def __len__(self) -> int:
        return len(self.msr)

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        stop = len(self) if stop is None else min(stop, len(self))
        edges = np.cumsum(self.msr.chunks[0])[1::2]  # two chunks at a time: fast, and small in memory
        for first, last in pairwise([start, *edges[(edges > start) & (edges < stop)], stop]):
            curves, msr = dask.array.compute(self.curves[first:last], self.msr[first:last], num_workers=cores())
            yield Block(self.acquisition.observe(msr), msr, curves)
