"""What lies around a table's periods: its header, the notes above it, and rows without a date."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness._util.errors import InputError
from harness.data import dates
from harness.data.axis import DATE_HEADER, Axis, find_axis
from harness.data.grid import Grid
from harness.data.numbers import is_number

_NOTE_ROWS = ("transform", "factors")
_TITLE_ROW = re.compile(r"title|name|libell", re.IGNORECASE)
# Rows that sum up others, or tell of periods that are not months, quarters or calendar years.
_SUMMARY = re.compile(
    r"total|\bsum\b|aver|\bavg|mean|annu|anual|year|jahr|moyen|promed|media|half|semest|weight|change"
    r"|base|ponder|gewicht|%|年度|平均|\b(m13|q05|fy ?\d+|(\d{4})?[hs]0?[1-3]|\d{4}1\d{5})\b",
    re.IGNORECASE,
)
_MISTYPED_DATE = re.compile(r"\d+[-/.]\d[\d\-/.: ]*")
_FEW_PERIODS = 12


class NoTableError(InputError):
    """The file has no periods."""


class Location(NamedTuple):
    """The parts of a table other than its periods."""

    header: list[str]
    """The row that best names the columns."""
    above: list[list[str]]
    """Every row above the values, the header among them."""
    columns: list[int]
    """The named columns, other than the periods."""
    notes: dict[str, list[str]]
    """FRED's rows between header and data, such as the transform codes."""
    passed_over: list[str]
    """The first words of each row that has no period, among the values or below them."""


def choose_axis(sheets: Sequence[Grid], name: str, *, across: bool, heading: str | None) -> Axis:
    """The periods of a file's one table. Of several tables, that with `heading` above it."""
    found = [axis for grid in sheets if (axis := find_axis(grid, across=across))]
    if not found:
        raise NoTableError(
            f"{name} has no column of dates such as 2021-04, 2021Q2 or 2021-04-01"
            + (", and no row of them." if across else ".")
        )
    # A sheet of contents has a few dates too.
    enough = min(_FEW_PERIODS, max(len(axis.distinct) for axis in found) / 4)
    found = [axis for axis in found if len(axis.distinct) >= enough]
    if heading and len(found) > 1:
        found = [axis for axis in found if heading.casefold() in _text_above(axis)] or found
    if len(found) > 1:
        titles = ", ".join(axis.grid.sheet for axis in found[:12])
        raise InputError(f"{name} has tables on several sheets ({titles}). Name one as `sheet`.")
    if found[0].doubt:
        raise InputError(found[0].doubt)
    return found[0]


def locate(axis: Axis) -> Location:
    """The table around an axis. Titles, notes and blank rows are passed over, but never data."""
    grid, key = axis.grid, axis.columns[0]
    above, notes = {}, {}
    for index in range(axis.rows[0]):
        row = grid.row(index)
        if (label := row[key].lower().rstrip(": ")) in _NOTE_ROWS:
            notes[label] = row
        elif _MISTYPED_DATE.fullmatch(row[key]) and not dates.readings(row[key]):
            raise InputError(f"{grid.where(index)}: {row[key][:40]!r} is not a date.")
        elif any(row):
            above[index] = row
    top = _header_row(axis, above)
    if top is None and grid.is_transposed:  # The names may stand to the right of the values.
        after = {index: grid.row(index) for index in range(axis.rows[-1] + 1, grid.height)}
        above |= after
        top = _header_row(axis, after)
    header = [f"column {i + 1}" for i in range(grid.width)] if top is None else above[top]
    # Under a heading that spans several columns, the header row may be blank.
    columns = [
        i
        for i, name in enumerate(header)
        if i not in axis.columns and (name or (i > key and any(row[i] for row in above.values())))
    ]
    _refuse_spill(axis, max([*axis.columns, *columns]) + 1)
    # A first date that could not be read must not pass for a row of metadata.
    first = axis.rows[0] - 1
    is_data = first != top and first in above and re.search(r"\d\d", _label(axis, above[first]))
    undated = sorted(set(range(first if is_data else first + 1, grid.height)) - set(axis.rows))
    passed_over = _passed_over(axis, undated, columns)
    return Location(header, list(above.values()), columns, notes, passed_over)


def _text_above(axis: Axis) -> set[str]:
    return {cell.casefold() for row in range(axis.rows[0]) for cell in axis.grid.row(row)}


def _header_row(axis: Axis, above: dict[int, list[str]]) -> int | None:
    """The row that names most columns of data. Titles name fewer, and units not the dates."""
    rows = (axis.grid.row(axis.rows[at]) for at in (0, len(axis.rows) // 2, -1))
    others = {i: cells for i, cells in enumerate(zip(*rows, strict=True)) if i not in axis.columns}
    used = [i for i, cells in others.items() if any(cells)] or list(others)

    def rank(index: int) -> tuple[int, int, bool, int]:
        row, key = above[index], above[index][axis.columns[0]]
        words = {row[i] for i in used if any(map(str.isalpha, row[i]))}
        names = words | {row[i] for i in used if dates.readings(row[i])}
        if key and DATE_HEADER.fullmatch(key):  # Months may be headed 1 to 12.
            names = {row[i] for i in used if row[i]}
        words = {word for word in words if not dates.readings(word)}
        return (
            len(names),
            len(words),
            bool(DATE_HEADER.search(key) or _TITLE_ROW.search(key)),
            index,
        )

    names, *_, index = max(map(rank, above), default=(0, 0, False, 0))
    return index if names else None


def _refuse_spill(axis: Axis, first_unnamed: int) -> None:
    """A number that was split at an unquoted comma runs past the header's end."""
    grid = axis.grid
    if grid.delimiter != "," or grid.is_transposed or first_unnamed == grid.width:
        return
    cells = grid.column(first_unnamed)
    for row in axis.rows:
        if is_number(cells[row]) and any(map(str.isdigit, _unsigned(grid.row(row)))):
            raise InputError(
                f"{grid.where(row)} has more values than the header has names. "
                "A number with a comma in it needs quotes."
            )


def _unsigned(cells: list[str]) -> list[str]:
    return [cell.lstrip("+-") for cell in cells]


def _label(axis: Axis, row: list[str]) -> str:
    return " ".join(row[column] for column in axis.columns).strip()


def _passed_over(axis: Axis, undated: Iterable[int], columns: list[int]) -> list[str]:
    """A row with numbers but no period is an error, unless it is a summary or a note below."""
    labels = []
    for index in undated:
        row = axis.grid.row(index)
        label = _label(axis, row)
        is_data = any(is_number(row[i]) for i in columns if row[i])
        is_data = is_data and not _SUMMARY.search(label or next(filter(None, row)))
        if index == axis.rows[-1] + 1 and len(axis.columns) == 1:
            is_data = is_data and (not label or bool(re.search(r"\d\d", label)))
        if (is_data and index <= axis.rows[-1] + 1) or _MISTYPED_DATE.fullmatch(label):
            raise InputError(f"{axis.grid.where(index)}: {label[:40]!r} is not a date.")
        labels += [label or next(filter(None, row))] if any(row) else []
    return labels
