"""`ledger.jsonl`: money put at risk, written down before each request leaves."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from harness.store.manifest import Cell, Trial
from harness.study.models import Model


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
    cells: list[Cell]
    calls: dict[str, tuple[int, int, float]]
    """By request id: the index in `cells`, the repetition and the worst-case cost."""

    def trial(self, call_id: str) -> Trial:
        index, rep, _ = self.calls[call_id]
        return Trial(self.cells[index], rep)


class BatchAnswered(BaseModel):
    """The provider's id for a batch, or None once it is certain that it has none."""

    event: Literal["submitted"] = "submitted"
    token: str
    batch_id: str | None


Event = Annotated[Sent | BatchOpened | BatchAnswered, Field(discriminator="event")]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


@dataclass
class Ledger:
    unsettled: dict[str, float] = field(default_factory=dict)
    """The worst case of each request that has no attempt in the log."""
    batches: dict[str, BatchOpened] = field(default_factory=dict)
    batch_ids: dict[str, str] = field(default_factory=dict)

    def add(self, event: Event) -> None:
        if isinstance(event, Sent):
            self.unsettled[event.id] = event.worst_case
        elif isinstance(event, BatchOpened):
            self.batches[event.token] = event
            self.unsettled |= {call_id: call[2] for call_id, call in event.calls.items()}
        elif event.batch_id:
            self.batch_ids[event.token] = event.batch_id
        elif batch := self.batches.pop(event.token, None):
            for call_id in batch.calls:
                self.unsettled.pop(call_id, None)

    def waiting(self, batch: BatchOpened) -> list[str]:
        """The batch's requests whose results are not in the log yet."""
        return [call_id for call_id in batch.calls if call_id in self.unsettled]

    def open_batches(self) -> list[BatchOpened]:
        return [batch for batch in self.batches.values() if self.waiting(batch)]
