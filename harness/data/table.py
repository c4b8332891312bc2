"""The reader behind every dated table: vintages, users' series and surveys."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from harness._util.errors import InputError, unknown
from harness.data import dates
from harness.data.grid import Grid, grids
from harness.data.locate import PUBLICATION_HEADER, NoTableError, locate
from harness.data.numbers import evident_decimal, is_number, number


class Table:
    """A column of dates with named columns beside it, wherever in the grid they begin."""

    def __init__(self, grid: Grid, order: str | None = None, decimal: str | None = None) -> None:
        self.name = grid.name
        self._grid = grid
        self._decimal = decimal
        self.header, self.columns, self._rows, at, readings, self.notes, _ = locate(grid)
        self._date_header = self.header[at]
        self.dates = dates.settle(self.name, readings, order)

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
        """The columns that hold a number. There is at least one."""
        found = [column for column in self.columns if self.has_numbers(column)]
        if not found:
            raise InputError(f"{self.name} has no column of numbers beside its dates.")
        return found

    def has_numbers(self, column: int) -> bool:
        """Whether any dated row has a number in this column."""
        return any(map(is_number, self.text(column)))

    def text(self, column: int) -> list[str]:
        """A column's cells in the dated rows."""
        cells = self._grid.column(column)
        return [cells[row] for row in self._rows]

    def numbers(self, column: int, words: dict[str, str] | None = None) -> np.ndarray:
        """A column's values. `words` gives the numbers that a publisher's own marks stand for."""
        if (plain := self._plain_numbers([column])) is not None:
            return plain[:, 0]
        cells = self.text(column)
        if words:
            cells = [words.get(cell.strip(), cell) for cell in cells]
        decimal = self._decimal or evident_decimal(cells) or self._likely_decimal(cells)
        values = [number(cell, decimal) for cell in cells]
        if None in values:
            at = values.index(None)
            raise InputError(
                f"{self._where(at)}: {cells[at].strip()[:40]!r} under {self.header[column]!r} "
                f"is not a number with {decimal!r} as its decimal mark."
            )
        numbers = np.array(values, dtype=float)
        if not self._decimal:
            self._refuse_stray_mark(cells, numbers, decimal)
        return numbers

    def monthly(self, columns: Sequence[int]) -> pd.DataFrame:
        """The columns with one row for each month, oldest first, and no month left out."""
        if PUBLICATION_HEADER.search(self._date_header):
            raise InputError(
                f"{self.name}: the dates under {self._date_header!r} say when each value was "
                "published. Add a column with the month observed, or rename this one if it is that."
            )
        months = np.array([12 * (day.year - 1970) + day.month - 1 for day in self.dates])
        if (values := self._plain_numbers(columns)) is None:
            values = np.array([self.numbers(c) for c in columns]).reshape(-1, len(months)).T
        order = np.argsort(months, kind="stable")
        for at in np.flatnonzero(np.diff(months[order]) == 0):
            self._check_repeat(order[at], order[at + 1], values)
        require_monthly(self.name, months)
        span = np.arange(months.min(), months.max() + 1)
        filled = np.full((len(span), len(columns)), np.nan)
        filled[months - span[0]] = values
        index = pd.PeriodIndex.from_ordinals(span, freq="M")
        return pd.DataFrame(filled, index, [self.header[column] for column in columns], copy=False)

    def last_month(self) -> pd.Period:
        """The latest month in which any column has a value."""
        for at in sorted(range(len(self.dates)), key=self.dates.__getitem__, reverse=True):
            row = self._grid.row(self._rows[at])
            if any(is_number(row[column]) for column in self.columns):
                return pd.Period(self.dates[at], "M")
        raise InputError(f"{self.name} has dates but no numbers.")

    def _plain_numbers(self, columns: Sequence[int]) -> np.ndarray | None:
        """These columns at once, if each cell is blank or written like -1.5."""
        if self._decimal == "," or self._grid.delimiter == ";":
            return None
        try:
            values = self._grid.floats(self._rows, columns)
        except ValueError:
            return None
        return None if np.isinf(values).any() else values

    def _where(self, at: int) -> str:
        return f"{self.name}, row {self._rows[at] + 1}"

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
        raise self._ambiguous(doubtful[0], cells)

    def _refuse_stray_mark(self, cells: list[str], numbers: np.ndarray, decimal: str) -> None:
        """One 261,582 among values like 261.5 is a slip of the hand, not a thousandfold jump."""
        other = "," if decimal == "." else "."
        for at, cell in enumerate(cells):
            if other in cell and number(cell, other):
                neighbours = np.abs(numbers[max(at - 1, 0) : at + 2])
                if np.isclose(neighbours, abs(numbers[at]) / 1000, rtol=0.5).any():
                    raise self._ambiguous(at, cells)

    def _ambiguous(self, at: int, cells: list[str]) -> InputError:
        cell = cells[at].strip()
        return InputError(
            f"{self._where(at)}: {cell!r} could be {number(cell, '.'):g} or "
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
    # Quarters written as 2021:1 to 2021:4 look like four months in each year.
    if 2 * len(steps) < steps.sum():
        raise InputError(f"{name} is not monthly: most of its months have no value.")
