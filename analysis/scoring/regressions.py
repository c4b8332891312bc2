"""The two standard tests of whether forecasts use what the forecaster knew."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.inference.long_run import long_run_variance

_ESTIMATES = ["n", "intercept", "intercept_se", "slope", "slope_se", "p_value"]


def mincer_zarnowitz(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """outcome = α + β value in each group `by` (Mincer and Zarnowitz 1969).

    The p-value is for α = 0 and β = 1 together, as holds for an efficient forecast.
    """
    estimates = _regressions(table, by, "value", tested=slice(0, 2))
    return estimates.assign(slope=estimates["slope"] + 1)


def coibion_gorodnichenko(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """outcome − value = α + β revision in each group `by` (Coibion and Gorodnichenko 2015).

    The `revision` is the forecast less the one before it for the same period. A positive β means
    that forecasts react too little to news. The p-value is for β = 0.
    """
    return _regressions(table.dropna(subset="revision"), by, "revision", tested=slice(1, 2))


def _regressions(
    table: pd.DataFrame, by: Sequence[str], regressor: str, tested: slice
) -> pd.DataFrame:
    table = table.sort_values("vintage", kind="stable")
    y, x, overlap = (table[name].to_numpy() for name in ("error", regressor, "overlap"))
    rows = [
        (
            *np.atleast_1d(np.array(key, object)),
            len(at),
            *_fit(-y[at], x[at], overlap[at].max(), tested),
        )
        for key, at in table.groupby(list(by), observed=True).indices.items()
    ]
    return pd.DataFrame(rows, columns=[*by, *_ESTIMATES]).astype(
        dict.fromkeys(_ESTIMATES[1:], float)
    )


def _fit(
    y: NDArray[np.float64], x: NDArray[np.float64], overlap: int, tested: slice
) -> list[float]:
    """Least squares with HAC errors, and the F test that m `tested` coefficients are zero.

    With Wald statistic W and ν degrees of freedom, W (ν − m + 1) / (ν m) is F(m, ν − m + 1).
    """
    from scipy.special import fdtrc

    n, centre = len(y), x.sum() / len(y)
    spread = (x - centre) @ (x - centre)
    if n < 3 or spread < 1e-14:
        return [np.nan] * 5
    # Each estimate is a weighted sum of y, and its error the same sum of the residuals.
    of_slope = (x - centre) / spread
    weights = np.array([1 / n - centre * of_slope, of_slope])
    estimate = weights @ y
    residual = y - estimate[0] - estimate[1] * x
    variance, df = long_run_variance((weights * residual).T, overlap)
    covariance = n * variance
    if df < 2 or residual @ residual < 1e-12 or np.linalg.det(covariance) <= 0:
        return [estimate[0], np.nan, estimate[1], np.nan, np.nan]
    m, se = len(estimate[tested]), covariance.diagonal() ** 0.5
    wald = estimate[tested] @ np.linalg.solve(covariance[tested, tested], estimate[tested])
    p_value = fdtrc(m, df - m + 1, wald * (df - m + 1) / (df * m))
    return [estimate[0], se[0], estimate[1], se[1], p_value]
