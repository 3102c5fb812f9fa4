"""Write one experiment's tables."""

from scatterfill.study.script import run
from scatterfill.study.tables import write_tables

run(write_tables)
