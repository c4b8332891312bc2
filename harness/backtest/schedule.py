"""Where each vintage is fitted: here while that is quicker, else on joblib's workers."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from harness._util.errors import HarnessError, InputError
from harness.backtest.checkpoint import Checkpoint
from harness.backtest.fitting import Fit, Task, fit_all
from harness.fits import source_hash
from harness.parallel import workers

Place = TypeVar("Place")

# Each new process spends about a second importing pandas, so less work than this is done here.
WORTH_WORKERS_SECONDS = 3.0


def fit_everywhere(
    places: Sequence[Place],
    task_at: Callable[[Place], Task | list[Fit]],
    checkpoint: Checkpoint,
    scheduler: str | None,
    jobs: int,
    progress: Callable[[int], object],
) -> tuple[list[Fit], int]:
    """The fits of every place, and how many of them the checkpoint already held.

    A place is read only when its turn comes. One that gives no task gives its failed fits.
    """
    unread = deque(places)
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

    with closing(_fit_tasks(tasks(), lambda: len(unread), scheduler, jobs)) as finished:
        for new in finished:
            checkpoint.keep(new)
            fits += new
            progress(len(fits) + len(reused))
    if not reused and not any(fit.origin for fit in fits):
        raise InputError(fits[-1].failure)
    return [*fits, *reused], len(reused)


def _fit_tasks(
    tasks: Iterator[Task], remaining: Callable[[], int], scheduler: str | None, jobs: int
) -> Generator[list[Fit], None, None]:
    """Each task's fits as they finish. `remaining()` is at most how many tasks are to come."""
    from joblib import Parallel, delayed, effective_n_jobs

    with workers(scheduler, jobs):
        if scheduler is None:
            alone = effective_n_jobs(None) == 1
            spent = 0.0
            for done, task in enumerate(tasks):
                # Processor time: on a busy machine the job is slow, but workers would not help.
                started = time.process_time()
                fits = fit_all(task)
                # The first task pays for imports, so it says nothing of the pace.
                spent += time.process_time() - started if done else 0
                yield fits
                to_come = spent / max(done, 1) * remaining()
                if done and not alone and remaining() > 1 and to_come >= WORTH_WORKERS_SECONDS:
                    break
            else:
                return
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
