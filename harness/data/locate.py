"""Where a dated table lies in a grid: its dates, its header, and the notes around them."""

import re
from collections.abc import Callable, Iterable
from itertools import compress, pairwise
from operator import not_
from typing import NamedTuple

from harness._util.errors import InputError
from harness.data import dates
from harness.data.grid import Grid
from harness.data.numbers import is_number

_ROWS_ABOVE_DATA = 100
_COLUMNS_BEFORE_DATES = 200
_NOTE_ROWS = ("transform", "factors")
_DATE_HEADER = re.compile(r"date|month|week|period|time", re.IGNORECASE)
PUBLICATION_HEADER = re.compile(
    r"real.?time|release|vintage|edition|publi|updat|revis|download|retriev|announc|as.?of|ver.{1,2}ffentl",
    re.IGNORECASE,
)


class NoTableError(InputError):
    """The grid has no column of dates."""


class Location(NamedTuple):
    header: list[str]
    columns: list[int]
    """The named columns, other than the dates."""
    rows: list[int]
    """The rows that have a date."""
    date_column: int
    dates: list[dates.Readings]
    notes: dict[str, list[str]]
    """FRED's rows between header and data, such as the transform codes."""
    undated: list[int]


def locate(grid: Grid) -> Location:
    """The table in a grid. Titles, notes and blank rows are passed over."""
    found = _table_at(grid, *_first_date(grid))
    column = _observation_dates(grid, found)
    if column != found.date_column:
        cells = grid.column(column)
        read_date = _date_reader(found.header[column], cells[found.rows[-1]])
        first = next(row for row, cell in enumerate(cells) if read_date(cell))
        found = _table_at(grid, max(first, found.rows[0]), column, read_date)
    _refuse_undated_data(grid, found.undated, column, found.columns)
    return found


def _date_reader(header: str, cell: str) -> Callable[[str], dates.Readings | None]:
    serial = _DATE_HEADER.search(header) and dates.serial_readings(cell)
    return dates.serial_readings if serial else dates.readings


def _observation_dates(grid: Grid, found: Location) -> int:
    """Of several columns of dates, the one that says when a value was observed, not released."""
    months: dict[int, list[dates.Readings | None]] = {found.date_column: [*found.dates]}
    first, last = grid.row(found.rows[0]), grid.row(found.rows[-1])
    for column in found.columns:
        name, sample = found.header[column], last[column] or first[column]
        # Amounts such as 2019.5 would pass for dates.
        amount = re.fullmatch(r"-?(\d{1,5}|\d*\.\d*)", sample) and not _DATE_HEADER.search(name)
        if amount or not _date_reader(name, sample)(sample):
            continue
        cells, read_date = grid.column(column), _date_reader(name, sample)
        days = [read_date(cells[row]) for row in found.rows]
        if 2 * sum(map(bool, days)) > len(days):
            months[column] = days
    if len(months) < 2:
        return found.date_column
    varying = [c for c in months if len(set(months[c])) > 1] or list(months)
    observed = [c for c in varying if not PUBLICATION_HEADER.search(found.header[c])] or varying
    for other in observed[1:]:
        if not all(map(_same_month, months[observed[0]], months[other])):
            raise InputError(
                f"{grid.name} has dates under both {found.header[observed[0]]!r} and "
                f"{found.header[other]!r}. Keep only the column with the period observed."
            )
    return observed[0]


def _same_month(one: dates.Readings | None, other: dates.Readings | None) -> bool:
    if not (one and other):
        return True
    return any(a.replace(day=1) == b.replace(day=1) for a in one for b in other if a and b)


def _table_at(
    grid: Grid, first: int, date_column: int, read_date: Callable[[str], dates.Readings | None]
) -> Location:
    found = list(map(read_date, grid.column(date_column)[first:]))
    rows = list(compress(range(first, grid.height), found))
    above, notes = {}, {}
    for index in range(first):
        row = grid.row(index)
        if (label := row[date_column].lower().rstrip(": ")) in _NOTE_ROWS:
            notes[label] = row
        else:
            above[index] = row
    top = _header_row(grid, above, rows, date_column)
    header = [f"column {i + 1}" for i in range(grid.width)] if top is None else above[top]
    columns = [i for i, name in enumerate(header) if name and i != date_column]
    _refuse_spill(grid, rows, max([date_column, *columns]) + 1)
    undated = [index for index in above if top is None or index > top]
    undated += compress(range(first, grid.height), map(not_, found))
    return Location(header, columns, rows, date_column, list(filter(None, found)), notes, undated)


def _first_date(grid: Grid) -> tuple[int, int, Callable[[str], dates.Readings | None]]:
    """Where the dates begin: row, column, and how to read them. A date in a title stands alone."""
    rows = ((i, row) for i in range(min(grid.height, _ROWS_ABOVE_DATA)) if any(row := grid.row(i)))
    above = [""] * grid.width
    for (index, row), (_, below) in pairwise(rows):
        if row[0].lower().startswith(_NOTE_ROWS):
            continue
        for column, cell in enumerate(row[:_COLUMNS_BEFORE_DATES]):
            if dates.readings(cell) and _begins_data(row, below, column):
                return index, column, dates.readings
            if above[column] and _DATE_HEADER.search(above[column]) and dates.serial_readings(cell):
                return index, column, dates.serial_readings
        above = row
    raise NoTableError(f"{grid.name} has no column of dates.")


def _begins_data(row: list[str], below: list[str], column: int) -> bool:
    if dates.readings(below[column]):
        return True
    # A mistyped second date must be reported, not make the first row a title.
    return not is_number(row[column]) and any(map(is_number, row)) and any(map(is_number, below))


def _header_row(
    grid: Grid, above: dict[int, list[str]], rows: list[int], date_column: int
) -> int | None:
    """The row that names most columns of data. Titles name fewer, and units not the dates."""
    samples = zip(*(grid.row(rows[at]) for at in (0, len(rows) // 2, -1)), strict=True)
    used = [i for i, cells in enumerate(samples) if any(cells) and i != date_column]

    def rank(index: int) -> tuple[int, bool, int]:
        row = above[index]
        names = sum(any(map(str.isalpha, row[i])) for i in used or range(grid.width))
        return names, bool(_DATE_HEADER.search(row[date_column])), index

    names, _, index = max(map(rank, above), default=(0, False, 0))
    return index if names else None


def _refuse_spill(grid: Grid, rows: list[int], first_unnamed: int) -> None:
    """A number that was split at an unquoted comma runs past the header's end."""
    for column in range(first_unnamed, grid.width):
        cells = grid.column(column)
        if spilled := [row for row in rows if cells[row] and is_number(cells[row])]:
            raise InputError(
                f"{grid.name}, row {spilled[0] + 1} has more values than the header has names. "
                "A number with a comma in it needs quotes."
            )


def _refuse_undated_data(
    grid: Grid, undated: Iterable[int], date_column: int, columns: list[int]
) -> None:
    """Blank rows and notes are passed over, but never a row of data."""
    for index in undated:
        row = grid.row(index)
        cell = row[date_column]
        if any(is_number(row[i]) for i in columns if row[i]) or re.match(r"\d+[-/.]\d", cell):
            raise InputError(f"{grid.name}, row {index + 1}: {cell[:40]!r} is not a date.")
