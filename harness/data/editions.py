"""Editions: a series as it stood on each of the dates when it was published."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness._util.periods import WrittenPeriod
from harness.data import dates

EDITION_HEADER = re.compile(r"real.?time.?(start|$)|vintage|edition|valid.?from", re.IGNORECASE)
VALIDITY_HEADER = re.compile(r"real.?time|valid", re.IGNORECASE)
END_HEADER = re.compile(r"real.?time.?end|valid.?(to|until)", re.IGNORECASE)

_PHILADELPHIA = re.compile(r"([a-z]\w*?)(\d\d)([mq]\d\d?)", re.IGNORECASE)
_NAME_AND_DATE = re.compile(r"(|.*?[^\d_ ]|.*?(?=[_ ]))[_ ]?((?:19|20)\d\d\D?\w\w?(?:\D?\d\d)?)")


class Edition(NamedTuple):
    """A column's heading, taken apart."""

    series: str
    date: WrittenPeriod
    mid_month: bool = False
    """The Philadelphia Fed dates its editions in the middle of a month."""


def edition_in(heading: str) -> Edition | None:
    """The edition in a heading such as GDPC1_20090130, ROUTPUT09Q1 or 2009-01."""
    if (whole := dates.period_in(heading)) and whole.year:
        return Edition("", whole) if dates.length(whole) < 12 else None
    found = _NAME_AND_DATE.fullmatch(heading)
    if found and (date := dates.period_in(found[2])) and dates.length(date) < 12:
        return Edition(found[1], date)
    if (found := _PHILADELPHIA.fullmatch(heading)) and (part := dates.period_in(found[3])):
        year = dates.period_in(f"Jan {found[2]}")
        return Edition(found[1], part._replace(year=year and year.year), mid_month=True)
    return None


def day_number(date: WrittenPeriod) -> int:
    """A number that sorts editions, and gives their month when divided by 32.

    A quarter's edition is dated in its middle month.
    """
    month = dates.first_month(date) + 1 if date.quarter else dates.first_month(date)
    return 32 * month + (date.day or 0)


def by_month(matrix: pd.DataFrame, *, changes_only: bool) -> pd.DataFrame:
    """The last edition of each month, from a matrix of periods by `day_number`.

    With `changes_only`, or where the editions plainly hold only what was new, a value stands
    until another replaces it. Infinity marks the edition in which a value was withdrawn.
    """
    matrix = matrix.sort_index(axis=1).dropna(axis=1, how="all")
    held = matrix.notna().to_numpy()
    if changes_only or np.median(held.sum(0) / np.logical_or.accumulate(held, 1).sum(0)) < 0.5:
        matrix = matrix.ffill(axis=1).replace(np.inf, np.nan)
    months = matrix.columns.to_numpy(dtype=np.int64) // 32
    last = np.r_[months[1:] != months[:-1], True]
    editions = matrix.iloc[:, np.flatnonzero(last)].set_axis(
        pd.PeriodIndex.from_ordinals(months[last], freq="M"), axis=1
    )
    return editions.dropna(axis=1, how="all")
