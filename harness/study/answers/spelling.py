"""Months and numbers as models and people spell them."""

import re
from collections.abc import Sequence

from harness._util.periods import MONTH_NAMES

# Far beyond any inflation rate, and small enough that variances stay finite.
_LARGEST = 1e50
_TYPOGRAPHY = str.maketrans(dict.fromkeys("−–‐‑﹣－", "-") | {"\\": ""})
_NUMBER = re.compile(r"([+-]?(?:[0-9]+(?:\.[0-9]+|,[0-9]{1,2})?|\.[0-9]+))\s?(?:%|percent)?")
_MONTH_NUMBERS = {"sept": 9} | {
    spelling.lower(): number
    for number, name in enumerate(MONTH_NAMES, 1)
    for spelling in (name, name[:3])
}
_MONTH_FORMS = [
    re.compile(r"(?P<year>[0-9]{4})(?:[-/.]|\s?m)(?P<month>[0-9]{1,2})(?:-01)?"),
    re.compile(r"(?P<month>[0-9]{1,2})[-/.](?P<year>[0-9]{4})"),
    re.compile(r"(?P<month>[a-z]{3,9})\.?(?:[\s,'’-]{1,3}(?P<year>[0-9]{4}|[0-9]{2}))?"),
    re.compile(r"(?P<year>[0-9]{4})[\s-](?P<month>[a-z]{3,9})"),
]


class InvalidAnswerError(Exception):
    """The text is not exactly one complete answer. The message says why."""


def read_month(text: str, asked: Sequence[str] = ()) -> str | None:
    """The month that `text` names, if any. A bare "April" is the one April in `asked`."""
    text = _plain(text)
    if re.fullmatch(r"m[0-9]{1,4}", text):
        return f"m{int(text[1:]):02d}"
    for form in _MONTH_FORMS:
        if not (found := form.fullmatch(text)):
            continue
        month, year = found["month"], found["year"] or ""
        number = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month, 0)
        if not 1 <= number <= 12:
            return None
        ending = f"{year}-{number:02d}"
        if len(year) == 4:
            return ending
        fitting = [candidate for candidate in asked if candidate.endswith(ending)]
        return fitting[0] if len(fitting) == 1 else text
    return None


def read_number(value: object) -> float | None:
    """A finite number, or text that holds one number and at most a percent sign."""
    if isinstance(value, str) and (found := _NUMBER.fullmatch(_plain(value))):
        value = float(found[1].replace(",", "."))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < _LARGEST else None


def _plain(text: str) -> str:
    return text.translate(_TYPOGRAPHY).strip().strip("*_`").strip().lower()
