"""Draw one experiment's figures."""

from scatterfill.figures.experiment import write_figures
from scatterfill.study.script import run

run(write_figures)
