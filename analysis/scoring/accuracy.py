"""Which of two forecasters is the more accurate at a typical vintage."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.inference.long_run import PERSISTENCE, long_run_variance

FEWEST_DEGREES = 2


class Accuracy(NamedTuple):
    n: int
    value: float
    """The mean `relative_loss`. It is negative where the first forecaster is the more accurate."""
    se: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    p_value: float = math.nan


def relative_loss(own: pd.Series, rival: pd.Series) -> pd.Series:
    """(A − B) / (A + B) for the losses A and B, and 0 where both are 0.

    It lies between −1 and 1, so no vintage can outweigh the rest, as 2020 does in squared errors.
    Half the rival's loss gives −1/3, and none gives −1.
    """
    return ((own - rival) / (own + rival)).mask(own + rival == 0, 0.0)


def accuracy_test(ratios: ArrayLike, overlap: int) -> Accuracy:
    """The Diebold-Mariano test that a `relative_loss`, in the order of its vintages, has mean 0.

    With too few vintages there is only the mean. One that never varies has no error.
    """
    from scipy.special import stdtr, stdtrit

    values = np.asarray(ratios, dtype=float)
    n, mean = len(values), float(values.mean())
    variance, df = long_run_variance(values[:, None], overlap)
    if df < FEWEST_DEGREES:
        return Accuracy(n, mean)
    if np.ptp(values) == 0:
        return Accuracy(n, mean, 0.0, mean, mean, 0.0 if mean else 1.0)
    se = np.sqrt(max(variance.item(), _least_variance(values)) / n)
    reach = se * stdtrit(df, 0.975)
    p_value = 2 * stdtr(df, -abs(mean) / se)
    return Accuracy(n, mean, se, max(mean - reach, -1), min(mean + reach, 1), p_value)


def _least_variance(values: np.ndarray) -> float:
    """A third of the long-run variance of an AR(1) like the sample.

    With two or three cosines, the estimate is now and then near zero by luck. Without this floor,
    that gives persistent errors a false verdict 9% of the time.
    """
    seen = 1 - (np.diff(values) ** 2).sum() / (2 * len(values) * values.var())
    rho = np.clip(seen, 0, PERSISTENCE)
    return float(values.var(ddof=1) * (1 + rho) / (1 - rho) / 3)


def accuracy_tests(ratios: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """`accuracy_test` in each group `by`, whose rows have a `vintage`, `ratio` and `overlap`."""
    ratios = ratios.sort_values("vintage", kind="stable")
    values, overlaps = ratios["ratio"].to_numpy(), ratios["overlap"].to_numpy()
    groups = ratios.groupby(list(by), observed=True)
    table = groups["overlap"].max().reset_index()
    rows = pd.Series(values).groupby(groups.ngroup().to_numpy()).indices
    tests = [accuracy_test(values[at], overlaps[at].max()) for _, at in sorted(rows.items())]
    return table.join(pd.DataFrame(tests, columns=Accuracy._fields, dtype=float)).astype({"n": int})


def vintages_needed(overlap: int) -> int:
    """The fewest vintages that allow a test, and so can show that a perfect forecaster is one."""
    return next(
        n
        for n in count(overlap)
        if long_run_variance(np.zeros((n, 1)), overlap)[1] >= FEWEST_DEGREES
    )
