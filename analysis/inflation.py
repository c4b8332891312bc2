"""The months that a forecast of inflation and its headline cover."""

import numpy as np
import pandas as pd


def forecast_months(
    origin: pd.Period | str, vintage: pd.Period | str, horizon: int | None = None
) -> pd.PeriodIndex:
    """The `horizon` months after the origin or, without one, up to the vintage's December."""
    first = pd.Period(origin, "M") + 1
    if horizon is None:
        return pd.period_range(first, _calendar_year(vintage)[-1], freq="M")
    return pd.period_range(first, periods=horizon, freq="M")


def published_months(
    origin: pd.Period | str, vintage: pd.Period | str, horizon: int | None = None
) -> pd.PeriodIndex:
    """The months of the headline that the vintage already shows. A fixed horizon has none."""
    months = headline_months(origin, vintage, horizon)
    return months[months <= pd.Period(origin, "M")]


def headline_months(
    origin: pd.Period | str, vintage: pd.Period | str, horizon: int | None = None
) -> pd.PeriodIndex:
    """January to December of the vintage's year, or the fixed horizon."""
    return _calendar_year(vintage) if horizon is None else forecast_months(origin, vintage, horizon)


def headline(
    history: pd.Series, path: pd.Series, vintage: pd.Period | str, horizon: int | None = None
) -> float:
    """Mean inflation over the headline's months: published ones from `history`, then the path.

    NaN if a month is in neither, since a mean over fewer months is another quantity.
    """
    months = headline_months(history.index[-1], vintage, horizon)
    published = months <= history.index[-1]
    return float(np.where(published, history.reindex(months), path.reindex(months)).mean())


def _calendar_year(vintage: pd.Period | str) -> pd.PeriodIndex:
    return pd.period_range(f"{pd.Period(vintage, 'M').year}-01", periods=12, freq="M")
