"""One shard of shapes."""

from pathlib import Path

import numpy as np

from scatterfill.files import atomic
from scatterfill.store.dataset import ShapeShard


def write_shapes(shard: ShapeShard, output: Path) -> None:
    shapes = shard.shapes
    with atomic(output) as draft:
        np.save(draft, shapes.family.sample(shapes.seed, shapes.stream, shard.start, shard.stop, shapes.centred))
