"""What lies around a table's periods: its header, the notes above it, and rows without a date."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness._util.errors import InputError
from harness.data import dates
from harness.data.axis import DATE_HEADER, Axis, find_axis
from harness.data.grid import Grid
from harness.data.labels import NOTE_HEADER
from harness.data.numbers import is_missing, is_number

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


class Flaw(NamedTuple):
    """A row that cannot be read. It stops only those who want a value from it."""

    cells: list[str]
    columns: list[int]
    """The columns whose values it would lose or misplace."""
    message: str


class Location(NamedTuple):
    """The parts of a table other than its periods."""

    header: list[str]
    """The row that best names the columns."""
    above: dict[int, list[str]]
    """Every row above the values by its position, the header among them."""
    columns: list[int]
    """The named columns, other than the periods."""
    notes: dict[str, list[str]]
    """FRED's rows between header and data, such as the transform codes."""
    passed_over: list[str]
    """The first words of each row that has no period, among the values or below them."""
    flaws: list[Flaw]


def choose_axis(sheets: Sequence[Grid], name: str, *, across: bool, heading: str | None) -> Axis:
    """The periods of a file's one table. Of several tables, that with `heading` above it."""
    found = [axis for grid in sheets if (axis := find_axis(grid, across=across))]
    # Dates with no numbers beside them are a log of changes or the like.
    with_numbers = list(filter(_has_numbers, found)) if len(sheets) > 1 else found
    if not with_numbers and (flaw := next((grid.flaw for grid in sheets if grid.flaw), "")):
        raise InputError(flaw)
    found = with_numbers or found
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
    if problem := found[0].grid.flaw or found[0].doubt:
        raise InputError(problem)
    return found[0]


def locate(axis: Axis) -> Location:
    """The table around an axis. Titles, notes and blank rows are passed over, but never data."""
    grid, key = axis.grid, axis.columns[0]
    above, notes, misdated = {}, {}, []
    for index in range(axis.rows[0]):
        row = grid.row(index)
        if (label := row[key].lower().rstrip(": ")) in _NOTE_ROWS:
            notes[label] = row
        elif _MISTYPED_DATE.fullmatch(row[key]) and not dates.readings(row[key]):
            misdated.append(index)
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
    # A first date that could not be read must not pass for a row of metadata.
    first = axis.rows[0] - 1
    is_data = first != top and first in above and re.search(r"\d\d", _label(axis, above[first]))
    undated = sorted(set(range(first if is_data else first + 1, grid.height)) - set(axis.rows))
    misdated += [index for index in undated if _is_misdated(axis, index, columns)]
    flaws = [_without_date(axis, index, columns) for index in misdated]
    flaws += _spills(axis, columns)
    rows = filter(any, map(grid.row, undated))
    passed_over = [_label(axis, row) or next(filter(None, row)) for row in rows]
    return Location(header, above, columns, notes, passed_over, flaws)


def _has_numbers(axis: Axis) -> bool:
    rows = map(axis.grid.row, axis.rows)
    return any(is_number(c) for row in rows for at, c in enumerate(row) if at not in axis.columns)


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

    # Notes may differ more than names do, and still name nothing.
    ranks = list(map(rank, above))
    plain = [r for r in ranks if r[0] and not NOTE_HEADER.search(above[r[-1]][axis.columns[0]])]
    names, *_, index = max(plain or ranks, default=(0, 0, False, 0))
    return index if names else None


def _spills(axis: Axis, columns: list[int]) -> Iterator[Flaw]:
    """A cell that was split at an unquoted comma pushes its row past the header's end."""
    grid, first_unnamed = axis.grid, max([*axis.columns, *columns]) + 1
    if grid.delimiter != "," or grid.is_transposed or first_unnamed == grid.width:
        return
    beyond = grid.column(first_unnamed)
    for index in axis.rows:
        if not is_number(beyond[index]):
            continue
        row = grid.row(index)
        # A split before the date would have moved the date.
        places = range(max(axis.columns) + 1, first_unnamed)
        split = next((at for at in places if _may_be_one_cell(row[at], row[at + 1])), None)
        if split is not None:
            yield Flaw(
                row,
                [column for column in columns if column >= split],
                f"{grid.where(index)} has more values than the header has names. "
                "A number or a note with a comma in it needs quotes.",
            )


def _may_be_one_cell(left: str, right: str) -> bool:
    if is_number(left):
        return bool(right) and is_number(f"{left},{right}")
    return not is_missing(left) and (right.isdigit() or not (is_number(right) or is_missing(right)))


def _label(axis: Axis, row: list[str]) -> str:
    return " ".join(row[column] for column in axis.columns).strip()


def _is_misdated(axis: Axis, index: int, columns: list[int]) -> bool:
    """A row with numbers but no period has lost its date, unless it is a summary or a note."""
    row = axis.grid.row(index)
    label = _label(axis, row)
    is_data = any(is_number(row[i]) for i in columns if row[i])
    is_data = is_data and not _SUMMARY.search(label or next(filter(None, row)))
    if index == axis.rows[-1] + 1 and len(axis.columns) == 1:
        is_data = is_data and (not label or bool(re.search(r"\d\d", label)))
    return (is_data and index <= axis.rows[-1] + 1) or bool(_MISTYPED_DATE.fullmatch(label))


def _without_date(axis: Axis, index: int, columns: list[int]) -> Flaw:
    row = axis.grid.row(index)
    return Flaw(
        row,
        [column for column in columns if is_number(row[column])],
        f"{axis.grid.where(index)}: {_label(axis, row)[:40]!r} is not a date. "
        "Write it like the dates around it.",
    )
