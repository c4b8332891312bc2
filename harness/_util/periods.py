"""Months, quarters and years, as flags, files and answers spell them."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from harness._util.errors import InputError

# Spelt out because `calendar` follows the machine's locale, which would change a prompt's hash.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)

_YEAR = r"(?P<year>(?:1[6-9]|20)\d\d)"
_ANY_YEAR = r"(?P<year>(?:1[6-9]|20)?\d\d)"
_MONTH = r"(?P<month>\d\d?)"
_NAME = r"(?P<month>[a-z]{3,9})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_QUARTER = r"q(?P<quarter>[1-4])"
# The first spelling is the one that some countries write the other way round.
_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"{_MONTH} {_DAY} {_ANY_YEAR}",
        rf"{_YEAR}(?:(?: | ?m){_MONTH}(?: {_DAY})?)?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
        rf"{_MONTH} {_YEAR}",
        rf"(?:{_DAY} ?)?{_NAME} ?{_ANY_YEAR}",
        rf"(?:{_YEAR} ?)?{_NAME}",
        rf"{_YEAR} ?{_NAME} {_DAY}",
        rf"{_NAME} {_DAY} {_ANY_YEAR}",
        rf"(?:{_YEAR} ?)?{_QUARTER}",
        rf"{_QUARTER} {_YEAR}",
    )
]
_WEEKDAY_OR_TIME = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]"
    r"|[t ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$"
)
_SEPARATORS = re.compile(r"[\s/.,:_'’\-–]+")


class WrittenPeriod(NamedTuple):
    """The parts of a period that a text gives. The year of "Nov-21" is 21, and "Q2" has none."""

    year: int | None = None
    quarter: int | None = None
    month: int | None = None
    day: int | None = None


@lru_cache(maxsize=16_384)
def read_period(text: str, day_first: bool = False) -> WrittenPeriod | None:
    """The day, month, quarter or year that `text` names, or None if it names none.

    "April 2021", "2021M04" and "202104" are one month, and "2021:Q2" is its quarter.
    `day_first` says how to read 01/04/2021.
    """
    if len(text) > 50:
        return None
    text = _SEPARATORS.sub(" ", _WEEKDAY_OR_TIME.sub("", text.strip().lower())).strip()
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not match:
        return None
    parts = {key: _part(value) for key, value in match.groupdict().items() if value}
    if day_first and match.re is _SPELLINGS[0]:
        parts["month"], parts["day"] = parts["day"], parts["month"]
    try:
        date(parts.get("year") or 2000, parts.get("month", 1), parts.get("day", 1))
    except ValueError:
        return None
    return WrittenPeriod(**parts)


def _part(text: str) -> int:
    """A number, or the number of the month whose name begins so: 0 if there is none."""
    if text.isdigit():
        return int(text)
    return next((n for n, name in enumerate(MONTH_NAMES, 1) if name.lower().startswith(text)), 0)


def month_text(value: object, what: str = "month") -> str:
    """`value` as YYYY-MM. A pandas period or a date will do."""
    if isinstance(value, date):
        value = f"{value.year}-{value.month}"
    match = re.fullmatch(r"((?:19|20)[0-9]{2})-(0?[1-9]|1[0-2])", str(value).strip())
    if not match:
        raise InputError(f"The {what} {str(value)!r} is not a month written as YYYY-MM.")
    return f"{match[1]}-{int(match[2]):02d}"


def month_in_words(month: str) -> str:
    """2021-04 as April 2021."""
    return f"{MONTH_NAMES[int(month[5:7]) - 1]} {month[:4]}"
