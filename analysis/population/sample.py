"""Weighted answers, several of which may come from one respondent."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.inference.welch import ROUNDING
from analysis.population.estimate import Codes, Estimate, Floats
from analysis.quantiles import WeightedQuantiles


class Quantile(NamedTuple):
    value: float
    low: float
    high: float
    influence: Floats
    """Numbers, one for each answer, whose mean has the quantile's sampling error."""


class Sample:
    """Some rows of a table. A respondent's weight is divided among their rows.

    So repetitions are not more people, and a person with fewer answers counts no less. `columns`
    has a number for each respondent in `unit`, and a `weight` above zero. Where respondents sway
    each other, `cluster` numbers the independent units, which `n` counts.
    """

    def __init__(self, columns: Mapping[str, NDArray[Any]], rows: Codes) -> None:
        self._columns, self._rows = columns, rows
        self._units, self._whose, counts = np.unique(
            self["unit"], return_inverse=True, return_counts=True
        )
        weights = self["weight"] / counts[self._whose]
        self.weights: Floats = weights / weights.sum()
        self.people = len(self._units)
        if "cluster" in columns:
            self._units, self._whose = np.unique(self["cluster"], return_inverse=True)
        self.n = len(self._units)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][self._rows]

    def where(self, column: str, value: object) -> "Sample":
        """The rows in which `column` has that value. There may be none."""
        return Sample(self._columns, self._rows[self[column] == value])

    def mean(self, values: NDArray[Any]) -> Estimate:
        """Σ w y / Σ w."""
        if not self.n:
            return Estimate()
        mean, shares = float(self.weights @ values), self._totals(1.0)
        return self._estimate(mean, self._totals(values - mean), 1 - shares, shares)

    def plain_mean(self, values: Floats) -> Estimate:
        """`mean` with the textbook variance, Σ w² (y − mean)² / (Σ w)², and not the jackknife's."""
        if self.n < 2:
            return self.mean(values)
        mean = float(self.weights @ values)
        return Estimate(mean, self._units, self._totals(values - mean), self._totals(1.0) ** 2)

    def slope(self, y: Floats, x: Floats) -> Estimate:
        """Of the weighted least-squares line of y on x. It is missing where x does not vary."""
        if not self.n or np.ptp(x) < ROUNDING:
            return Estimate()
        x, y, variance = x - self.weights @ x, y - self.weights @ y, self.variance(x)
        slope = float(self.weights @ (x * y)) / variance
        errors, others, moved = y - slope * x, 1 - self._totals(1.0), self._totals(x)
        # The two normal equations without each respondent, solved by Cramer's rule.
        changes = others * self._totals(x * errors) + moved * self._totals(errors)
        determinants = others * (variance - self._totals(x * x)) - moved**2
        parts = self._totals(abs(x)) / variance
        return self._estimate(slope, changes / variance, determinants / variance, parts)

    def variance(self, values: Floats) -> float:
        """Σ w (y − mean)² / Σ w."""
        return float(self.weights @ (values - self.weights @ values) ** 2)

    def sd(self, values: Floats) -> float:
        """√(variance × n / (n − 1)), as in Stata. For one respondent, n counts their answers."""
        n = self.people if self.people > 1 else len(values)
        return math.sqrt(self.variance(values) * n / (n - 1)) if n > 1 else math.nan

    def ranks(self, values: Floats) -> Floats:
        """The share of the weight below each value, plus half of the share at it."""
        places = np.unique(values, return_inverse=True)[1]
        shares = np.bincount(places, self.weights)
        return np.asarray(shares.cumsum() - shares / 2)[places]

    def quantile(self, values: Floats, share: float) -> Quantile:
        """With Woodruff's (1952) 95% interval.

        That is the interval of the share of answers below it, read off the distribution.
        """
        quantiles = WeightedQuantiles(values, self.weights)

        def at(level: float) -> float:
            return float(quantiles.at(level)[0])

        below = quantiles.is_below(share).astype(float)
        margin = self.mean(below).margin
        low, high = at(share - margin), at(share + margin)
        if math.isnan(high - low):
            low = high = math.nan
        return Quantile(at(share), low, high, -below * (high - low) / (2 * margin))

    def _totals(self, values: NDArray[Any] | float) -> Floats:
        return np.bincount(self._whose, self.weights * values).astype(float)

    def _estimate(self, value: float, changes: Floats, left: Floats, parts: Floats) -> Estimate:
        """Leaving a respondent out moves `value` by `changes / left`, if any data are `left`."""
        shifts = changes / np.where(left > ROUNDING, left, np.nan) * math.sqrt(1 - 1 / self.n)
        return Estimate(value, self._units, shifts, parts**2)
