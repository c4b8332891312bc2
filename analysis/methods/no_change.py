"""`no-change`: what a forecaster gets by copying the last figure."""

import pandas as pd

from analysis.methods.base import Forecast, History
from analysis.methods.sample import Sample


def forecast(history: History, horizon: int) -> Forecast:
    """Every period ahead is the last value, which is a month's if the history has its months."""
    value = float(Sample.of(history.inflation).values[-1])
    # A month's change is not in the units of a quarter's.
    if history.underlying and history.transform != "change":
        value = history.underlying.latest
    return Forecast(pd.Series(value, history.months_ahead(horizon)), details={"value": value})
