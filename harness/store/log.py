"""Append-only JSON lines, and the record of one attempt in `calls.jsonl`."""

import json
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter

from harness._util.errors import HarnessError, InputError
from harness._util.output import tell
from harness.providers.base import Usage

T = TypeVar("T")


class Attempt(BaseModel):
    """One request and what came back. Whether it is a valid answer is decided on reading."""

    id: str
    model: str
    persona: str
    vintage: str
    variant: str
    rep: Annotated[int, Field(ge=1, le=1_000_000)]
    key: str
    prompt: str
    provider: str
    request: dict[str, Any]
    endpoint: str | None = None
    via: Literal["live", "batch", "pasted"]
    replayed: bool = False
    started: str
    seconds: float | None = None
    status: int | None
    error: str | None = None
    request_id: str | None = None
    served_model: str | None = None
    usage: Usage | None = None
    cost: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """In US dollars; None if the price is unknown."""
    worst_case: bool = False
    """The true cost is unknown, so `cost` is the most that the call can have cost."""
    cache_saving: float | None = None
    response: Any


ATTEMPT = TypeAdapter(Attempt)


def read_lines(path: Path, kind: TypeAdapter[T]) -> Iterator[T]:
    """Every record. A torn last line is what a kill leaves; damage anywhere else is an error."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                yield kind.validate_python(json.loads(line))
            except (ValueError, RecursionError):
                if line.endswith(b"\n"):
                    raise InputError(
                        f"{path} is damaged at line {number}. Restore that line from a backup, "
                        "or delete it to have its trial asked again."
                    ) from None


class LineWriter:
    """Hands each record to the system at once, so that killing the process cannot lose it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("ab", buffering=0)
        self._mend_tail()
        self._size = path.stat().st_size

    def append(self, record: BaseModel) -> None:
        line = json.dumps(record.model_dump(), separators=(",", ":")).encode() + b"\n"
        try:
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            # A later record must not land behind half of this one.
            self._file.truncate(self._size)
            raise HarnessError(
                f"Cannot write {self._path}: {error.strerror}. Make room, then run again to resume."
            ) from None
        self._size += len(line)

    def sync(self) -> None:
        """Guard what is written so far against a power cut too."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self.sync()

    def _mend_tail(self) -> None:
        with self._path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(max(end - 1, 0))
            if file.read(1) in (b"", b"\n"):
                return
            file.seek(0)
            tail = deque(file, maxlen=1)[0]
        try:
            json.loads(tail)
        except (ValueError, RecursionError):
            with self._path.with_suffix(".torn").open("ab") as kept:
                kept.write(tail + b"\n")
            self._file.truncate(end - len(tail))
            tell(f"The last line of {self._path} was cut short, and is now in its .torn file.")
        else:
            self._file.write(b"\n")
