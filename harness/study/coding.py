"""A coding: another model sorts texts into the user's codes. The user's own labels check it."""

from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from harness._util.errors import InputError
from harness._util.output import printable
from harness._util.settings import Name, Settings
from harness.data.rows import garbled, read_rows
from harness.study.answers.flag import Flag
from harness.study.answers.form import Form, Item
from harness.study.answers.spelling import read_number
from harness.study.questions import QuestionName

OF_EXPLANATION = "explanation"
TEXT_COLUMN = "text"
MAX_LABELS = 20_000
_IN_WORDS = {"false": 0, "true": 1}


class Label(NamedTuple):
    """A text that the user has coded, with 0 or 1 for each code."""

    text: str
    values: tuple[int, ...]


class Coding(Settings):
    of: str = OF_EXPLANATION
    """Or the name of a question that is answered in words."""
    model: Name
    codes: Annotated[dict[QuestionName, str], Field(min_length=1)]
    """What each one means."""
    check: Path | None = None
    """A file with the user's own labels."""
    sheet: str | None = None
    encoding: str | None = None

    @property
    def form(self) -> Form:
        items = (Item(question=code, field=code, answer=Flag()) for code in self.codes)
        return Form(explanation="", task="coding", items=tuple(items))

    def read_labels(self, path: Path) -> list[Label]:
        """Each distinct text once. A blank could mean 0 or a text still to do, and is refused."""
        table = read_rows(path, [TEXT_COLUMN, *self.codes], self.encoding, self.sheet)
        columns = [table.texts(TEXT_COLUMN)]
        columns += (table.cells[table.position(code)] for code in self.codes)
        found: dict[str, tuple[int, Label]] = {}
        for row, text, *written in zip(table.cells.index, *columns, strict=True):
            where = f"{table.name}, row {row}"
            if not any(cell.strip() for cell in (text, *written)):
                continue
            if not plain_text(text):
                raise InputError(f"{where} has labels, and no text.")
            if table.delimiter and "\ufffd" in text:
                raise garbled(where)
            values = (_label(*pair, where) for pair in zip(self.codes, written, strict=True))
            label = Label("\n".join(text.strip().splitlines()), tuple(values))
            first, earlier = found.setdefault(plain_text(text), (row, label))
            if earlier.values != label.values:
                raise InputError(f"{where} has the text of row {first}, with other labels.")
        if not 1 <= len(found) <= MAX_LABELS:
            raise InputError(
                f"{table.name} has {len(found):,} labelled texts, and `check` takes 1 to "
                f"{MAX_LABELS:,}."
            )
        return [label for _, label in found.values()]


def plain_text(text: str) -> str:
    """Without what a trip through `results/` and a spreadsheet can change in a text."""
    return " ".join(printable(" ".join(text.split())).lstrip("'").split())


def _label(code: str, written: str, where: str) -> int:
    value = _IN_WORDS.get(written.strip().lower(), read_number(written))
    if value is None or value not in (0, 1):
        held = repr(written[:40]) if written.strip() else "a blank"
        raise InputError(f"{where}: the column {code!r} holds {held}. A label is 0 or 1.")
    return int(value)
