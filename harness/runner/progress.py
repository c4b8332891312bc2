"""Progress on stderr: a live bar in a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from harness.output import tell

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(total: int) -> Iterator[Callable[[int, float], None]]:
    """Gives a function to call with the answers so far and the dollars spent."""
    start = last_line = time.monotonic()

    def status(done: int, spent: float) -> str:
        text = f"{done:,} of {total:,} answered, ${spent:.2f} spent"
        if not 0 < done < total:
            return text
        left = (time.monotonic() - start) / done * (total - done)
        return f"{text}, about {timedelta(seconds=round(left))} left"

    def write_line(done: int, spent: float) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            tell(status(done, spent))

    if not sys.stderr.isatty():
        yield write_line
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = BarColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, spent: bar.update(task, completed=done, description=status(done, spent))
