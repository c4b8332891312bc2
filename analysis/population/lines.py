"""In each arm, the weighted line of the change in the answer on the prior.

One regression on the arm, the centred prior and their interaction fits just these lines. Each
figure here is handed to `means` as its rows' influence on it, so that it has the same independent
units, and the same jackknife, as every other estimate.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.inference.differences import Estimates, independent_units, means, numbered
from analysis.inference.numbering import group_numbers
from analysis.inference.welch import ROUNDING
from analysis.quantiles import WeightedQuantiles

_HUBER = 1.345
"""Residuals beyond this many standard deviations count less. It costs 5% with normal errors."""
_NORMAL_MEDIAN = 0.6745
"""The median size of a standard normal."""
_RARE, _MOST_DIFFER = 0.075, 0.65
_FARTHEST_PRIOR = 10
_FEWEST_TO_ADJUST = 5
_MOST_LEVERAGE = 0.95
_MOST_STEPS, _SETTLED = 100, 1e-6


class _Fit(NamedTuple):
    """Each field has a value for each line."""

    weight: np.ndarray
    mean_x: np.ndarray
    squares: np.ndarray
    """Σ w (x − mean)². It is infinite where the line is held flat."""
    slope: np.ndarray
    height: np.ndarray
    """At x = 0."""


class Lines:
    """One for each `variant` in each group of `within`, which is called a place.

    `pairs` have `value`, `prior`, `unit` and a `weight` above zero.
    """

    def __init__(self, pairs: pd.DataFrame, within: Sequence[str]) -> None:
        self._within, self._keys = list(within), [*within, "variant"]
        columns = [*self._keys, "unit", "weight", "first_prompt", "rep", "cluster", "overlap"]
        self._rows = pairs.filter(columns)
        self._prior = pairs["prior"].to_numpy(float)
        self._change = pairs["value"].to_numpy(float) - self._prior
        self._line, labels = numbered(pairs, self._keys)
        self._place_of_line = group_numbers(labels, within)
        self._place = self._place_of_line[self._line]
        people = group_numbers(pairs, [*self._keys, "unit"])
        self._weights = pairs["weight"].to_numpy(float) / np.bincount(people)[people]
        units = pd.DataFrame({"line": self._line, "unit": independent_units(pairs)})
        self._unit = group_numbers(units, ["line", "unit"])

    def changes(self, *, adjusted: bool) -> Estimates:
        """Each arm's mean change. `adjusted` gives it at the mean prior of all arms (Lin 2013)."""
        if not adjusted:
            return self._means(self._change, self._keys)
        return self._heights(self._prior, self._adjustable(self._prior), robust=False)

    def robust_changes(self, *, adjusted: bool) -> Estimates:
        """As `changes`, by Huber's (1964) regression.

        That does not guard against a far prior, so one is first moved in to ten robust standard
        deviations from the median.
        """
        if not adjusted:
            return self._heights(self._prior, np.zeros(len(self._place_of_line), bool), robust=True)
        median = WeightedQuantiles(self._prior, self._weights, self._place).at(0.5)[self._place]
        apart = self._prior - median
        reach = _FARTHEST_PRIOR * np.maximum(self._scale(apart), self._least_scale(apart))
        prior = np.clip(self._prior, median - reach, median + reach)
        return self._heights(prior, self._adjustable(prior), robust=True)

    def slopes(self) -> Estimates:
        """Of the posterior on the prior. There is none where the priors do not vary."""
        fit, line = self._fit(self._prior, self._weights), self._line
        apart = self._prior - fit.mean_x[line]
        residuals = self._change - fit.height[line] - fit.slope[line] * self._prior
        parts = apart / fit.squares[line] * residuals
        left = 1 - self._leverage(self._prior, self._weights, fit)
        found = self._with_influence(fit.slope + 1, parts, left)
        # Those with the farthest priors count most, so they decide the degrees of freedom.
        counted = self._rows.assign(
            value=0.0, weight=self._rows["weight"] * (abs(apart) + ROUNDING)
        )
        values = np.where(np.isfinite(fit.squares), found.values, np.nan)
        return replace(found, values=values, loads=means(counted, self._keys).loads)

    def _heights(self, prior: np.ndarray, is_sloped: np.ndarray, *, robust: bool) -> Estimates:
        line, weights = self._line, self._weights
        centre = self._means(prior, self._within) if is_sloped.any() else None
        x = prior - centre.values[self._place] if centre else np.zeros(len(prior))
        fit, limit = self._fit(x, weights, is_sloped), np.full(len(x), np.inf)
        if robust:
            fit, limit = self._huber(x, is_sloped)
        residuals = self._change - fit.height[line] - fit.slope[line] * x
        # A residual beyond the limit pulls with a fixed force, and does not hold the line in place.
        holding = weights * (abs(residuals) <= limit + ROUNDING)
        held = self._fit(x, holding, is_sloped)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean_x, squares = held.mean_x[line], held.squares[line]
            reach = 1 / held.weight[line] - mean_x * (x - mean_x) / squares
            parts = reach * np.clip(residuals, -limit, limit)
            found = self._with_influence(fit.height, parts, 1 - self._leverage(x, holding, held))
        if not centre:
            return found
        # Another sample would have another mean prior, at which the arms differ by another amount.
        moved = centre.shifts[self._place_of_line].multiply(fit.slope[:, None])
        return replace(found, shifts=(found.shifts + moved).tocsr())

    def _huber(self, x: np.ndarray, is_sloped: np.ndarray) -> tuple[_Fit, np.ndarray]:
        """By reweighted least squares from the medians, with one scale for the arms of a place."""
        medians = WeightedQuantiles(self._change, self._weights, self._line).at(0.5)
        residuals = self._change - medians[self._line]
        least = self._least_scale(residuals)
        for _ in range(_MOST_STEPS):
            limit = _HUBER * np.maximum(self._scale(residuals), least)
            fit = self._fit(x, self._weights * limit / np.maximum(abs(residuals), limit), is_sloped)
            before = residuals
            residuals = self._change - fit.height[self._line] - fit.slope[self._line] * x
            if abs(residuals - before).max() < _SETTLED:
                break
        return fit, limit

    def _scale(self, residuals: np.ndarray) -> np.ndarray:
        """For each row, the robust standard deviation in its place."""
        sizes = WeightedQuantiles(abs(residuals), self._weights, self._place).at(0.5)
        return np.asarray(sizes[self._place] / _NORMAL_MEDIAN)

    def _least_scale(self, residuals: np.ndarray) -> np.ndarray:
        """Where many answers agree, the scale of the others, unless those are rare.

        Models often repeat their prior. The scale of all would then be near zero, and every answer
        that moves would count as extreme.
        """
        differs = abs(residuals) > ROUNDING
        totals = np.bincount(self._place, self._weights)
        share = np.bincount(self._place, self._weights * differs) / totals
        weights = self._weights * np.where(differs, 1, ROUNDING)
        sizes = WeightedQuantiles(abs(residuals), weights, self._place).at(0.5)
        applies = (share > _RARE) & (share < _MOST_DIFFER)
        return np.asarray(np.where(applies, sizes / _NORMAL_MEDIAN, ROUNDING**2)[self._place])

    def _adjustable(self, prior: np.ndarray) -> np.ndarray:
        """The lines whose slope rests on enough units. The others keep their plain mean change."""
        first = np.unique(self._unit, return_index=True)[1]
        leverage = self._leverage(prior, self._weights, self._fit(prior, self._weights))
        is_swayed = self._sums(leverage > _MOST_LEVERAGE) > 0
        return np.asarray((np.bincount(self._line[first]) >= _FEWEST_TO_ADJUST) & ~is_swayed)

    def _fit(self, x: np.ndarray, weights: np.ndarray, is_sloped: np.ndarray | bool = True) -> _Fit:
        total = self._sums(weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean_x = self._sums(weights * x) / total
            mean_y = self._sums(weights * self._change) / total
        apart = x - mean_x[self._line]
        squares = self._sums(weights * apart**2)
        squares[~(is_sloped & (squares > total * ROUNDING**2))] = np.inf
        slope = self._sums(weights * apart * (self._change - mean_y[self._line])) / squares
        return _Fit(total, mean_x, squares, slope, mean_y - slope * mean_x)

    def _leverage(self, x: np.ndarray, weights: np.ndarray, fit: _Fit) -> np.ndarray:
        """For each row, that of its whole unit."""
        line = self._line
        own = weights * (1 / fit.weight[line] + (x - fit.mean_x[line]) ** 2 / fit.squares[line])
        return np.asarray(np.bincount(self._unit, own)[self._unit])

    def _with_influence(self, values: np.ndarray, parts: np.ndarray, left: np.ndarray) -> Estimates:
        """Leaving a unit out moves its line's value by the weighted sum of `parts / left`."""
        line, weights = self._line, self._weights
        total = self._sums(weights)[line]
        is_known = self._sums(~(left > ROUNDING)) == 0
        # `means` allows for a unit's share of the weight, which `left` holds already.
        others = 1 - np.bincount(self._unit, weights / total)[self._unit]
        influence = np.where(is_known[line], parts * total * others / np.maximum(left, ROUNDING), 0)
        influence -= self._sums(weights / total * influence)[line]
        found = self._means(values[line] + influence, self._keys)
        known = np.where(is_known, 1.0, np.nan)
        return replace(found, shifts=found.shifts.multiply(known[:, None]).tocsr())

    def _means(self, values: np.ndarray, by: Sequence[str]) -> Estimates:
        return means(self._rows.assign(value=values), by)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._line, values).astype(float)
