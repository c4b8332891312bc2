"""The cells of a column of dates, read with one order of day and month throughout."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

from harness._util.errors import InputError
from harness._util.periods import WrittenPeriod, read_period

Readings = tuple[WrittenPeriod | None, WrittenPeriod | None]
"""What a cell means if the month comes first, and if the day does."""

# A number that no publisher uses for a period, as it does 2021, 202104, 20210401 and 2021.04.
_AMOUNT = re.compile(r"(?!(1[6-9]|20)\d\d(\.\d\d?|(\d\d){0,3})$)-?\d*\.?\d*")
_WHOLE = re.compile(r"^(\d{4,})[.,]0$")
_FLAG = re.compile(r"\s*(\([^()]{1,20}\)|\[[^\[\]]{1,20}\]|\*+| [pre]| /\w\d?)$", re.IGNORECASE)
# Some offices head each column with the series' name and then its period.
_NAME_BEFORE = re.compile(r"^[^\W\d].* (?=\d{4}[MQK]\d\d?$)")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


@lru_cache(maxsize=16_384)
def readings(cell: str) -> Readings | None:
    """None if the cell names no period. A flag after it, as in "2021 Apr (p)", is left out."""
    cell = _WHOLE.sub(r"\1", cell.strip())
    if len(cell) > 150 or _AMOUNT.fullmatch(cell):
        return None
    text = _NAME_BEFORE.sub("", _FLAG.sub("", cell))
    both = _in_full(read_period(text)), _in_full(read_period(text, day_first=True))
    return both if any(both) else None


def period_in(cell: str) -> WrittenPeriod | None:
    """The period that a cell names, with the month first if it could be either."""
    both = readings(cell)
    return both and (both[0] or both[1])


def serial_readings(cell: str) -> Readings | None:
    """A spreadsheet's count of days, left over when a date column loses its format."""
    if not re.fullmatch(r"[1-6]\d{4}(\.0*)?", cell.strip()):
        return None
    day = _SPREADSHEET_EPOCH + timedelta(days=float(cell))
    period = WrittenPeriod(day.year, None, day.month, day.day)
    return period, period


def settle(name: str, cells: Sequence[Readings], order: str | None) -> list[WrittenPeriod]:
    """One order of day and month for the whole column, or an error where both are possible."""
    sides = {"month-first": [0], "day-first": [1], None: [0, 1]}[order]
    columns = [[period for cell in cells if (period := cell[side])] for side in sides]
    possible = [periods for periods in columns if len(periods) == len(cells)]
    if not possible:
        problem = f"that are not {order}" if order else "with the day first and the month first"
        raise InputError(f"{name} has dates {problem}. Write them as YYYY-MM-DD.")
    if len(possible) == 1 or possible[0] == possible[1]:
        return possible[0]
    # Read the wrong way round, a monthly series is the first days of one month, year after year.
    if len({period.year for period in possible[0]}) > 1 and len(cells) > 12:
        for periods in possible:
            if len({period.day for period in periods} - {None}) == 1:
                return periods
    first, second = next(pair for pair in zip(*possible, strict=True) if pair[0] != pair[1])
    raise InputError(
        f"{name} has a date that could be {first_day(first)} or {first_day(second)}. Write the "
        'dates as YYYY-MM-DD or, for a series of your own, set dates = "day-first" or '
        '"month-first".'
    )


def first_month(period: WrittenPeriod) -> int:
    """The month in which a period begins, counted from January 1970 as pandas does."""
    return 12 * ((period.year or 0) - 1970) + (period.month or 3 * (period.quarter or 1) - 2) - 1


def first_day(period: WrittenPeriod) -> date:
    """The day on which a period begins."""
    year, month = divmod(first_month(period), 12)
    return date(1970 + year, month + 1, period.day or 1)


def length(period: WrittenPeriod) -> int:
    """The months in a period as it is written. A day counts as its month."""
    return 1 if period.month else 3 if period.quarter else 12


def _in_full(period: WrittenPeriod | None) -> WrittenPeriod | None:
    """Observations lie in the past, so the year 59 is 1959."""
    if not period or period.year is None or period.year >= 100:
        return period
    century = 2000 if 2000 + period.year <= date.today().year + 1 else 1900
    return period._replace(year=century + period.year)
