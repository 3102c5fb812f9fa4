"""Solve one shard; every MPI rank runs this."""

from scatterfill.store.writing import write_shard
from scatterfill.study.script import run

run(write_shard)
