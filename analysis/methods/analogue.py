"""`analogue`: the benchmark, corrected by its errors after the past months most like today.

The states and defaults were chosen on origins before 2015. Choosing others by their score on
later origins would end the out-of-sample standing of the results in docs/statistics/record.md.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from analysis.methods.analogue_states import SERIES, squared_distances, states
from analysis.methods.arma import estimate, project
from analysis.methods.base import Array, CannotForecastError, Forecast, History, SettingError
from analysis.methods.sample import SAMPLE_START, Sample

_SMALLEST_SHOWN = 0.01


def forecast(
    history: History,
    horizon: int,
    *,
    bandwidth: float = 0.4,
    prior: float = 0.25,
    start: str = SAMPLE_START,
) -> Forecast:
    """Add Σ k(t) e(t, h) / (Σ k(t) + prior) to `arma`'s forecast at each horizon h.

    e(t, h) is the outcome less what today's ARMA model forecasts from past month t, and
    k(t) = exp(−½ (d(t) / bandwidth)²), with d the distance between the states of t and today. So
    `arma` counts as `prior` identical months that needed no correction, and takes over where no
    month is close. The intervals are `arma`'s, moved with the forecast.
    """
    if not (0 < bandwidth < np.inf and 0 < prior < np.inf):
        raise SettingError(f"bandwidth and prior must be positive, not {bandwidth} and {prior}.")
    if not history.is_inflation:
        raise CannotForecastError("Its states describe inflation, and this is not inflation.")
    sample = Sample.of(history.inflation, start)
    # At least a year of outcomes, so that a shorter forecast is the start of the 12-month one.
    reach = max(horizon, history.per_year)
    sample.require(sample.fewest + reach)
    known = _usable(states(history).reindex(sample.periods))
    distances = squared_distances(known)
    precedents = np.flatnonzero(np.isfinite(distances[:-reach]))
    if len(precedents) < sample.fewest:
        raise CannotForecastError(
            f"Only {len(precedents)} past {sample.unit}s have states and outcomes."
        )
    closeness = np.zeros(len(distances))
    closeness[precedents] = np.exp(-0.5 * distances[precedents] / bandwidth**2)
    shares = closeness / (closeness.sum() + prior)
    left_to_arma = float(1 - shares.sum())

    model = estimate(sample, 1, 1)
    outcomes = sliding_window_view(sample.values[1:], horizon)[precedents]
    errors = outcomes - model.forecasts_from(sample.values, precedents, horizon)
    correction = shares[precedents] @ errors
    details: dict[str, float | str] = {
        "episodes": _episodes(shares, sample.periods, history.per_year),
        "arma_share": left_to_arma,
        "correction": float(correction.mean()),
    }
    benchmark = project(model, sample, horizon, shares + left_to_arma / len(shares), **details)
    flags = benchmark.flags
    if absent := [name for name in SERIES if name not in known]:
        flags += (f"Months were compared without {', '.join(absent)}, which the data lack.",)
    return replace(benchmark, path=benchmark.path + correction, flags=flags)


def _usable(every: pd.DataFrame) -> pd.DataFrame:
    """The states that are known today and have varied."""
    known = every.loc[:, every.iloc[-1].notna() & (every.std() > 1e-9)]
    if not known.columns.isin(SERIES).any():
        raise CannotForecastError(
            "It compares months by FRED-MD's supply prices, money, rates and slack, "
            "and these data have none of them."
        )
    return known


def _episodes(shares: Array, periods: pd.PeriodIndex, per_year: int) -> str:
    """The runs of months that carry the correction, heaviest first, each with its weight."""
    heavy = np.flatnonzero(shares >= shares.max() / 20)
    # Over half a year without a heavy period ends a run.
    runs = np.split(heavy, np.flatnonzero(np.diff(heavy) > max(per_year // 2, 1)) + 1)
    weighed = sorted(((shares[r[0] : r[-1] + 1].sum(), r[0], r[-1]) for r in runs), reverse=True)
    shown = [
        f"{periods[begins]} to {periods[ends]} ({weight:.0%})"
        for weight, begins, ends in weighed
        if weight >= _SMALLEST_SHOWN
    ]
    return "; ".join(shown) or "none alike"
