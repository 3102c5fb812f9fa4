"""Run the workflow from an installed package, in any folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").exists() else PACKAGE.parents[1]  # a wheel, or a checkout


def share_environment() -> None:
    """Jobs use this Python and its mpiexec. If a conda environment goes in front, it finds the checkout's package."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if PACKAGE.parent.name == "src":
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))


def launch(arguments: list[str]) -> int:
    """The files that users edit are copied here, unless they exist."""
    if not Path("config.yaml").exists():
        shutil.copy(WORKFLOW / "config.yaml", "config.yaml")
    for profile in "local", "slurm":
        if not Path(profile).exists():
            shutil.copytree(WORKFLOW / "profiles" / profile, profile)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    return subprocess.call([*command, *(arguments or ["--cores", "all"])])
