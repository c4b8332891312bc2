"""`last-year`: the benchmark that inflation forecasts are expected to beat."""

from math import ceil

import pandas as pd

from analysis.methods.base import Forecast, History, SettingError
from analysis.methods.sample import Sample


def forecast(history: History, horizon: int, *, months: int = 12) -> Forecast:
    """Every period ahead is the mean of the last `months` (Atkeson and Ohanian 2001).

    They are rounded up to whole periods, so 12 are four quarters, and 1 is the last value.
    """
    if not 1 <= months <= 1200:
        raise SettingError(f"months must be from 1 to 1200, not {months}.")
    sample = Sample.of(history.inflation)
    count = ceil(months * history.per_year / 12)
    recent = sample.window(sample.last - count + 1, sample.last)
    return Forecast(
        path=pd.Series(recent.values.mean(), history.months_ahead(horizon)),
        weights=pd.Series(1 / count, recent.periods),
    )
