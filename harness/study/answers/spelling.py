"""Months and numbers as models and people spell them."""

import re
from collections.abc import Sequence

from harness._util.periods import read_period

# Far beyond any inflation rate, and small enough that variances stay finite.
_LARGEST = 1e50
_TYPOGRAPHY = str.maketrans(dict.fromkeys("−–‐‑﹣－", "-") | {"\\": ""})
_NUMBER = re.compile(r"([+-]?(?:[0-9]+(?:\.[0-9]+|,[0-9]{1,2})?|\.[0-9]+))\s?(?:%|percent)?")


class InvalidAnswerError(Exception):
    """The text is not exactly one complete answer. The message says why."""


def read_month(text: str, asked: Sequence[str] = ()) -> str | None:
    """The month that `text` names, if any. A bare "April" is the one April in `asked`."""
    text = _plain(text)
    if re.fullmatch(r"m[0-9]{1,4}", text):
        return f"m{int(text[1:]):02d}"
    period = read_period(text)
    if not (period and period.month) or period.day not in (None, 1):
        return None
    if period != read_period(text, day_first=True):
        return None
    ending = f"{'' if period.year is None else f'{period.year:02d}'}-{period.month:02d}"
    if len(ending) == len("YYYY-MM"):
        return ending
    fitting = [candidate for candidate in asked if candidate.endswith(ending)]
    return fitting[0] if len(fitting) == 1 else text


def read_label(text: str, asked: Sequence[str]) -> str | None:
    """The period in `asked` that `text` names, if any."""
    period = read_period(plain := _plain(text))
    if period and period.year and period.quarter:
        plain = f"{period.year}q{period.quarter}"
    same = (label for label in asked if label.lower() == plain)
    found = next(same, None) or read_month(text, asked)
    return found if found in asked else None


def read_text(value: object) -> str:
    """Text without the halves of surrogate pairs, which JSON can carry and no file can hold."""
    return value.strip().encode(errors="replace").decode() if isinstance(value, str) else ""


def read_number(value: object) -> float | None:
    """A finite number, or text that holds one number and at most a percent sign."""
    if isinstance(value, str) and (found := _NUMBER.fullmatch(_plain(value))):
        value = float(found[1].replace(",", "."))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < _LARGEST else None


def _plain(text: str) -> str:
    return text.translate(_TYPOGRAPHY).strip().strip("*_`").strip().lower()
