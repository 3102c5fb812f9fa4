"""Write a study's metrics and headline table."""

from scatterfill.study.script import run
from scatterfill.study.summary import write_summary

run(write_summary)
