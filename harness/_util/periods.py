"""Months, quarters and years, as flags, files and answers spell them."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from harness._util.errors import InputError

# Spelt out because `calendar` follows the machine's locale, which would change a prompt's hash.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
# Without accents: French, German, Spanish, Italian, Portuguese, Dutch, Scandinavian and Polish.
_OTHER_NAMES = (
    "janvier januar janner enero gennaio janeiro januari styczen",
    "fevrier februar febrero febbraio fevereiro februari luty",
    "mars marz maerz mrz marzo marco maart mrt marts marzec",
    "avril abril aprile kwiecien",
    "mai mayo maggio maio mei maj",
    "juin juni junio giugno junho czerwiec",
    "juillet juli julio luglio julho lipiec",
    "aout agosto augustus augusti sierpien",
    "septembre septiembre setiembre settembre setembro wrzesien",
    "octobre oktober octubre ottobre outubro pazdziernik",
    "novembre noviembre novembro listopad",
    "decembre dezember diciembre dicembre dezembro desember grudzien",
)
_NAMES = [
    (name, number)
    for number, (english, others) in enumerate(zip(MONTH_NAMES, _OTHER_NAMES, strict=True), 1)
    for name in [english.lower(), *others.split()]
]
# The year before the first of each Japanese era.
_ERAS = {"昭和": 1925, "平成": 1988, "令和": 2018}

_YEAR = r"(?P<year>(?:1[6-9]|20)\d\d)"
_ANY_YEAR = r"(?P<year>(?:1[6-9]|20)?\d\d)"
_MONTH = r"(?P<month>\d\d?)"
_NAME = r"(?P<month>[a-z]{3,11})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_QUARTER_WORD = r"(?:[qtk]|kw|qtr|quart[a-z]*|trim[a-z]*|kw?artaa?l|vierteljahr)"
_QUARTER = rf"{_QUARTER_WORD} ?0?(?P<quarter>[1-4])"
_NTH_QUARTER = rf"(?P<quarter>[1-4])[a-z]{{0,3}} ?{_QUARTER_WORD}"
_MONTHS = r"(?P<first>[a-z]{3,11}) (?P<last>[a-z]{3,11})"
# The first spelling is the one that some countries write the other way round.
_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"{_MONTH} {_DAY} {_ANY_YEAR}",
        rf"{_YEAR}(?:(?: | ?mm?){_MONTH}(?: {_DAY})?| ?jj00|000000)?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
        rf"{_YEAR}00(?P<first>\d\d)(?P<last>\d\d)",
        rf"{_MONTH} {_YEAR}",
        rf"m{_MONTH}(?: {_YEAR})?",
        *(rf"(?:{_YEAR} ?)?{quarter}" for quarter in (_QUARTER, _NTH_QUARTER, _MONTHS)),
        *(rf"{quarter} ?{_YEAR}" for quarter in (_QUARTER, _NTH_QUARTER, _MONTHS)),
        rf"(?:{_DAY} ?)?{_NAME} ?{_ANY_YEAR}",
        rf"(?:{_YEAR} ?)?{_NAME}",
        rf"{_YEAR} ?{_NAME} {_DAY}",
        rf"{_NAME} {_DAY} {_ANY_YEAR}",
        rf"(?:{_YEAR} )?m(?P<first>\d\d?) m(?P<last>\d\d?)",
    )
]
_WEEKDAY_OR_TIME = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]"
    r"|[t ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$"
)
_SEPARATORS = re.compile(r"[\s/.,:_'’\-–~〜]+(?:del? )?")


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
    text = text if text.isascii() else _in_ascii(text)
    text = _SEPARATORS.sub(" ", _WEEKDAY_OR_TIME.sub("", text.strip().lower())).strip()
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not match:
        return None
    parts = {key: _part(value) for key, value in match.groupdict().items() if value}
    if day_first and match.re is _SPELLINGS[0]:
        parts["month"], parts["day"] = parts["day"], parts["month"]
    if "first" in parts:  # A span of months, as in Jan-Mar.
        first, last = parts.pop("first"), parts.pop("last")
        if first != last and (first % 3, last - first) != (1, 2):
            return None
        parts |= {"month": first} if first == last else {"quarter": last // 3}
    try:
        date(parts.get("year") or 2000, parts.get("month", 1), parts.get("day", 1))
    except ValueError:
        return None
    return WrittenPeriod(**parts)


def _part(text: str) -> int:
    """A number, or the number of the month whose name begins so: 0 if there is none."""
    if text.isdigit():
        return int(text)
    numbers = {number for name, number in _NAMES if name.startswith(text)}
    return numbers.pop() if len(numbers) == 1 else 0


def _in_ascii(text: str) -> str:
    """Without accents, and with 令和3年4月 as 2021 m4."""
    text = unicodedata.normalize("NFKC", text).replace("元年", "1年")
    text = re.sub(
        rf"({'|'.join(_ERAS)}) ?(\d+)", lambda era: str(_ERAS[era[1]] + int(era[2])), text
    )
    text = re.sub(r"(\d+)[月월]?[-~〜](\d+)[月월]期?", r" m\1 m\2", text)
    text = re.sub(r"[年년日일]", " ", re.sub(r"(\d+) ?[月월]", r" m\1 ", text))
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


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
    year, number = month.split("-")
    return f"{MONTH_NAMES[int(number) - 1]} {year}"
