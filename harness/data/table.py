"""A grid's periods, with the columns of text and numbers beside them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from harness._util.errors import InputError, unknown
from harness._util.periods import WrittenPeriod
from harness.data import dates
from harness.data.axis import PUBLICATION_HEADER, Axis
from harness.data.grid import floats, grids
from harness.data.labels import NOTE_HEADER
from harness.data.locate import choose_axis, locate
from harness.data.numbers import evident_decimal, is_missing, is_number, number


class Table:
    """A row for each period, and named columns, wherever and whichever way the file has them."""

    def __init__(self, axis: Axis, order: str | None = None, decimal: str | None = None) -> None:
        self._grid, self._rows, self._decimal = axis.grid, axis.rows, decimal
        self._text: dict[int, list[str]] = {}
        self.name, self.is_across = axis.grid.name, axis.grid.is_transposed
        self.line = "column" if self.is_across else "row"
        self.period_columns = axis.columns
        self.header, self.above, self.columns, self.notes, self.passed_over, self._flaws = locate(
            axis
        )
        self.periods = dates.settle(self.name, axis.readings, order)
        known = {period: at for at, period in enumerate(dict.fromkeys(self.periods))}
        places = list(map(known.__getitem__, self.periods))
        self.months = np.array(list(map(dates.first_month, known)))[places]
        """The month in which each row's period begins, counted as pandas counts them."""
        self.lengths = np.array(list(map(dates.length, known)))[places]
        """The months in each row's period, as it is written."""

    @cached_property
    def dates(self) -> list[date]:
        """The day on which each row's period begins."""
        return list(map(dates.first_day, self.periods))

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
        if column not in self._text:
            self._text[column] = list(map(self._grid.column(column).__getitem__, self._rows))
        return self._text[column]

    def undated(self) -> list[list[str]]:
        """The rows that have no period: headings above the values, and notes below them."""
        return list(map(self._grid.row, sorted(set(range(self._grid.height)) - set(self._rows))))

    def dates_in(self, column: int, rows: np.ndarray, order: str | None) -> list[WrittenPeriod]:
        """Another column's dates, in some of the dated rows."""
        cells, found = self.text(column), []
        for at in rows.tolist():
            if not (both := dates.readings(cells[at])):
                heading = self.header[column]
                raise InputError(
                    f"{self._where(at)}: {cells[at][:40]!r} under {heading!r} is not a date."
                )
            found.append(both)
        return dates.settle(self.name, found, order)

    def numbers(self, column: int, words: dict[str, str] | None = None) -> np.ndarray:
        """A column's values. `words` gives the numbers that a publisher's own marks stand for."""
        return self.block([column], words=words)[:, 0]

    def block(
        self,
        columns: Sequence[int],
        rows: np.ndarray | None = None,
        words: dict[str, str] | None = None,
    ) -> np.ndarray:
        """The values of these columns, in some of the dated rows or in all."""
        if rows is None:
            self.refuse_flaws(columns, {})
        chosen = list(range(len(self._rows))) if rows is None else rows.tolist()
        if (plain := self._plain_numbers(columns, chosen)) is not None:
            return plain
        values = [self._written_numbers(column, chosen, words or {}) for column in columns]
        return np.array(values).reshape(-1, len(chosen)).T

    def refuse_flaws(self, columns: Collection[int], labels: Mapping[int, str]) -> None:
        """Stop at a row that cannot be read, if it has a value for one of these columns.

        `labels` has, by column, the text that sets the wanted rows apart from other series' rows.
        """
        for flaw in self._flaws:
            is_own = all(flaw.cells[column] in ("", text) for column, text in labels.items())
            if is_own and any(column in columns for column in flaw.columns):
                raise InputError(flaw.message)

    def monthly(self, columns: Sequence[int]) -> pd.DataFrame:
        """The columns with one row for each month, oldest first, and no month left out."""
        self.require_observation_dates()
        months, values = self.months, self.block(columns).copy()
        order = np.argsort(months, kind="stable")
        for at in np.flatnonzero(np.diff(months[order]) == 0):
            first, second = order[at], order[at + 1]
            if (np.abs(values[first] - values[second]) > 0).any():
                raise self.repeat_error(first, second)
            values[second] = np.fmax(values[first], values[second])  # A blank contradicts nothing.
        require_monthly(self.name, months)
        span = np.arange(months.min(), months.max() + 1)
        filled = np.full((len(span), len(columns)), np.nan)
        filled[months - span[0]] = values
        index = pd.PeriodIndex.from_ordinals(span, freq="M")
        return pd.DataFrame(filled, index, [self.header[column] for column in columns], copy=False)

    def last_month(self) -> pd.Period:
        """The latest month in which any column has a value."""
        for at in np.argsort(self.months)[::-1]:
            row = self._grid.row(self._rows[at])
            if any(is_number(row[column]) for column in self.columns):
                return pd.Period(dates.first_day(self.periods[at]), "M")
        raise InputError(f"{self.name} has dates but no numbers.")

    def require_observation_dates(self) -> None:
        """Refuse a table whose only dates are headed as those of publication."""
        heading = self.header[self.period_columns[0]]
        if PUBLICATION_HEADER.search(heading) and not self.is_across:
            raise InputError(
                f"{self.name}: the dates under {heading!r} say when each value was published. "
                "Add a column with the month observed, or rename this one if it is that."
            )

    def repeat_error(self, first: int, second: int) -> InputError:
        """The refusal of two rows that give one period different values."""
        one, other = (dates.first_day(self.periods[at]) for at in (first, second))
        earlier = f"{self.line} {self._rows[first] + 1}"
        if one != other:
            return InputError(
                f"{self.name} is not monthly: it has both {one} and {other}, with different values "
                f"({earlier} and {self.line} {self._rows[second] + 1}). "
                f"Give one {self.line} for each month."
            )
        return InputError(
            f"{self._where(second)} repeats {one:%Y-%m} with another value than {earlier}. "
            "Keep one of them or, if they are of different series, choose one with `where`."
        )

    def _plain_numbers(self, columns: Sequence[int], rows: list[int]) -> np.ndarray | None:
        """These columns at once, if each cell is blank or written like -1.5."""
        if self._decimal == "," or self._grid.delimiter == ";":
            return None
        try:
            if columns and all(column in self._text for column in columns):
                cells = [list(map(self._text[column].__getitem__, rows)) for column in columns]
                values = floats(np.array(cells, dtype=object).T)
            else:
                values = self._grid.floats([self._rows[at] for at in rows], columns)
        except ValueError:
            return None
        return None if np.isinf(values).any() else values

    def _written_numbers(self, column: int, rows: list[int], words: dict[str, str]) -> np.ndarray:
        text = self.text(column)
        cells = {at: words.get(cell := text[at].strip(), cell) for at in rows}
        decimal = self._decimal or evident_decimal(cells.values()) or self._likely_decimal(cells)
        other = self._decimal or ("," if decimal == "." else ".")
        values = []
        for at, cell in cells.items():
            # A cell that can be read in only one way, such as 119,20, may differ from the rest.
            if (value := number(cell, decimal)) is None and (value := number(cell, other)) is None:
                raise InputError(
                    f"{self._where(at)}: {cell[:40]!r} under {self.header[column]!r} "
                    f"is not a number with {decimal!r} as its decimal mark. Correct the cell or "
                    "leave it blank. If the mark is wrong, set `decimal`."
                )
            values.append(value)
        numbers = np.array(values, dtype=float)
        if not self._decimal:
            self._refuse_stray_mark(cells, numbers, other)
        return numbers

    def _where(self, at: int) -> str:
        return self._grid.where(self._rows[at])

    @cached_property
    def _evident_decimal(self) -> str | None:
        """The mark that nearly all of the table's amounts show, whatever a slip or a note has."""
        marks: Counter[str | None] = Counter()
        for column in self.columns:
            cells = [cell for cell in set(self.text(column)) if not is_missing(cell)]
            is_amounts = 2 * sum(map(is_number, cells)) > len(cells)
            if is_amounts and not NOTE_HEADER.search(self.header[column]):
                marks.update(evident_decimal([cell]) for cell in cells)
        for mark, other in (".,", ",."):
            if marks[mark] > 4 * marks[other]:
                return mark
        return None

    def _likely_decimal(self, cells: dict[int, str]) -> str:
        """For a column that fits both marks: the other columns decide, then the delimiter."""
        usual, other = ",." if self._grid.delimiter == ";" else ".,"
        doubtful = [at for at, cell in cells.items() if other in cell and is_number(cell)]
        if not doubtful:
            return usual
        if self._evident_decimal:
            return self._evident_decimal
        raise self._ambiguous(doubtful[0], cells)

    def _refuse_stray_mark(self, cells: dict[int, str], numbers: np.ndarray, other: str) -> None:
        """One 261,582 among values like 261.5 is a slip of the hand, not a thousandfold jump."""
        for place, (at, cell) in enumerate(cells.items()):
            if other in cell and number(cell, other) not in (None, 0, numbers[place]):
                neighbours = np.abs(numbers[max(place - 1, 0) : place + 2])
                if np.isclose(neighbours, abs(numbers[place]) / 1000, rtol=0.5).any():
                    raise self._ambiguous(at, cells)

    def _ambiguous(self, at: int, cells: dict[int, str]) -> InputError:
        cell = cells[at]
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
    encoding: str | None = None,
    across: bool = False,
    heading: str | None = None,
) -> Table:
    """The dated table in a CSV file or workbook. With `across`, its periods may lie along a row.

    `heading` chooses among sheets, if only one has a column of that name.
    """
    sheets = list(grids(content, name, sheet, encoding, lenient=True))
    return Table(choose_axis(sheets, name, across=across, heading=heading), order, decimal)


def or_before(before: str, cell: str) -> str:
    """A blank cell under a spanning heading stands for the one before it."""
    return cell or before


def require_monthly(name: str, months: np.ndarray) -> None:
    """Refuse a quarterly or annual series, which would otherwise be interpolated."""
    steps = np.diff(np.sort(months))
    steps = np.sort(steps[steps > 0])
    if len(steps) and (usual := steps[(len(steps) - 1) // 2]) > 1:
        raise InputError(f"{name} is not monthly: its values are {usual} months apart.")
    # Quarters written as 2021:1 to 2021:4 look like four months in each year.
    if 2 * len(steps) < steps.sum():
        raise InputError(f"{name} is not monthly: most of its months have no value.")
