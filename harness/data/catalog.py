"""The series that a table holds, and the settings that choose among them.

A series is some columns in some rows. Its labels come from the rows above those columns and from
the columns beside those rows, so a wide table and a long one are chosen from in the same way.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress, islice
from typing import TypeVar

import numpy as np
import pandas as pd

from harness._util.errors import InputError, unknown
from harness._util.periods import WrittenPeriod
from harness.data import dates
from harness.data.axis import PUBLICATION_HEADER
from harness.data.editions import EDITION_HEADER, END_HEADER, Edition, edition_in
from harness.data.labels import NOTE_HEADER, is_note, is_unit, series_list, titles_about
from harness.data.numbers import is_missing, is_number
from harness.data.projections import LAST_ACTUAL_HEADER, Marks
from harness.data.settings import TableSettings
from harness.data.table import Table, or_before

T = TypeVar("T")

COLUMN = "column"
_VALUE_HEADER = re.compile(r"(obs.?)?(value|valeur|valore?|wert|waarde)|値", re.IGNORECASE)
_PART_OF_DATE = re.compile(r"year|quarter|month|day", re.IGNORECASE)
_FLAG_HEADER = re.compile(r"status|flag|symbol|^codes$|quality", re.IGNORECASE)
_CODE = re.compile(r"00\d+")

Columns = dict[int, WrittenPeriod | Edition | None]
"""A series' columns, each with the month or the edition that heads it, if any."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One series of a table."""

    above: dict[str, str]
    """Its labels from the rows above the values. `COLUMN` has its heading."""
    beside: dict[str, str]
    """Its labels from the other columns."""
    columns: Columns
    rows: np.ndarray
    """Positions among the table's dated rows."""

    @cached_property
    def labels(self) -> dict[str, str]:
        return self.above | self.beside


class SeveralSeriesError(InputError):
    """The settings leave more than one series. `choices` has the settings and name of each."""

    def __init__(self, name: str, choices: list[tuple[list[str], str]]) -> None:
        super().__init__(name, choices)
        self.name, self.choices = name, choices

    def __str__(self) -> str:
        listed = "; ".join(" and ".join(settings)[:120] for settings, _ in self.choices[:8])
        more = "; `harness data show` lists the rest" if len(self.choices) > 8 else ""
        return f"{self.name} has several series. Choose one with a setting: {listed}{more}."


class Catalog:
    """Every series in a table. `entries` has those that hold a number."""

    def __init__(self, table: Table, settings: TableSettings) -> None:
        self.table, self._settings = table, settings
        self.unused: list[str] = []
        """The headings of the columns that are neither values nor needed to choose them."""
        self._values = self._value_columns()
        self.marks = Marks(table, self._values)
        headings = {table.header[column] for column in self._values}
        candidates = {} if table.is_across else table.above
        listed, self._said_in_list = series_list(
            candidates, table.header, headings, table.period_columns[0]
        )
        self._above = [row for at, row in table.above.items() if at not in listed]
        self._run_on_titles: set[str] = set()
        """The labels that may be the rest of a title, pushed above the first series by a comma."""
        groups = self._column_groups()
        self.edition_column, self.end_column = self._edition_columns()
        self.entries = [
            Entry(above, beside, columns, rows)
            for beside, rows in self._row_groups()
            for above, columns in groups
        ]
        self.entries = [e for e in self.entries if len(self._filled(e)) > 1] or [
            e for e in self.entries if self._filled(e)
        ]
        if not self.entries:
            raise InputError(f"{table.name} has no column of numbers beside its dates.")

    def chosen(self) -> list[Entry]:
        """The series that the settings leave, at the shortest or the chosen kind of period."""
        entries, name = self.entries, self.table.name
        for key, value in self._settings.where:
            keys = list(dict.fromkeys(key for entry in self.entries for key in entry.labels))
            if not (found := _matching(key, keys, lambda key: [key])):
                raise unknown(f"label in {name}", key, keys)
            entries = _having(entries, value, found[:1], f"{found[0]} in {name}")
        if column := self._settings.column:
            headed = _matching(column, entries, lambda entry: [entry.labels.get(COLUMN, "")], 1)
            entries = headed or _having(entries, column, None, f"column of {name}")
        lengths = [self._lengths(entry) for entry in entries]
        wanted = MONTHS_IN.get(self._settings.periods or "", min(map(min, lengths)))
        return [e for e, held in zip(entries, lengths, strict=True) if wanted in held] or entries

    def one(self) -> Entry:
        """The series that the settings choose."""
        entries = self.chosen()
        if len(entries) > 1 and not varying_labels(entries):
            raise InputError(
                f"{self.table.name} has several series of one name. Give each its own."
            )
        if len(entries) > 1:
            raise SeveralSeriesError(self.table.name, self._choices(entries))
        return entries[0]

    def own_labels(self, entry: Entry) -> dict[str, str]:
        """A series' labels, without its notes."""
        return {
            key: text
            for key, text in entry.labels.items()
            if key == COLUMN or not (key in self._run_on_titles or is_note(text, key))
        }

    def description(self, entry: Entry) -> list[str]:
        """What the file says that a series is: its own labels, then the titles that hold for it."""
        own = self.own_labels(entry)
        run_on = [
            t for k, t in entry.above.items() if k in self._run_on_titles and not is_note(t, k)
        ]
        others = self._headings - {own.get(COLUMN, "")} if len(self.entries) > 1 else None
        return [*own.values(), *titles_about(own, [*run_on, *self._titles], others)]

    def refuse_flaws(self, entry: Entry) -> None:
        """Stop at a row that cannot be read, unless it belongs to another series."""
        table = self.table
        labels = {c: table.text(c)[entry.rows[0]].strip() for c in self._naming_columns}
        table.refuse_flaws(entry.columns, labels)

    @cached_property
    def _headings(self) -> set[str]:
        return {entry.labels.get(COLUMN, "") for entry in self.entries}

    @cached_property
    def _titles(self) -> list[str]:
        """The text above the table that belongs to no one series."""
        table, first = self.table, min(self._values)
        if table.is_across:  # What stood above the periods is now in the columns before them.
            rows = [[row[i] for row in self._above] for i in range(min(table.period_columns))]
        else:
            rows = [r[: first + 1] for r in self._above if not any(r[i] for i in self._values)]
        lines = [cells for row in rows if (cells := list(filter(None, row)))]
        # A sentence that was split at its commas is still one note.
        notes = [is_note(", ".join(cells), cells[0] if cells[1:] else "") for cells in lines]
        return [
            cell for cells, note in zip(lines, notes, strict=True) if not note for cell in cells
        ]

    def _value_columns(self) -> list[int]:
        table, asked = self.table, (self._settings.column or "").casefold()
        numeric = [c for c in table.columns if self._edition_heading(c) or self._holds_amounts(c)]
        if not numeric:
            numeric = table.numeric_columns()
        named = [c for c in numeric if table.header[c].casefold() == asked]
        values = [c for c in numeric if _VALUE_HEADER.fullmatch(table.header[c])]
        return (named or values) if len(values) == 1 and not table.is_across else numeric

    def _holds_amounts(self, column: int) -> bool:
        table = self.table
        cells = [cell.strip() for cell in islice(_known(dict.fromkeys(table.text(column))), 20)]
        if column < min(table.period_columns):
            counting = [str(n) for n in range(len(cells) + 1)]
            if table.is_across or cells in (counting[1:], counting[:-1]):
                return False
        if _PART_OF_DATE.fullmatch(table.header[column]) or any(map(_CODE.fullmatch, cells)):
            return False
        if LAST_ACTUAL_HEADER.search(table.header[column]):
            return False
        if PUBLICATION_HEADER.search(table.header[column]) and all(map(dates.readings, cells)):
            return False
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def _edition_heading(self, column: int) -> Edition | None:
        heading = self.table.header[column]
        asked = heading.casefold() == (self._settings.column or "").casefold()
        return None if asked else edition_in(heading)

    def _column_groups(self) -> list[tuple[dict[str, str], Columns]]:
        """Columns headed by the months of a year, or by editions, make one series."""
        table, labels = self.table, self._labels_above()
        parts, key = self._months_across(labels)
        if parts:
            self.unused += [table.header[c] for c in self._values if c not in parts]
        groups: dict[object, tuple[dict[str, str], Columns]] = {}
        repeats = len(set(parts.values())) < len(parts)
        for column in parts or self._values:
            above, edition = labels[column], self._edition_heading(column)
            if parts:
                above = {k: v for k, v in above.items() if k not in (key, COLUMN)}
                group = groups.setdefault(repeats and tuple(above.items()), (above, {}))
            elif edition:
                group = groups.setdefault(edition.series, ({COLUMN: edition.series}, {}))
            else:
                group = groups.setdefault(column, (above, {}))
            group[1][column] = parts.get(column) or edition
        # One such heading alone is more likely a name, as in "CPI 2015-01", than an edition.
        return [
            (labels[c], {c: None})
            if len(columns) == 1
            and isinstance(e := columns[c := min(columns)], Edition)
            and not e.date.day
            else (above, columns)
            for above, columns in groups.values()
        ]

    def _labels_above(self) -> dict[int, dict[str, str]]:
        table = self.table
        rows = {COLUMN: table.header}
        for place, row in enumerate(self._above, 1):
            if any(row[column] for column in self._values):
                key = next((row[c] for c in table.period_columns if row[c]), "").rstrip(":")
                key = key if key and key not in rows else f"heading {place}"
                rows[key] = row
                if self._is_run_on_title(row):
                    self._run_on_titles.add(key)
        cells = {key: [row[column] for column in self._values] for key, row in rows.items()}
        # A heading that spans several columns is written only in the first.
        spanned = {key: list(accumulate(row, or_before)) for key, row in cells.items()}
        if _distinct_columns(spanned) > _distinct_columns(cells):
            cells = spanned
            self._run_on_titles.clear()
        return {
            column: self._with_listed(
                {key: row[at] for key, row in cells.items() if row[at]}, table.header[column]
            )
            for at, column in enumerate(self._values)
        }

    def _with_listed(self, labels: dict[str, str], heading: str) -> dict[str, str]:
        listed = self._said_in_list.get(heading, {})
        return labels | {key: text for key, text in listed.items() if key not in labels}

    def _is_run_on_title(self, row: list[str]) -> bool:
        """Whether it begins at the margin, and stops short of the table's second series."""
        if self.table.is_across or row is self.table.header or not row[0] or is_unit(row[0]):
            return False
        return len(self._values) > 1 and not any(row[column] for column in self._values[1:])

    def _months_across(
        self, labels: dict[int, dict[str, str]]
    ) -> tuple[dict[int, WrittenPeriod], str]:
        """In a table with a row for each year: each column's month or quarter, and their row."""
        if set(self.table.lengths) != {12}:
            return {}, ""
        for key in reversed(dict.fromkeys(key for above in labels.values() for key in above)):
            cells = {column: above.get(key, "") for column, above in labels.items()}
            if [cell.lstrip("0") for cell in cells.values()][:12] == list(map(str, range(1, 13))):
                cells = {column: f"M{cell}" for column, cell in cells.items()}
            parts = {
                c: p for c, cell in cells.items() if (p := dates.period_in(cell)) and not p.year
            }
            if len(set(parts.values())) > 1 and 2 * len(parts) >= len(cells):
                return parts, key
        return {}, ""

    def _edition_columns(self) -> tuple[int | None, int | None]:
        """The columns that say from when each row held and until when, in a table of editions."""
        table = self.table
        repeats = len(set(table.periods)) < len(table.periods)
        others = [c for c in table.columns if c not in self._values and not table.is_across]
        ends = [c for c in others if END_HEADER.search(table.header[c])]
        for column in others:
            heading, cells = table.header[column], set(table.text(column))
            if column in ends or not PUBLICATION_HEADER.search(heading):
                continue
            # One date for all is the day of the download. A release date beside each period's only
            # value does not show that the value is the one then released.
            if sum(map(bool, map(dates.readings, cells))) > 1 and (
                EDITION_HEADER.search(heading) or (repeats and self._tells_apart(column))
            ):
                return column, ends[0] if ends and repeats else None
        return None, None

    def _tells_apart(self, column: int) -> bool:
        """Whether rows that differ in no label differ in this column of dates."""
        labels = [
            c for c in self._label_columns() if not any(map(dates.readings, self.table.text(c)))
        ]
        rows = list(zip(self.table.periods, *map(self.table.text, labels), strict=True))
        return len(set(zip(rows, self.table.text(column), strict=True))) > len(set(rows))

    def _label_columns(self) -> list[int]:
        return (
            [] if self.table.is_across else [c for c in self.table.columns if c not in self._values]
        )

    def _row_groups(self) -> list[tuple[dict[str, str], np.ndarray]]:
        """Where a period comes twice, the columns that tell its rows apart divide the table."""
        table = self.table
        text = {c: table.text(c) for c in self._label_columns() if c != self.end_column}
        labels = pd.DataFrame(text, range(len(table.periods)), dtype=object)
        names = {c: table.header[c] or f"column {c + 1}" for c in text}
        asked = [key for key, _ in self._settings.where]
        keys = [c for key in asked for c in _matching(key, names, lambda c: [names[c]])[:1]]
        identity = pd.factorize(pd.Series(table.periods))[0]
        for column in [*keys, *([] if self.edition_column is None else [self.edition_column])]:
            identity = _refined(identity, labels[column])
        remarks = [c for c in text if c not in keys and self._holds_remarks(c)]
        for column in [c for c in text if c not in remarks]:
            finer = _refined(identity, labels[column])
            if finer.max() > identity.max() and 2 * labels[column].nunique() <= len(labels):
                identity, keys = finer, [*keys, column]
        group = np.zeros(len(labels), dtype=int)
        for column in keys:
            group = _refined(group, labels[column])
        self._naming_columns = list(keys)
        # Notes, flags and dates of update divide only a series that is mostly given twice.
        for column in remarks:
            is_repeated = np.bincount(identity)[identity] > 1
            is_doubled = 2 * np.bincount(group, is_repeated) > np.bincount(group)
            if not is_doubled.any() or 2 * labels[column].nunique() > len(labels):
                continue
            within = labels[column].where(is_doubled[group], "")
            if (finer := _refined(identity, within)).max() > identity.max():
                identity, group, keys = finer, _refined(group, within), [*keys, column]
        constant = (labels.groupby(group).nunique() == 1).to_numpy()
        self.unused += [
            names[c]
            for c, same in zip(text, constant.T, strict=True)
            if not same.all() and c != self.edition_column
        ]
        self._keys = [names[column] for column in keys]
        found = []
        in_groups = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
        for rows, same in zip(in_groups, constant, strict=True):
            first = {names[c]: text[c][rows[0]].strip() for c in compress(text, same)}
            found.append(({key: value for key, value in first.items() if value}, rows))
        return found

    def _holds_remarks(self, column: int) -> bool:
        heading, cells = self.table.header[column], self.table.text(column)
        if NOTE_HEADER.search(heading) or _FLAG_HEADER.search(heading):
            return True
        first = dates.period_in(cells[0])
        return bool(first and first.year and first.month) or 2 * sum(map(bool, cells)) < len(cells)

    def _filled(self, entry: Entry) -> list[int]:
        """The first two rows of a series that have a value."""
        columns = map(self.table.text, reversed(entry.columns))
        rows = (row for cells in columns for row in entry.rows if not is_missing(cells[row]))
        return list(islice(rows, 2))

    def _lengths(self, entry: Entry) -> set[int]:
        """The kinds of period, as written, in which a series has values."""
        lengths = self.table.lengths[entry.rows]
        if lengths.min() == lengths.max():
            return {int(lengths[0])}
        cells = self.table.text(max(entry.columns))
        return {
            int(n) for n, row in zip(lengths, entry.rows, strict=True) if not is_missing(cells[row])
        } or {12}

    def _choices(self, entries: list[Entry]) -> list[tuple[list[str], str]]:
        differing = varying_labels(entries)
        headings = {min(e.columns): e.above for e in entries}.values()
        unique = [
            k for k in differing if len({h.get(k) for h in headings} - {None}) == len(headings) > 1
        ]
        # A code is easier to type than a name, but a weight or a count makes a poor choice.
        key = min(
            unique,
            default=None,
            key=lambda k: (
                any(is_number(h[k]) or dates.readings(h[k]) for h in headings),
                max(len(h[k]) for h in headings) > 4,
                max(len(h[k]) for h in headings) > 30,
            ),
        )
        keys = [k for k in differing if k in self._keys or (key is None and k in entries[0].above)]
        choices = []
        for entry in entries:
            settings = [f"column={entry.above[key]}"] if key else []
            settings += [f"where.{k}={entry.labels[k]}" for k in keys if k in entry.labels]
            used = {entry.labels.get(k) for k in [*keys, key or ""]}
            words = [entry.labels.get(k, "") for k in differing]
            words = [w for w in words if w not in used and any(map(str.isalpha, w))]
            choices.append((settings, "; ".join(list(dict.fromkeys(words))[:3])))
        return choices


MONTHS_IN = {"months": 1, "quarters": 3, "years": 12}


def varying_labels(entries: list[Entry]) -> list[str]:
    """The labels in which these series differ, in the order of the file, with the heading last."""
    keys = sorted(dict.fromkeys(key for e in entries for key in e.labels), key=COLUMN.__eq__)
    return [key for key in keys if len({entry.labels.get(key) for entry in entries}) > 1]


def _distinct_columns(rows: dict[str, list[str]]) -> int:
    return len(set(zip(*rows.values(), strict=True)))


def _known(cells: Iterable[str]) -> Iterable[str]:
    return (cell for cell in cells if not is_missing(cell))


def _refined(groups: np.ndarray, labels: pd.Series) -> np.ndarray:
    """Numbers for the groups that are left when each is divided by `labels`."""
    codes, distinct = pd.factorize(labels)
    return np.asarray(pd.factorize(groups * len(distinct) + codes)[0])


def _having(entries: list[Entry], value: str, keys: list[str] | None, what: str) -> list[Entry]:
    def labels(entry: Entry) -> list[str]:
        return [text for key, text in entry.labels.items() if keys is None or key in keys]

    if found := _matching(value, entries, labels):
        return found
    raise unknown(what, value, {text for entry in entries for text in labels(entry)})


def _matching(
    wanted: str, items: Iterable[T], names: Callable[[T], list[str]], tries: int = 3
) -> list[T]:
    """The items that are named `wanted`: exactly, else but for punctuation, else in part.

    "US:United States" answers to either half, and "Food 5" to "Food", without its footnote.
    """
    forms: list[Callable[[str], list[str]]] = [
        lambda name: [name.strip().casefold()],
        lambda name: [_letters(name)],
        lambda name: list(
            map(_letters, [name, *re.split(r"[:\\]", name), re.sub(r"( \d\d?)+$", "", name)])
        ),
    ]
    for form in forms[:tries]:
        key = form(wanted)[0]
        if key and (found := [i for i in items if any(key in form(name) for name in names(i))]):
            return found
    return []


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())
