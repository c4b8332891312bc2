"""Progress on stderr: a live bar in a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from harness._util.output import tell

_SECONDS_BETWEEN_LINES = 10
_QUIET_SECONDS = 30


def notify(message: str) -> None:
    """A notice that never disturbs the run. Ctrl-C also ends a `tee` that was reading it."""
    with suppress(OSError):
        tell(message)


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class _Status:
    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._started = self.changed = time.monotonic()

    def text(self, done: int, to_come: int, spent: float) -> str:
        now = time.monotonic()
        if done != self._done:
            self._done, self.changed = done, now
        text = f"{done:,} of {self._total:,} answered, ${spent:.2f} spent"
        if now - self.changed >= _QUIET_SECONDS:
            return f"{text}, nothing new for {duration(now - self.changed)}"
        if done and to_come:
            return f"{text}, about {duration((now - self._started) / done * to_come)} left"
        return text


@contextmanager
def progress(total: int) -> Iterator[Callable[[int, int, float], None]]:
    """Gives a function to call with the answers so far, those to come and the dollars spent."""
    status, last_line = _Status(total), time.monotonic()

    def write_line(done: int, to_come: int, spent: float) -> None:
        nonlocal last_line
        text = status.text(done, to_come, spent)
        # Lines thin out while nothing happens, since a batch can take a day.
        if time.monotonic() - last_line >= max(_SECONDS_BETWEEN_LINES, last_line - status.changed):
            last_line = time.monotonic()
            notify(text)

    if not sys.stderr.isatty():
        yield write_line
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = BarColumn(bar_width=20), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, to_come, spent: bar.update(
            task, completed=done, description=status.text(done, to_come, spent)
        )
