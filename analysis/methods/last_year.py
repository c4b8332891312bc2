"""`last-year`: the benchmark that inflation forecasts are expected to beat."""

import pandas as pd

from analysis.methods.base import Forecast, History, SettingError
from analysis.methods.sample import Sample


def forecast(history: History, horizon: int, *, months: int = 12) -> Forecast:
    """Every month ahead is the mean of the last `months` (Atkeson and Ohanian 2001)."""
    if not 1 <= months <= 1200:
        raise SettingError(f"months must be from 1 to 1200, not {months}.")
    sample = Sample.of(history.inflation)
    recent = sample.window(sample.last - months + 1, sample.last)
    return Forecast(
        path=pd.Series(recent.values.mean(), history.months_ahead(horizon)),
        weights=pd.Series(1 / months, recent.periods),
    )
