"""The reader behind every dated table: vintages, users' series and surveys."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, compress, pairwise
from operator import not_

import numpy as np
import pandas as pd

from harness.data import dates
from harness.data.grid import Grid, grids
from harness.data.numbers import evident_decimal, is_number, number
from harness.errors import InputError, unknown

_ROWS_ABOVE_DATA = 100
_NOTE_ROWS = ("transform", "factors")
_DATE_HEADER = re.compile(r"date|month|period|time", re.IGNORECASE)


class NoTableError(InputError):
    """The grid has no column of dates."""


class Table:
    """A column of dates with named columns beside it, wherever in the grid they begin."""

    def __init__(self, grid: Grid, order: str | None = None, decimal: str | None = None) -> None:
        self.name = grid.name
        self._grid = grid
        self._decimal = decimal
        first, self._date_column, read_date = _first_date(grid)
        above = [grid.row(index) for index in range(first)]
        self.notes = {label: row for row in above if (label := self._note_label(row))}
        """FRED's rows between header and data, such as the transform codes."""
        found = list(map(read_date, grid.column(self._date_column)[first:]))
        self._rows = list(compress(range(first, grid.height), found))
        self._check_undated(compress(range(first, grid.height), map(not_, found)))
        self.dates = dates.settle(self.name, list(filter(None, found)), order)
        self.header = self._find_header([row for row in above if not self._note_label(row)])
        self.columns = [i for i, name in enumerate(self.header) if name and i != self._date_column]
        """The positions of the named columns, other than the dates."""

    def find(self, name: str | None) -> int:
        """The position of the one column with this name or, without a name, with numbers."""
        found = self.numeric_columns() if name is None else self.matching(name)
        if len(found) > 1:
            listed = ", ".join(self.header[column] for column in found[:8])
            fix = "Name one as `column`" if name is None else "Give each its own name"
            raise InputError(f"{self.name} has several columns ({listed}). {fix}.")
        return found[0]

    def matching(self, name: str) -> list[int]:
        """The columns with this name, in any letter case. There is at least one."""
        found = [c for c in self.columns if self.header[c].casefold() == name.strip().casefold()]
        if not found:
            raise unknown(f"column of {self.name}", name, (self.header[c] for c in self.columns))
        return found

    def numeric_columns(self) -> list[int]:
        found = [column for column in self.columns if any(map(is_number, self.text(column)))]
        if not found:
            raise InputError(f"{self.name} has no column of numbers beside its dates.")
        return found

    def text(self, column: int) -> list[str]:
        cells = self._grid.column(column)
        first, last = self._rows[0], self._rows[-1]
        if last - first + 1 == len(self._rows):
            return cells[first : last + 1]
        return [cells[row] for row in self._rows]

    def numbers(self, column: int, words: dict[str, str] | None = None) -> np.ndarray:
        """A column's values. `words` gives the numbers that a publisher's own marks stand for."""
        cells = self.text(column)
        if words:
            cells = [words.get(cell.strip(), cell) for cell in cells]
        if self._decimal != "," and self._grid.delimiter != ";":
            with suppress(ValueError):
                plain = np.array([cell.strip() or "nan" for cell in cells], dtype=float)
                if not np.isinf(plain).any():
                    return plain
        decimal = self._decimal or evident_decimal(cells) or self._likely_decimal(cells)
        values = [number(cell, decimal) for cell in cells]
        if None in values:
            at = values.index(None)
            raise InputError(
                f"{self._where(at)}: {cells[at].strip()[:40]!r} under {self.header[column]!r} "
                f"is not a number with {decimal!r} as its decimal mark."
            )
        return np.array(values, dtype=float)

    def monthly(self, columns: Sequence[int]) -> pd.DataFrame:
        """The columns with one row for each month, oldest first, and no month left out."""
        months = np.array([12 * (day.year - 1970) + day.month - 1 for day in self.dates])
        values = np.array([self.numbers(c) for c in columns]).reshape(-1, len(months)).T
        order = np.argsort(months, kind="stable")
        for at in np.flatnonzero(np.diff(months[order]) == 0):
            self._check_repeat(order[at], order[at + 1], values)
        require_monthly(self.name, months)
        span = np.arange(months.min(), months.max() + 1)
        filled = np.full((len(span), len(columns)), np.nan)
        filled[months - span[0]] = values
        index = pd.PeriodIndex.from_ordinals(span, freq="M")
        return pd.DataFrame(filled, index, [self.header[column] for column in columns])

    def last_month(self) -> pd.Period:
        """The latest month in which any column has a value."""
        for at in sorted(range(len(self.dates)), key=self.dates.__getitem__, reverse=True):
            row = self._grid.row(self._rows[at])
            if any(is_number(row[column]) for column in self.columns):
                return pd.Period(self.dates[at], "M")
        raise InputError(f"{self.name} has dates but no numbers.")

    def _where(self, at: int) -> str:
        return f"{self.name}, row {self._rows[at] + 1}"

    def _note_label(self, row: list[str]) -> str | None:
        label = row[self._date_column].lower().rstrip(": ")
        return label if label in _NOTE_ROWS else None

    def _find_header(self, above: list[list[str]]) -> list[str]:
        """The lowest of the rows that name most columns of data: titles name fewer."""
        ends = [self._grid.row(self._rows[at]) for at in (0, len(self._rows) // 2, -1)]
        used = [i for i, cells in enumerate(zip(*ends, strict=True)) if any(cells)]
        used.remove(self._date_column)
        header = max(reversed(above), key=lambda row: sum(bool(row[i]) for i in used), default=[])
        if not header or (used and not any(header[i] for i in used)):
            return [f"column {i + 1}" for i in range(self._grid.width)]
        # A number split at an unquoted comma spills over the header's end.
        named = max((i for i, name in enumerate(header) if name), default=0)
        for column in range(max(named, self._date_column) + 1, len(header)):
            for at, cell in enumerate(self.text(column)):
                if is_number(cell):
                    raise InputError(
                        f"{self._where(at)} has more values than the header has names. "
                        "A number with a comma in it needs quotes."
                    )
        return header

    def _check_undated(self, rows: Iterable[int]) -> None:
        """Blank rows and notes are passed over, but never a row of data."""
        for index in rows:
            row = self._grid.row(index)
            cell = row[self._date_column]
            if any(map(is_number, filter(None, row))) or re.match(r"\d+[-/.]\d", cell):
                raise InputError(f"{self.name}, row {index + 1}: {cell[:40]!r} is not a date.")

    def _check_repeat(self, first: int, second: int, values: np.ndarray) -> None:
        if self.dates[first] != self.dates[second]:
            raise InputError(
                f"{self.name} is not monthly: it has both {self.dates[first]} and "
                f"{self.dates[second]}. Give one row for each month."
            )
        if not np.array_equal(values[first], values[second], equal_nan=True):
            raise InputError(
                f"{self._where(second)} repeats {self.dates[first]:%Y-%m} with another value."
            )

    @cached_property
    def _evident_decimal(self) -> str | None:
        return evident_decimal(chain.from_iterable(map(self.text, self.columns)))

    def _likely_decimal(self, cells: list[str]) -> str:
        """For a column that fits both marks: the other columns decide, then the delimiter."""
        usual, other = ",." if self._grid.delimiter == ";" else ".,"
        doubtful = [at for at, cell in enumerate(cells) if other in cell and is_number(cell)]
        if not doubtful:
            return usual
        if self._evident_decimal:
            return self._evident_decimal
        cell = cells[doubtful[0]].strip()
        raise InputError(
            f"{self._where(doubtful[0])}: {cell!r} could be {number(cell, '.'):g} or "
            f"{number(cell, ','):g}. Save the numbers with a decimal point and no thousands mark "
            'or, for a series of your own, set decimal = "," or ".".'
        )


def read_table(
    content: bytes,
    name: str,
    sheet: str | None = None,
    *,
    order: str | None = None,
    decimal: str | None = None,
) -> Table:
    """The dated table in a CSV file or workbook."""
    tables = []
    for grid in grids(content, name, sheet):
        with suppress(NoTableError):
            tables.append(Table(grid, order, decimal))
        if len(tables) > 1:
            raise InputError(f"{name} has tables on several sheets. Name the sheet to use.")
    if not tables:
        raise NoTableError(f"{name} has no column of dates such as 2021-04 or 2021-04-01.")
    return tables[0]


def require_monthly(name: str, months: np.ndarray) -> None:
    """Refuse a quarterly or annual series, which would otherwise be interpolated."""
    steps = np.diff(np.sort(months))
    steps = np.sort(steps[steps > 0])
    if len(steps) and (usual := steps[(len(steps) - 1) // 2]) > 1:
        raise InputError(f"{name} is not monthly: its values are {usual} months apart.")


def _first_date(grid: Grid) -> tuple[int, int, Callable[[str], dates.Readings | None]]:
    """Where the dates begin: row, column, and how to read them. A date in a title stands alone."""
    rows = ((i, row) for i in range(min(grid.height, _ROWS_ABOVE_DATA)) if any(row := grid.row(i)))
    above = [""] * grid.width
    for (index, row), (_, below) in pairwise(rows):
        for column, cell in enumerate(row[:10]):
            if dates.readings(cell) and _begins_data(row, below, column):
                return index, column, dates.readings
            if dates.serial_readings(cell) and _DATE_HEADER.search(above[column]):
                return index, column, dates.serial_readings
        if not row[0].lower().startswith(_NOTE_ROWS):
            above = row
    raise NoTableError(f"{grid.name} has no column of dates.")


def _begins_data(row: list[str], below: list[str], column: int) -> bool:
    if dates.readings(below[column]):
        return True
    # A mistyped second date must be reported, not make the first row a title.
    return not is_number(row[column]) and any(map(is_number, row)) and any(map(is_number, below))
