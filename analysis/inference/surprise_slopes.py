"""The slope of one series of forecasts on its surprises, across months and across episodes.

Every repetition and persona of a vintage faces the same surprises, and vintages that forecast
the same month share that month's. So the evidence is counted in surprises, never in answers.
A "month" here is the target's period, and may be a quarter or a year.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.inference.welch import ROUNDING

Values = NDArray[np.float64]
Labels = NDArray[np.intp]

EPISODES = "episodes"
FEWEST_MONTHS = 6
FEWEST_EPISODES = 6


@dataclass(frozen=True)
class Slope:
    """A slope from so many `units` of evidence, or the `reason` why there is none."""

    units: int
    estimate: float = np.nan
    se: float = np.nan
    df: float = np.nan
    reason: str = ""
    points: tuple[Values, Values] = (np.empty(0), np.empty(0))
    """The surprises and forecasts net of the controls, whose least-squares slope it is."""


@dataclass(frozen=True)
class Paths:
    """One series of forecasts beside its surprises, sorted by vintage and month."""

    vintage: Labels
    month: Labels
    episode: Labels
    excess: Values
    """The forecast less the benchmark, or one persona's forecast less another's."""
    benchmark: Values
    surprise: Values
    carry: Values
    period: str = "month"
    """What `month` counts: months, quarters or years."""


def across_months(paths: Paths) -> Slope:
    """Whether a path bends with its own vintage's monthly surprises.

    Both sides lose what carries over from the month before, which leaves each month's news and
    drops the first month, whose prices a forecaster can partly see. Both then lose each
    vintage's level and trend, and with them any gap that is constant or grows with the horizon.
    The variance is that of Σ w(t) × news(t), with the weights w(t) of all vintages that forecast
    month t added up first. For one vintage this is the ordinary t test.
    """
    # Across a skipped period, the news would overlap with that of other vintages.
    later = np.flatnonzero((np.diff(paths.vintage) == 0) & (np.diff(paths.month) == 1)) + 1
    later = later[np.bincount(paths.vintage[later])[paths.vintage[later]] > 2]
    vintage = np.unique(paths.vintage[later], return_inverse=True)[1]
    month = np.unique(paths.month[later], return_inverse=True)[1]
    months = len(np.unique(month))
    if months < FEWEST_MONTHS:
        lacking = f"{FEWEST_MONTHS + 1} forecast {paths.period}s with outcomes"
        if not months:
            lacking += ", and forecasts of four in a row"
        return Slope(months, reason=f"it takes {lacking}")
    news, excess = (
        _detrended(values[later] - paths.carry[later] * values[later - 1], month, vintage)
        for values in (paths.surprise, paths.excess)
    )
    total = float(news @ news)
    sizes = np.bincount(vintage)
    news_sd = np.sqrt(np.bincount(vintage, news**2) / (sizes - 2))[vintage]
    # Turbulent months and those that many vintages forecast count for more, which leaves fewer
    # degrees of freedom (Satterthwaite). So does each vintage's fitted line.
    influence = np.bincount(month, news_sd) ** 2
    if total < ROUNDING:
        return Slope(
            months, reason=f"the surprises do not vary from {paths.period} to {paths.period}"
        )
    dimension = influence.sum() ** 2 / (influence @ influence) * (1 - 2 / sizes.mean())
    if dimension < 2:
        return Slope(months, reason=f"a few {paths.period}s hold nearly all of the surprises")
    slope = float(news @ excess) / total
    weights = np.bincount(month, news_sd * (excess - slope * news))
    se = np.sqrt(float(weights @ weights) * dimension / (dimension - 1)) / total
    return Slope(months, _rounded(slope), _rounded(se), dimension - 1, points=(news, excess))


def across_episodes(paths: Paths) -> Slope:
    """Whether forecasts are higher in the episodes that turned out higher than expected.

    Least squares on one mean for each episode. The constant demeans the series, so a constant
    gap has no slope. The benchmark is held fixed because it enters both sides: otherwise its own
    mistakes would pass for foresight.
    """
    sizes = np.bincount(paths.episode)
    excess, benchmark, surprise = (
        np.bincount(paths.episode, values) / sizes
        for values in (paths.excess, paths.benchmark, paths.surprise)
    )
    count = len(sizes)
    if count < FEWEST_EPISODES:
        return Slope(count, reason=f"it takes {FEWEST_EPISODES} separate episodes")
    if not surprise.min() < 0 < surprise.max():
        return Slope(count, reason="all surprises go the same way")
    controls = np.column_stack([np.ones(count), benchmark])
    both = np.column_stack([surprise, excess])
    coefficients, _, rank, _ = np.linalg.lstsq(controls, both)
    x, y = (both - controls @ coefficients).T
    if x @ x < ROUNDING:
        return Slope(count, reason="the surprises move in step with the benchmark")
    slope, df = x @ y / (x @ x), count - int(rank) - 1
    se = np.sqrt(((y - slope * x) ** 2).sum() / df / (x @ x))
    return Slope(count, _rounded(slope), _rounded(se), df, points=(x, y))


def episodes(vintage: Labels, month: Labels, own: Labels | None = None) -> Labels:
    """Number the rows by episode: a vintage and the later ones that start within its months.

    Rows are sorted by vintage and month. With calendar-year forecasts, an episode is a year.
    A forecast of a far period is also surprised by those before it, so `own` may give the period
    from which each row's vintage counts as starting.
    """
    starts = np.flatnonzero(np.diff(vintage, prepend=-1))
    lengths = np.diff(starts, append=len(vintage))
    numbers, number, end = [], -1, -1
    for start, length in zip(starts, lengths, strict=True):
        # A late-published month can reach one back into the year before.
        first = month[min(start + 1, start + length - 1)]
        if (first if own is None else min(first, own[start])) > end:
            number, end = number + 1, month[start + length - 1]
        numbers.append(number)
    return np.repeat(np.array(numbers, dtype=np.intp), lengths)


def _detrended(values: Values, time: Labels, group: Labels) -> Values:
    """What is left after fitting a straight line in each group."""
    sizes = np.bincount(group)
    x = time - (np.bincount(group, time) / sizes)[group]
    y = values - (np.bincount(group, values) / sizes)[group]
    residuals: Values = y - x * (np.bincount(group, x * y) / np.bincount(group, x * x))[group]
    return residuals


def _rounded(value: float) -> float:
    return 0.0 if abs(value) < ROUNDING else float(value)
