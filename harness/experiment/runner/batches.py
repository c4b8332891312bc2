"""Asking trials through a batch API, in waves that fit under the cap."""

import asyncio
import json
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from harness._util.errors import HarnessError
from harness.experiment.caching import CachePlan
from harness.experiment.runner.model_runner import MAX_ASKS, ModelRunner
from harness.experiment.runner.recorder import new_id, now
from harness.providers.base import BatchConnection, Exchange, ExchangeError
from harness.providers.failures import as_failure, fatal_cause, is_batch_too_large
from harness.store.ledger import BatchAnswered, BatchOpened
from harness.store.manifest import Trial

T = TypeVar("T")

FIRST_POLL_SECONDS = 0.5
_LONGEST_POLL_SECONDS = 60
# A submission can still be going through on the server after its connection has failed.
_POLLS_BEFORE_A_SECOND_LOOK = 20
_BYTES_AROUND_A_REQUEST = 200
# This machine's clock and the provider's need not agree.
_CLOCK_MARGIN = timedelta(hours=24)
_RESULTS_KEPT = timedelta(days=31)


class Batches:
    """One model's batches. Each is in the ledger before it leaves, so none is bought twice."""

    def __init__(self, runner: ModelRunner) -> None:
        if not (isinstance(runner.connection, BatchConnection) and runner.provider.batch_limits):
            raise HarnessError("it has no batch API.")
        self._runner, self._connection = runner, runner.connection
        self._max_requests, self._max_bytes = runner.provider.batch_limits
        self._ledger = runner.recorder.logged.ledger
        self._one_at_a_time = False
        self._asks: Counter[tuple[str, int]] = Counter()
        self._cancelled: set[str] = set()

    async def collect_open(self, batches: list[BatchOpened]) -> None:
        """Pick up the batches of an earlier run, so that nothing in them is bought twice."""
        await asyncio.wait([self._runner.spawn(self._resume(batch)) for batch in batches])

    async def ask(self, trials: list[Trial]) -> None:
        logged = self._runner.recorder.logged
        while queue := deque(
            t for t in trials if logged.is_due(t) and self._asks[t.key] < MAX_ASKS
        ):
            await self._runner.wait_for_room(queue[0], batch=True)
            cache = self._runner.plan_cache(list(queue), concurrency=1, batch=True)
            wave: list[asyncio.Task[None]] = []
            while not (wave and self._one_at_a_time):
                if not (chunk := self._reserve_chunk(queue, cache)):
                    break
                wave.append(self._runner.spawn(self._run(chunk, cache)))
            if queue:
                self._runner.notify(f"{len(queue):,} requests wait for a later wave of batches.")
            await asyncio.wait(wave)

    def _reserve_chunk(self, queue: deque[Trial], cache: CachePlan) -> dict[str, Trial]:
        """As many trials as the provider's limits and the budget allow, by their request ids."""
        chunk: dict[str, Trial] = {}
        size = 0
        while queue and len(chunk) < self._max_requests:
            size += len(json.dumps(self._runner.body(queue[0], cache))) + _BYTES_AROUND_A_REQUEST
            worst_case = self._runner.worst_case(queue[0], batch=True)
            if (chunk and size > self._max_bytes) or not self._runner.budget.fits(worst_case):
                break
            chunk[call_id := new_id()] = queue.popleft()
            self._runner.reserve(call_id, worst_case)
        return chunk

    async def _run(self, chunk: dict[str, Trial], cache: CachePlan) -> None:
        runner = self._runner
        cells = {trial.cell.key: trial.cell for trial in chunk.values()}
        index = {key: position for position, key in enumerate(cells)}
        batch = BatchOpened(
            token=new_id(),
            at=now(),
            model=runner.job.model,
            endpoint=runner.job.access.endpoint,
            cells=list(cells.values()),
            calls={n: (index[t.cell.key], t.rep, runner.budget.held[n]) for n, t in chunk.items()},
            follows={
                n: found for n, t in chunk.items() if (found := runner.recorder.logged.follows(t))
            },
        )
        self._asks.update(trial.key for trial in chunk.values())
        runner.recorder.note(batch)
        runner.recorder.sync()
        requests = [(name, runner.body(trial, cache)) for name, trial in chunk.items()]
        unsure = False

        async def submit() -> None:
            nonlocal unsure
            # A submission whose reply was lost may have gone through.
            if unsure and await self._adopt(batch):
                return
            with runner.in_flight():
                was_unsure, unsure = unsure, True
                try:
                    batch_id = await self._connection.submit(batch.token, requests)
                except ExchangeError as error:
                    unsure = was_unsure or error.exchange.lost
                    unsure |= (error.exchange.status or 0) >= 500
                    if unsure or not self._make_smaller(batch, error.exchange):
                        raise
                    return
                runner.recorder.note(BatchAnswered(token=batch.token, batch_id=batch_id))
                runner.notify(
                    f"submitted {len(requests):,} requests as {runner.clean(batch_id)}, which can "
                    "take a day. You can leave with Ctrl-C: the same command collects it."
                )

        try:
            await self._or_stop(submit)
        finally:
            if not unsure:
                self._void(batch)
        if self._ledger.waiting(batch):
            await self._resume(batch)
        if batch.token in self._cancelled:
            raise HarnessError("its batch was cancelled. Run again to ask for the rest.")

    async def _resume(self, batch: BatchOpened) -> None:
        if batch_id := self._ledger.batch_ids.get(batch.token):
            self._record(batch, await self._wait_for(batch, batch_id))
        elif not await self._or_stop(partial(self._adopt, batch)):
            self._void(batch)

    async def _adopt(self, batch: BatchOpened) -> bool:
        """Find and collect a batch whose id never arrived. Its request ids are the proof."""
        since = datetime.fromisoformat(batch.at) - _CLOCK_MARGIN
        others: set[str] = set()
        for pause in (0, FIRST_POLL_SECONDS * _POLLS_BEFORE_A_SECOND_LOOK):
            await asyncio.sleep(pause)
            for batch_id in await self._connection.find(batch.token, len(batch.calls), since):
                if batch_id in others or batch_id in self._ledger.batch_ids.values():
                    continue
                others.add(batch_id)
                results = await self._wait_for(batch, batch_id)
                if results.keys() & batch.calls.keys():
                    self._runner.recorder.note(BatchAnswered(token=batch.token, batch_id=batch_id))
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

        self._runner.has_batch = True
        pause = FIRST_POLL_SECONDS
        while (results := await self._or_stop(poll)) is None:
            if not self._runner.job.waits:
                self._runner.notify("its batch is still running. A later run collects it.")
                raise asyncio.CancelledError
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
        if batch.calls.keys() - results.keys():
            # A download can end early without an error, and what is missing would be bought again.
            again = await self._or_stop(poll)
            results |= again or {}
        return results

    async def _or_stop(self, request: Callable[[], Awaitable[T]]) -> T:
        """A batch that cannot be reached stays open, so its trials must not be asked again."""
        try:
            return await self._runner.retrying(request)
        except ExchangeError as error:
            cause = self._runner.describe(error.exchange)
            raise HarnessError(f"a batch is out of reach ({cause}).") from None

    def _record(self, batch: BatchOpened, results: dict[str, Exchange]) -> None:
        absent = Exchange(None, error="missing from its batch's results", lost=True)
        runner, valid_before, fatal = self._runner, self._runner.valid, None
        for name in self._ledger.waiting(batch):
            exchange, trial = results.get(name, absent), batch.trial(name)
            verdict = runner.record(name, trial, exchange, batch.at, None, batch.follows.get(name))
            if exchange.cancelled:
                self._cancelled.add(batch.token)
            elif verdict == "errors" and fatal_cause(as_failure(exchange)):
                fatal = as_failure(exchange)
        if fatal and self._make_smaller(batch, fatal):
            return
        if fatal and runner.valid == valid_before:
            runner.stop_if_fatal(fatal)
        runner.stop_if_nothing_is_valid()

    def _make_smaller(self, batch: BatchOpened, rejection: Exchange) -> bool:
        """Halve later batches if this one was too large, which does not count as asking."""
        if len(batch.calls) < 2 or not is_batch_too_large(rejection):
            return False
        self._max_requests = min(self._max_requests, len(batch.calls) // 2)
        self._one_at_a_time = True
        self._asks.subtract(batch.trial(name).key for name in batch.calls)
        return True

    def _void(self, batch: BatchOpened) -> None:
        self._runner.recorder.note(BatchAnswered(token=batch.token, batch_id=None))
        for call_id in batch.calls:
            self._runner.budget.settle(call_id, 0)
