"""Zarr folders, version 2 or 3, as plain zarr or xarray writes them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from scatterfill.errors import ScatterfillError
from scatterfill.formats.arrays import interpret, to_radians, unit_of
from scatterfill.formats.source import Fields, Options, check_array, decoding, wanted


def read(path: Path, options: Options) -> Fields:
    if not any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray")):
        raise ScatterfillError("this is a folder, but not a Zarr store")
    with decoding("a Zarr store"):
        root = zarr.open(store=path, mode="r")
        nodes = {"msr": root} if isinstance(root, zarr.Array) else dict(root.arrays())
        matrix = nodes[wanted(nodes)["msr"]]
        entries: Fields = {**root.attrs, **matrix.attrs, **nodes}
        arrays = {key: _value(key, entries[name], options) for key, name in wanted(entries).items()}
    axes = getattr(matrix.metadata, "dimension_names", None) or matrix.attrs.get("_ARRAY_DIMENSIONS")
    order = [str(axis).lower() for axis in np.ravel(np.array(axes))]
    if {"incident", "observation"} <= set(order) and order.index("observation") < order.index("incident"):
        options = replace(options, transpose=True)
    return interpret(arrays, options)


def _value(key: str, node: Any, options: Options) -> Any:
    if not isinstance(node, zarr.Array):
        return node
    if any("pickle" in type(codec).__name__.lower() for codec in (*node.filters, *node.compressors)):
        raise ScatterfillError(f"{key} holds pickled objects, which are never loaded")
    check_array(key, node.shape, node.dtype.itemsize)
    check_array(f"a chunk of {key}", node.chunks, node.dtype.itemsize)
    # A lost chunk reads as the fill value, which would pass for data unless it is NaN.
    if key == "msr" and node.nchunks_initialized < node.nchunks and not np.isnan(node.fill_value or 0):
        raise ScatterfillError("the store is truncated: chunks of msr are missing, and its fill value is not NaN")
    unit = str(node.attrs.get("units"))
    if key in ("incident", "observation") and unit_of(unit) and not options.angles:
        return to_radians(key, node[...], unit)
    return node[...]
