"""The two standard regressions that ask whether forecasts use what the forecaster knew."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.inference.long_run import long_run_variance
from analysis.scoring.evaluation import diebold_mariano

_ESTIMATES = ["n", "intercept", "intercept_se", "slope", "slope_se", "p_value"]
_Array = NDArray[np.float64]


def mincer_zarnowitz(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """outcome = α + β value in each group `by` (Mincer and Zarnowitz 1969).

    An efficient forecast has α = 0 and β = 1. There is no p-value, because the test of that
    rejects up to a quarter of efficient forecasts of a persistent or skewed series.
    """
    rows = table.assign(x=table["value"], instrument=table["value"])
    estimates = _regressions(rows, by, tested=False)
    return estimates.assign(slope=estimates["slope"] + 1)


def coibion_gorodnichenko(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """outcome − value = α + β revision in each group `by` (Coibion and Gorodnichenko 2015).

    The `revision` is the forecast less the one before it for the same period. A positive β means
    that forecasts react too little to news. The p-value is for β = 0.

    Sampling noise in a forecast is in both sides, and would read as overreaction. So the revision
    has an `instrument`, and a vintage may have a row for each repetition. The revision itself as
    its instrument gives least squares.
    """
    rows = table.dropna(subset=["revision", "instrument"])
    return _regressions(rows.assign(x=rows["revision"]), by, tested=True)


def _regressions(table: pd.DataFrame, by: Sequence[str], tested: bool) -> pd.DataFrame:
    y, x, z, overlap = (table[name].to_numpy() for name in ("error", "x", "instrument", "overlap"))
    vintages, rows = pd.factorize(table["vintage"], sort=True)[0], []
    for key, at in table.groupby(list(by), observed=True).indices.items():
        step, longest = np.unique(vintages[at], return_inverse=True)[1], overlap[at].max()
        fit = _fit(-y[at], x[at], z[at], step, longest)
        has_test = tested and not np.isnan(fit[-1])
        p_value = _slope_test(-y[at], z[at], step, longest) if has_test else np.nan
        rows.append((*np.atleast_1d(np.array(key, object)), step.max() + 1, *fit, p_value))
    return pd.DataFrame(rows, columns=[*by, *_ESTIMATES]).astype(
        dict.fromkeys(_ESTIMATES[1:], float)
    )


def _fit(y: _Array, x: _Array, z: _Array, step: NDArray[np.intp], overlap: int) -> list[float]:
    """α, its HAC error, β and its error, with z as the instrument. `step` numbers the vintages."""
    n, centre, z = step.max() + 1, x.sum() / len(x), z - z.sum() / len(z)
    spread = z @ (x - centre)
    if n < 3 or spread < 1e-14:
        return [np.nan] * 4
    # Each estimate is a weighted sum of y, and its error the same sum of the residuals.
    weights = np.array([1 / len(y) - centre * z / spread, z / spread])
    intercept, slope = weights @ y
    residual = y - intercept - slope * x
    terms = np.column_stack([np.bincount(step, each * residual) for each in weights])
    variance, df = long_run_variance(terms.astype(float), overlap)
    if df < 2 or residual @ residual < 1e-12:
        return [intercept, np.nan, slope, np.nan]
    se = (n * variance.diagonal()) ** 0.5
    return [intercept, se[0], slope, se[1]]


def _slope_test(y: _Array, z: _Array, step: NDArray[np.intp], overlap: int) -> float:
    """Test that y times the instrument has mean zero, as Anderson and Rubin (1949) do.

    Unlike the slope over its error, this holds its size with skewed errors and weak instruments.
    The instrument is centred on its past alone, since later revisions follow today's error.
    """
    counts = np.bincount(step)
    past = np.cumsum(np.bincount(step, z)) / np.cumsum(counts)
    centred = z - np.append(0, past[:-1])[step]
    return diebold_mariano(np.bincount(step, y * centred) / counts, overlap).p_value
