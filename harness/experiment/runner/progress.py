"""Progress on stderr: a live bar in a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta

from harness._util.output import tell

_SECONDS_BETWEEN_LINES = 10
_QUIET_SECONDS = 30


def notify(message: str) -> None:
    """A notice that never disturbs the run. Ctrl-C also ends a `tee` that was reading it."""
    with suppress(OSError):
        tell(message)


def duration(seconds: float) -> str:
    """As 0:01:30."""
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def progress(total: int) -> Iterator[Callable[[int, int, float], None]]:
    """Gives a function to call with the answers so far, those to come and the dollars spent."""
    started = changed = last_line = time.monotonic()
    shown, bar = 0, None

    def show(done: int, to_come: int, spent: float) -> None:
        nonlocal shown, changed, last_line
        now = time.monotonic()
        if done != shown:
            shown, changed = done, now
        text = f"{done:,} of {total:,} answered, ${spent:.2f} spent"
        if now - changed >= _QUIET_SECONDS:
            text += f", nothing new for {duration(now - changed)}"
        elif done and to_come:
            text += f", about {duration((now - started) / done * to_come)} left"
        if bar:
            bar.update(task, completed=done, description=text)
        # Lines thin out while nothing happens, since a batch can take a day.
        elif now - last_line >= max(_SECONDS_BETWEEN_LINES, last_line - changed):
            last_line = now
            notify(text)

    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        columns = BarColumn(bar_width=20), "{task.description}"
        bar = Progress(*columns, console=Console(stderr=True), transient=True)
        task = bar.add_task("", total=total)
    with bar or nullcontext():
        yield show
