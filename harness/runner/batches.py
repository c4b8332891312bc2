"""Asking trials through a batch API, in waves that fit under the cap."""

import asyncio
import json
from collections import Counter, deque
from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from harness.errors import HarnessError
from harness.providers.base import BatchConnection, Exchange, ExchangeError, dig
from harness.providers.failures import fatal_cause
from harness.runner.lane import MAX_ASKS, Lane
from harness.runner.recorder import new_id, now
from harness.store.ledger import BatchAnswered, BatchOpened
from harness.store.manifest import Trial

T = TypeVar("T")

FIRST_POLL_SECONDS = 0.5
_LONGEST_POLL_SECONDS = 60
_BYTES_AROUND_A_REQUEST = 200
# This machine's clock and the provider's need not agree.
_CLOCK_MARGIN = timedelta(hours=24)
_RESULTS_KEPT = timedelta(days=31)


class Batches:
    def __init__(self, lane: Lane) -> None:
        if not (isinstance(lane.connection, BatchConnection) and lane.provider.batch_limits):
            raise HarnessError("it has no batch API.")
        self._lane, self._connection = lane, lane.connection
        self._max_requests, self._max_bytes = lane.provider.batch_limits
        self._ledger = lane.recorder.tally.ledger
        self._one_at_a_time = False
        self._asks: Counter[tuple[str, int]] = Counter()
        self._sizes: dict[str, int] = {}

    async def collect_open(self, batches: list[BatchOpened]) -> None:
        """Pick up the batches of an earlier run, so that nothing in them is bought twice."""
        for batch in batches:
            for name in self._ledger.waiting(batch):
                self._lane.account.take_over(batch.calls[name][2])
        await asyncio.wait([self._lane.spawn(self._resume(batch)) for batch in batches])

    async def ask(self, trials: list[Trial]) -> None:
        tally = self._lane.recorder.tally
        while queue := deque(
            t for t in trials if not tally.is_answered(t) and self._asks[t.key] < MAX_ASKS
        ):
            await self._lane.wait_for_room(self._lane.worst_case(queue[0].cell, batch=True))
            wave: list[asyncio.Task[None]] = []
            while not (wave and self._one_at_a_time) and (chunk := self._reserve_chunk(queue)):
                wave.append(self._lane.spawn(self._run(chunk)))
            await asyncio.wait(wave)

    def _reserve_chunk(self, queue: deque[Trial]) -> list[Trial]:
        """As many trials as the provider's limits and the budget allow."""
        chunk: list[Trial] = []
        size, account = 0, self._lane.account
        while queue and len(chunk) < self._max_requests:
            cell = queue[0].cell
            if cell.key not in self._sizes:
                body = json.dumps(self._lane.body(cell))
                self._sizes[cell.key] = len(body) + _BYTES_AROUND_A_REQUEST
            size += self._sizes[cell.key]
            worst_case = self._lane.worst_case(cell, batch=True)
            if (chunk and size > self._max_bytes) or not account.budget.fits(worst_case):
                break
            account.reserve(worst_case)
            chunk.append(queue.popleft())
        return chunk

    async def _run(self, trials: list[Trial]) -> None:
        lane = self._lane
        cells = {trial.cell.key: trial.cell for trial in trials}
        index = {key: position for position, key in enumerate(cells)}
        batch = BatchOpened(
            token=new_id(),
            at=now(),
            model=lane.job.model,
            endpoint=lane.job.access.endpoint,
            cells=list(cells.values()),
            calls={
                new_id(): (index[t.cell.key], t.rep, lane.worst_case(t.cell, batch=True))
                for t in trials
            },
        )
        self._asks.update(trial.key for trial in trials)
        lane.recorder.note(batch)
        lane.recorder.sync()
        bodies = {key: lane.body(cell) for key, cell in cells.items()}
        requests = [(name, bodies[batch.trial(name).cell.key]) for name in batch.calls]
        unsure = False

        async def submit() -> None:
            nonlocal unsure
            # A submission whose reply was lost may have gone through.
            if unsure and await self._adopt(batch):
                return
            with lane.in_flight():
                was_unsure, unsure = unsure, True
                try:
                    batch_id = await self._connection.submit(batch.token, requests)
                except ExchangeError as error:
                    unsure = (
                        was_unsure or error.exchange.lost or (error.exchange.status or 0) >= 500
                    )
                    raise
                lane.recorder.note(BatchAnswered(token=batch.token, batch_id=batch_id))

        try:
            await self._or_stop(lane.retrying(submit))
        finally:
            if not unsure:
                self._void(batch)
        if self._ledger.waiting(batch):
            await self._resume(batch)

    async def _resume(self, batch: BatchOpened) -> None:
        if batch_id := self._ledger.batch_ids.get(batch.token):
            self._record(batch, await self._wait_for(batch, batch_id))
        elif not await self._or_stop(self._lane.retrying(partial(self._adopt, batch))):
            self._void(batch)

    async def _adopt(self, batch: BatchOpened) -> bool:
        """Find and collect a batch whose id never arrived. Its request ids are the proof."""
        since = datetime.fromisoformat(batch.at) - _CLOCK_MARGIN
        for batch_id in await self._connection.find(batch.token, len(batch.calls), since):
            if batch_id not in self._ledger.batch_ids.values():
                results = await self._wait_for(batch, batch_id)
                if results.keys() & batch.calls.keys():
                    self._lane.recorder.note(BatchAnswered(token=batch.token, batch_id=batch_id))
                    self._record(batch, results)
                    return True
        return False

    async def _wait_for(self, batch: BatchOpened, batch_id: str) -> dict[str, Exchange]:
        async def poll() -> dict[str, Exchange] | None:
            try:
                return await self._connection.results(batch_id, list(batch.calls))
            except ExchangeError as error:
                age = datetime.now(UTC) - datetime.fromisoformat(batch.at)
                if error.exchange.status == 404 and age > _RESULTS_KEPT:
                    return {}
                raise

        self._lane.proven = True
        pause = FIRST_POLL_SECONDS
        while (results := await self._or_stop(self._lane.retrying(poll))) is None:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
        return results

    async def _or_stop(self, request: Awaitable[T]) -> T:
        """A batch that cannot be reached stays open, so its trials must not be asked again."""
        try:
            return await request
        except ExchangeError as error:
            raise HarnessError(
                f"a batch is out of reach ({self._lane.describe(error.exchange)})."
            ) from None

    def _record(self, batch: BatchOpened, results: dict[str, Exchange]) -> None:
        absent = Exchange(None, error="missing from its batch's results", lost=True)
        lane, valid_before, fatal = self._lane, self._lane.valid, None
        for name in self._ledger.waiting(batch):
            exchange, trial = results.get(name, absent), batch.trial(name)
            verdict = lane.record(name, trial, exchange, batch.calls[name][2], "batch", batch.at)
            if (
                dig(exchange.body, "error", "code") == "token_limit_exceeded"
                and len(batch.calls) > 1
            ):
                # The account's queue holds less than the API's limit, by an amount it keeps secret.
                self._max_requests = min(self._max_requests, len(batch.calls) // 2)
                self._one_at_a_time = True
                self._asks[trial.key] -= 1
            elif verdict == "errors" and fatal_cause(exchange):
                fatal = exchange
        if fatal and lane.valid == valid_before:
            lane.stop_if_fatal(fatal)
        lane.stop_if_nothing_is_valid(batch.cells[-1])

    def _void(self, batch: BatchOpened) -> None:
        self._lane.recorder.note(BatchAnswered(token=batch.token, batch_id=None))
        for _, _, worst_case in batch.calls.values():
            self._lane.account.settle(worst_case, 0)
