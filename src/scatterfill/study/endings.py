"""What the workflow prints last."""

from collections.abc import Iterable
from pathlib import Path

from scatterfill.study.plan import HEADLINE


def headlines(studies: Iterable[str], since: float) -> str:
    """The headline table of each study that this run worked on, and where its files are."""
    lines = []
    for study in studies:
        folder, headline = Path("results", study), Path(HEADLINE.format(study=study))
        if any(log.stat().st_mtime >= since for log in folder.glob("logs/**/*.log")):
            current = headline.exists() and all(t.stat().st_mtime < since for t in folder.glob("tables/*/"))
            if current or (headline.exists() and headline.stat().st_mtime >= since):
                lines.append(headline.read_text("utf-8"))
            lines += [f"{kind.capitalize()}: {folder / kind}" for kind in ("tables", "figures", "models")]
    return "\n" + "\n".join(lines)


def errors(since: float) -> str:
    """The errors that this run's jobs reported in their logs."""
    logs = (log for log in Path("results").glob("*/logs/**/*.log") if log.stat().st_mtime >= since)
    lines = (line for log in logs for line in log.read_text("utf-8", "replace").splitlines())
    return "\n".join(dict.fromkeys(line for line in lines if line.startswith("error: ")))
