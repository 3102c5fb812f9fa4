"""NumPy's .npz archives. Nothing is ever unpickled."""

import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from scatterfill.errors import ScatterfillError
from scatterfill.formats.arrays import interpret
from scatterfill.formats.source import Fields, Options, check_array, decoding, wanted


def read(path: Path, options: Options) -> Fields:
    with path.open("rb") as file:
        if file.read(1) == b"\x80":
            raise ScatterfillError("this is a pickle, and pickled objects are never loaded; use numpy.savez")
        with decoding("a .npz file"), zipfile.ZipFile(file) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            arrays = {key: _array(archive, key, f"{name}.npy") for key, name in wanted(names).items()}
    return interpret(arrays, options)


def _array(archive: zipfile.ZipFile, key: str, member: str) -> np.ndarray:
    with archive.open(member) as file:
        header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(file)
        if dtype.hasobject:
            raise ScatterfillError(f"{key} holds pickled objects (such as None), which are never loaded")
        check_array(key, shape, dtype.itemsize)
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def write(path: Path, fields: Fields) -> None:
    arrays: Fields = {name: np.asarray(value) for name, value in fields.items()}
    if pickled := [name for name, array in arrays.items() if array.dtype.hasobject]:
        raise TypeError(f"not plain arrays: {pickled}")
    with path.open("wb") as file:
        np.savez(file, **arrays)
