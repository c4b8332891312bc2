"""The months that a method estimates on, and the checks that every method makes on them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.base import Array, CannotForecastError, SettingError

SAMPLE_START = "1960-02"
"""Where the paper's estimates begin. A history that starts later is used whole."""
FEWEST_MONTHS = 24


@dataclass(frozen=True)
class Sample:
    """Consecutive months of inflation. Months are period ordinals, which are quick to count."""

    values: Array
    first: int

    @classmethod
    def of(cls, inflation: pd.Series, start: str | None = None) -> "Sample":
        begins = None if start is None else month_number(start, "start")
        if inflation.empty:
            raise CannotForecastError("The history is empty.")
        whole = cls(inflation.to_numpy(dtype=float), inflation.index[0].ordinal)
        if inflation.index[-1].ordinal != whole.last or not np.isfinite(whole.values).all():
            raise CannotForecastError("The history has missing months.")
        if begins is None or begins <= whole.first:
            return whole
        if begins > whole.last:
            raise CannotForecastError(f"The history ends before the sample's start, {start}.")
        return cls(whole.values[begins - whole.first :], begins)

    @property
    def last(self) -> int:
        return self.first + len(self.values) - 1

    @property
    def span(self) -> str:
        return f"{month_name(self.first)} to {month_name(self.last)}"

    @property
    def months(self) -> pd.PeriodIndex:
        return pd.PeriodIndex.from_ordinals(np.arange(self.first, self.last + 1), freq="M")

    def window(self, first: int, last: int) -> "Sample":
        """The months from `first` to `last`, all of which must be here."""
        if first < self.first or last > self.last:
            raise CannotForecastError(
                f"It needs {month_name(first)} to {month_name(last)}, "
                f"and the sample covers {self.span}."
            )
        return Sample(self.values[first - self.first : last - self.first + 1], first)

    def require(self, months: int = FEWEST_MONTHS) -> None:
        """Refuse a sample on which nothing can be estimated."""
        if len(self.values) < months:
            raise CannotForecastError(
                f"It needs {months} months to estimate on, and {self.span} has {len(self.values)}."
            )
        if np.ptp(self.values) < 1e-8:
            raise CannotForecastError(f"Inflation does not vary from {self.span}.")


def month_number(text: str, setting: str) -> int:
    """The period ordinal of a YYYY-MM setting."""
    match = re.fullmatch(r"([12][0-9]{3})-(0?[1-9]|1[0-2])", str(text).strip())
    if not match:
        raise SettingError(f"{setting} must be a month written as YYYY-MM, not {str(text)!r}.")
    return (int(match[1]) - 1970) * 12 + int(match[2]) - 1


def month_name(number: int) -> str:
    return f"{1970 + number // 12}-{number % 12 + 1:02d}"


def month_range(first: str, last: str) -> tuple[int, int]:
    """The period ordinals of the settings `first` and `last`."""
    begins, ends = month_number(first, "first"), month_number(last, "last")
    if begins > ends:
        raise SettingError(f"first ({first}) comes after last ({last}).")
    return begins, ends
