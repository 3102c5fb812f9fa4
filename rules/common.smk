import sys
import time
from pathlib import Path

from snakemake.exceptions import WorkflowError

from scatterfill.errors import ScatterfillError
from scatterfill.study import endings, resources
from scatterfill.study.config import validate
from scatterfill.study.damage import damaged_shards
from scatterfill.study.launch import job_environment
from scatterfill.study.plan import (
    FIGURES,
    HEADLINE,
    METRICS,
    MODEL,
    MOTIVATION,
    NETWORK,
    SCORES,
    SHAPES,
    SHARD,
    TABLES,
    Plan,
)

try:
    settings = validate(config)
except ScatterfillError as error:
    raise WorkflowError(str(error)) from None
plan, started = Plan(settings), time.time()

if workflow.is_main_process:
    for message in damaged_shards(plan.jobs, repair=not workflow.output_settings.dryrun):
        logger.warning(message)

shell.prefix("set -euo pipefail; " + job_environment())


wildcard_constraints:
    key=r"[\w.+-]+",
    rows=r"\d+-\d+",
    study="|".join(settings.studies),
    experiment=r"(?!motivation|headline)[\w-]+",


def script(name):
    return str(Path(workflow.basedir, "scripts", f"{name}.py"))


def planned(pattern, attribute):
    """An input or parameter function. A job's `json` and `source` are its parameters, so changing either reruns it."""
    return lambda wildcards: getattr(plan.job(pattern, wildcards), attribute)


def memory(pattern):
    return lambda wildcards, attempt: resources.mem_mb(plan.job(pattern, wildcards).spec, settings, attempt)


def minutes(pattern):
    return lambda wildcards, attempt: resources.minutes(plan.job(pattern, wildcards).spec, settings, attempt)


def gpus(wildcards):
    return resources.gpus(plan.job(NETWORK, wildcards).spec, settings)


def launcher(wildcards):
    return (
        f"python -m torch.distributed.run --standalone --nproc-per-node {gpus(wildcards)}"
        if gpus(wildcards) > 1
        else "python"
    )


def provenance(wildcards):
    return plan.provenance(NETWORK.format(**wildcards))


def training_threads(wildcards):
    """The networks of a study share the cores."""
    return min(16, max(1, workflow.cores // plan.peers(NETWORK.format(**wildcards))))


def print_headlines():
    print(endings.headlines(settings.studies, started))


def print_errors():
    print(endings.errors(started), file=sys.stderr)
