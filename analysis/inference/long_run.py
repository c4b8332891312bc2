"""The variance of a mean over time, where neighbouring terms are alike."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

PERSISTENCE = 0.8
"""The autocorrelation that `persistent_error` allows for, unless the overlap implies more."""


def long_run_variance(x: NDArray[np.float64], overlap: int) -> tuple[NDArray[np.float64], int]:
    """The HAC covariance Ω of the columns of x, and its degrees of freedom ν.

    It is the equal-weighted cosine estimate of Lazarus, Lewis, Stock and Watson (2018):

        Ω = mean of Λ(j)Λ(j)′, j = 1..ν,    Λ(j) = √(2/n) Σ x(t) cos(πj(t − ½)/n).

    Their ν = 0.4 n^(2/3) is capped at n / (2 overlap), which keeps every cosine slower than the
    overlap. The tests that score forecasts need a ν of 2 or more.
    """
    n = len(x)
    df = int(min(0.4 * n ** (2 / 3), n / (2 * overlap)))
    waves = _cosines(n, df) @ x
    return 2 * waves.T @ waves / max(n * df, 1), df


def persistent_error(x: NDArray[np.float64], overlap: int) -> tuple[float, float]:
    """The standard error of the mean of a series that varies, and its degrees of freedom, √n.

    A short series shows too little of a slow drift for `long_run_variance` alone. So the variance
    is at least that of an AR(1) whose ρ is 1.5 / √n above the sample's, up to `PERSISTENCE`:

        s² v / (1 − v),    v = (1 + 2 Σ (1 − k/n) ρ^k) / n,    k = 1..n − 1.

    The margin and the degrees of freedom were chosen by simulation, as docs/checks.md says.
    """
    n, centred = len(x), x - x.mean()
    seen = 1 - (np.diff(x) ** 2).sum() / (2 * centred @ centred)
    rho = np.clip(seen + 1.5 / n**0.5, 0, max(PERSISTENCE, 1 - 1 / overlap))
    lags = np.arange(1, n)
    share = (1 + 2 * (1 - lags / n) @ rho**lags) / n
    cosines = long_run_variance(centred[:, None], overlap)[0].item() / n
    return float(max(x.var() * share / (1 - share), cosines) ** 0.5), n**0.5


@lru_cache(maxsize=32)
def _cosines(n: int, count: int) -> NDArray[np.float64]:
    return np.cos(np.pi * np.outer(np.arange(1, count + 1), np.arange(n) + 0.5) / n)
