"""The built wheel in a clean environment outside the checkout: the tutorial at full size, and the workflow."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from helpers import error
from workflows import ROOT, TINY

pytestmark = pytest.mark.installed


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    home, uv = tmp_path_factory.mktemp("installed"), os.environ.get("UV") or shutil.which("uv")
    for arguments in (
        ["build", "--wheel", "--out-dir", home],
        ["export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "--output-file", home / "locked.txt"],
        ["venv", "--python", sys.executable, home / "venv"],
    ):
        subprocess.run([uv, "--quiet", *arguments], cwd=ROOT, check=True, capture_output=True)
    install = [uv, "pip", "install", "--quiet", "--python", home / "venv", "--constraints", home / "locked.txt"]
    subprocess.run([*install, *home.glob("*.whl")], cwd=home, check=True)
    environment = {"PATH": f"{home}/venv/bin:/usr/bin:/bin", "HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}

    def run(script, folder):
        done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run.cache = home / "cache"
    return run


def test_the_tutorial(shell, tmp_path):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    printed = "".join(
        shell(code if kind == "sh" else f"python - <<'END'\n{code}END", tmp_path) for kind, code in blocks
    )
    assert "Good fit" in printed and (tmp_path / "overview.png").exists()
    assert error(np.load(tmp_path / "full.npz")["msr"], np.load(tmp_path / "kite.npz")["msr"]) < 0.03
    assert len(list(shell.cache.glob("scatterfill/model-*.safetensors"))) == 1


def test_the_workflow_in_an_empty_folder(shell, tmp_path):
    assert "far_fields" in shell("scatterfill workflow -n", tmp_path)
    assert (tmp_path / "slurm/config.yaml").exists()
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(TINY))
    assert "Figures: results/tiny/figures" in shell("scatterfill workflow --cores 2", tmp_path)
