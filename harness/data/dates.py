"""Dates as publishers and spreadsheets spell them."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from operator import itemgetter

from harness._util.errors import InputError
from harness._util.periods import MONTH_NAMES

Readings = tuple[date | None, date | None]
"""What a cell means if the month comes first, and if the day does."""

_YEAR = r"(?P<year>(?:1[6-9]|20)\d\d)"
_ANY_YEAR = r"(?P<year>(?:1[6-9]|20)?\d\d)"
_NAME = r"(?P<name>[a-z]{3,9})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<month>\d\d?) (?P<either>\d\d?) {_ANY_YEAR}",
        rf"{_YEAR} (?P<month>\d\d?) {_DAY}",
        rf"{_YEAR}(?: | ?m)(?P<month>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
        rf"(?P<month>\d\d?) {_YEAR}",
        rf"{_NAME} ?{_ANY_YEAR}",
        rf"{_YEAR} ?{_NAME}(?: {_DAY})?",
        rf"{_DAY} ?{_NAME} ?{_ANY_YEAR}",
        rf"{_NAME} {_DAY} {_ANY_YEAR}",
        rf"{_YEAR} ?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4]) {_YEAR}",
    )
]
_TIME = re.compile(r"[t ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]* ")
_SEPARATORS = re.compile(r"[\s/.,:'\-–]+")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


@lru_cache(maxsize=8192)
def readings(cell: str) -> Readings | None:
    """None if the cell is no date. A month or quarter stands for its first day."""
    if len(cell) > 50:
        return None
    text = _SEPARATORS.sub(" ", _TIME.sub("", cell.strip().lower())).strip()
    text = _WEEKDAY.sub("", text)
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not match:
        return None
    parts = match.groupdict()
    year, month = _full_year(int(parts["year"])), _month(parts)
    if "either" in parts:
        either = int(parts["either"])
        both = _date(year, month, either), _date(year, either, month)
    else:
        only = _date(year, month, int(parts.get("day") or 1))
        both = only, only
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


def _month(parts: dict[str, str]) -> int:
    if "quarter" in parts:
        return 3 * int(parts["quarter"]) - 2
    if "name" in parts:
        names = enumerate(MONTH_NAMES, 1)
        return next((number for number, name in names if name.lower().startswith(parts["name"])), 0)
    return int(parts["month"])


def _full_year(year: int) -> int:
    """Observations lie in the past, so 59 is 1959."""
    if year >= 100:
        return year
    return 2000 + year if 2000 + year <= date.today().year + 1 else 1900 + year


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
