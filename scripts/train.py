"""Train one network; under torchrun, every process runs this."""

from scatterfill.study.script import run
from scatterfill.study.training import train

run(train)
