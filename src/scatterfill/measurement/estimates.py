"""What a method makes of measurements."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Estimates:
    """One row for each measurement. Methods leave out what they cannot say."""

    msr: np.ndarray
    boundary: np.ndarray | None = None  # x + iy
    boundary_std: np.ndarray | None = None
    std: np.ndarray | None = None
    misfit: np.ndarray | None = None
    noise: np.ndarray | None = None
    error_estimate: np.ndarray | None = None
    explained: np.ndarray | None = None  # whether the boundary accounts for the data

    @classmethod
    def joined(cls, parts: list["Estimates"], order: np.ndarray | slice = slice(None)) -> "Estimates":
        known = [name for name, value in vars(parts[0]).items() if value is not None]
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts])[order] for name in known})
