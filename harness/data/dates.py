"""A column of dates, read with one order of day and month throughout."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from operator import itemgetter

from harness._util.errors import InputError
from harness._util.periods import WrittenPeriod, read_period

Readings = tuple[date | None, date | None]
"""What a cell means if the month comes first, and if the day does."""

_SPREADSHEET_EPOCH = date(1899, 12, 30)


@lru_cache(maxsize=8192)
def readings(cell: str) -> Readings | None:
    """None if the cell is no date. A month or quarter stands for its first day."""
    both = _first_day(read_period(cell)), _first_day(read_period(cell, day_first=True))
    return both if any(both) else None


def serial_readings(cell: str) -> Readings | None:
    """A spreadsheet's count of days, left over when a date column loses its format."""
    if not re.fullmatch(r"[1-6]\d{4}(\.0*)?", cell.strip()):
        return None
    day = _SPREADSHEET_EPOCH + timedelta(days=float(cell))
    return day, day


def settle(name: str, cells: Sequence[Readings], order: str | None) -> list[date]:
    """One order of day and month for the whole column, or an error where both are possible."""
    sides = {"month-first": [0], "day-first": [1], None: [0, 1]}[order]
    columns = [list(filter(None, map(itemgetter(side), cells))) for side in sides]
    possible = [days for days in columns if len(days) == len(cells)]
    if not possible:
        problem = f"that are not {order}" if order else "with the day first and the month first"
        raise InputError(f"{name} has dates {problem}. Write them as YYYY-MM-DD.")
    if len(possible) == 1 or possible[0] == possible[1]:
        return possible[0]
    # Read the wrong way round, a monthly series is the first days of one month, year after year.
    if len({day.year for day in possible[0]}) > 1 and len(cells) > 12:
        for days in possible:
            if len({day.day for day in days}) == 1:
                return days
    first, second = next(pair for pair in cells if pair[0] != pair[1])
    raise InputError(
        f"{name} has a date that could be {first} or {second}. Write the dates as YYYY-MM-DD "
        'or, for a series of your own, set dates = "day-first" or "month-first".'
    )


def _first_day(period: WrittenPeriod | None) -> date | None:
    if not period or period.year is None or not (period.month or period.quarter):
        return None
    year = period.year
    if year < 100:  # Observations lie in the past, so 59 is 1959.
        year += 2000 if 2000 + year <= date.today().year + 1 else 1900
    return date(year, period.month or 3 * (period.quarter or 1) - 2, period.day or 1)
