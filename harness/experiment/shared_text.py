"""A tree of what calls read. Calls that begin with the same text share a branch."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os.path import commonprefix

from harness.store.manifest import Cell, Trial, TrialKey

ANSWER_CHARACTERS = 700
"""What an earlier answer is taken to add to a conversation, since it is not known in advance."""
WHOLE = sys.maxsize
"""The end of a message, however long it turns out to be."""
# Text is divided at the end of a line, where that cannot change how it is read. Only this much
# shared text makes it worth dividing a line, between two words.
_LONG_LINE = 500
_END = "\0"


@dataclass(eq=False, slots=True)
class Stretch:
    """Text that the same calls read, up to a point where they part."""

    before: "Stretch | None"
    part: int
    """0 for the system text, and then the number of the message."""
    end: int
    """Its end within that part."""
    length: int
    """The characters from the start of the conversation to its end."""
    text: str = ""
    """Empty if it is written during the run, as an answer is."""
    branches: dict[object, "Stretch"] = field(default_factory=dict)

    @property
    def is_answer(self) -> bool:
        return self.part > 0 and self.part % 2 == 0

    def path(self) -> list["Stretch"]:
        """From the start of the conversation to here."""
        found, stretch = [], self
        while stretch.before:
            found.append(stretch)
            stretch = stretch.before
        return found[::-1]


class SharedText:
    """Grows as trials are added, so read the paths only once all are in."""

    def __init__(self, cells: Mapping[str, Cell], prompts: Callable[[str], str]) -> None:
        self._cells, self._prompts = cells, prompts
        self._root = Stretch(None, 0, 0, 0)
        self._ends: dict[TrialKey, Stretch] = {}
        self._first_turns: dict[tuple[str, int], Stretch] = {}

    def add(self, trial: Trial) -> Stretch:
        """The last stretch of the trial's conversation."""
        cell = trial.cell
        if not (cell.after or cell.blank_at):
            if (key := (cell.prompt, cell.system_length)) not in self._first_turns:
                self._first_turns[key] = self._turn(trial)
            return self._first_turns[key]
        if trial.key not in self._ends:
            self._ends[trial.key] = self._turn(trial)
        return self._ends[trial.key]

    def _turn(self, trial: Trial) -> Stretch:
        cell, text = trial.cell, self._prompts(trial.cell.prompt)
        if earlier := self._cells.get(cell.after or ""):
            said = self.add(Trial(earlier, trial.rep))
            start = _unknown(said, (earlier.key, trial.rep), said.part + 1, ANSWER_CHARACTERS)
        else:
            start = _known(self._root, 0, text[: cell.system_length] + _END)
        part = start.part + 1
        if cell.blank_at is None:
            return _known(start, part, text[cell.system_length :] + _END)
        known = text[cell.system_length : text.rfind("\n", 0, cell.blank_at[0]) + 1]
        rest = len(text) - cell.system_length - len(known)
        return _unknown(_known(start, part, known), trial.key, part, rest)


def _unknown(before: Stretch, name: TrialKey, part: int, length: int) -> Stretch:
    if name not in before.branches:
        before.branches[name] = Stretch(before, part, WHOLE, before.length + length)
    return before.branches[name]


def _known(stretch: Stretch, part: int, text: str) -> Stretch:
    """Follow `text` down from `stretch`, and branch off where it is new."""
    at = 0
    while at < len(text):
        name = _first_line(text, at)
        if (branch := stretch.branches.get(name)) is None:
            length = stretch.length + len(text) - at
            branch = stretch.branches[name] = Stretch(stretch, part, len(text), length, text[at:])
        elif not text.startswith(branch.text, at):
            branch = stretch.branches[name] = _split(branch, _shared(branch.text, text[at:]))
        stretch, at = branch, branch.end
    return stretch


def _first_line(text: str, at: int) -> str:
    end = text.find("\n", at, at + _LONG_LINE) + 1
    return text[at : end or at + _LONG_LINE]


def _shared(one: str, other: str) -> int:
    """Where to divide two texts whose first lines are the same."""
    common = len(commonprefix([one, other]))  # noqa: RUF071 (not paths)
    line_end = one.rfind("\n", 0, common) + 1
    if common - line_end < _LONG_LINE:
        return line_end
    space = one.rfind(" ", line_end + 1, common)
    return space if space > 0 else common


def _split(stretch: Stretch, at: int) -> Stretch:
    """A new stretch for the start of `stretch`, which keeps its own end and its branches."""
    left = len(stretch.text) - at
    head = Stretch(
        stretch.before, stretch.part, stretch.end - left, stretch.length - left, stretch.text[:at]
    )
    stretch.before, stretch.text = head, stretch.text[at:]
    head.branches[_first_line(stretch.text, 0)] = stretch
    return head
