"""Run the workflow from an installed package, in any folder."""

import shutil
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").exists() else PACKAGE.parents[1]  # a wheel, or a checkout


def launch(arguments: list[str]) -> int:
    """The files that users edit are copied here, unless they exist."""
    if not Path("config.yaml").exists():
        shutil.copy(WORKFLOW / "config.yaml", "config.yaml")
    for profile in "local", "slurm":
        if not Path(profile).exists():
            shutil.copytree(WORKFLOW / "profiles" / profile, profile)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    return subprocess.call([*command, *(arguments or ["--cores", "all"])])
