"""`ledger.jsonl`: money put at risk, written down before each request leaves."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from harness.store.manifest import Cell, Trial
from harness.store.migrations import with_form
from harness.study.models import Model


def _current(cell: object) -> object:
    """The ledger is only appended to, so a batch of format 1 stays as it was written."""
    return with_form(cell) if isinstance(cell, dict) and "task" in cell else cell


class Sent(BaseModel):
    """A live call. If no attempt with this id follows in the log, it was lost in flight."""

    event: Literal["sent"] = "sent"
    id: str
    worst_case: float


class BatchOpened(BaseModel):
    """A batch about to be submitted, with all that is needed to log its results later."""

    event: Literal["batch"] = "batch"
    token: str
    at: str
    model: Model
    endpoint: str
    cells: list[Annotated[Cell, BeforeValidator(_current)]]
    calls: dict[str, tuple[int, int, float]]
    """By request id: the index in `cells`, the repetition and the worst-case cost."""
    follows: dict[str, str] = {}
    """By request id, the answer to the turn before."""

    def trial(self, call_id: str) -> Trial:
        index, rep, _ = self.calls[call_id]
        return Trial(self.cells[index], rep)


class BatchAnswered(BaseModel):
    """The provider's id for a batch, or None once it is certain that it has none."""

    event: Literal["submitted"] = "submitted"
    token: str
    batch_id: str | None


class Rejected(BaseModel):
    """This response was known to be invalid, so asking again replaces no answer."""

    event: Literal["rejected"] = "rejected"
    id: str


class Closed(BaseModel):
    """The length of the log when a command ended. A shorter one has lost answers."""

    event: Literal["closed"] = "closed"
    attempts: int


Event = Annotated[
    Sent | BatchOpened | BatchAnswered | Rejected | Closed, Field(discriminator="event")
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


@dataclass
class Ledger:
    """What the ledger's events amount to: the money at risk, and the batches that are out."""

    unsettled: dict[str, float] = field(default_factory=dict)
    """The worst case of each request that has no attempt in the log."""
    batches: dict[str, BatchOpened] = field(default_factory=dict)
    batch_ids: dict[str, str] = field(default_factory=dict)
    rejected: set[str] = field(default_factory=set)
    log_length: int = 0

    def add(self, event: Event) -> None:
        if isinstance(event, Sent):
            self.unsettled[event.id] = event.worst_case
        elif isinstance(event, BatchOpened):
            self.batches[event.token] = event
            self.unsettled |= {call_id: call[2] for call_id, call in event.calls.items()}
        elif isinstance(event, Rejected):
            self.rejected.add(event.id)
        elif isinstance(event, Closed):
            self.log_length = event.attempts
        elif event.batch_id:
            self.batch_ids[event.token] = event.batch_id
        elif batch := self.batches.pop(event.token, None):
            for call_id in batch.calls:
                self.unsettled.pop(call_id, None)

    def waiting(self, batch: BatchOpened) -> list[str]:
        """The batch's requests whose results are not in the log yet."""
        return [call_id for call_id in batch.calls if call_id in self.unsettled]

    def ordered(self) -> dict[tuple[str, int], Trial]:
        """The trials in batches that are still out."""
        trials = (b.trial(name) for b in self.batches.values() for name in self.waiting(b))
        return {trial.key: trial for trial in trials}

    def open_batches(self) -> list[BatchOpened]:
        return [batch for batch in self.batches.values() if self.waiting(batch)]
