"""Compute one shard of far fields with MPI ranks."""

import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from threadpoolctl import threadpool_limits
from zarr.codecs import Crc32cCodec

from scatterfill.arrays import batches
from scatterfill.devices import node_name
from scatterfill.errors import ScatterfillError
from scatterfill.files import clear_staging, staging_folder
from scatterfill.physics import circle
from scatterfill.shapes.curves import modes
from scatterfill.solver.batch import Solver
from scatterfill.solver.waves import Waves
from scatterfill.store.dataset import Dataset, Shard
from scatterfill.store.integrity import FORMAT, seal

CHUNK_ENTRIES = 250 * 90 * 90
CHUNKS_PER_SOLVE = 8  # larger batches solve faster, smaller chunks read with less memory


def _create(path: Path, dataset: Dataset, curves: np.ndarray, start: int) -> None:
    physics, count = dataset.physics, dataset.directions
    described = {"k": physics.k, "bc": physics.bc, "tolerance": dataset.tolerance, "dataset": dataset.model_dump_json()}
    impedance = {} if physics.impedance is None else {"impedance": physics.impedance}
    group = zarr.create_group(path, attributes={"format_version": FORMAT, **described, **impedance})
    # Far fields do not compress, so each chunk only gets a checksum.
    shared: dict[str, Any] = {"compressors": Crc32cCodec(), "config": {"write_empty_chunks": True}}
    axes = {"sample": start + np.arange(len(curves)), "mode": modes(curves), "incident": circle(count)}
    for name, values in (axes | {"observation": circle(count)}).items():
        group.create_array(name, data=values, chunks=values.shape, dimension_names=[name], **shared)
    group.create_array("curve", data=curves, chunks=curves.shape, dimension_names=["sample", "mode"], **shared)
    group.create_array(
        "msr",
        shape=(len(curves), count, count),
        chunks=(max(1, min(CHUNK_ENTRIES // count**2, -(-len(curves) // 8))), count, count),
        dtype="complex64" if dataset.shapes.stream == "train" else "complex128",
        fill_value=complex(np.nan, np.nan),
        dimension_names=["sample", "incident", "observation"],
        **shared,
    )
    # Zarr warns that consolidation is not yet in its standard, but xarray expects it.
    with warnings.catch_warnings(action="ignore"):
        zarr.consolidate_metadata(path)


def _fill(path: Path, dataset: Dataset, curves: np.ndarray, rank: int, ranks: int) -> None:
    """Solve this rank's share. Two writers of one chunk would lose rows silently, so ranks own whole chunks."""
    msr = zarr.open_array(path / "msr", mode="r+").with_config({"write_empty_chunks": True})
    waves, size = Waves(circle(dataset.directions)), msr.chunks[0]
    solver = Solver(dataset.physics, waves, waves)
    own = np.array_split(np.arange(-(-len(curves) // size)), ranks)[rank]
    # Fresh memory is slow, so one buffer serves throughout, and Zarr is given one chunk at a time to copy.
    buffer = np.empty((CHUNKS_PER_SOLVE * size, *solver.shape), msr.dtype)
    for chunks in batches(own, CHUNKS_PER_SOLVE):
        start = chunks[0] * size
        some = curves[start : start + len(chunks) * size]
        for solution in solver.solutions(some, dataset.tolerance, complex64=msr.dtype == np.complex64):
            buffer[solution.rows] = solution.msr
        for row in range(0, len(some), size):
            msr[start + row : start + row + size] = buffer[: len(some)][row : row + size]


def write_shard(shard: Shard, path: Path, shapes: Path, ranks: int = 1) -> None:
    """Every rank calls this. The shard appears at `path` only when all of it is written."""
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    if world.size != ranks:
        raise ScatterfillError(
            f"this job should have {ranks} MPI ranks but has {world.size}. If each process is rank 0 of 1, the "
            "launcher and the MPI library do not match: see 'mpi' in the profile"
        )
    print(f"rank {world.rank} of {ranks} on {node_name()}\n", end="", flush=True)  # one write, so lines stay whole
    draft, dataset, curves = path, shard.dataset, np.load(shapes)
    if world.rank == 0:
        clear_staging(path)
        draft = staging_folder(path) / path.name
        _create(draft, dataset, curves, shard.start)
    draft = world.bcast(draft)
    try:
        with threadpool_limits(1):
            _fill(draft, dataset, curves, world.rank, ranks)
    except OSError:
        shutil.rmtree(draft.parent, ignore_errors=True)  # on a full disk, give the space back
        raise
    world.barrier()
    if world.rank == 0:
        seal(draft)
        shutil.rmtree(path, ignore_errors=True)
        draft.rename(path)
        draft.parent.rmdir()
