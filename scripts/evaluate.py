"""Score one method."""

from scatterfill.study.evaluation import evaluate
from scatterfill.study.script import run

run(evaluate)
