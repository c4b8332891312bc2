"""Asking trials one call at a time, many at once."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from harness.providers.base import ExchangeError
from harness.runner.lane import MAX_ASKS, Lane
from harness.runner.recorder import new_id, now
from harness.runner.throttle import Throttle
from harness.store.ledger import Sent
from harness.store.manifest import Trial
from harness.store.tally import Verdict

# Workers outnumber calls, so that those waiting to retry or for a warm cache leave no slot idle.
_WORKERS_PER_CALL = 4


class LiveCalls:
    def __init__(self, lane: Lane, throttle: Throttle) -> None:
        self._lane, self._throttle = lane, throttle
        self._warm: set[tuple[str, str]] = set()
        self._warming: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    def start(self, trials: list[Trial], concurrency: int) -> None:
        queue = iter(trials)
        for _ in range(min(concurrency * _WORKERS_PER_CALL, len(trials))):
            self._lane.spawn(self._work(queue))

    async def _work(self, queue: Iterator[Trial]) -> None:
        for trial in queue:
            # The failure is in the log, and the lane has stopped if it concerns other trials.
            with suppress(ExchangeError):
                for _ in range(MAX_ASKS):
                    if await self._lane.retrying(partial(self._call_warm, trial)) == "valid":
                        break
                    self._lane.stop_if_nothing_is_valid(trial.cell)

    async def _call_warm(self, trial: Trial) -> Verdict:
        """The first call on a prefix goes alone: calls sent beside it would all miss the cache."""
        prefix = trial.cell.vintage, trial.cell.variant
        # Warm calls queue here too, or they would overtake those still waiting and upset the order.
        async with self._warming[prefix]:
            if prefix not in self._warm:
                verdict = await self._call(trial)
                self._warm.add(prefix)
                return verdict
        return await self._call(trial)

    async def _call(self, trial: Trial) -> Verdict:
        lane, worst_case = self._lane, self._lane.worst_case(trial.cell, batch=False)
        async with self._throttle:
            await lane.wait_for_room(worst_case)
            with lane.in_flight():
                call_id, started, clock = new_id(), now(), time.perf_counter()
                lane.account.reserve(worst_case)
                lane.recorder.note(Sent(id=call_id, worst_case=worst_case))
                try:
                    exchange = await lane.connection.send(lane.body(trial.cell))
                except ExchangeError as error:
                    exchange = error.exchange
                seconds = round(time.perf_counter() - clock, 3)
                verdict = lane.record(
                    call_id, trial, exchange, worst_case, "live", started, seconds
                )
                self._throttle.observe(exchange, trial.cell.prefix_length // 2)
                if verdict == "errors":
                    lane.stop_if_fatal(exchange)
                    raise ExchangeError(exchange)
                return verdict
