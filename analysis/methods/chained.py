"""A target that is made from a finer series is forecast through that series.

A quarter's mean is then partly known once one of its months is out, and so is a rate over twelve
months, most of which have already happened.
"""

from dataclasses import replace
from functools import wraps

import numpy as np
import pandas as pd

from analysis.methods.base import Array, Forecast, History, Method, Underlying
from analysis.transforms import GROWTH_RATES, averaged, transformed

_NUDGE = 1e-4


def underlying_of(
    history: History, levels: pd.Series, latest: float, state: pd.Series | None = None
) -> Underlying:
    """What lies behind `history`, from the levels and the state at the series' own frequency."""
    transform = "log-growth" if history.transform in GROWTH_RATES else history.transform
    values = transformed(levels, transform).dropna()
    own = History(values, state, transform=transform, price_index=history.price_index)
    return Underlying(own, levels, latest)


def through_underlying(method: Method) -> Method:
    """`method`, made to forecast a history's underlying series, and the target from that path.

    The errors' covariance follows by the delta method. A history without an underlying series
    reaches `method` as it is.
    """

    @wraps(method)
    def forecast(history: History, horizon: int, **settings: object) -> Forecast:
        if (underlying := history.underlying) is None:
            return method(history, horizon, **settings)
        ahead, origin = history.months_ahead(horizon), underlying.history.origin
        steps = ahead[-1].asfreq(origin.freqstr, "end").ordinal - origin.ordinal
        found = method(underlying.history, steps, **settings)

        # The first column is the path, and each of the others has one of its periods nudged.
        path = found.path.reindex(underlying.history.months_ahead(steps)).to_numpy(dtype=float)
        nudged = path[:, None] + _NUDGE * np.eye(steps, steps + 1, k=1)
        levels = _levels(underlying, nudged, since=history.origin - history.per_year)
        targets = transformed(averaged(levels, history.frequency), history.transform)
        values = targets.to_numpy()[-horizon:]
        covariance = None
        if found.error_covariance is not None:
            slopes = (values[:, 1:] - values[:, :1]) / _NUDGE
            spread = slopes @ found.error_covariance.to_numpy() @ slopes.T
            covariance = pd.DataFrame(spread, ahead, ahead)
        return replace(
            found, path=pd.Series(values[:, 0], ahead), error_covariance=covariance, weights=None
        )

    return forecast


def _levels(underlying: Underlying, paths: Array, since: pd.Period) -> pd.DataFrame:
    """The published levels from `since`, and then those that each column of `paths` leads to."""
    own = underlying.history
    known = underlying.levels.loc[since.asfreq(own.origin.freqstr, "start") :].to_numpy()
    if own.transform == "log-growth":
        paths = known[-1] * np.exp(paths.cumsum(axis=0) / (100 * own.per_year))
    elif own.transform == "change":
        paths = known[-1] + paths.cumsum(axis=0)
    levels = np.vstack([np.repeat(known[:, None], paths.shape[1], axis=1), paths])
    return pd.DataFrame(levels, pd.period_range(end=own.origin + len(paths), periods=len(levels)))
