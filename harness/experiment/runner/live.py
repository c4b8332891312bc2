"""Asking trials one call at a time, many at once."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from heapq import heappop, heappush

from harness.experiment.runner.model_runner import MAX_ASKS, ModelRunner
from harness.experiment.runner.recorder import new_id, now
from harness.experiment.runner.throttle import Throttle
from harness.providers.base import Exchange, ExchangeError, response_timeout
from harness.providers.failures import as_failure
from harness.store.ledger import Sent
from harness.store.manifest import Trial, TrialKey

# Workers outnumber calls, so that those waiting to retry or for a warm cache leave no slot idle.
_WORKERS_PER_CALL = 4
# A broken link loses all that is in flight. Beyond that, each loss may be a call paid for.
_FURTHER_LOSSES = 8


class LiveCalls:
    """Workers that take one model's trials in turn, as fast as its throttle allows."""

    def __init__(self, runner: ModelRunner, throttle: Throttle, concurrency: int) -> None:
        self._runner, self._throttle, self._concurrency = runner, throttle, concurrency
        self._timeout = response_timeout(runner.job.model)
        self._lost_in_a_row = self._idle = 0
        self._trials: list[Trial] = []
        self._due: list[int] = []
        """A heap of positions among the trials."""
        self._waiting: dict[TrialKey, int] = {}
        self._warm: set[tuple[str, str]] = set()
        self._warming: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def start(self, trials: list[Trial]) -> None:
        """Of those that are due, the first goes first. So a run that stops leaves few halves."""
        logged = self._runner.recorder.logged
        self._trials = trials
        for position, trial in enumerate(trials):
            if logged.is_ready(trial):
                self._due.append(position)
            else:
                self._waiting[trial.key] = position
        # More conversations at once than calls would buy all their first turns before any second.
        per_call = 1 if any(trial.cell.after for trial in trials) else _WORKERS_PER_CALL
        self._idle = self._concurrency * per_call
        self._add_workers(len(self._due))

    def _add_workers(self, wanted: int) -> None:
        for _ in range(min(wanted, self._idle)):
            self._idle -= 1
            self._runner.spawn(self._work())

    async def _work(self) -> None:
        logged = self._runner.recorder.logged
        while self._due:
            trial = self._trials[heappop(self._due)]
            # The failure is in the log, and the runner has stopped if it concerns other trials.
            with suppress(ExchangeError):
                for _ in range(MAX_ASKS):
                    if not logged.is_due(trial):
                        break
                    await self._ask(trial)
                    self._runner.stop_if_nothing_is_valid()
            for key in logged.freed_by(trial):
                if key in self._waiting and logged.is_ready(self._trials[self._waiting[key]]):
                    heappush(self._due, self._waiting.pop(key))
            self._add_workers(len(self._due) - 1)
        self._idle += 1

    async def _ask(self, trial: Trial) -> None:
        """The first call on a prefix goes alone: calls sent beside it would all miss the cache."""
        prefix, call = (trial.cell.vintage, trial.cell.variant), partial(self._call, trial)
        if not trial.cell.prefix_length:
            await self._runner.retrying(call)
            return
        # All of a vintage's calls queue here, or a variant that is warm would overtake the others.
        async with self._warming[trial.cell.vintage]:
            if prefix not in self._warm:
                await self._runner.retrying(call)
                self._warm.add(prefix)
                return
        await self._runner.retrying(call)

    async def _call(self, trial: Trial) -> None:
        runner = self._runner
        async with self._throttle as load:
            worst_case = await runner.wait_for_room(trial, batch=False)
            while self._throttle.wait:
                await asyncio.sleep(self._throttle.wait)
                worst_case = await runner.wait_for_room(trial, batch=False)
            with runner.in_flight():
                call_id, started, clock = new_id(), now(), time.perf_counter()
                runner.reserve(call_id, worst_case)
                runner.recorder.note(Sent(id=call_id, worst_case=worst_case))
                is_first = self._throttle.depart()
                exchange = await self._send(trial)
                seconds = round(time.perf_counter() - clock, 3)
                verdict = runner.record(
                    call_id,
                    trial,
                    exchange,
                    started,
                    seconds,
                    runner.recorder.logged.follows(trial),
                )
                if verdict == "errors":
                    exchange = as_failure(exchange)
                    runner.stop_if_fatal(exchange)
                self._stop_if_all_is_lost(exchange)
                if not runner.stopped:
                    self._throttle.observe(exchange, load, trial.cell.prefix_length // 2, is_first)
                    runner.explain_wait(exchange, self._throttle.wait)
                if verdict == "errors":
                    raise ExchangeError(exchange)

    async def _send(self, trial: Trial) -> Exchange:
        try:
            # The SDKs' own timeout starts again with each byte, so a trickle would never end.
            async with asyncio.timeout(self._timeout):
                return await self._runner.connection.send(self._runner.body(trial))
        except ExchangeError as error:
            return error.exchange
        except TimeoutError:
            cause = f"no response within the model's timeout of {self._timeout:g} s"
            return Exchange(None, error=cause, lost=True, timed_out=True)

    def _stop_if_all_is_lost(self, exchange: Exchange) -> None:
        self._lost_in_a_row = 0 if exchange.status == 200 else self._lost_in_a_row + exchange.lost
        if self._lost_in_a_row >= self._concurrency + _FURTHER_LOSSES:
            self._runner.stop(
                f"{self._lost_in_a_row} calls in a row got no response, and may have been billed "
                f"({self._runner.describe(exchange)})."
            )
