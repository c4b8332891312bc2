"""Whether a series has a seasonal pattern, and the series without it."""

import numpy as np
import pandas as pd

from analysis.transforms import filled, periods_per_year

MIN_YEARS = 2

_TEST_YEARS = 15
_SIGNIFICANCE = 0.001
# A pattern under this share of the level, a hundredth of a percent, is rounding.
_SMALLEST_PATTERN = 1e-4


def can_adjust(values: pd.Series) -> bool:
    """A pattern can be told from chance only when each season has come round twice."""
    seasons = periods_per_year(values)
    return seasons > 1 and values.count() >= MIN_YEARS * seasons


def is_seasonal(values: pd.Series, *, logs: bool = True) -> bool:
    """The F test for stable seasonality, at 0.1%, on the changes of the last fifteen years.

    The changes are taken about their moving median and their extremes are trimmed, so that a
    surge or a single shock neither hides a pattern nor passes for one.
    """
    from scipy.special import fdtrc

    if not can_adjust(values):
        return False
    seasons = periods_per_year(values)
    changes = _changes(values, logs).iloc[-_TEST_YEARS * seasons :]
    trend = changes.rolling(seasons + 1, center=True, min_periods=1).median()
    around = (changes - trend).to_numpy(dtype=float)
    trimmed = np.clip(around, *np.quantile(around, [0.03, 0.97], method="nearest"))
    season = np.arange(len(trimmed)) % seasons
    pattern = (np.bincount(season, trimmed) / np.bincount(season))[season]
    if np.ptp(pattern) <= _SMALLEST_PATTERN * (1 if logs else values.abs().mean()):
        return False
    left = len(trimmed) - seasons
    between = np.sum((pattern - trimmed.mean()) ** 2) / (seasons - 1)
    within = np.sum((trimmed - pattern) ** 2) / left
    return bool(within == 0 or fdtrc(seasons - 1, left, between / within) < _SIGNIFICANCE)


def seasonally_adjusted(values: pd.Series, *, logs: bool = True) -> pd.Series:
    """The series less its seasonal pattern, by robust STL (Cleveland et al., 1990).

    STL is run on the changes, where a jump in the level is one outlier and not a broken trend.
    With `logs`, the pattern is a share of the level. Missing values stay missing.
    """
    from statsmodels.tsa.seasonal import STL

    changes = _changes(values, logs)
    # A locally constant pattern is steadier than a sloping one at the end, where forecasts start.
    stl = STL(changes.to_numpy(), periods_per_year(values), seasonal=7, seasonal_deg=0)
    effect = pd.Series(stl.fit(inner_iter=2, outer_iter=1).seasonal, changes.index).cumsum()
    effect = effect.reindex(values.index, fill_value=0.0) - effect.mean()
    return values / np.exp(effect.to_numpy()) if logs else values - effect.to_numpy()


def _changes(values: pd.Series, logs: bool) -> pd.Series:
    levels = filled(values, logs=logs)
    return pd.Series(np.log(levels) if logs else levels).diff().iloc[1:]
