"""Writing to a run's log and ledger, and keeping its tally in step with them."""

import uuid
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any, Self

from harness.store.folder import RunFolder
from harness.store.ledger import Event
from harness.store.log import Attempt, LineWriter
from harness.store.manifest import Trial
from harness.store.tally import Tally, Verdict


class Recorder:
    """Use it while holding the folder's lock."""

    def __init__(self, folder: RunFolder, tally: Tally) -> None:
        self.tally = tally
        self._folder = folder
        self._files = ExitStack()
        self._calls = LineWriter(folder.calls)
        self._files.callback(self._calls.close)
        self._ledger: LineWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._files.close()

    def record(self, attempt: Attempt) -> Verdict:
        """The response is on disk before its answer is parsed."""
        self._calls.append(attempt)
        return self.tally.add(attempt)

    def note(self, event: Event) -> None:
        if self._ledger is None:
            self._ledger = LineWriter(self._folder.ledger)
            self._files.callback(self._ledger.close)
        self._ledger.append(event)
        self.tally.ledger.add(event)

    def sync(self) -> None:
        for writer in filter(None, (self._calls, self._ledger)):
            writer.sync()


def trial_fields(trial: Trial) -> dict[str, Any]:
    """The fields of an `Attempt` that say which trial it was for."""
    names = ("model", "persona", "vintage", "variant", "key", "prompt")
    return {name: getattr(trial.cell, name) for name in names} | {"rep": trial.rep}


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
