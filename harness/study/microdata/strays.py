"""The rows of a survey's file that are not people."""

import re

import pandas as pd

from harness._util.errors import InputError
from harness._util.output import tell
from harness.data.rows import Rows

_TOTAL = re.compile(r"(grand |sub|(un)?weighted )?(totals?|totale|totaal|(ins)?gesamt)\b.*", re.I)
# These can also be an answer or a name.
_SUMMARY = re.compile(
    r"((un)?weighted )?(sum|summe|somme|mean|median|average|moyenne|overall|all( respondents)?):?",
    re.IGNORECASE,
)
_LAST_ROWS = 10
_ENOUGH_IDS = 5


def people_only(rows: Rows, id_position: int, trusts_ids: bool) -> pd.DataFrame:
    """The cells, less further header rows, totals and notes. The user is told which they were.

    With `trusts_ids`, a row that has an id is never taken for a total.
    """
    cells, ids = rows.cells, rows.cells[id_position]
    found = set(cells.index[ids == rows.headings[id_position]])  # Where two files were joined.
    top = cells.head(2)
    for number, row in zip(top.index, top.to_numpy().tolist(), strict=True):
        echoes = [
            position
            for position, text in zip(map(int, cells.columns), row, strict=True)
            if text and _letters(text) == _letters(rows.headings[position])
        ]
        if any(text.startswith('{"ImportId"') for text in row):  # Qualtrics' third header.
            found.update(top.loc[:number].index)
        elif id_position in echoes or echoes[:2] == [0, 1]:
            found.add(number)
    end = cells.tail(_LAST_ROWS)
    for number, row in reversed(list(zip(end.index, end.to_numpy().tolist(), strict=True))):
        name, filled = ids[number], list(filter(None, row))
        word = name or filled[0]
        is_total = _TOTAL.fullmatch(word) or _SUMMARY.fullmatch(word) or row[0].lower() == "total"
        is_note = len(filled) == 1 < len(row) and filled[0].count(" ") > 1
        if (name and trusts_ids) or not (is_total or is_note):
            break
        found.add(number)
    words = [name for name in ids.cat.categories.tolist() if not name.isdigit()]
    if len(words) < len(ids.cat.categories) / 2 and not trusts_ids:  # Subtotals among numbers.
        found.update(cells.index[ids.isin(list(filter(_TOTAL.fullmatch, words)))])
    if found:
        listed = ", ".join(map(str, sorted(found)[:8])) + (", ..." if len(found) > 8 else "")
        where = f"row {listed}" if len(found) == 1 else f"rows {listed}"
        tell(
            f"{rows.name}: headings, totals or notes, and no people, are in {where}. To "
            "keep a person whose id reads like a total, list the ids' column in population.as_text."
        )
        cells = cells.drop(index=list(found))
    return cells


def check_last_id(where: str, ids: list[str]) -> None:
    """A word below a column of numbers is a total in another language, or a note."""
    *others, last = ids
    are_numbers = len(others) >= _ENOUGH_IDS and all(map(str.isdigit, others))
    if are_numbers and last and not re.search(r"\d", last):
        raise InputError(
            f"{where}: the id {last[:40]!r} follows ids that are all numbers. If this row is no "
            "person, delete it. If it is one, list the id's column in population.as_text."
        )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
