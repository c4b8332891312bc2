"""From a series as published to the quantity asked: fill its gaps, average it, transform it.

Every series has a `PeriodIndex` of months, quarters or years, with a row for each period.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Values = TypeVar("Values", pd.Series, pd.DataFrame)

PER_YEAR = {"month": 12, "quarter": 4, "year": 1}
PANDAS_FREQUENCY = {"month": "M", "quarter": "Q", "year": "Y"}

# Each takes the levels and the number of periods in a year.
TRANSFORMS: dict[str, Callable[[Any, int], Any]] = {
    "level": lambda levels, n: levels,
    "change": lambda levels, n: levels.diff(),
    "log-growth": lambda levels, n: 100 * n * np.log(levels).diff(),
    "growth": lambda levels, n: 100 * ((levels / levels.shift()) ** n - 1),
    "yearly": lambda levels, n: 100 * (levels / levels.shift(n) - 1),
}
GROWTH_RATES = ("log-growth", "growth", "yearly")


def frequency_of(values: pd.Series | pd.DataFrame) -> str:
    """Whether the index holds months, quarters or years, as a key of `PER_YEAR`."""
    return {"M": "month", "Q": "quarter", "Y": "year"}[pd.PeriodIndex(values.index).freqstr[0]]


def periods_per_year(values: pd.Series | pd.DataFrame) -> int:
    """12, 4 or 1."""
    return PER_YEAR[frequency_of(values)]


def filled(values: pd.Series, *, logs: bool) -> pd.Series:
    """The series from its first value to its last, with the gaps between them interpolated.

    With `logs` the growth over a gap is spread evenly, and otherwise the change.
    """
    known = np.flatnonzero(~np.isnan(values.to_numpy()))
    inside = values.iloc[known[0] : known[-1] + 1] if len(known) else values.iloc[:0]
    if len(inside) == len(known):
        return inside
    return inside.fillna(np.exp(np.log(inside).interpolate())) if logs else inside.interpolate()


def can_average(values: pd.Series | pd.DataFrame, frequency: str) -> bool:
    """Months make quarters, but quarters make no months."""
    return PER_YEAR[frequency_of(values)] >= PER_YEAR[frequency]


def has_underlying(transform: str, frequency: str, is_averaged: bool) -> bool:
    """Whether a target hides news that its series holds: later months, or the base effects."""
    return is_averaged or (transform == "yearly" and frequency != "year")


def averaged(values: Values, frequency: str, *, complete: bool = True) -> Values:
    """The mean of each quarter or year. With `complete`, one that lacks a value has no mean."""
    parts = PER_YEAR[frequency_of(values)] // PER_YEAR[frequency]
    if parts == 1:
        return values
    periods = values.groupby(pd.PeriodIndex(values.index).asfreq(PANDAS_FREQUENCY[frequency]))
    return periods.sum(min_count=parts) / parts if complete else periods.mean()


def transformed(levels: Values, transform: str) -> Values:
    """The quantity named, for levels P with n periods a year. Growth rates are in percent.

    - "level": P(t), and "change": P(t) − P(t−1).
    - "log-growth": 100 n (log P(t) − log P(t−1)), as in Stevanovic (2026).
    - "growth": 100 ((P(t) / P(t−1))ⁿ − 1), as in the Survey of Professional Forecasters.
    - "yearly": 100 (P(t) / P(t−n) − 1).

    A quarterly rise from 100 to 101 is a log-growth of 3.98 and a growth of 4.06. A growth rate is
    missing where a level is missing or not positive.
    """
    if transform in GROWTH_RATES and (levels.to_numpy() <= 0).any():
        levels = levels.where(levels > 0)
    values: Values = TRANSFORMS[transform](levels, periods_per_year(levels))
    return values
