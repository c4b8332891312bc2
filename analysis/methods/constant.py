"""`constant`: a forecaster who takes the central bank at its word."""

import math

import pandas as pd

from analysis.methods.base import Forecast, History, SettingError


def forecast(history: History, horizon: int, *, value: float = 2.0) -> Forecast:
    """Every month ahead is `value`, whatever the history. Most central banks aim at 2%."""
    if not math.isfinite(value):
        raise SettingError(f"value must be a number, not {value}.")
    return Forecast(
        pd.Series(float(value), history.months_ahead(horizon)), details={"value": value}
    )
