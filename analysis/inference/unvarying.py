"""The variance of a difference whose answers agree, and so show too little of their noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from analysis.inference.welch import ROUNDING

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Numbers = np.ndarray | float

FEWEST_UNITS = 3
"""On each side, before answers that never vary show anything."""
MOST_DISSENTERS = 2
"""Answers hardly vary if most are the same, and no more than this many are not."""


class Side(NamedTuple):
    """One side of each difference, in the terms of `Estimates`."""

    shifts: csr_array
    loads: csr_array
    hardly_varies: np.ndarray


def hardly_varies(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each cell. Where most values are the same, that value is the cell's median."""
    sizes, ordered = np.bincount(cells), values[np.lexsort((values, cells))]
    medians = ordered[np.cumsum(sizes) - 1 - sizes // 2]
    dissenters = np.bincount(cells, np.abs(values - medians[cells]) > ROUNDING)
    return np.asarray((dissenters <= MOST_DISSENTERS) & (2 * dissenters < sizes))


def borrowed_variance(high: Side, low: Side) -> np.ndarray:
    """What a side that hardly varies lacks of the two sides' pooled variance.

    Ten people who all say no do not show that their group never says yes. Between sides of equal
    size the pooled variance is Welch's, so nothing is added.
    """
    sides = high, low
    variances = np.array([side.shifts.power(2).sum(axis=1) for side in sides])
    loads = np.array([side.loads.sum(axis=1) for side in sides])
    spare = np.array([side.loads.sign().sum(axis=1) - 1 for side in sides])
    with np.errstate(divide="ignore", invalid="ignore"):
        noises = variances / loads
        pooled = (spare * noises).sum(axis=0) / spare.sum(axis=0)
    is_quiet = np.array([side.hardly_varies for side in sides]) | (variances < ROUNDING**2)
    lacking = pooled * loads.sum(axis=0) - variances.sum(axis=0)
    borrows = (is_quiet & (noises < pooled)).any(axis=0) & (lacking > ROUNDING * pooled)
    return np.where(borrows, lacking, 0.0)


def chance_of_agreeing(high: Side, low: Side) -> np.ndarray:
    """The exact two-sided p of a difference where nothing varies. NaN with too few units.

    Separate sides of m and n units could be dealt in C(m + n, m) ways, of which two are so extreme
    (Fisher's test). With n units in both sides, each could have gone either way (the sign test).
    Unequal weights count as Kish's effective number, and a sum of cells as one of them.
    """
    from scipy.special import gammaln

    m, n = (side.loads.sqrt().sum(axis=1) / side.loads.sum(axis=1) for side in (high, low))
    is_paired = (high.loads * low.loads).sum(axis=1) > 0
    dealt = gammaln(m + n + 1) - gammaln(m + 1) - gammaln(n + 1)
    log_ways = np.where(is_paired, np.minimum(m, n) * np.log(2), dealt)
    return np.where(np.minimum(m, n) > FEWEST_UNITS - 0.5, 2 * np.exp(-log_ways), np.nan)


def matching_error(value: Numbers, p: Numbers, df: Numbers) -> np.ndarray:
    """The standard error with which a t test of `value` gives this two-sided p."""
    from scipy.special import stdtrit

    # Far smaller chances are beyond the t quantile's reach, and change no verdict.
    return np.asarray(np.abs(value) / -stdtrit(df, np.maximum(p, 1e-100) / 2))
