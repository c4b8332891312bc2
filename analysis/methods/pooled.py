"""`pooled`: one regression, learned from many countries' inflation, applied to this one's.

With b(t) a country's mean inflation over its last year, the model for h periods ahead is

    y(t+h) − b(t) = β(h)′ x(t) + e(t+h),

where x(t) holds `_own_predictors`, the countries' median momentum, and the oil price. A row of x
uses nothing later than t. Inflation is largely global (Ciccarelli and Mojon 2010), and one model
for many series can afford predictors that each alone cannot (Montero-Manso and Hyndman 2021).

The design was chosen on data that end in 2014. A change to it spends the held-out years, whose
scores are in docs/backtest.md.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from analysis.methods.base import Array, CannotForecastError, Forecast, History
from analysis.methods.sample import Sample

NO_OIL = "There is no recent oil price, so it does without one."
NO_COMMON = "The other countries' data end before the origin, so their latest moves are not used."

_FEWEST_PEERS, _MOST_PEERS = 3, 30
_FEWEST_ROWS = 100
_YEARS_KEPT, _HALF_LIFE_YEARS = 30, 5
_TREND_YEARS, _SEASON_YEARS = 15, 6
_LONGEST_YEARS = 10
_PENALTY = 0.05
_REWEIGHTINGS = 2


def forecast(history: History, horizon: int) -> Forecast:
    """Learn from the countries in `history.peers` whose inflation has been most like this one's."""
    if not history.is_inflation:
        raise CannotForecastError("It learns from countries' inflation, and this is not inflation.")
    if history.peers is None:
        raise CannotForecastError(
            "It needs other countries' price indexes. Get them with `harness data fetch worldbank`."
        )
    year, origin = history.per_year, history.origin
    if horizon > _LONGEST_YEARS * year:
        raise CannotForecastError(f"It forecasts at most {_LONGEST_YEARS} years ahead.")
    Sample.of(history.inflation).require(3 * year)
    own = _up_to(history.inflation, origin, _YEARS_KEPT * year)
    if (name := history.inflation.name) in history.peers:
        # As published, it gets the seasonal adjustment that the model was trained on.
        published = _up_to(history.peers[name], origin, len(own))
        own = np.where(np.isnan(published), own, published)
    peers = _nearest(_up_to(history.peers, origin, len(own)), own, year)
    oil = np.full_like(own, np.nan)
    if history.state is not None:
        oil = _up_to(history.state, origin, len(own))
    seasons = 1 if history.transform == "yearly" else year
    model = _fit(peers.tobytes(), oil.tobytes(), year, seasons, max(horizon, year))
    base, predictors = _own_predictors(own, _without_seasons(own, seasons), year, model.common)
    path = base[-1] + np.r_[predictors[-1, 0], model.shared] @ model.coefficients
    return Forecast(
        pd.Series(path[:horizon], history.months_ahead(horizon)),
        model.flags,
        {"countries": peers.shape[1], "last_year": float(base[-1, 0])},
    )


@dataclass(frozen=True)
class _Model:
    coefficients: Array
    """A row for each predictor, and a column for each period ahead."""
    common: Array
    """The countries' median momentum over three and six months, in each period."""
    shared: Array
    """At the origin, the predictors that are the same for every country."""
    flags: tuple[str, ...]


@lru_cache(maxsize=4)  # In a panel, the countries of one origin share a fit.
def _fit(peers: bytes, oil: bytes, year: int, seasons: int, reach: int) -> _Model:
    growth = np.frombuffer(oil)[:, None]
    y = np.frombuffer(peers).reshape(len(growth), -1)
    adjusted, base = _without_seasons(y, seasons), _trailing(y, year)
    common = np.hstack([_median(_recent(adjusted, months, year) - base) for months in (3, 6)])
    prices = np.hstack([_recent(growth, months, year, share=0) for months in (1, 3)]) / 100
    flags = []
    if np.isnan(common[-1]).any():
        common, flags = np.zeros_like(common), [NO_COMMON]
    if np.isnan(prices[-1]).all():
        prices, flags = np.zeros_like(prices), [*flags, NO_OIL]
    shared = np.hstack([common, np.nan_to_num(prices)])
    own = _own_predictors(y, adjusted, year, common)[1]
    x = np.dstack([own, np.broadcast_to(shared[:, None], (*y.shape, shared.shape[1]))])[:-reach]

    # A path takes its shape from the adjusted series, and its mean from the published one.
    shape, mean = sliding_window_view(adjusted[1:], reach, axis=0), _trailing(y, reach)[reach:]
    change = shape + (mean - shape.mean(axis=2) - base[:-reach])[..., None]
    usable = np.isfinite(x.sum(axis=2) + change.sum(axis=2))
    if usable.sum() < _FEWEST_ROWS:
        raise CannotForecastError("The other countries have too short a history to learn from.")
    years_ago = (len(x) - np.nonzero(usable)[0]) / year
    scale = 2 + np.abs(base[:-reach][usable])
    recency = 0.5 ** (years_ago / _HALF_LIFE_YEARS)
    coefficients = _robust_ridge(x[usable], change[usable], recency / scale**2, scale)
    return _Model(coefficients, common, shared[-1], tuple(flags))


def _own_predictors(y: Array, adjusted: Array, year: int, common: Array) -> tuple[Array, Array]:
    """b, and x by period, country and predictor. Each rate of inflation in x is taken less b.

    They are the last 1, 3 and 6 months (momentum), the last 3 and 15 years (trends), the last year
    with its outliers clipped, b itself and a constant. The trends enter again, scaled by how noisy
    the series is. So does momentum, own and `common`, scaled by how high inflation has been.
    """
    base = _trailing(y, year)
    momentum = [_recent(adjusted, months, year) - base for months in (1, 3, 6)]
    medium = _trailing(y, 3 * year)
    trends = [medium - base, _trailing(y, _TREND_YEARS * year, share=0) - base]
    noise = _trailing(np.abs(adjusted - base), 5 * year, share=0)
    drift = _trailing(np.abs(base - _lagged(base, year)), 8 * year, share=0)
    clipped = _trailing(adjusted.clip(medium - 2 * noise, medium + 2 * noise), year, share=0)
    noisy = np.log((noise / (drift + 0.3)).clip(0.3, 10)) - 0.5
    high = np.log1p(_trailing(np.abs(base), 5 * year, share=0) / 3) - 0.7
    scaled = [noisy * each for each in trends]
    scaled += [high * each for each in (*momentum[1:], common[:, 1:])]
    return base, np.dstack([*momentum, *trends, clipped - base, base, *scaled, np.ones_like(y)])


def _robust_ridge(x: Array, y: Array, weights: Array, scale: Array) -> Array:
    """Weighted ridge regression of each column of y, with Huber's weights on the mean error.

    The penalty is on standardized coefficients, so it spares the constant.
    """
    weights = shares = weights / weights.sum()
    penalty = np.diag(_PENALTY * (weights @ x**2 - (weights @ x) ** 2) + 1e-9)

    def solved(outcomes: Array) -> Array:
        weighted = x.T * shares
        return np.linalg.solve(weighted @ x + penalty * shares.sum(), weighted @ outcomes)

    mean = y.mean(axis=1)
    for _ in range(_REWEIGHTINGS):
        misses = np.abs(mean - x @ solved(mean)) / scale + 1e-9
        shares = weights * np.minimum(1, weights @ misses / misses)
    return solved(y)


def _nearest(peers: Array, own: Array, year: int) -> Array:
    """The countries whose yearly inflation lay closest to `own` in the last ten years they have."""
    yearly = _trailing(peers, year)
    gaps = np.abs(yearly - _trailing(own, year))
    shared = np.flatnonzero(np.isfinite(gaps).any(axis=1))[-10 * year :]
    known = np.isfinite(gaps[shared]).sum(axis=0)
    distance = np.nansum(gaps[shared], axis=0) / known.clip(1)
    enough = np.flatnonzero(known > len(shared) / 2)
    if len(enough) < _FEWEST_PEERS:
        raise CannotForecastError(f"It needs at least {_FEWEST_PEERS} countries to learn from.")
    return peers[:, np.sort(enough[distance[enough].argsort(kind="stable")[:_MOST_PEERS]])]


def _without_seasons(y: Array, seasons: int) -> Array:
    """y less its pattern in earlier years. STL would let a row's future into its predictors."""
    around = y - _trailing(y, seasons)
    by_year = around.reshape(-1, seasons * y.shape[1])
    earlier = _lagged(_trailing(by_year, _SEASON_YEARS, share=0), 1).reshape(y.shape)
    pattern = np.nan_to_num(earlier)
    return y - pattern + _trailing(pattern, seasons, share=0)


def _up_to(values: pd.Series | pd.DataFrame, origin: pd.Period, count: int) -> Array:
    """The `count` periods that end at `origin`, with a column for each series. None is later."""
    table = values.to_numpy(dtype=float).reshape(len(values), -1 if len(values) else 1)
    rows = pd.PeriodIndex(values.index).asi8 - origin.ordinal + count - 1
    inside = (rows >= 0) & (rows < count)
    found = np.full((count, table.shape[1]), np.nan)
    found[rows[inside]] = table[inside]
    return np.where(np.isfinite(found), found, np.nan)


def _recent(y: Array, months: int, year: int, share: float = 1) -> Array:
    return _trailing(y, ceil(months * year / 12), share)


def _trailing(y: Array, count: int, share: float = 1) -> Array:
    """The mean of the last `count` rows, if any and at least `share` of them are known.

    It is pandas' rolling mean, at a tenth of the cost on so few rows.
    """
    known = ~np.isnan(y)
    sums, counts = np.where(known, y, 0).cumsum(axis=0), known.cumsum(axis=0)
    sums[count:], counts[count:] = sums[count:] - sums[:-count], counts[count:] - counts[:-count]
    return np.where(counts >= max(share * count, 1), sums / np.maximum(counts, 1), np.nan)


def _lagged(y: Array, periods: int) -> Array:
    return np.vstack([np.full_like(y[:periods], np.nan), y[:-periods]])


def _median(y: Array) -> Array:
    """Of each row, as a column. It is missing where under half of the countries have a value."""
    known = np.isfinite(y).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(np.sort(y), np.hstack([(known - 1) // 2, known // 2]), axis=1)
    return np.where(2 * known >= y.shape[1], middle.mean(axis=1, keepdims=True), np.nan)
