"""Writing to a run's log and ledger, and keeping its summary in step with them."""

import uuid
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Any, Self

from harness._util.errors import HarnessError
from harness.providers.base import Reply
from harness.store.folder import RunFolder
from harness.store.ledger import EVENT, Closed, Event, Rejected
from harness.store.log import Attempt, LineWriter
from harness.store.log_summary import LogSummary, Verdict
from harness.store.manifest import Trial


class Recorder:
    """Use it while holding the folder's lock."""

    def __init__(self, folder: RunFolder, logged: LogSummary) -> None:
        self.logged = logged
        self._folder = folder
        self._files = ExitStack()
        self._calls = LineWriter(folder.calls)
        self._files.callback(self._calls.close)
        self._ledger: LineWriter | None = None
        if folder.ledger.exists():
            self._open_ledger()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._files, suppress(OSError, HarnessError):  # A full disk has reported itself.
            if self._ledger and self.logged.attempts != self.logged.ledger.log_length:
                self._calls.sync()
                self.note(Closed(attempts=self.logged.attempts))

    def record(self, attempt: Attempt, reply: Reply | None = None) -> Verdict:
        """The response is on disk before its answer is parsed."""
        self._calls.append(attempt)
        verdict = self.logged.add(attempt, reply)
        if (trial := (attempt.key, attempt.rep)) in self.logged.newly_invalid:
            self.logged.newly_invalid.remove(trial)
            self.note(Rejected(id=attempt.id))
        return verdict

    def note(self, event: Event) -> None:
        (self._ledger or self._open_ledger()).append(event)
        self.logged.ledger.add(event)

    def _open_ledger(self) -> LineWriter:
        self._ledger = LineWriter(self._folder.ledger, EVENT)
        self._files.callback(self._ledger.close)
        return self._ledger

    def sync(self) -> None:
        for writer in filter(None, (self._calls, self._ledger)):
            writer.sync()


def trial_fields(trial: Trial) -> dict[str, Any]:
    """The fields of an `Attempt` that say which trial it was for."""
    names = ("model", "persona", "vintage", "variant", "turn", "key", "prompt")
    return {name: getattr(trial.cell, name) for name in names} | {"rep": trial.rep}


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
