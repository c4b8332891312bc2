"""The periods that a method estimates on, and the checks that every method makes on them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.base import Array, CannotForecastError, SettingError

SAMPLE_START = "1960-02"
"""Where the paper's estimates begin. A history that starts later is used whole."""
FEWEST = 24


@dataclass(frozen=True)
class Sample:
    """A series without gaps, held as an array because pandas would take longer than a fit."""

    values: Array
    periods: pd.PeriodIndex

    @classmethod
    def of(cls, series: pd.Series, start: str | None = None) -> "Sample":
        """The whole of `series`, or its part from `start`."""
        begins = None if start is None else month(start, "start")
        if series.empty:
            raise CannotForecastError("The history is empty.")
        whole = cls(series.to_numpy(dtype=float), pd.PeriodIndex(series.index))
        if whole.position(whole.last) != len(series) - 1 or not np.isfinite(whole.values).all():
            raise CannotForecastError("The history has missing months.")
        if begins is not None and begins > whole.last:
            raise CannotForecastError(f"The history ends before the sample's start, {start}.")
        return whole if begins is None else whole.window(max(begins, whole.first), whole.last)

    @property
    def first(self) -> pd.Period:
        return self.periods[0]

    @property
    def last(self) -> pd.Period:
        return self.periods[-1]

    @property
    def months(self) -> pd.PeriodIndex:
        return self.periods

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"

    def position(self, period: pd.Period) -> int:
        """Where `period` falls in `values`. It is negative before the sample."""
        return period.ordinal - self.first.ordinal

    def window(self, first: pd.Period, last: pd.Period) -> "Sample":
        """The periods from `first` to `last`, all of which must be here."""
        part = slice(self.position(first), self.position(last) + 1)
        if part.start < 0 or part.stop > len(self.values):
            raise CannotForecastError(f"It needs {first} to {last}, and the sample covers {self}.")
        return Sample(self.values[part], self.periods[part])

    def require(self, count: int = FEWEST) -> None:
        """Refuse a sample on which nothing can be estimated."""
        if len(self.values) < count:
            raise CannotForecastError(
                f"It needs {count} months to estimate on, and {self} has {len(self.values)}."
            )
        if np.ptp(self.values) < 1e-8:
            raise CannotForecastError(f"Inflation does not vary from {self}.")


def month(text: str, setting: str) -> pd.Period:
    """The month that a setting names. pandas alone would also take a year or a day."""
    if not re.fullmatch(r"[12][0-9]{3}-(0?[1-9]|1[0-2])", text := str(text).strip()):
        raise SettingError(f"{setting} must be a month written as YYYY-MM, not {text!r}.")
    return pd.Period(year=int(text[:4]), month=int(text[5:]), freq="M")


def month_range(first: str, last: str) -> tuple[pd.Period, pd.Period]:
    """The months that the settings `first` and `last` name."""
    begins, ends = month(first, "first"), month(last, "last")
    if begins > ends:
        raise SettingError(f"first ({first}) comes after last ({last}).")
    return begins, ends
