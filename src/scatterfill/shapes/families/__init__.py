"""Random families of shapes. A module here with a subclass of `Family` is a family that config.yaml can name."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from scatterfill.arrays import batches
from scatterfill.settings import Plugin
from scatterfill.shapes import curves

STREAMS = {"train": 0, "test": 1}


class Family(Plugin):
    free_centre: ClassVar[bool] = False

    @property
    @abstractmethod
    def draws(self) -> int:
        """How many uniform numbers make one shape."""

    @abstractmethod
    def shapes(self, uniforms: np.ndarray) -> np.ndarray:
        """Simple counter-clockwise curves (see `curves`), one from each row of numbers in (0, 1)."""

    def sample(self, seed: int, stream: str, start: int, stop: int, centred: bool = False) -> np.ndarray:
        """Shapes `start` to `stop` of a stream. Each depends only on the seed, the stream and its own index."""
        blocks = -(-self.draws // 4)  # one step of Philox's counter gives four numbers
        parts = []
        for rows in batches(np.arange(start, stop), 1000):
            bits = np.random.Philox(key=[seed, STREAMS[stream]], counter=int(rows[0]) * blocks)
            uniforms = np.random.Generator(bits).random((len(rows), 4 * blocks))
            shapes = self.shapes(uniforms[:, : self.draws].clip(1e-16, None))
            parts.append(curves.moved(shapes, -curves.centroid(shapes)) if centred else shapes)
        return np.concatenate(parts)


AnyFamily = Annotated[SerializeAsAny[Family], BeforeValidator(Family.build)]
