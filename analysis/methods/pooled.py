"""`pooled`: one regression, learned from many countries' inflation, applied to this one's.

With b(t) a country's mean inflation over its last year, the model for h periods ahead is

    y(t+h) − b(t) = β(h)′ x(t) + e(t+h),

where x(t) holds ten predictors, none later than t, and no intercept. It is a ridge regression on
every past period of every country, in which a row has the weight (2 + |b(t) − 2|)⁻². Inflation is
largely global (Ciccarelli and Mojon 2010), and one model for many series can afford predictors that
each alone cannot (Montero-Manso and Hyndman 2021).

Its design saw all the years that docs/statistics/record.md scores, so none is held out.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from analysis.methods.base import Array, CannotForecastError, Forecast, History
from analysis.methods.constant import INFLATION_TARGET
from analysis.methods.sample import Sample

NO_OIL = "There is no recent oil price, so it does without one."
NO_COMMON = "The other countries' data end before the origin, so their latest moves are not used."

_FEWEST_PEERS, _MOST_PEERS = 3, 30
_FEWEST_ROWS = 100
_LONGEST_YEARS = 10
_SEASON_YEARS = 5
_MONTHLY_GAIN = 0.03
_PENALTY = 0.01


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
    first = pd.PeriodIndex(history.peers.index).asi8.min(initial=history.inflation.index[0].ordinal)
    own = _up_to(history.inflation, origin, origin.ordinal - first + 1)
    if (name := history.inflation.name) in history.peers:
        # As published, it gets the seasonal adjustment that the model was trained on.
        published = _up_to(history.peers[name], origin, len(own))
        own = np.where(np.isnan(published), own, published)
    peers = _nearest(_up_to(history.peers, origin, len(own)), own, year)
    oil = np.full_like(own, np.nan)
    if history.state is not None:
        oil = _up_to(history.state, origin, len(own))

    has_seasons = history.transform != "yearly"
    model = _fit(peers.tobytes(), oil.tobytes(), year, has_seasons, max(horizon, year))
    base, predictors = _own_predictors(own, year, has_seasons)
    x = _with_shared(predictors[-1:], base[-1:], model.medians, model.oil)
    path = base[-1] + x[0, 0] @ model.coefficients
    return Forecast(
        pd.Series(path[:horizon], history.months_ahead(horizon)),
        model.flags,
        {"countries": peers.shape[1], "last_year": float(base[-1, 0])},
    )


@dataclass(frozen=True)
class _Model:
    coefficients: Array
    """A row for each predictor, and a column for each period ahead."""
    medians: Array | None
    """At the origin, as `_with_shared` takes them. So is `oil`."""
    oil: Array | None

    @property
    def flags(self) -> tuple[str, ...]:
        lacking = (NO_COMMON, self.medians), (NO_OIL, self.oil)
        return tuple(flag for flag, values in lacking if values is None)


@lru_cache(maxsize=4)  # In a panel, the countries of one origin share a fit.
def _fit(peers: bytes, oil_growth: bytes, year: int, has_seasons: bool, reach: int) -> _Model:
    growth = np.frombuffer(oil_growth)[:, None]
    y = np.frombuffer(peers).reshape(len(growth), -1)
    too_short = CannotForecastError("The other countries have too short a history to learn from.")
    if len(y) <= reach:
        raise too_short
    base, own = _own_predictors(y, year, has_seasons)
    medians = np.hstack([_median(base), _median(base + own[..., 0]), _median(base + own[..., 1])])
    # The growth is annualized, so its mean over three months is four times their change.
    oil = np.hstack([_recent(growth, 12, year, 0) / 30, _recent(growth, 3, year, 0) / 4 / 15])
    has_medians, has_oil = np.isfinite(medians[-1]).all(), np.isfinite(oil[-1]).all()
    oil = np.nan_to_num(oil)
    x = _with_shared(own, base, medians if has_medians else None, oil if has_oil else None)

    x, base = x[:-reach], base[:-reach]
    change = sliding_window_view(y[1:], reach, axis=0) - base[..., None]
    # Every period ahead has the same rows, so that the seasons cancel out over a year of the path.
    usable = np.isfinite(x.sum(axis=2) + change.sum(axis=2))
    if usable.sum() < _FEWEST_ROWS:
        raise too_short
    x, weights = x[usable], (2 + np.abs(base[usable] - INFLATION_TARGET)) ** -2.0
    weighted, penalty = x.T * weights, _PENALTY * weights.sum() * np.eye(x.shape[1])
    coefficients = np.linalg.solve(weighted @ x + penalty, weighted @ change[usable])
    return _Model(
        coefficients, medians[-1:] if has_medians else None, oil[-1:] if has_oil else None
    )


def _own_predictors(y: Array, year: int, has_seasons: bool) -> tuple[Array, Array]:
    """b, and the five predictors that a country gives alone, by period, country and predictor.

    They are the last 3, 6 and 36 months and an exponential mean, each less b, and b less 2.
    """
    base = _trailing(y, year)
    momentum = [_recent(y, months, year) - base for months in (3, 6)]
    if has_seasons:
        momentum = [each - _usual(each, year) for each in momentum]
    gain = 1 - (1 - _MONTHLY_GAIN) ** (12 / year)
    trends = [_trailing(y, 3 * year), pd.DataFrame(y).ewm(alpha=gain).mean().to_numpy()]
    return base, np.dstack([*momentum, *(each - base for each in trends), base - INFLATION_TARGET])


def _with_shared(own: Array, base: Array, medians: Array | None, oil: Array | None) -> Array:
    """`own`, with the predictors that come from the other countries and from the oil price.

    Both have a row for each period. `medians` are of b, and of the last 3 and 6 months.
    """
    shared = []
    if medians is not None:
        typical, three, six = np.hsplit(medians, 3)
        shared += [typical - base, three - typical, six - typical]
    if oil is not None:
        shared += np.hsplit(oil, 2)
    return np.dstack([own, *(np.broadcast_to(each, base.shape) for each in shared)])


def _nearest(peers: Array, own: Array, year: int) -> Array:
    """The countries whose yearly inflation lay closest to `own` in the last ten years they have.

    The medians of a whole world's file say little of any one country.
    """
    yearly = _trailing(peers, year)
    gaps = np.abs(yearly - _trailing(own, year))
    shared = np.flatnonzero(np.isfinite(gaps).any(axis=1))[-10 * year :]
    known = np.isfinite(gaps[shared]).sum(axis=0)
    distance = np.nansum(gaps[shared], axis=0) / known.clip(1)
    enough = np.flatnonzero(known > len(shared) / 2)
    if len(enough) < _FEWEST_PEERS:
        raise CannotForecastError(f"It needs at least {_FEWEST_PEERS} countries to learn from.")
    return peers[:, np.sort(enough[distance[enough].argsort(kind="stable")[:_MOST_PEERS]])]


def _usual(y: Array, year: int) -> Array:
    """Each row's mean in the same season of the years before. STL would let its future in."""
    padded = np.vstack([np.full((year + -len(y) % year, y.shape[1]), np.nan), y])
    by_year = padded.reshape(-1, year * y.shape[1])[:-1]
    return _trailing(by_year, _SEASON_YEARS, share=0).reshape(-1, y.shape[1])[-len(y) :]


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


def _median(y: Array) -> Array:
    """Of each row, as a column. It needs half of the countries whose data have begun by then."""
    known = np.isfinite(y).sum(axis=1, keepdims=True)
    begun = np.logical_or.accumulate(np.isfinite(y)).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(np.sort(y), np.hstack([(known - 1) // 2, known // 2]), axis=1)
    return np.where(2 * known >= begun, middle.mean(axis=1, keepdims=True), np.nan)
