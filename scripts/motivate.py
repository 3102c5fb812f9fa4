"""Draw the motivating figures."""

from scatterfill.figures.motivation import write_motivation
from scatterfill.study.script import run

run(write_motivation)
