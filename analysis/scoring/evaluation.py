"""How good forecasts were: accuracy, tests of equal accuracy, and coverage of intervals.

An error is the forecast less the outcome, so a positive bias means forecasts that ran high.
Tables of errors have a row for each origin, in time order, and a column for each method.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

SCORE_COLUMNS = ["method", "n", "rmse", "bias", "mae", "relative_rmse", "dm", "p_value"]
COVERAGE_COLUMNS = ["method", "level", "n", "coverage", "below", "above", "width"]
LEVELS = (0.68, 0.90, 0.95)


class EqualAccuracy(NamedTuple):
    statistic: float
    """Positive where the first method's loss is the larger."""
    p_value: float
    """Two-sided."""
    df: int


def diebold_mariano(loss_difference: ArrayLike, horizon: int) -> EqualAccuracy:
    """Test that a loss difference d has mean zero (Diebold and Mariano 1995).

    Forecasts made less than `horizon` months apart share outcomes, so d is autocorrelated. Its
    long-run variance is the equal-weighted cosine estimate of Lazarus, Lewis, Stock and Watson
    (2018), which cannot be negative:

        Ω = mean of Λ(j)², j = 1..ν,    Λ(j) = √(2/n) Σ d(t) cos(πj(t − ½)/n),

    and √n mean(d) / √Ω is Student's t with ν degrees of freedom. Their ν = 0.4 n^(2/3) is capped
    at n / (2 horizon), which keeps every cosine slower than the overlap. With ν under 2, or no
    variation in d, there is no test and the results are NaN.
    """
    difference = np.asarray(loss_difference, dtype=float)
    n = len(difference)
    df = int(min(0.4 * n ** (2 / 3), n / (2 * horizon)))
    if df < 2 or np.ptp(difference) == 0:
        return EqualAccuracy(math.nan, math.nan, df)
    from scipy.special import stdtr

    cosines = np.cos(np.pi * np.outer(np.arange(1, df + 1), np.arange(n) + 0.5) / n)
    long_run_variance = 2 / n * np.mean((cosines @ difference) ** 2)
    statistic = float(difference.mean() / np.sqrt(long_run_variance / n))
    return EqualAccuracy(statistic, float(2 * stdtr(df, -abs(statistic))), df)


def score(errors: pd.DataFrame, baseline: str, horizon: int) -> pd.DataFrame:
    """Each method's accuracy, and its squared errors tested against the baseline's.

    Only the origins that every method has are used: a method that fails when forecasting is
    hard would otherwise look the better for it.
    """
    common = errors.dropna()
    if common.empty:
        return pd.DataFrame({"method": errors.columns, "n": 0}).reindex(columns=SCORE_COLUMNS)
    reference = common[baseline].to_numpy() ** 2
    rows = []
    for method, error in zip(common.columns, common.to_numpy().T, strict=True):
        loss = error**2
        relative = math.sqrt(loss.mean() / reference.mean()) if reference.any() else math.nan
        accuracy = (math.sqrt(loss.mean()), error.mean(), np.abs(error).mean(), relative)
        test = diebold_mariano(loss - reference, horizon)
        rows.append((method, len(error), *accuracy, test.statistic, test.p_value))
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def verdicts(scores: pd.DataFrame) -> pd.Series:
    """Each row against its baseline: "more accurate", "less accurate" or "cannot tell".

    The best of several rivals looks good by chance, so each p-value is multiplied by the number
    of tests (Bonferroni) before it is held to 5%. A row without a test has no verdict.
    """
    p_value = scores["p_value"].astype(float)
    direction = np.where(scores["dm"] < 0, "more accurate", "less accurate")
    found = np.where(p_value * p_value.count() < 0.05, direction, "cannot tell")
    return pd.Series(found, scores.index).where(p_value.notna())


def cumulative_loss(errors: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Running sum of squared errors less the baseline's. It falls while a method is winning."""
    loss = errors.dropna() ** 2
    return loss.sub(loss[baseline], axis="index").cumsum()


def standard_errors(covariance: ArrayLike) -> tuple[NDArray[np.float64], float]:
    """Standard errors of each of a path's H months, and of their mean: √(1′Σ1) / H."""
    matrix = np.asarray(covariance, dtype=float)
    return np.sqrt(np.diag(matrix)), math.sqrt(matrix.sum()) / len(matrix)


def normal_quantile(level: float) -> float:
    """The half-width of a central normal interval, in standard errors."""
    return NormalDist().inv_cdf((1 + level) / 2)


def coverage(
    errors: pd.DataFrame, se: pd.DataFrame, levels: Sequence[float] = LEVELS
) -> pd.DataFrame:
    """The share of outcomes inside, `below` and `above` normal intervals, and their mean width.

    `se` is laid out like `errors`. A method without standard errors gets no rows.
    """
    common = errors.dropna()
    rows = []
    for method, spread in se.reindex_like(common).items():
        known = spread.notna().to_numpy()
        if not known.any():
            continue
        error = common[method].to_numpy()[known]
        for level in levels:
            reach = normal_quantile(level) * spread.to_numpy()[known]
            shares = (
                (np.abs(error) <= reach).mean(),
                (error > reach).mean(),
                (error < -reach).mean(),
            )
            rows.append((method, level, len(error), *shares, 2 * reach.mean()))
    return pd.DataFrame(rows, columns=COVERAGE_COLUMNS)
