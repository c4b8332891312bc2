"""`constant`: a forecaster who takes the central bank at its word."""

import math

import pandas as pd

from analysis.methods.base import CannotForecastError, Forecast, History, SettingError

INFLATION_TARGET = 2.0


def forecast(history: History, horizon: int, *, value: float | None = None) -> Forecast:
    """Every period ahead is `value`. For inflation that is 2% unless set, as most banks aim."""
    if value is None and not history.is_inflation:
        raise CannotForecastError(
            "Its 2% is an inflation target, and this is not inflation. Set constant.value."
        )
    value = INFLATION_TARGET if value is None else float(value)
    if not math.isfinite(value):
        raise SettingError(f"value must be a number, not {value}.")
    return Forecast(pd.Series(value, history.months_ahead(horizon)), details={"value": value})
