"""Asking trials one call at a time, many at once."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from heapq import heappop, heappush

from harness.experiment.caching import Entry
from harness.experiment.runner.model_runner import MAX_ASKS, ModelRunner
from harness.experiment.runner.recorder import new_id, now
from harness.experiment.runner.throttle import Throttle
from harness.experiment.runner.warming import Warming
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

    def __init__(
        self, runner: ModelRunner, trials: list[Trial], throttle: Throttle, concurrency: int
    ) -> None:
        self._runner, self._throttle, self._concurrency = runner, throttle, concurrency
        self._timeout = response_timeout(runner.job.model)
        self._lost_in_a_row = self._idle = 0
        self._trials = trials
        self._due: list[int] = []
        """A heap of positions among the trials."""
        self._waiting: dict[TrialKey, int] = {}
        self._cache = runner.plan_cache(trials, concurrency, batch=False)
        self._warming = Warming()
        self._aside = 0
        """The calls that wait for the cache, and let others pass."""
        self._in_turn: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def start(self) -> None:
        """Of those that are due, the first goes first. So a run that stops leaves few halves."""
        logged, trials = self._runner.recorder.logged, self._trials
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
        # Fewer than none are idle once a worker that stood aside is back.
        while self._due and self._idle >= 0:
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
        entries = self._cache.entries(trial)
        async with self._in_turn[trial.cell.vintage]:
            while (entry := self._warming.awaited(entries)) and not self._may_be_passed(trial):
                await self._warming.wait_for(entry)
        while entry := self._warming.awaited(entries):
            await self._stand_aside(entry)
        with self._warming.writing(entries):
            await self._runner.retrying(partial(self._call, trial))
        if self._aside:
            await asyncio.sleep(0)  # Those that waited for this call go before this worker's next.

    def _may_be_passed(self, trial: Trial) -> bool:
        """Near the cap, a call that overtook another could take its money and leave arms uneven."""
        if self._concurrency == 1:  # There is no idle slot to fill.
            return False
        calls = self._aside + self._concurrency * _WORKERS_PER_CALL
        return self._runner.budget.fits(calls * self._runner.worst_case(trial, batch=False))

    async def _stand_aside(self, entry: Entry) -> None:
        """If few calls wait for the entry, another worker goes on with the rest meanwhile."""
        is_lent = (
            entry.calls <= self._concurrency and self._aside < self._concurrency * _WORKERS_PER_CALL
        )
        self._aside += 1
        if is_lent:
            self._idle += 1
            self._add_workers(len(self._due))
        await self._warming.wait_for(entry)
        self._aside -= 1
        if is_lent:
            self._idle -= 1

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
                return await self._runner.connection.send(self._runner.body(trial, self._cache))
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
