"""The variance of a mean over time, where neighbouring terms are alike."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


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


@lru_cache(maxsize=32)
def _cosines(n: int, count: int) -> NDArray[np.float64]:
    return np.cos(np.pi * np.outer(np.arange(1, count + 1), np.arange(n) + 0.5) / n)
