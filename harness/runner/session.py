"""Running every model's lane to its end, and stopping cleanly on Ctrl-C."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass

from harness.errors import INTERRUPTED
from harness.output import tell
from harness.runner.batches import Batches
from harness.runner.budget import Budget
from harness.runner.jobs import Job
from harness.runner.lane import Lane
from harness.runner.live import LiveCalls
from harness.runner.order import interleaved
from harness.runner.progress import progress
from harness.runner.recorder import Recorder
from harness.runner.throttle import Throttle


@dataclass(frozen=True)
class Limits:
    concurrency: int
    """Calls at a time, for each endpoint."""
    max_cost: float
    batch: bool


def ask_all(
    jobs: list[Job], prompts: Callable[[str], str], recorder: Recorder, limits: Limits
) -> dict[str, str]:
    """Ask every job's trials. Gives the reason for each model that stopped early."""
    session = _Session(jobs, prompts, recorder, limits)
    # A loop in a thread of its own also works inside Jupyter's, and leaves Ctrl-C to this thread.
    with ThreadPoolExecutor(1) as pool, progress(sum(len(job.trials) for job in jobs)) as show:
        running = pool.submit(asyncio.run, session.run())
        while not running.done():
            try:
                wait([running], timeout=0.5)
                with suppress(OSError):  # A write that fails reports itself.
                    recorder.sync()
                    show(sum(lane.valid for lane in session.lanes), session.budget.spent)
            except KeyboardInterrupt:
                session.interrupt()
        running.result()
    return {lane.job.label: lane.stopped for lane in session.lanes if lane.stopped}


class _Session:
    def __init__(
        self, jobs: list[Job], prompts: Callable[[str], str], recorder: Recorder, limits: Limits
    ) -> None:
        self._jobs, self._prompts, self._recorder, self._limits = jobs, prompts, recorder, limits
        self.budget = Budget(limits.max_cost, recorder.tally.spent)
        self.lanes: list[Lane] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._interrupts = 0

    async def run(self) -> None:
        self.lanes = [Lane(job, self._prompts, self._recorder, self.budget) for job in self._jobs]
        self._loop = asyncio.get_running_loop()
        throttles: dict[tuple[str, str], Throttle] = {}
        for lane in self.lanes:
            account = lane.job.access.endpoint, lane.provider.base_url_variable
            throttle = throttles.setdefault(account, Throttle(self._limits.concurrency))
            lane.spawn(self._ask(lane, throttle))
        if self._interrupts:
            self._stop()
        await asyncio.gather(*(lane.join() for lane in self.lanes))

    async def _ask(self, lane: Lane, throttle: Throttle) -> None:
        job = lane.job
        if job.open_batches:
            tell(f"{job.label}: collecting {len(job.open_batches)} batch(es) submitted earlier.")
            await Batches(lane).collect_open(job.open_batches)
        trials = interleaved([t for t in job.trials if not self._recorder.tally.is_answered(t)])
        if self._limits.batch:
            await Batches(lane).ask(trials)
        else:
            LiveCalls(lane, throttle).start(trials, self._limits.concurrency)

    def interrupt(self) -> None:
        self._interrupts += 1
        if self._interrupts == 1:
            tell("Stopping after the calls in flight. Ctrl-C again abandons them, though paid for.")
        if self._loop:
            with suppress(RuntimeError):  # The loop has just closed.
                self._loop.call_soon_threadsafe(self._stop)

    def _stop(self) -> None:
        for lane in self.lanes:
            lane.stop(INTERRUPTED, abandon=self._interrupts > 1)
