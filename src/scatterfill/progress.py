"""Progress on standard error: a bar in a terminal, a line for each tenth in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TextColumn


@contextmanager
def progress(label: str, total: int, done: int = 0, quiet: bool = False) -> Iterator[Callable[[int, str], None]]:
    """Yields `advance(steps, note)`."""
    console, start = Console(stderr=True, quiet=quiet, markup=False, highlight=False), time.monotonic()
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with Progress(*columns, console=console, disable=not console.is_terminal, refresh_per_second=2) as bar:
        task = bar.add_task(label, total=total, completed=done, note="")

        def advance(steps: int, note: str) -> None:
            nonlocal done
            before, done = done, done + steps
            bar.update(task, completed=done, note=note)
            if bar.disable and 10 * done // total > 10 * before // total:
                console.print(
                    f"{label}: {100 * done // total} % after {time.monotonic() - start:.0f} s  {note}".rstrip()
                )

        yield advance
