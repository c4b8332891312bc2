"""Where each vintage is fitted: here while that is quicker, else on joblib's workers."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from harness._util.errors import HarnessError
from harness.fits import source_hash
from harness.fitting.checkpoint import Checkpoint
from harness.fitting.task import Fit, Task, fit_all

Place = TypeVar("Place")

# Each new process spends about a second importing pandas, so less work than this is done here.
WORTH_WORKERS_SECONDS = 3.0


def fit_everywhere(
    places: Iterable[Place],
    task_at: Callable[[Place], Task | list[Fit]],
    *,
    folder: Path | None = None,
    on_cluster: bool = False,
    progress: Callable[[int], object] = lambda done: None,
) -> tuple[list[Fit], int]:
    """The fits of every place, in any order, and how many of them `folder` already held.

    A place is read only when its turn comes. One that gives no task gives its failed fits.
    Workers are used only inside a block of `harness.parallel.workers`.
    """
    unread, checkpoint = deque(places), Checkpoint(folder)
    fits: list[Fit] = []
    reused: list[Fit] = []

    def tasks() -> Iterator[Task]:
        while unread:
            if isinstance(task := task_at(unread.popleft()), list):
                fits.extend(task)
                continue
            found = checkpoint.find(task)
            reused.extend(found.values())
            if missing := {k: v for k, v in task.methods.items() if k not in found}:
                yield replace(task, methods=missing)

    if on_cluster:
        finished = _fit_on_workers(tasks())
    else:
        finished = _fit_here_first(tasks(), lambda: len(unread))
    with closing(finished):
        for new in finished:
            checkpoint.keep(new)
            fits += new
            progress(len(fits) + len(reused))
    return [*fits, *reused], len(reused)


def _fit_here_first(
    tasks: Iterator[Task], remaining: Callable[[], int]
) -> Generator[list[Fit], None, None]:
    """Each task's fits as they finish. `remaining()` is at most how many tasks are to come."""
    spent = 0.0
    for done, task in enumerate(tasks):
        # Processor time: on a busy machine the job is slow, but workers would not help.
        started = time.process_time()
        fits = fit_all(task)
        seconds = time.process_time() - started
        yield fits
        if done == 0:
            continue  # The first task pays for imports, so it says nothing of the pace.
        spent += seconds
        to_come = spent / done * remaining()
        if remaining() > 1 and to_come >= WORTH_WORKERS_SECONDS and _has_workers():
            yield from _fit_on_workers(tasks)
            return


def _has_workers() -> bool:
    from joblib import effective_n_jobs

    return bool(effective_n_jobs(None) > 1)


def _fit_on_workers(tasks: Iterator[Task]) -> Generator[list[Fit], None, None]:
    from joblib import Parallel, delayed

    spread = Parallel(return_as="generator_unordered")
    yield from spread(delayed(_fit_on_worker)(task, source_hash("analysis")) for task in tasks)


def _fit_on_worker(task: Task, code: str) -> list[Fit]:
    from joblib import parallel_config

    if source_hash("analysis") != code:
        raise HarnessError(
            "A worker runs other code than this process. Install one version on all."
        )
    # The other cores have vintages of their own.
    with parallel_config("sequential"):
        return fit_all(task)
