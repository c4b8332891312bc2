"""A run folder on disk."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from analysis.methods.base import History
from analysis.transforms import PANDAS_FREQUENCY
from harness._util.errors import InputError
from harness._util.files import (
    BUILTIN,
    check_output_folder,
    read_text,
    sha256,
    user_path,
    write_atomically,
)
from harness.data.target import Target
from harness.store.forks import passed_over
from harness.store.format import MAX_FILE_BYTES, manifest_text, parse_manifest
from harness.store.histories import history_from, history_table
from harness.store.ledger import EVENT, BatchOpened, Ledger
from harness.store.log import ATTEMPT, Attempt, is_torn, read_lines
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Manifest
from harness.store.migrations import FORMAT_1_WORDING
from harness.study.design import Study
from harness.study.wording import Wording

_RECORDED = Path("runs", "recorded")


@dataclass(frozen=True)
class Plan:
    """What a command puts in a run folder before it asks for anything."""

    manifest: Manifest
    prompts: dict[str, str]
    """By hash."""
    files: dict[str, str]
    """The text of the files in `data/` and `templates/`, by their path in the folder."""


class SeriesFile(NamedTuple):
    """A file in `data/` with one question's history at a vintage, or its outcomes."""

    name: str
    headings: tuple[str, str]

    def of(self, values: pd.Series | History) -> dict[str, str]:
        """As an entry of `Plan.files`."""
        history = values if isinstance(values, History) else History(values)
        table = history_table(history, self.headings[1])
        return {self.name: table.to_csv(index_label=self.headings[0], lineterminator="\n")}


def series_file(study: Study, question: str, stem: str) -> SeriesFile:
    """`stem` is a vintage, or "outcomes"."""
    asked = study.questions[question]
    return SeriesFile(f"{asked.folder.format(name=question)}/{stem}.csv", asked.headings)


class RunFolder:
    """The files of one run, whether or not it has begun."""

    def __init__(self, path: Path | str) -> None:
        self.path = user_path(path)
        self.calls = self.path / "calls.jsonl"
        self.ledger = self.path / "ledger.jsonl"
        self._manifest = self.path / "manifest.json"
        self._parsed: tuple[str, Manifest] | None = None

    @classmethod
    def find(cls, run: Path | str) -> "RunFolder":
        """An existing run, by its path or by its name in `runs/` or among the bundled runs."""
        return cls._first(run, Path(), Path("runs"), BUILTIN, BUILTIN / _RECORDED)

    @classmethod
    def find_recording(cls, name: str, study_folder: Path) -> "RunFolder":
        """The run that a study names. `runs/NAME` is where its replay goes, so is not looked in."""
        return cls._first(name, study_folder / _RECORDED, BUILTIN / _RECORDED, study_folder)

    @classmethod
    def _first(cls, run: Path | str, *places: Path) -> "RunFolder":
        for place in places:
            if (folder := cls(place / user_path(run))).exists():
                return folder
        raise InputError(
            f"{run} is not a run folder: it has no manifest.json. First run a study with "
            "`harness run`, which makes one under runs/."
        )

    def exists(self) -> bool:
        return self._manifest.is_file()

    @property
    def is_recording(self) -> bool:
        """Whether it lies in `runs/recorded`, which is never written to."""
        parts = self.path.resolve().parts
        return _RECORDED.parts in (parts[-2:], parts[-3:-1])

    def check_is_free(self) -> None:
        """A new run must not start among files that it would replace."""
        marks = self._manifest.name, self.calls.name
        check_output_folder(self.path, "a run", marks, "data", "templates")

    def stamp(self) -> list[tuple[int, int]]:
        """It changes whenever the design or the log does."""
        found = (path.stat() for path in (self._manifest, self.calls) if path.exists())
        return [(status.st_size, status.st_mtime_ns) for status in found]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The right to write. The system takes it back from a process that dies."""
        if self.is_recording:
            raise InputError(f"{self.path} is a recording, and is never written to. Replay it.")
        self.check_is_free()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another process is working in {self.path}.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None
        with lock:
            yield

    def read_manifest(self) -> Manifest:
        """The manifest as it is now. It is parsed again only if its text has changed."""
        text = read_text(self._manifest, MAX_FILE_BYTES)
        digest = sha256(text)
        if self._parsed is None or self._parsed[0] != digest:
            self._parsed = digest, parse_manifest(text, self._manifest)
        return self._parsed[1]

    def manifest_if_begun(self) -> Manifest | None:
        return self.read_manifest() if self.exists() else None

    def wording(self) -> Wording:
        """The built-in wording that the folder began with, or today's if it has not begun."""
        if Wording.is_kept_in(kept := self.path / "templates"):
            return Wording(kept)
        has_begun = self.exists() or (self.calls.is_file() and self.calls.stat().st_size)
        return Wording(FORMAT_1_WORDING) if has_begun else Wording()

    def attempts(self) -> Iterator[Attempt]:
        return read_lines(self.calls, ATTEMPT)

    def has_own_calls(self) -> bool:
        """Whether anything was bought or pasted here, a batch that is still out included."""
        return self.ledger.exists() or not all(attempt.replayed for attempt in self.attempts())

    def has_bought(self, vintage: str) -> bool:
        """Whether a vintage has a response in the log, or was ever in a batch."""
        if any(each.vintage == vintage and each.status == 200 for each in self.attempts()):
            return True
        batches = (e for e in read_lines(self.ledger, EVENT) if isinstance(e, BatchOpened))
        return any(cell.vintage == vintage for batch in batches for cell in batch.cells)

    def read_log(self, cells: Iterable[Cell]) -> LogSummary:
        ledger = Ledger()
        for event in read_lines(self.ledger, EVENT):
            ledger.add(event)
        logged = self._summed(LogSummary(cells, ledger, self.prompt))
        if logged.has_forks:
            skipped = passed_over(logged.cells, self.attempts(), self.prompt, ledger.rejected)
            logged = self._summed(LogSummary(logged.cells.values(), ledger, self.prompt, skipped))
        lines = logged.attempts + 1 if is_torn(self.calls) else logged.attempts
        logged.lost_lines = max(ledger.log_length - lines, 0)
        return logged

    def _summed(self, logged: LogSummary) -> LogSummary:
        for attempt in self.attempts():
            logged.add(attempt)
        return logged

    def prompt(self, digest: str) -> str:
        text = read_text(path := self._prompt_path(digest), MAX_FILE_BYTES)
        if sha256(text) != digest:
            raise InputError(f"{path} has been changed since it was sent.")
        return text

    def text(self, name: str) -> str:
        return read_text(self.path / name, MAX_FILE_BYTES)

    def kept_files(self) -> dict[str, str]:
        """The series, word lists and templates, as `Plan.files`."""
        found = (
            path
            for pattern in (
                "data/*.csv",
                "data/questions/*/*.csv",
                "data/live/*.json",
                "data/wordlists/*.txt",
                "templates/used/*.j2",
            )
            for path in self.path.glob(pattern)
        )
        names = (path.relative_to(self.path).as_posix() for path in found)
        wording = {f"templates/{name}": text for name, text in self.wording().files().items()}
        return {name: self.text(name) for name in names} | wording

    def history(self, file: SeriesFile, target: Target, price_index: bool) -> History:
        """What methods may know of a question at the vintage whose file this is."""
        try:
            return history_from(self.table(file, target.frequency), target.transform, price_index)
        except LookupError:
            raise InputError(f"{self.path / file.name} is damaged.") from None

    def table(self, file: SeriesFile, frequency: str) -> pd.DataFrame:
        """A file of `data/`, by period. Its first column holds the question's values."""
        try:
            headings, *rows = (line.split(",") for line in self.text(file.name).splitlines())
            periods = [row[0] for row in rows]
            code = PANDAS_FREQUENCY[frequency]
            index = (
                pd.period_range(periods[0], periods[-1], freq=code)
                if rows
                else pd.PeriodIndex([], freq=code)
            )
            if len(index) != len(periods):
                index = pd.PeriodIndex(periods, freq=code)
            cells = np.array([[float(cell or "nan") for cell in row[1:]] for row in rows])
            names = [file.headings[1], *headings[2:]]
            return pd.DataFrame(cells.reshape(len(rows), len(names)), index, names)
        except ValueError:
            raise InputError(f"{self.path / file.name} is damaged.") from None

    def store(self, plan: Plan) -> None:
        """The manifest goes last, so that it never names a file that is not there."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._parsed = None  # A large one need not stay in memory beside its successor.
        self.calls.open("ab").close()  # It marks the folder as a run's, even after a kill.
        files = {self._prompt_path(digest): text for digest, text in plan.prompts.items()}
        files |= {self.path / name: text for name, text in plan.files.items()}
        lists = self.path / "data" / "wordlists"
        for path in set(lists.glob("*.txt")).difference(files):
            path.unlink()
        files[self._manifest] = manifest_text(plan.manifest)
        for path, text in files.items():
            if not (path.is_file() and path.read_bytes() == text.encode()):
                write_atomically(path, text)

    def _prompt_path(self, digest: str) -> Path:
        return self.path / "prompts" / f"{digest}.txt"
