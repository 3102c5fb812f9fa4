"""What the workflow prints last."""

from collections.abc import Iterable
from pathlib import Path

from scatterfill.study.plan import HEADLINE


def _recent(files: Iterable[Path], since: float) -> list[Path]:
    return [file for file in files if file.exists() and file.stat().st_mtime >= since]


def headlines(studies: Iterable[str], since: float) -> str:
    """For each study that this run worked on: its headline table if that is new, and where its files are."""
    lines = []
    for study in studies:
        if _recent(Path("results", study).glob("logs/**/*.log"), since):
            lines += [file.read_text("utf-8") for file in _recent([Path(HEADLINE.format(study=study))], since)]
            lines += [f"{kind.capitalize()}: results/{study}/{kind}" for kind in ("tables", "figures", "models")]
    return "\n" + "\n".join(lines)


def errors(since: float) -> str:
    """The errors that this run's jobs reported in their logs."""
    logs = _recent(Path("results").glob("*/logs/**/*.log"), since)
    lines = (line for log in logs for line in log.read_text("utf-8", "replace").splitlines())
    return "\n".join(dict.fromkeys(line for line in lines if line.startswith("error: ")))
