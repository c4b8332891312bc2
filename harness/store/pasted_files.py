"""`pasted/LABEL/`: for each trial, a prompt file and an answer file of the same name."""

import re
from collections.abc import Iterable
from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import read_text, sha256, write_atomically
from harness._util.output import tell
from harness.store.folder import RunFolder
from harness.store.log import Attempt
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Trial

# Windows hides endings, so people add a second one.
_FILE_NAME = re.compile(r"(?P<stem>.+)_(?P<rep>[0-9]{1,7})(?:\.(?:txt|md|json))*")


class PastedFiles:
    """The files of one chat window's cells. Letter case is ignored, as on many disks."""

    def __init__(
        self, folder: RunFolder, model: str, cells: Iterable[Cell], logged: LogSummary
    ) -> None:
        self._folder, self._logged = folder, logged
        self._path = answers_folder(folder, model).parent
        self.answers = self._path / "answers"
        self._cells: dict[str, Cell] = {}
        for cell in (cell for cell in cells if cell.model == model):
            if (other := self._cells.setdefault(_stem(cell).casefold(), cell)) is not cell:
                raise InputError(
                    f"Personas {other.persona!r} and {cell.persona!r} would have their answers "
                    "in the same file. Rename one."
                )

    def lay_out(self, trials: list[Trial]) -> list[Path]:
        """Write each trial's prompt, and an empty file for its answer."""
        self.answers.mkdir(parents=True, exist_ok=True)
        self._set_aside({trial.key for trial in trials if self.is_stale(trial)})
        written = [self._prompt(trial) for trial in trials]
        for trial, path in zip(trials, written, strict=True):
            write_atomically(path, self._text(trial))
            answer, aside = self.answers / path.name, self._aside(trial, path.name)
            answer.touch()
            if aside.is_file() and not answer.stat().st_size:  # The edit has been undone.
                aside.replace(answer)
        return written

    def trial_for(self, answer: Path) -> Trial | None:
        stem, rep = _parts(answer)
        return Trial(self._cells[stem], rep) if stem in self._cells else None

    def is_stale(self, trial: Trial) -> bool:
        """Whether the prompt that was exported for this trial has been edited since."""
        path = self._prompt(trial)
        return path.is_file() and read_text(path) != self._text(trial)

    def _text(self, trial: Trial) -> str:
        """A fresh chat has no system role and no earlier turns, so they are written out."""
        conversation = self._logged.conversation(trial, self._folder.prompt)
        earlier = [
            f"[{'You answered' if role == 'assistant' else 'You were asked'}]\n{text.strip()}\n\n"
            for role, text in conversation.messages[:-1]
        ]
        told = f"{''.join(earlier)}[Answer this now]\n" if earlier else ""
        return f"{conversation.system}\n\n".lstrip("\n") + told + conversation.messages[-1].text

    def _set_aside(self, stale: set[tuple[str, int]]) -> None:
        moved = 0
        for path in sorted(self.answers.iterdir()):
            if (trial := self.trial_for(path)) and trial.key in stale and path.stat().st_size:
                aside = self._aside(trial, path.name)
                aside.parent.mkdir(exist_ok=True)
                path.replace(aside)
                moved += 1
        if moved:
            tell(
                f"{moved} answers to prompts that have been edited since are now in "
                f"{self._path / 'superseded'}. Undo the edit and export again to have them back."
            )

    def _aside(self, trial: Trial, name: str) -> Path:
        """The place for an answer to the prompt that is in the trial's file now."""
        return self._path / "superseded" / f"{sha256(read_text(self._prompt(trial)))[:8]}_{name}"

    def _prompt(self, trial: Trial) -> Path:
        return self._path / "prompts" / f"{_stem(trial.cell)}_{trial.rep}.txt"


def answers_folder(folder: RunFolder, model: str) -> Path:
    return folder.path / "pasted" / _file_safe(model) / "answers"


def is_named_for(answer: Path, attempt: Attempt) -> bool:
    return _parts(answer) == (_stem(attempt).casefold(), attempt.rep)


def _parts(answer: Path) -> tuple[str, int]:
    found = _FILE_NAME.fullmatch(answer.name.casefold())
    return (found["stem"], int(found["rep"])) if found else ("", 0)


def _stem(place: Cell | Attempt) -> str:
    variant = "" if place.variant == "base" else f"_{_file_safe(place.variant)}"
    turn = f"_{_file_safe(place.turn)}" if place.turn else ""
    return f"{place.vintage}_{_file_safe(place.persona)}{variant}{turn}"


def _file_safe(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|%]|^\.', lambda found: f"%{ord(found[0]):02X}", name)
