"""NumPy on the CPU, torch on a GPU: the few helpers that let one piece of array code serve both."""

import sys
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # numpy.ndarray or torch.Tensor


def namespace(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def on(device: str, array: np.ndarray) -> Array:
    """Move an array to a device. The CPU never needs torch."""
    if device == "cpu":
        return array
    import torch

    return torch.tensor(np.ascontiguousarray(array), device=device)


def like(other: Array, array: np.ndarray) -> Array:
    """Put a NumPy array where `other` lives."""
    return array if isinstance(other, np.ndarray) else namespace(other).tensor(array.copy(), device=other.device)


def host(array: Array) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    # Pinned memory is reused, and receives from a GPU many times faster than fresh pages do.
    return namespace(array).empty(array.shape, dtype=array.dtype, pin_memory=array.is_cuda).copy_(array).numpy()


def contiguous(array: Array) -> Array:
    return np.ascontiguousarray(array) if isinstance(array, np.ndarray) else array.resolve_conj().contiguous()


def single(array: Array) -> Array:
    return namespace(array).asarray(array, dtype=namespace(array).complex64)


def as_real(array: Array) -> Array:
    """Complex numbers as interleaved real and imaginary parts along the last axis; real ones as they are."""
    return contiguous(array).view(array.real.dtype)


def real_times(real: Array, matrices: Array) -> Array:
    """A real matrix times complex ones, at half the cost of a complex product."""
    return (real @ as_real(matrices)).view(matrices.dtype)


def energy(array: Array) -> Array:
    """The squared norm of each item of a batch."""
    flat = as_real(array).reshape(len(array), 1, -1)
    return (flat @ flat.mT)[:, 0, 0]


def batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Split into equal parts of at most `size`."""
    return np.array_split(rows, -(-len(rows) // max(size, 1))) if len(rows) else []
