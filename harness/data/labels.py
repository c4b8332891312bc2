"""Which of the words around a series say what it is, and which are notes or speak of others."""

import re
from collections.abc import Collection, Mapping, Sequence

from harness.data.meaning import says_adjusted, says_both_of_adjustment

NOTE_HEADER = re.compile(
    r"(?<![a-z])(foot)?not(es?|as?)(?![a-z])|comment|remark|remarque|anmerkung|hinweis|fu(ss|ß)note"
    r"|^(data )?sources?$|^(breaks|coverage)$",
    re.IGNORECASE,
)
_UNIT_HEADER = re.compile(r"(?<![a-z])(units?|unit[eé]|einheit|unidad)(?![a-z])", re.IGNORECASE)
_PLACE_HEADER = re.compile(r"area|countr|geo|state|region", re.IGNORECASE)
_NOTE_START = re.compile(
    r"https?:|((foot)?notes?|nb|sources?|comments?)\s*[:.]|see\s", re.IGNORECASE
)
_SENTENCE = re.compile(r"(\S+\s+){4}\S.*\w{2}\)?[.!]$", re.DOTALL)
_SUBJECT = re.compile(r"(.{1,80}?)(\s*[:=]|\s+(-|–|is)\s)")
_INDEX = re.compile(r"\bind(ex|ice)|=\s*100", re.IGNORECASE)
_CHANGE = re.compile(r"%|per ?cent|change|inflation|variat", re.IGNORECASE)


def is_note(text: str, heading: str = "") -> bool:
    """Whether it is a remark, which may speak of anything, and not a name or a unit."""
    if is_unit(heading):
        return False
    return bool(NOTE_HEADER.search(heading) or _NOTE_START.match(text) or _SENTENCE.match(text))


def is_unit(heading: str) -> bool:
    """Whether the labels under this heading are units of measurement."""
    return bool(_UNIT_HEADER.search(heading))


def says_index(labels: Mapping[str, str]) -> bool:
    """Whether a series' labels call it an index, and not the change in one."""
    text = " ".join(labels.values())
    return bool(_INDEX.search(text)) and not _CHANGE.search(text)


def titles_about(
    labels: Mapping[str, str], titles: Sequence[str], other_headings: Collection[str] | None
) -> list[str]:
    """The titles that hold for the series with these labels.

    `other_headings` are those of the table's other series, or None if it has only this one.
    """
    # A title that covers an index and its changes is not about either alone.
    may_be_change = other_headings is None and not any(
        is_unit(key) and says_index({key: text}) for key, text in labels.items()
    )
    # SA is also the code of a country.
    own_words = "; ".join(text for key, text in labels.items() if not _PLACE_HEADER.search(key))
    kept = []
    for title in titles:
        if is_note(title) or (_CHANGE.search(title) and not may_be_change):
            continue
        if (subject := _SUBJECT.match(title)) and subject[1] in (other_headings or ()):
            continue
        if says_adjusted(title) is not None and (
            says_both_of_adjustment(title) or says_adjusted(own_words) is not None
        ):
            continue
        kept.append(title)
    return kept


def series_list(
    above: Mapping[int, list[str]], header: list[str], headings: Collection[str], dates_at: int
) -> tuple[set[int], dict[str, dict[str, str]]]:
    """The rows above a table that list its series, and what they say of each heading.

    Such a row has a column's heading at the margin, or above the dates. It tells of that column,
    and not of those that its cells happen to stand above.
    """
    rows = {at: row for at, row in above.items() if row is not header and sum(map(bool, row)) > 1}
    key = dates_at if any(row[dates_at] in headings for row in rows.values()) else 0
    if header[key] in headings:  # The margin has a series of its own.
        return set(), {}
    rows = {at: row for at, row in rows.items() if row[key]}
    named = [at for at, row in rows.items() if row[key] in headings]
    if not named:
        return set(), {}
    first, last = named[0], named[-1]
    while first - 1 in rows:
        first -= 1
    while last + 1 in rows:
        last += 1
    if len(named) == 1 and any(above.get(at) is header for at in (first - 1, last + 1)):
        first = last = named[0]  # Its neighbours may be rows of units.
    elif above.get(last + 1) is header:
        last = named[-1]
    listed = {at for at in rows if first <= at <= last}
    keys = [""] * len(header) if first in named else rows[first]
    said = {
        rows[at][key]: {
            keys[column] or f"label {column}": cell
            for column, cell in enumerate(rows[at])
            if column != key and cell
        }
        for at in named
    }
    return listed, said
