"""A trained network on disk: one safetensors file whose header holds all that is needed to use it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from scatterfill.errors import ScatterfillError
from scatterfill.files import atomic
from scatterfill.measurement.acquisition import Acquisition

FORMAT = 1


@dataclass(frozen=True)
class Model:
    weights: dict[str, np.ndarray]
    acquisition: Acquisition
    method: dict[str, Any]  # its name and settings
    family: dict[str, Any]
    train_size: int
    losses: list[float]  # one for each epoch

    def save(self, path: Path) -> None:
        described = {name: value for name, value in vars(self).items() if name != "weights"}
        header = {"format_version": str(FORMAT), "model": json.dumps(described, default=Acquisition.to_json)}
        with atomic(path) as draft:
            draft.write_bytes(save({name: np.require(w, requirements="C") for name, w in self.weights.items()}, header))

    @classmethod
    def load(cls, path: Path, weights: bool = True) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                header = file.metadata()
                version, described = header["format_version"], header["model"]
                tensors = {name: file.get_tensor(name) for name in file.keys() if weights}  # noqa: SIM118
            if version == str(FORMAT):
                fields = json.loads(described)
                return cls(tensors, Acquisition.from_json(fields.pop("acquisition")), **fields)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ScatterfillError(f"{path} is not a readable scatterfill model ({error})") from None
        raise ScatterfillError(f"{path} has model format {version}, and this scatterfill reads format {FORMAT}")
