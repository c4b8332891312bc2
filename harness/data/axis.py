"""Which cells of a grid say when each value was observed.

They lie down a column or across a row, and the year may stand apart from the month.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, takewhile

from harness._util.periods import WrittenPeriod
from harness.data import dates
from harness.data.grid import Grid
from harness.data.labels import NOTE_HEADER
from harness.data.numbers import is_number

DATE_HEADER = re.compile(r"date|month|week|period|time|year|fecha|datum|zeit", re.IGNORECASE)
PUBLICATION_HEADER = re.compile(
    r"real.?time|release|vintage|edition|publi[sc]|updat|revis|download|retriev|announc"
    r"|\bas.?of\b|valid.?(from|to|until)|ver.{1,2}ffentl|mise . jour",
    re.IGNORECASE,
)
_MONTH_HEADER = re.compile(r"month|monat|mois|maand|m.n[ae]d|月|\b(m|mm|mo|m[eê]se?)\b")
_QUARTER_HEADER = re.compile(r"quart|trim|kwart|\b(q|qtr)\b")
_DECIMAL = re.compile(r"(?!(1[6-9]|20)\d\d(\.\d\d?|\d+\.0)$|\d\d?\.0$)-?\d*\.\d+")
_COLUMNS_BEFORE_PERIODS = 200
_MOST_EDITIONS = 2_000
_MOSTLY = 0.9


@dataclass(frozen=True)
class Axis:
    """The periods of a table, down `grid`. Periods across a file are down its transpose."""

    grid: Grid
    columns: tuple[int, ...]
    """One column, or that of the years and that of the months or quarters."""
    rows: list[int]
    readings: list[dates.Readings]
    header: str
    """The nearest text above the first period."""
    doubt: str = ""
    """Why it cannot be used. It is raised only if this is the table that is asked for."""

    @cached_property
    def distinct(self) -> list[WrittenPeriod]:
        """The periods, each once, in the order of the file."""
        return [period for a, b in dict.fromkeys(self.readings) if (period := a or b)]

    @cached_property
    def is_annual(self) -> bool:
        return all(dates.length(period) == 12 for period in self.distinct)

    @property
    def is_publication(self) -> bool:
        return bool(PUBLICATION_HEADER.search(self.header))


def find_axis(grid: Grid, *, across: bool = True) -> Axis | None:
    """The periods observed, down a column or, if `across` allows it, along a row."""
    down = _down(grid)
    is_long = down and len(down.rows) > _MOST_EDITIONS
    other = _down(grid.transposed()) if across and not is_long else None
    if not (down and other):
        return down or other
    if _frame_a_matrix(down, other):
        # One side holds the editions, which come after the periods that they tell of.
        return min(
            down, other, key=lambda axis: sorted(map(dates.first_month, axis.distinct))[::-1]
        )
    return max(down, other, key=lambda axis: len(axis.distinct))


def _frame_a_matrix(down: Axis, across: Axis) -> bool:
    """Whether one lies along the top of the values and the other down their side."""
    return all(
        one.rows[0] == other.columns[-1] + 1 and 10 * len(one.distinct) > 9 * len(one.rows)
        for one, other in [(down, across), (across, down)]
    )


def _down(grid: Grid) -> Axis | None:
    samples = _samples(grid)
    likely = [c for c, cells in samples.items() if c < 3 or _shows_dates(cells)]
    found = [axis for column in likely if (axis := _in_column(grid, column))]
    if not any(map(_settles, found)):
        others = [c for c in samples if c not in likely and any(map(dates.readings, samples[c]))]
        found += [axis for column in others if (axis := _in_column(grid, column))]
    varying = [axis for axis in found if len(axis.distinct) > 1]
    if not any(map(_settles, found)):
        years = sorted((axis for axis in found if axis.is_annual), key=lambda a: -len(a.distinct))
        varying += _with_months(years[0], samples) if years else []
    if not varying:
        return None
    varying = [axis for axis in varying if not _is_in_notes(axis)] or varying
    longest = max(len(axis.rows) for axis in varying)
    best = [axis for axis in varying if 2 * len(axis.rows) >= longest]
    best = [axis for axis in best if not axis.is_publication] or best
    best = [axis for axis in best if not axis.is_annual] or best
    first, *rivals = [axis for axis in best if not _could_be_amounts(axis)] or best
    for other in rivals:
        agreement = _agreement(first, other)
        if _MOSTLY <= agreement < 1:  # One of the two has a slip.
            first = min(first, other, key=_gaps)
        elif agreement < 1:
            doubt = (
                f"{grid.name} has dates under both {first.header!r} and {other.header!r}. "
                "Keep only the column with the period observed."
            )
            return Axis(grid, first.columns, first.rows, first.readings, first.header, doubt)
    return first


def _is_in_notes(axis: Axis) -> bool:
    """Whether its header names notes. A note on the whole table may stand there too."""
    grid, top = axis.grid, axis.rows[0] - 1
    is_header = top >= 0 and sum(map(bool, grid.row(top))) > 1
    return is_header and bool(NOTE_HEADER.search(grid.row(top)[axis.columns[0]]))


def _gaps(axis: Axis) -> int:
    """The months that it leaves out between its first period and its last."""
    months = set(map(dates.first_month, axis.distinct))
    return max(months) - min(months) + 1 - len(months)


def _samples(grid: Grid) -> dict[int, Sequence[str]]:
    """Some cells of each column that is not plainly one of amounts.

    Thirteen are neighbours, since a year may be written only beside its January.
    """
    middle = grid.height // 2
    rows = {*range(0, grid.height, grid.height // 8 + 1), *range(middle - 6, middle + 7)}
    cells = [
        grid.row(row)[:_COLUMNS_BEFORE_PERIODS] for row in sorted(rows) if 0 <= row < grid.height
    ]
    return {
        column: sample
        for column, sample in enumerate(zip(*cells, strict=True))
        if not all(map(_DECIMAL.fullmatch, sample[len(sample) // 2 :: 4]))
    }


def _shows_dates(cells: Sequence[str]) -> bool:
    """Whether a sample has a date's header, or a date that is not written as a number."""
    text = [cell for cell in cells if not cell.lstrip("-").replace(".", "", 1).isdigit()]
    return any(map(DATE_HEADER.search, text)) or any(map(dates.readings, text))


def _settles(axis: Axis) -> bool:
    """Whether it spares the search among columns of numbers, and for a year's months."""
    return len(axis.distinct) > 2 and not axis.is_annual and not axis.is_publication


def _in_column(grid: Grid, column: int) -> Axis | None:
    """The periods in one column, if it has more of them than it has other numbers."""
    cells = grid.column(column)
    found = list(map(dates.readings, cells))
    if 2 * found.count(None) > len(cells):
        first = next((at for at, cell in enumerate(cells[:100]) if dates.serial_readings(cell)), 0)
        if DATE_HEADER.search(_above(cells, first)):
            found = list(map(dates.serial_readings, cells))
    if re.search(r"^\d{4}\.0\d$", "\n".join(cells[:100]), re.MULTILINE):
        # A spreadsheet drops the last zero of 2021.10.
        found = [dates.readings(re.sub(r"^(\d{4}\.1)$", r"\g<1>0", cell)) for cell in cells]
    undated = [cell for cell, period in zip(cells, found, strict=True) if cell and not period]
    if sum(map(bool, found)) <= sum(cell.strip()[:1].isdigit() for cell in undated):
        return None
    axis = _axis(grid, (column,), found, cells)
    return axis if axis and (not _could_be_amounts(axis) or _is_regular(axis)) else None


def _axis(
    grid: Grid, columns: tuple[int, ...], found: list[dates.Readings | None], cells: list[str]
) -> Axis | None:
    """A month or quarter that is written without its year has the year last written."""
    dated: dict[int, dates.Readings] = {}
    run: list[WrittenPeriod] = []
    doubt = ""
    for row, both in enumerate(found):
        if not both or not (period := both[0] or both[1]):
            continue
        if period.year is not None:
            dated[row], run = both, [period]
        elif run:
            dated[row] = (period._replace(year=run[0].year),) * 2
            run.append(period)
            months = [one.month for one in run[-3:] if one.month]
            if months not in (sorted(months), sorted(months, reverse=True)):
                doubt = (
                    doubt or f"{grid.where(row)} needs its year: the months before it wrap round."
                )
    # Only the first rows can be titles.
    titles = takewhile(lambda row: _is_title(grid, row, columns, dated), islice(dated, 5))
    rows = list(dated)[len(list(titles)) :]
    if not rows:
        return None
    return Axis(grid, columns, rows, [dated[row] for row in rows], _above(cells, rows[0]), doubt)


def _is_title(
    grid: Grid, row: int, columns: tuple[int, ...], dated: dict[int, dates.Readings]
) -> bool:
    """A date above the header has no date under it. One with numbers beside it is data, unless
    a header plainly follows."""
    below = next((at for at in range(row + 1, grid.height) if any(grid.row(at))), None)
    if below is None or below in dated:
        return False
    here, under = grid.row(row), grid.row(below)
    if not any(is_number(cell) for at, cell in enumerate(here) if at not in columns):
        return True
    return bool(under[columns[0]]) and not any(map(is_number, under))


def _above(cells: list[str], row: int) -> str:
    return next((cell.strip() for cell in reversed(cells[:row]) if cell.strip()), "")


def _could_be_amounts(axis: Axis) -> bool:
    cell = axis.grid.row(axis.rows[-1])[axis.columns[0]]
    plain = len(axis.columns) == 1 and re.fullmatch(r"\d{4}(\d\d)?([.,]\d+)?", cell)
    return bool(plain) and not DATE_HEADER.search(axis.header)


def _is_regular(axis: Axis) -> bool:
    """Whether the periods mostly follow one another, as amounts that look like dates do not."""
    steps = [abs(b - a) for a, b in pairwise(map(dates.first_month, axis.distinct))]
    return 2 * sum(step in (1, 3, 12) for step in steps) >= len(steps)


def _with_months(years: Axis, samples: dict[int, Sequence[str]]) -> list[Axis]:
    """The years joined with the first column of months or quarters, if there is one."""
    grid, (year_column,) = years.grid, years.columns
    written = dict(zip(years.rows, years.readings, strict=True))
    for column, sample in samples.items():
        if column == year_column or not any(map(_part_of_year, sample, ["month"] * len(sample))):
            continue
        cells = grid.column(column)
        numbered = _numbered(cells, years.rows[0], abs(column - year_column) == 1)
        parts = [_part_of_year(cell, numbered) for cell in cells]
        filled = [row for row in range(years.rows[0], grid.height) if cells[row].strip()]
        if len(set(parts) - {None}) < 2 or 2 * sum(bool(parts[row]) for row in filled) < len(
            filled
        ):
            continue
        if len(written) == 1 and not parts[years.rows[0]]:  # It heads a column of values.
            continue
        axis = _axis(grid, (year_column, column), list(_joined(written, parts, cells)), cells)
        return [axis] if axis else []
    return []


def _numbered(cells: list[str], first: int, beside_years: bool) -> str | None:
    """What a column of small numbers counts, going by its header: "month", "quarter" or neither."""
    header = " ".join(cells[max(first - 3, 0) : first]).strip().lower().replace("_", " ")
    if _QUARTER_HEADER.search(header):
        return "quarter"
    if _MONTH_HEADER.search(header):
        return "month"
    if beside_years and (not header or header.startswith("per")):
        return "month" if {"5", "05"} & set(map(str.strip, cells)) else "quarter"
    return None


def _part_of_year(cell: str, numbered: str | None) -> WrittenPeriod | None:
    if numbered and (digits := re.fullmatch(r"\s*(\d\d?)([.,]0)?\s*", cell)):
        cell = numbered[0] + str(int(digits[1]))
    period = dates.period_in(cell)
    return period if period and period.year is None else None


def _joined(
    years: dict[int, dates.Readings], parts: list[WrittenPeriod | None], cells: list[str]
) -> Iterator[dates.Readings | None]:
    for row, part in enumerate(parts):
        year = years[row][0] if row in years else None
        if part:
            yield (part._replace(year=year and year.year),) * 2
        else:
            yield None if cells[row].strip() else years.get(row)


def _agreement(one: Axis, other: Axis) -> float:
    """The share of periods that two columns name alike, as a month and its last day do."""
    theirs = dict(zip(other.rows, other.readings, strict=True))
    pairs = {
        (own, theirs[row]) for row, own in zip(one.rows, one.readings, strict=True) if row in theirs
    }
    same = [any(_overlap(a, b) for a in own for b in its if a and b) for own, its in pairs]
    return sum(same) / len(same) if same else 1


def _overlap(a: WrittenPeriod, b: WrittenPeriod) -> bool:
    months = max(dates.length(a), dates.length(b))
    return dates.first_month(a) // months == dates.first_month(b) // months
