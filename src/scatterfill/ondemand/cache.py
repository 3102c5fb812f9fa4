"""Files in the user's cache folder that are made once, however many runs want them."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs

from scatterfill.errors import ScatterfillError
from scatterfill.files import clear_staging

Value = TypeVar("Value")


def cached(name: str, read: Callable[[Path], Value], write: Callable[[Path], None]) -> Value:
    """`write` is atomic, and `read` raises ScatterfillError on a file that is missing or damaged."""
    path = platformdirs.user_cache_path("scatterfill") / name
    with suppress(ScatterfillError):
        return read(path)
    from filelock import FileLock, Timeout

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_suffix(".lock"))  # the system frees it if its holder is killed
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"waiting for another run that is making {path}", file=sys.stderr)
            lock.acquire()
        try:
            with suppress(ScatterfillError):
                return read(path)
            clear_staging(path)
            write(path)
        finally:
            lock.release()
    except OSError as error:
        raise ScatterfillError(f"cannot write the cache {path}: {error.strerror}; set XDG_CACHE_HOME") from error
    return read(path)
