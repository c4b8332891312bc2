"""A run's valid answers. Past a few megabytes they wait in a temporary file, not in memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from harness.study.answers.form import Answer

_BYTES_IN_MEMORY = 8_000_000


class Accepted(NamedTuple):
    """A trial's answer, and the attempt that gave it."""

    answer: Answer
    id: str
    served_model: str
    started: str
    text: str
    """As the model wrote it, kept only where a later turn sends it back."""


class Shelf:
    """Only this process can reach its file, which the system removes when the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._end = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, accepted: Accepted) -> int:
        """Gives the position from which `get` takes it."""
        answer, *attempt = accepted
        record = pickle.dumps((answer.reasoning, answer.values, *attempt))
        with self._lock:
            position = self._file.seek(self._end)
            self._end += self._file.write(record)
        return position

    def get(self, position: int) -> Accepted:
        with self._lock:
            self._file.seek(position)
            reasoning, values, *attempt = pickle.load(self._file)
        return Accepted(Answer(reasoning, values), *attempt)


class CellAnswers(Mapping[int, Accepted]):
    """One cell's answers by repetition, each taken from the shelf when it is asked for."""

    def __init__(self, shelf: Shelf, positions: Mapping[int, int]) -> None:
        self._shelf, self.positions = shelf, positions

    def __getitem__(self, rep: int) -> Accepted:
        return self._shelf.get(self.positions[rep])

    def __contains__(self, rep: object) -> bool:
        return rep in self.positions

    def __iter__(self) -> Iterator[int]:
        return iter(self.positions)

    def __len__(self) -> int:
        return len(self.positions)
