"""Dated texts, such as statements and news, that a prompt can show."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from harness._util.errors import InputError
from harness._util.files import read_text, sha256
from harness._util.periods import read_period
from harness._util.settings import Count, Settings
from harness.data.names import vintage_month
from harness.data.rows import garbled, read_rows

_DATE_IN_NAME = re.compile(r"(?:19|20)[0-9]{2}[-_]?[01][0-9](?:[-_]?[0-3][0-9])?")


class Document(NamedTuple):
    date: str
    """YYYY-MM-DD, or YYYY-MM."""
    text: str

    @property
    def id(self) -> str:
        """It stays the same when other documents are added."""
        return f"{self.date}-{sha256(self.text)[:6]}"


class Documents(Settings):
    """A table with a column of dates and one of texts, or a folder of files named by date."""

    path: Path
    label: str = "Document"
    date: str = "date"
    text: str = "text"
    each: bool = False
    """One call for each document that is new at the vintage, in place of the latest for all."""
    ahead: Annotated[Count, Field(ge=0, le=120)] = 0
    """Months after the vintage whose documents may be shown, which tells of the future."""
    sheet: str | None = None
    encoding: str | None = None

    def read(self, path: Path) -> list[Document]:
        """Oldest first."""
        found = _in_folder(path) if path.is_dir() else self._in_table(path)
        found = [(where, date, text.strip()) for where, date, text in found if text.strip()]
        dates = _dates({where: date for where, date, _ in found})
        documents = set(map(Document, dates, (text for *_, text in found)))
        if not documents:
            raise InputError(f"{path} holds no documents.")
        return sorted(documents)

    def shown_at(self, documents: list[Document], vintage: str) -> list[Document]:
        """Those of the latest date or, with `each`, all that are new since the vintage before."""
        year, month = map(int, vintage_month(vintage).split("-"))
        last = 12 * year + month + self.ahead
        ages = [(last - 12 * int(d.date[:4]) - int(d.date[5:7]), d) for d in documents]
        if self.each:
            return [document for age, document in ages if 0 <= age < (3 if "Q" in vintage else 1)]
        if not (known := [document for age, document in ages if age >= 0]):
            raise InputError(f"No document in {self.path} is dated in or before {vintage}.")
        return [document for document in known if document.date == known[-1].date]

    def _in_table(self, path: Path) -> list[tuple[str, str, str]]:
        table = read_rows(path, [self.date, self.text], self.encoding, self.sheet)
        dates, texts = table.texts(self.date), table.texts(self.text)
        rows = [
            (f"{table.name}, row {number}", dates[number], texts[number]) for number in dates.index
        ]
        # These cells go into prompts, so a character that was not read is not passed over.
        if table.delimiter and (wrong := [where for where, _, text in rows if "\ufffd" in text]):
            raise garbled(wrong[0])
        return rows


def files_in(path: Path) -> list[Path]:
    """The files that documents are read from: a folder's texts, or the table itself."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in (".txt", ".md"))


def _in_folder(folder: Path) -> list[tuple[str, str, str]]:
    dates = {path: _DATE_IN_NAME.search(path.stem) for path in files_in(folder)}
    return [(str(path), at[0] if at else path.stem, read_text(path)) for path, at in dates.items()]


def _dates(written: dict[str, str]) -> list[str]:
    """Each as YYYY-MM-DD, from the texts by their place. One date can settle the order for all."""
    orders = [
        [read_period(text, day_first) for text in written.values()] for day_first in (False, True)
    ]
    periods, *others = [order for order in orders if all(order)] or [
        max(orders, key=lambda o: sum(map(bool, o)))
    ]
    dates = []
    for (where, text), period, *rivals in zip(written.items(), periods, *others, strict=True):
        if rivals and rivals != [period]:
            raise InputError(f"{where}: {text!r} could be two dates. Write it as YYYY-MM-DD.")
        if not (period and period.month and (period.year or 0) > 1000):
            raise InputError(f"{where}: {text[:40]!r} is not a date such as 2021-04-28.")
        day = f"-{period.day:02d}" if period.day else ""
        dates.append(f"{period.year}-{period.month:02d}{day}")
    return dates
