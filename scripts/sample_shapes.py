"""Draw one shard of shapes."""

from scatterfill.store.sampling import write_shapes
from scatterfill.study.script import run

run(write_shapes)
