"""The two standard tests of whether forecasts use what the forecaster knew."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.evaluation import long_run_variance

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

    if len(y) < 3 or np.ptp(x) < 1e-8:
        return [np.nan] * 5
    design = np.column_stack([np.ones(len(x)), x])
    bread = np.linalg.inv(design.T @ design)
    estimate = bread @ design.T @ y
    residual = y - design @ estimate
    variance, df = long_run_variance(design * residual[:, None], overlap)
    if df < 2 or np.abs(residual).max() < 1e-7:
        return [estimate[0], np.nan, estimate[1], np.nan, np.nan]
    covariance = len(y) * bread @ variance @ bread
    m = len(estimate[tested])
    wald = estimate[tested] @ np.linalg.pinv(covariance[tested, tested]) @ estimate[tested]
    se = np.sqrt(np.diag(covariance))
    return [
        estimate[0],
        se[0],
        estimate[1],
        se[1],
        fdtrc(m, df - m + 1, wald * (df - m + 1) / (df * m)),
    ]
