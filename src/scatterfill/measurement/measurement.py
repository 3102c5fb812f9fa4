"""One multi-static response matrix and its set-up."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scatterfill.measurement.acquisition import Acquisition
from scatterfill.physics import Physics, circle


@dataclass(eq=False)
class Measurement:
    """`msr[i, j]` belongs to `incident[i]` and `observation[j]`. NaN marks a gap; a real array holds moduli."""

    msr: np.ndarray
    k: float
    incident: np.ndarray
    observation: np.ndarray
    bc: str = "soft"
    impedance: float | None = None
    source_radius: float | None = None
    receiver_radius: float | None = None
    noise: float | None = None  # relative error of the entries, where it is known

    @property
    def acquisition(self) -> Acquisition:
        return Acquisition(
            Physics(self.k, self.bc, self.impedance),
            self.incident,
            self.observation,
            ~np.isnan(self.msr),
            np.iscomplexobj(self.msr),
            self.source_radius,
            self.receiver_radius,
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.msr, dtype=dtype, copy=copy)
