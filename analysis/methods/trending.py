"""A level with a trend has no mean to return to, so models forecast its changes instead."""

from dataclasses import replace
from functools import wraps

import numpy as np
import pandas as pd

from analysis.methods.base import Array, Forecast, History, Method

# n (1 − ρ) is about 4 for a random walk, more for a stationary series, and near 0 with a trend.
_WEAKEST_PULL = 2.0


def through_changes(method: Method) -> Method:
    """`method`, made to forecast the changes of a trending level and add them up.

    A level that has more than doubled, as prices and output have, changes in logs. Any other
    history, such as an unemployment rate or a growth rate, reaches `method` as it is.
    """

    @wraps(method)
    def forecast(history: History, horizon: int, **settings: object) -> Forecast:
        levels = history.inflation.to_numpy(dtype=float)
        if history.transform != "level" or not _has_trend(levels):
            return method(history, horizon, **settings)
        logs = levels.min() > 0 and levels[-1] > 2 * levels[0]
        # Log changes are in percent a year, the scale for which the methods' defaults were set.
        scale = 100 * history.per_year if logs else 1
        scaled = scale * (np.log(levels) if logs else levels)
        changes = pd.Series(np.diff(scaled), history.inflation.index[1:])
        kind = "log-growth" if logs else "change"
        found = method(replace(history, inflation=changes, transform=kind), horizon, **settings)

        total = (scaled[-1] + found.path.cumsum()) / scale
        path = pd.Series(np.exp(total)) if logs else total
        covariance = found.error_covariance
        if covariance is not None:
            slopes = path / scale if logs else pd.Series(1.0, path.index)
            covariance = covariance.cumsum().cumsum(axis=1) * np.outer(slopes, slopes)
        details = {**found.details, "fitted_to": kind}
        return replace(found, path=path, details=details, error_covariance=covariance)

    return forecast


def _has_trend(levels: Array) -> bool:
    """Whether n (1 − ρ) of a least-squares AR(1) is too small (Dickey and Fuller 1979)."""
    if len(levels) < 3 or not np.ptp(levels[:-1]) > 0:
        return False
    apart = levels[:-1] - levels[:-1].mean()
    return bool(-len(apart) * (apart @ np.diff(levels)) / (apart @ apart) < _WEAKEST_PULL)
