"""One model's share of a run: its tasks, its spending and its entries in the log."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from harness._util.errors import HarnessError, InputError
from harness.experiment.caching import CachePlan
from harness.experiment.runner.access import redacted, secrets_of
from harness.experiment.runner.budget import Budget
from harness.experiment.runner.jobs import Job
from harness.experiment.runner.pricing import Tariff
from harness.experiment.runner.progress import duration, notify
from harness.experiment.runner.recorder import Recorder, trial_fields
from harness.experiment.runner.retry import retried
from harness.providers import get_provider
from harness.providers.base import Exchange, ExchangeError, Json, Usage
from harness.providers.failures import describe, error_in, fatal_cause
from harness.providers.reading import read_reply
from harness.store.log import Attempt
from harness.store.log_summary import ModelTotals, Verdict
from harness.store.manifest import Trial

T = TypeVar("T")

MAX_ASKS = 3
"""How often one run asks a trial whose answers are invalid."""
_NOTICEABLE_WAIT_SECONDS = 3
_SECONDS_BETWEEN_NOTICES = 30
_INVALID_BEFORE_STOPPING = 30
_SIZE_STEP = 16


class ModelRunner:
    """What live calls and batches share. A runner that stops leaves the other models going."""

    def __init__(
        self, job: Job, prompts: Callable[[str], str], recorder: Recorder, budget: Budget
    ) -> None:
        self.job, self.recorder, self.budget = job, recorder, budget
        self.provider = get_provider(job.model.provider)
        try:
            self.connection = self.provider.connect(job.model, job.access)
        except (ValueError, OSError) as error:
            raise InputError(
                f"Cannot set up a connection for {job.label} ({type(error).__name__}). Check the "
                "proxy and certificate variables, such as HTTPS_PROXY and SSL_CERT_FILE."
            ) from None
        self.stopped: str | None = None
        self.responses = self.valid = 0
        self.has_batch = False
        """A batch that exists shows, as a response does, that the endpoint is the right one."""
        self._prompts = prompts
        self._secrets = secrets_of(job.access)
        self._policies: set[str] = set()
        self._worst_cases: dict[tuple[int, int, bool], float] = {}
        self._overrun = 0.0
        self._earlier_mean = _mean_cost(recorder.logged.models[job.label])
        """A service that charged more than its list price in the last run will do so again."""
        self._noticed_at = -math.inf
        self._reserved: set[str] = set()
        self._queue_for_room = asyncio.Lock()
        self.tasks: set[asyncio.Task[None]] = set()
        self.calls_in_flight: set[asyncio.Task[Any] | None] = set()
        # Before any runner starts, or another would take these worst cases for money spent.
        for batch in job.open_batches:
            for name in recorder.logged.ledger.waiting(batch):
                budget.spent -= batch.calls[name][2]
                self.reserve(name, batch.calls[name][2])

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._finished)
        if self.stopped:
            task.cancel()
        return task

    async def join(self) -> None:
        while self.tasks:
            await asyncio.wait(self.tasks)
        # What is still reserved counts as spent, so that no other model waits for it.
        for call_id in self._reserved.intersection(self.budget.held):
            self.budget.settle(call_id, self.budget.held[call_id])
        await self.connection.close()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            known = isinstance(error, HarnessError)
            self.stop(str(error) if known else self.clean(f"{type(error).__name__}: {error}"))

    def stop(self, reason: str, *, abandon: bool = False) -> None:
        """Start nothing more. Calls in flight are paid for, so they finish unless abandoned."""
        self.stopped = self.stopped or reason
        for task in self.tasks if abandon else self.tasks - self.calls_in_flight:
            task.cancel()

    def reserve(self, call_id: str, worst_case: float) -> None:
        self._reserved.add(call_id)
        self.budget.reserve(call_id, worst_case)

    async def wait_for_room(self, trial: Trial, batch: bool) -> float:
        """The call's worst case, once it fits under the cap. Stops the model if it never will."""
        budget = self.budget
        # In turn, or a later call could take the last room, and leave the arms uneven.
        async with self._queue_for_room:
            while not budget.fits(worst_case := self.worst_case(trial, batch)):
                if budget.spent + worst_case > budget.cap:
                    raise HarnessError(
                        f"the next call could cost ${worst_case:.2f}, which would pass the cap of "
                        f"${budget.cap:.2f}. To go on, run again with a higher --max-cost."
                    )
                await budget.settled.wait()
        return worst_case

    @contextmanager
    def in_flight(self) -> Iterator[None]:
        """Keeps `stop` from cancelling the task until its response is in the log."""
        if self.stopped:
            raise asyncio.CancelledError
        task = asyncio.current_task()
        self.calls_in_flight.add(task)
        try:
            yield
        except HarnessError as error:
            # Now, not when the task has unwound: by then another call has taken its slot.
            self.stop(str(error))
            raise
        finally:
            self.calls_in_flight.discard(task)
            if self.stopped and task:
                task.cancel()

    def plan_cache(self, trials: list[Trial], concurrency: int, batch: bool) -> CachePlan:
        cells = self.recorder.logged.cells
        return CachePlan(
            self.job.model, trials, cells, self._prompts, concurrency=concurrency, batch=batch
        )

    def body(self, trial: Trial, cache: CachePlan) -> Json:
        conversation = self.recorder.logged.conversation(trial, self._prompts)
        conversation = replace(conversation, breaks=cache.breaks(trial))
        return self.provider.body(self.job.model, conversation, trial.cell.answer_schema)

    def worst_case(self, trial: Trial, batch: bool) -> float:
        conversation = self.recorder.logged.conversation(trial, self._prompts)
        # Prices go by size alone, and rounding it up lets the calls of a population share one.
        size = -(-len(conversation.text.encode()) // _SIZE_STEP) * _SIZE_STEP
        if (key := (size, id(trial.cell.form), batch)) not in self._worst_cases:
            tariff = Tariff(self.job.model, batch, variables=self.job.access.variables)
            bound = tariff.worst_case(" " * size, trial.cell.answer_schema) or 0.0
            self._worst_cases[key] = bound if batch else max(bound, self._earlier_mean)
        return max(self._worst_cases[key], self._overrun)

    def record(
        self,
        call_id: str,
        trial: Trial,
        exchange: Exchange,
        started: str,
        seconds: float | None,
        follows: str | None,
    ) -> Verdict:
        """Log what came back, and settle the call's reservation. A batch has no `seconds`."""
        worst_case = self.budget.held.get(call_id, 0)
        exchange = redacted(exchange, self._secrets)
        reply = read_reply(self.job.model.provider, exchange.status, exchange.body)
        usage = reply.usage
        tariff = Tariff(self.job.model, seconds is None, reply.tier, self.job.access.variables)
        cost: float | None = 0.0
        failed = reply.ending == "errors" or bool(error_in(exchange.body))
        unknown = exchange.lost or (exchange.status == 200 and not failed and usage is None)
        if (charged := self.provider.charge(exchange)) is not None:
            cost, unknown = charged, False
        elif unknown:
            cost = worst_case or tariff.cost(Usage(0, 0))
        elif usage:
            cost = tariff.cost(usage)
        self.budget.settle(call_id, cost or 0)
        self._reserved.discard(call_id)
        logged = self.recorder.logged
        attempt = Attempt(
            id=call_id,
            **trial_fields(trial),
            follows=follows,
            filled=logged.filled(trial) if follows == logged.follows(trial) else None,
            provider=self.job.model.provider,
            request=self.provider.parameters(self.job.model, trial.cell.answer_schema),
            endpoint=self.job.access.endpoint,
            via="batch" if seconds is None else "live",
            started=started,
            seconds=seconds,
            status=exchange.status,
            error=exchange.error,
            request_id=exchange.headers.get("request-id") or exchange.headers.get("x-request-id"),
            served_model=reply.served_model,
            usage=usage,
            cost=cost,
            worst_case=unknown,
            cache_saving=tariff.cache_saving(usage) if usage else None,
            # Here, since a kill could come between this line and the ledger's note of it.
            rejected=reply.ending not in ("complete", "errors"),
            response=exchange.body,
        )
        verdict = self.recorder.record(attempt, reply)
        self.responses += verdict != "errors"
        self.valid += verdict == "valid"
        if reply.final and reply.problem not in self._policies:
            self._policies.add(reply.problem)
            self.notify(f"{trial.cell.persona} at {trial.cell.vintage}: {reply.problem}.")
        if cost and cost > max(worst_case, self._overrun):
            self._overrun = 2 * cost
            self.notify(
                f"a call cost ${cost:.2f}, more than max_tokens and the price allow for. "
                f"From now on, each reserves ${self._overrun:.2f} under the cap."
            )
        return verdict

    def stop_if_nothing_is_valid(self) -> None:
        if self.responses >= _INVALID_BEFORE_STOPPING and not self.valid:
            problem = self.recorder.logged.models[self.job.label].last_problem or "it was refused"
            self.stop(f"none of its {self.responses} answers was valid (the last: {problem}).")

    def stop_if_fatal(self, exchange: Exchange) -> None:
        if cause := fatal_cause(exchange):
            variable = self.job.access.key_variable
            hint = f" Check {variable}." if exchange.status == 401 and variable else ""
            self.stop(f"{cause} ({self.describe(exchange)}).{hint}")

    async def retrying(self, request: Callable[[], Awaitable[T]]) -> T:
        """`request`, tried again for as long as that can help."""
        before = self.responses
        try:
            return await retried(
                request, lambda: self.responses + self.has_batch, self.explain_wait
            )
        except ExchangeError as error:
            self.stop_if_fatal(error.exchange)
            if self.responses == before:
                endpoint = self.job.access.endpoint
                self.stop(f"{endpoint} keeps failing ({self.describe(error.exchange)}).")
            raise

    def explain_wait(self, exchange: Exchange, seconds: float) -> None:
        is_due = time.monotonic() - self._noticed_at >= _SECONDS_BETWEEN_NOTICES
        if is_due and seconds >= _NOTICEABLE_WAIT_SECONDS:
            self._noticed_at = time.monotonic()
            cause = "at the rate limit" if exchange.status == 200 else self.describe(exchange)
            self.notify(f"waiting {duration(seconds)} ({cause}).")

    def notify(self, message: str) -> None:
        notify(f"{self.job.label}: {message}")

    def describe(self, exchange: Exchange) -> str:
        return describe(redacted(exchange, self._secrets))

    def clean(self, message: str) -> str:
        return self.describe(Exchange(None, error=message))


def _mean_cost(totals: ModelTotals) -> float:
    attempts = totals.verdicts.total()
    return totals.cost / attempts if attempts and math.isfinite(totals.cost) else 0.0
