"""Running every model to its end, and stopping cleanly on Ctrl-C or a signal."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from harness._util.errors import INTERRUPTED
from harness.experiment.order import interleaved
from harness.experiment.runner.batches import Batches
from harness.experiment.runner.budget import Budget
from harness.experiment.runner.jobs import Job
from harness.experiment.runner.live import LiveCalls
from harness.experiment.runner.model_runner import ModelRunner
from harness.experiment.runner.progress import notify, progress
from harness.experiment.runner.recorder import Recorder
from harness.experiment.runner.throttle import Throttle


@dataclass(frozen=True)
class Limits:
    """How a run may spend."""

    concurrency: int
    """Calls at a time, for each endpoint."""
    max_cost: float
    batch: bool


def ask_all(
    jobs: list[Job], prompts: Callable[[str], str], recorder: Recorder, limits: Limits
) -> dict[str, str]:
    """Ask every job's trials. Gives the reason for each model that stopped early.

    Coders come last, so that a cap goes to the answers first.
    """
    stopped = _ask_together([job for job in jobs if not job.is_coder], prompts, recorder, limits)
    coders, logged = [], recorder.logged
    for job in (job for job in jobs if job.is_coder):
        due = [
            trial for trial in job.trials if logged.is_due(trial) and not logged.twins(trial.cell)
        ]
        if due or job.open_batches:
            coders.append(replace(job, trials=due))
    if INTERRUPTED in stopped.values():
        return stopped | {job.label: INTERRUPTED for job in coders}
    return stopped | _ask_together(coders, prompts, recorder, limits)


def _ask_together(
    jobs: list[Job], prompts: Callable[[str], str], recorder: Recorder, limits: Limits
) -> dict[str, str]:
    if not jobs:
        return {}
    session = _Session(jobs, prompts, recorder, limits)
    # A loop in a thread of its own also works inside Jupyter's, and leaves Ctrl-C to this thread.
    total = sum(len(job.trials) for job in jobs)
    with _on_termination(session.wind_down), progress(total) as show, ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(asyncio.run, session.run())
            while not running.done():
                try:
                    wait([running], timeout=0.5)
                    with suppress(OSError):  # A write that fails reports itself.
                        recorder.sync()
                    show(*session.standing())
                except KeyboardInterrupt:
                    session.interrupt()
        except BaseException:
            # Leaving the pool waits for the loop, which would go on spending.
            session.wind_down()
            raise
        running.result()
    return {runner.job.label: runner.stopped for runner in session.runners if runner.stopped}


@contextmanager
def _on_termination(action: Callable[[], None]) -> Iterator[None]:
    """Run `action` on SIGTERM and SIGHUP, unless `nohup` or the caller has dealt with them."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in numbers if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda *_: action())
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


class _Session:
    def __init__(
        self, jobs: list[Job], prompts: Callable[[str], str], recorder: Recorder, limits: Limits
    ) -> None:
        self._jobs, self._prompts, self._recorder, self._limits = jobs, prompts, recorder, limits
        self.budget = Budget(limits.max_cost, recorder.logged.spent)
        self.runners: list[ModelRunner] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._interrupts = 0

    async def run(self) -> None:
        self.runners = [
            ModelRunner(job, self._prompts, self._recorder, self.budget) for job in self._jobs
        ]
        self._loop = asyncio.get_running_loop()
        throttles: dict[tuple[str, str], Throttle] = {}
        for runner in self.runners:
            account = runner.job.access.endpoint, runner.provider.base_url_variable
            throttle = throttles.setdefault(account, Throttle(self._limits.concurrency))
            runner.spawn(self._ask(runner, throttle))
        if self._interrupts:
            self._stop()
        await asyncio.gather(*map(self._finish, self.runners))

    def standing(self) -> tuple[int, int, float]:
        """Answers so far, answers to come, and dollars spent."""
        # A batch from an earlier run can hold trials that this one does not ask for.
        done = {runner: min(runner.valid, len(runner.job.trials)) for runner in self.runners}
        to_come = sum(
            len(runner.job.trials) - done[runner] for runner in done if not runner.stopped
        )
        return sum(done.values()), to_come, self.budget.spent

    async def _finish(self, runner: ModelRunner) -> None:
        await runner.join()
        if runner.stopped and any(other.tasks and not other.stopped for other in self.runners):
            runner.notify(f"stopped, while the other models go on: {runner.stopped}")

    async def _ask(self, runner: ModelRunner, throttle: Throttle) -> None:
        job = runner.job
        if job.open_batches:
            runner.notify(f"collecting {len(job.open_batches)} batch(es) submitted earlier.")
            await Batches(runner).collect_open(job.open_batches)
        unsettled = [trial for trial in job.trials if not self._recorder.logged.is_settled(trial)]
        trials = interleaved(unsettled, job.has_readings)
        if self._limits.batch:
            await Batches(runner).ask(trials)
        else:
            LiveCalls(runner, trials, throttle, self._limits.concurrency).start()

    def wind_down(self) -> None:
        """As the first Ctrl-C, however often it comes: a closing terminal hangs up twice."""
        if not self._interrupts:
            self.interrupt()

    def interrupt(self) -> None:
        self._interrupts += 1
        if self._loop:
            with suppress(RuntimeError):  # The loop has just closed.
                self._loop.call_soon_threadsafe(self._stop)

    def _stop(self) -> None:
        for runner in self.runners:
            runner.stop(INTERRUPTED, abandon=self._interrupts > 1)
        if self._interrupts == 1 and (
            calls := sum(len(runner.calls_in_flight) for runner in self.runners)
        ):
            notify(f"Waiting for {calls} call(s) in flight. Ctrl-C again abandons them, paid for.")
