"""The periods that a method estimates on, and the checks that every method makes on them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.base import Array, CannotForecastError, SettingError
from analysis.transforms import frequency_of

SAMPLE_START = "1960-02"
"""Where the paper's estimates begin. A history that starts later is used whole."""
_FEWEST = {"month": 24, "quarter": 16, "year": 12}
_SPELLINGS = {"month": "", "quarter": "[12][0-9]{3}[Qq][1-4]", "year": "[12][0-9]{3}"}


@dataclass(frozen=True)
class Sample:
    """A series without gaps, held as an array because pandas would take longer than a fit."""

    values: Array
    periods: pd.PeriodIndex
    unit: str
    """The length of a period: "month", "quarter" or "year"."""

    @classmethod
    def of(cls, series: pd.Series, start: str | None = None) -> "Sample":
        """The whole of `series`, or its part from `start`."""
        if series.empty:
            raise CannotForecastError("The history is empty.")
        whole = cls(
            series.to_numpy(dtype=float), pd.PeriodIndex(series.index), frequency_of(series)
        )
        begins = whole.first if start is None else whole.period(start, "start")
        if whole.position(whole.last) != len(series) - 1 or not np.isfinite(whole.values).all():
            raise CannotForecastError(f"The history has missing {whole.unit}s.")
        if begins > whole.last:
            raise CannotForecastError(f"The history ends before the sample's start, {start}.")
        return whole.window(max(begins, whole.first), whole.last)

    @property
    def first(self) -> pd.Period:
        return self.periods[0]

    @property
    def last(self) -> pd.Period:
        return self.periods[-1]

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"

    @property
    def fewest(self) -> int:
        """The fewest periods that a model is estimated on."""
        return _FEWEST[self.unit]

    def period(self, text: str, setting: str) -> pd.Period:
        """The period that a setting names, by a month in it or else as 1973Q1 or 1973."""
        if (text := str(text).strip()) and re.fullmatch(_SPELLINGS[self.unit], text):
            return pd.Period(text, self.periods.freqstr)
        return month(text, setting).asfreq(self.periods.freqstr)

    def episode(self, first: str, last: str) -> tuple[pd.Period, pd.Period]:
        """The periods that the settings `first` and `last` name."""
        begins, ends = self.period(first, "first"), self.period(last, "last")
        if begins > ends:
            raise SettingError(f"first ({first}) comes after last ({last}).")
        return begins, ends

    def position(self, period: pd.Period) -> int:
        """Where `period` falls in `values`. It is negative before the sample."""
        return period.ordinal - self.first.ordinal

    def window(self, first: pd.Period, last: pd.Period) -> "Sample":
        """The periods from `first` to `last`, all of which must be here."""
        part = slice(self.position(first), self.position(last) + 1)
        if part.start < 0 or part.stop > len(self.values):
            raise CannotForecastError(f"It needs {first} to {last}, and the sample covers {self}.")
        return Sample(self.values[part], self.periods[part], self.unit)

    def require(self, count: int | None = None) -> None:
        """Refuse a sample on which nothing can be estimated."""
        if len(self.values) < (count := count or self.fewest):
            raise CannotForecastError(
                f"It needs {count} {self.unit}s to estimate on, and {self} has {len(self.values)}."
            )
        if np.ptp(self.values) < 1e-8:
            raise CannotForecastError(f"The target does not vary from {self}.")


def month(text: str, setting: str) -> pd.Period:
    """The month that a setting names. pandas alone would also take a year or a day."""
    if not re.fullmatch(r"[12][0-9]{3}-(0?[1-9]|1[0-2])", text := str(text).strip()):
        raise SettingError(f"{setting} must be a month written as YYYY-MM, not {text!r}.")
    return pd.Period(year=int(text[:4]), month=int(text[5:]), freq="M")
