"""Quantiles of weighted values."""

import numpy as np
from numpy.typing import NDArray

# Shares that differ by less than this differ only by rounding.
_ROUNDING = 1e-9


class WeightedQuantiles:
    """The quantiles of one group of values, or of many groups at once.

    A quantile is the first value at which the weights add up to more than its level. Where they
    add up to the level exactly, it is the mean of two neighbours. That is the second definition of
    Hyndman and Fan (1996), and the default of Stata and SAS.

    Weights are above zero. `groups` gives each value the number of its group, from 0 up.

    >>> WeightedQuantiles(np.array([1.0, 2.0, 4.0]), np.array([1.0, 1.0, 2.0])).at(0.5)
    array([3.])
    """

    def __init__(
        self,
        values: NDArray[np.float64],
        weights: NDArray[np.float64],
        groups: NDArray[np.intp] | None = None,
    ) -> None:
        if groups is None:
            groups = np.zeros(len(values), np.intp)
        totals = np.bincount(groups, weights)
        self._order = np.lexsort((values, groups))
        self._values, self._groups = values[self._order], groups[self._order]
        shares = weights[self._order] / totals[self._groups]
        # Each group's shares add up to one, so a group begins where the one before it ended.
        running = shares.cumsum()
        self._starts = self._groups.searchsorted(np.arange(len(totals)))
        self._reached = running - (running - shares)[self._starts][self._groups]

    def at(self, level: float) -> NDArray[np.float64]:
        """Each group's quantile. It is missing at a level that is not between 0 and 1."""
        if not _ROUNDING < level < 1 - 2 * _ROUNDING:
            return np.full(len(self._starts), np.nan)
        lower, upper = self._first_past(level - _ROUNDING), self._first_past(level + _ROUNDING)
        return np.asarray((lower + upper) / 2)

    def is_below(self, level: float) -> NDArray[np.bool_]:
        """For each value as given, whether its whole weight lies below `level`.

        Equal values can fall on both sides, so that the share below is as near `level` as can be.
        """
        below = np.empty(len(self._order), bool)
        below[self._order] = self._reached <= level + _ROUNDING
        return below

    def _first_past(self, level: float) -> NDArray[np.float64]:
        before = np.bincount(self._groups[self._reached <= level], minlength=len(self._starts))
        return np.take(self._values, self._starts + before)
