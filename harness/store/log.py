"""Append-only JSON lines, and the record of one attempt in `calls.jsonl`."""

import json
import operator
import os
import shutil
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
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
    turn: str = ""
    rep: Annotated[int, Field(ge=1, le=1_000_000)]
    key: str
    prompt: str
    provider: str
    request: dict[str, Any]
    endpoint: str | None = None
    via: Literal["live", "batch", "pasted"]
    replayed: bool = False
    follows: str | None = None
    """The id of the answer to the turn before or, if it waited for more, a hash of all the ids."""
    filled: str | None = Field(default=None, exclude_if=lambda text: text is None)
    """What was sent in the prompt's blank."""
    replaces: str | None = None
    """The id of the pasted answer that this one corrects."""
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
    read_before: bool = Field(default=False, exclude_if=operator.not_)
    """In the run that this was copied from, an earlier call showed why its count is low."""
    rejected: bool = Field(default=False, exclude_if=operator.not_)
    """It was invalid when it came. Where only parsing shows that, a run notes it in its ledger."""
    response: Any

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.model, self.persona, self.vintage, self.variant


ATTEMPT = TypeAdapter(Attempt)


def read_lines(path: Path, kind: TypeAdapter[T]) -> Iterator[T]:
    """Every record, those in conflicted copies included.

    A torn last line is what a kill leaves; damage anywhere else is an error.
    """
    for number, line in enumerate(_lines(path), 1):
        try:
            if not line.isspace():
                yield kind.validate_python(json.loads(line))
        except (ValueError, RecursionError):
            if line.endswith(b"\n"):
                raise InputError(
                    f"{path} is damaged at line {number}. Restore that line from a backup, or "
                    "delete it and run with --yes to have its trial asked again."
                ) from None
    yield from (record for _, record in _only_in_copies(path, kind))


def is_torn(path: Path) -> bool:
    """Whether the last line has no end."""
    if not (path.exists() and path.stat().st_size):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


def _lines(path: Path) -> Iterator[bytes]:
    if path.is_file():
        with path.open("rb") as file:
            yield from file


def _only_in_copies(path: Path, kind: TypeAdapter[T]) -> Iterator[tuple[bytes, T]]:
    """What a sync tool has set aside, as in "calls (conflicted copy).jsonl"."""
    copies = sorted(set(path.parent.glob(f"*{path.stem}*{path.suffix}*")) - {path})
    seen = {hash(line.strip()) for line in _lines(path)} if copies else set()
    for line in (line.strip() for copy in copies for line in _lines(copy)):
        if hash(line) not in seen:
            seen.add(hash(line))
            with suppress(ValueError, RecursionError):
                yield line + b"\n", kind.validate_python(json.loads(line))


class LineWriter:
    """Hands each record to the system at once, so that killing the process cannot lose it."""

    def __init__(self, path: Path, kind: TypeAdapter[Any] = ATTEMPT) -> None:
        self._path, self._kind = path, kind
        self._open()

    def _open(self) -> None:
        self._file = self._path.open("a+b", buffering=0)
        self._mend_tail()
        self._opened = os.fstat(self._file.fileno())
        self._size = self._opened.st_size
        if found := [line for line, _ in _only_in_copies(self._path, self._kind)]:
            self._write(b"".join(found))
            tell(f"{len(found):,} lines that were only in a copy of {self._path} are now in it.")

    def append(self, record: BaseModel) -> None:
        self._follow_replacement()
        self._write(json.dumps(record.model_dump(), separators=(",", ":")).encode() + b"\n")

    def _follow_replacement(self) -> None:
        """If a sync tool has put another file in its place, carry what is written here over."""
        with suppress(FileNotFoundError):
            if os.path.samestat(self._opened, self._path.stat()):
                return
        replaced = self._file
        copy = self._path.with_stem(f"{self._path.stem}-{uuid.uuid4().hex[:8]}")
        with copy.open("wb") as kept:
            replaced.seek(0)
            shutil.copyfileobj(replaced, kept)
        self._open()
        replaced.close()
        copy.unlink()

    def _write(self, line: bytes) -> None:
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
        with suppress(ValueError):  # Another thread has just followed a replacement.
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._follow_replacement()
        with self._file:
            self.sync()

    def _mend_tail(self) -> None:
        if not is_torn(self._path):
            return
        tail, end = deque(_lines(self._path), maxlen=1)[0], self._path.stat().st_size
        try:
            json.loads(tail)
        except (ValueError, RecursionError):
            with self._path.with_suffix(".torn").open("ab") as kept:
                kept.write(tail + b"\n")
            self._file.truncate(end - len(tail))
            tell(f"The last line of {self._path} was cut short, and is now in its .torn file.")
        else:
            self._file.write(b"\n")
