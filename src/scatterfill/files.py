"""Atomic output: a path holds either its old content or the complete new one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def staging_folder(path: Path) -> Path:
    """A new hidden folder beside `path`, from which a rename is atomic."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f".{path.name}.partial-", dir=path.parent))


def clear_staging(path: Path) -> None:
    """Remove what killed writers of `path` left behind. Only for a caller that is its sole writer."""
    for folder in path.parent.glob(".*.partial-*"):
        if folder.name.startswith(f".{path.name}.partial-"):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path of the same name, and move it to `path` if the block succeeds."""
    folder = staging_folder(path)
    try:
        yield folder / path.name
        (folder / path.name).replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
