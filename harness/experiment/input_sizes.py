"""How long a call's input will be, before the answers that it quotes are in."""

from statistics import fmean
from typing import NamedTuple

from harness.experiment.shared_text import ANSWER_CHARACTERS
from harness.experiment.token_use import TokenUses
from harness.store.folder import Plan
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell
from harness.store.waits import Waits
from harness.study.blanks import UNKNOWN, Blank, Said


class Size(NamedTuple):
    """Of a conversation so far."""

    messages: tuple[tuple[int, float], ...] = ()
    """For each, the characters that the cache's plan counts, and those that are expected."""
    characters: float = 0
    most_bytes: int = 0
    """Where an unknown answer counts as one byte for each token that it can have."""

    def after(self, position: int) -> float:
        """The characters that are expected to follow a position, as the cache's plan counts it."""
        rest = self.characters
        for planned, expected in self.messages:
            if position < planned:
                return rest - min(position, expected)
            position, rest = position - planned, rest - expected
        return 0.0

    def with_message(self, planned: int, expected: float, most_bytes: int) -> "Size":
        messages = (*self.messages, (planned, expected))
        return Size(messages, self.characters + expected, self.most_bytes + most_bytes)


class InputSizes:
    def __init__(self, plan: Plan, logged: LogSummary, uses: TokenUses) -> None:
        self._plan, self._logged, self._uses = plan, logged, uses
        self._limits = {name: model.max_tokens for name, model in plan.manifest.study.model.items()}
        # The log knows the folder's cells, and a plan may have others.
        cells = plan.manifest.cells
        is_known = all(cell.key in logged.cells for cell in cells)
        self._waits = logged.waits if is_known else Waits([*logged.cells.values(), *cells])
        self._sizes: dict[str, Size] = {}
        self._blanks: dict[object, tuple[int, int]] = {}

    def of(self, cell: Cell) -> Size:
        if cell.key not in self._sizes:
            size = Size()
            for earlier in self._waits.sources(cell.after or ""):
                size = self.of(earlier).with_message(
                    ANSWER_CHARACTERS, self._uses.of(earlier).reply, self._limit(earlier)
                )
            text = self._text(cell.prompt)
            in_bytes = len(text) if text.isascii() else len(text.encode())
            added, most = self._filling(cell)
            self._sizes[cell.key] = size.with_message(len(text), len(text) + added, in_bytes + most)
        return self._sizes[cell.key]

    def _text(self, digest: str) -> str:
        return self._plan.prompts.get(digest) or self._logged.stored_prompt(digest)

    def _limit(self, cell: Cell) -> int:
        return self._limits.get(cell.model) or max(self._limits.values())

    def _filling(self, cell: Cell) -> tuple[float, int]:
        """The characters that filling a prompt's blank is expected to add, and the most."""
        sources = [self._waits.sources(wait) for wait in cell.waits]
        if not (cell.blank and cell.blank_at and sources and all(sources)):
            return 0, 0
        source = sources[0][0]
        use = self._uses.of(source)
        if cell.coding:
            return use.texts.get(cell.of, use.reply), self._limit(source)
        if (key := (cell.blank, *map(len, sources))) not in self._blanks:
            blank = Blank.model_validate_json(self._text(cell.blank))
            heard = [
                [Said.stand_in(c.persona, c.form, UNKNOWN if c.form.explanation else "") for c in s]
                for s in sources
            ]
            text, (start, end) = blank.filled(cell.persona, heard), cell.blank_at
            self._blanks[key] = len(text) - (end - start), text.count(UNKNOWN)
        added, quotes = self._blanks[key]
        quoted = fmean(use.texts.values()) if use.texts else 0
        return added + quotes * quoted, added + quotes * self._limit(source)
