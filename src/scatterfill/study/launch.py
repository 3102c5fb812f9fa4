"""Run the workflow from an installed package, in any folder."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").exists() else PACKAGE.parents[1]  # a wheel, or a checkout


def job_environment() -> str:
    """Shell code for the start of each job, which lets a conda environment find the checkout's package.

    This Python and its mpiexec go on the search path here and now, so that a conda environment still comes first.
    """
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    source = shlex.quote(str(PACKAGE.parent)).replace("{", "{{").replace("}", "}}")
    return f"export PYTHONPATH={source}${{{{PYTHONPATH:+:$PYTHONPATH}}}}; " if PACKAGE.parent.name == "src" else ""


def launch(arguments: list[str]) -> int:
    """The files that users edit are copied here, unless they exist."""
    if not Path("config.yaml").exists():
        shutil.copy(WORKFLOW / "config.yaml", "config.yaml")
    for profile in "local", "slurm":
        if not Path(profile).exists():
            shutil.copytree(WORKFLOW / "profiles" / profile, profile)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    return subprocess.call([*command, *(arguments or ["--cores", "all"])])
