"""Vintages as a study names them: months, quarters, ranges of either, and "latest"."""

from collections.abc import Iterable

from harness._util.errors import InputError
from harness.data.names import LATEST, vintage_name


def checked_vintage(value: object) -> str:
    try:
        return vintage_name(value)
    except InputError:
        raise ValueError(
            f"{str(value)!r} is not a month written as YYYY-MM, or a quarter such as 2021Q2"
        ) from None


def expanded(values: Iterable[object]) -> list[str]:
    """Each vintage once, with "2020Q3..2021Q1" as its three quarters."""
    names: list[str] = []
    for value in values:
        first, is_range, last = str(value).partition("..")
        if is_range:
            names += _range(checked_vintage(first), checked_vintage(last))
        else:
            names.append(LATEST if first.strip().lower() == LATEST else checked_vintage(value))
    return list(dict.fromkeys(names))


def _range(first: str, last: str) -> list[str]:
    if ("Q" in first) != ("Q" in last) or last < first:
        raise ValueError(f"{first}..{last} must run forwards, between two months or two quarters")
    parts = [f"Q{n}" for n in range(1, 5)] if "Q" in first else [f"-{n:02d}" for n in range(1, 13)]
    years = range(int(first[:4]), int(last[:4]) + 1)
    return [name for year in years for part in parts if first <= (name := f"{year}{part}") <= last]
