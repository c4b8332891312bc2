"""A run's valid answers. Past a few megabytes they wait in a temporary file, not in memory."""

import pickle
import tempfile
import threading
import weakref
from array import array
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
    filled: str | None = None
    """What the prompt's blank held."""


class Shelf:
    """Only this process can reach its file, which the system removes when the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._ends = array("q", [0])
        self._is_at_end = True
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, accepted: Accepted) -> int:
        """Gives the position from which `get` takes it."""
        answer, *attempt = accepted
        record = pickle.dumps((answer.reasoning, answer.values, *attempt))
        with self._lock:
            if not self._is_at_end:  # Seeking empties the file's buffer.
                self._file.seek(self._ends[-1])
            self._is_at_end = False  # In case the write fails.
            self._ends.append(self._ends[-1] + self._file.write(record))
            self._is_at_end = True
            return len(self._ends) - 2

    def get(self, position: int) -> Accepted:
        with self._lock:
            self._is_at_end = False
            start = self._file.seek(self._ends[position])
            record = self._file.read(self._ends[position + 1] - start)
        reasoning, values, *attempt = pickle.loads(record)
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
