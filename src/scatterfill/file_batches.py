"""Retrieve several files in one call: check them all first, then share them among the cores."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from scatterfill import formats
from scatterfill.devices import cores
from scatterfill.errors import ScatterfillError
from scatterfill.formats.writing import PICTURES, SUFFIXES
from scatterfill.measurement.measurement import Measurement
from scatterfill.ondemand.models import from_study
from scatterfill.retrieving import plan, retrieve


def _outputs(files: list[Path], given: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """One file for one input; otherwise a folder of files that are named after the inputs."""
    paths = [given]
    if len(files) > 1 or given.is_dir():
        if given.suffix.lower() in suffixes and not given.is_dir():
            raise ScatterfillError(f"{given}: the output for several inputs is a folder, not a {given.suffix} file")
        paths = [given / (f.name if f.suffix.lower() in suffixes else f.stem + suffixes[0]) for f in files]
    sources: dict[str, Path] = {}
    for file, path in zip(files, paths, strict=True):
        formats.check_output(
            path, files if path.exists() else [folder for folder in files if folder.is_dir()], suffixes
        )
        if path.name.lower() in sources:
            raise ScatterfillError(f"{sources[path.name.lower()]} and {file} would both be written to {path}")
        sources[path.name.lower()] = file
    return paths


def _retrieve_one(options: dict[str, Any], measurement: Measurement, output: Path, picture: Path | None) -> str:
    result = retrieve(measurement, **options)
    formats.save(output, result)
    if picture:
        from scatterfill.figures.single import save_overview

        save_overview(picture, measurement, result)
    return f"{output}: {result.verdict}"


def retrieve_files(
    files: list[Path],
    output: Path,
    picture: Path | None,
    model: Path | None,
    reading: dict[str, Any],
    options: dict[str, Any],
) -> Iterator[str]:
    """Yields a line about each result once it is written."""
    outputs = _outputs(files, output, SUFFIXES)
    pictures = _outputs(files, picture, PICTURES) if picture else [None] * len(files)
    measurements, network = [formats.load(file, **reading) for file in files], from_study(model) if model else None
    for file, measurement in zip(files, measurements, strict=True):
        try:
            plan(measurement, network)
        except ScatterfillError as error:
            raise ScatterfillError(f"{file}: {error}") from None
    work, workers = partial(_retrieve_one, options | {"model": network}), min(cores(), len(files) // 2)
    if workers < 2:
        yield from map(work, measurements, outputs, pictures)
        return
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        yield from pool.map(work, measurements, outputs, pictures)
