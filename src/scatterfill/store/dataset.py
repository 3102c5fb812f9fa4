"""What determines a dataset."""

from typing import Literal

from scatterfill.physics import Physics
from scatterfill.settings import Settings, digest
from scatterfill.shapes.families import AnyFamily


class Shapes(Settings):
    family: AnyFamily
    seed: int
    stream: Literal["train", "test"]
    centred: bool = False

    @property
    def key(self) -> str:
        return f"{self.family.name}-{self.stream}-{digest(self)}"


class Dataset(Settings):
    shapes: Shapes
    physics: Physics
    directions: int
    tolerance: float

    @property
    def key(self) -> str:
        return f"{self.shapes.family.name}-{self.shapes.stream}-k{self.physics.k:g}-{digest(self)}"


class ShapeShard(Settings):
    shapes: Shapes
    start: int
    stop: int


class Shard(Settings):
    dataset: Dataset
    start: int
    stop: int
