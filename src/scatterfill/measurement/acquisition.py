"""How a measurement is taken: everything about it except the measured values."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from scatterfill.physics import Physics


@dataclass(frozen=True, eq=False)
class Acquisition:
    """Rows are the directions in which the incident waves travel, columns the observation directions."""

    physics: Physics
    incident: np.ndarray
    observation: np.ndarray
    mask: np.ndarray  # true where an entry is measured
    phased: bool = True
    source_radius: float | None = None
    receiver_radius: float | None = None

    def observe(self, msr: np.ndarray) -> np.ndarray:
        """The measured entries of complete matrices, one vector for each."""
        entries = msr[..., self.mask]
        return entries if self.phased else abs(entries)

    def spread(self, entries: np.ndarray, missing: float = np.nan) -> np.ndarray:
        """Vectors of measured entries laid out as matrices."""
        matrices = np.full((*entries.shape[:-1], *self.mask.shape), missing, entries.dtype)
        matrices[..., self.mask] = entries
        return matrices

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        return replace(
            self, incident=self.incident[rows], observation=self.observation[columns], mask=self.mask[rows][:, columns]
        )

    def trimmed(self) -> Self:
        """The same measured entries, without the rows and columns that hold none."""
        return self.subset(self.mask.any(1), self.mask.any(0))

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"physics": vars(self.physics), "mask": self.mask.astype(int)}
        return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in fields.items()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        arrays = {name: np.array(fields[name]) for name in ("incident", "observation")}
        typed: dict[str, Any] = {"physics": Physics(**fields["physics"]), "mask": np.array(fields["mask"], bool)}
        return cls(**(fields | arrays | typed))
