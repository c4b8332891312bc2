"""An estimate that remembers each respondent's part in it, so that differences get errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from analysis.inference.welch import ALPHA, ROUNDING

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


class Test(NamedTuple):
    """A 95% interval, and the p-value of the test against zero that agrees with it."""

    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


@dataclass(frozen=True)
class Estimate:
    """A weighted mean or slope, or a weighted sum of several. `Estimate()` is a missing one.

    `arm - control` has the right standard error whether the two share all their respondents,
    some or none. A respondent appears once for each term that they are in.
    """

    value: float = math.nan
    respondents: Codes = field(default_factory=lambda: np.zeros(1, np.intp))
    shifts: Floats = field(default_factory=lambda: np.full(1, np.nan))
    """What leaving each of a term's G respondents out takes off it, times √((G − 1) / G)."""
    loads: Floats = field(default_factory=lambda: np.full(1, np.nan))
    """Each one's part in the variance, if all answers were equally noisy."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return weighted_sum([self, other], [1, -1])

    @cached_property
    def _whose(self) -> Codes:
        return np.unique(self.respondents, return_inverse=True)[1]

    @cached_property
    def se(self) -> float:
        """The jackknife standard error, clustered by respondent (CR3).

        The usual sandwich is too small where a few large weights or extreme priors matter most
        (MacKinnon, Nielsen and Webb 2023). With equal weights, a difference in means gets the
        paired t test's error in crossed arms, and Welch's in separate arms.
        """
        shifts = np.bincount(self._whose, self.shifts)
        se = math.sqrt(shifts @ shifts)
        return 0.0 if se < ROUNDING else se

    @cached_property
    def df(self) -> float:
        """The effective number of respondents, less one (Carter, Schnepel and Steigerwald 2017).

        It is (Σ q)² / Σ q² over their loads q, so G − 1 where G respondents count equally.
        """
        loads = np.bincount(self._whose, self.loads)
        return max(float(loads.sum() ** 2 / (loads @ loads)) - 1, 1.0)

    @property
    def margin(self) -> float:
        """Half of the 95% interval. Answers that all agree do not prove certainty, and get none."""
        return float(stdtrit(self.df, 1 - ALPHA / 2)) * self.se if self.se > 0 else math.nan

    @property
    def p(self) -> float:
        """Of the two-sided t test against zero."""
        return 2 * float(stdtr(self.df, -abs(self.value) / self.se)) if self.se > 0 else math.nan

    def covariance(self, other: "Estimate") -> float:
        """That of their sampling errors, through the respondents whom they share."""
        size = max(self.respondents.max(), other.respondents.max()) + 1
        own, theirs = (np.bincount(each.respondents, each.shifts, size) for each in (self, other))
        return float(own @ theirs)

    def skewed(self, df: float | None = None, widening: float = 1.0) -> Test:
        """The t interval and test, stretched on the side where the answers have a long tail.

        A sample that lacks the tail has both a wrong mean and a small error, so the t interval
        misses on that side. There its critical value c grows by a (2c² + 1) / 6, where a is the
        estimate's skewness (Johnson 1978). `widening` multiplies the standard error.
        """
        if not self.se > 0:
            return Test()
        df, se = df or self.df, self.se * widening
        skew = float((np.bincount(self._whose, self.shifts) ** 3).sum()) / self.se**3
        critical = float(stdtrit(df, 1 - ALPHA / 2))
        stretch = skew * (2 * critical**2 + 1) / 6
        t = abs(self.value) / se
        if skew * self.value < 0:
            # The c that is stretched to this t.
            excess = max(t - abs(skew) / 6, 0)
            t = 2 * excess / (1 + math.sqrt(1 + 4 * abs(skew) * excess / 3))
        return Test(
            self.value + se * (min(stretch, 0) - critical),
            self.value + se * (max(stretch, 0) + critical),
            2 * float(stdtr(df, -t)),
        )

    def columns(self, name: str, prefix: str | None = None) -> dict[str, float]:
        """`NAME, NAME_se, NAME_ci_low, NAME_ci_high`, or with another `prefix` than `NAME_`."""
        margin, prefix = self.margin, f"{name}_" if prefix is None else prefix
        parts = {"se": self.se, "ci_low": self.value - margin, "ci_high": self.value + margin}
        return {name: self.value} | {prefix + part: number for part, number in parts.items()}

    def tested(self, name: str, prefix: str | None = None) -> dict[str, float]:
        """`columns`, and `NAME_p`."""
        return self.columns(name, prefix) | {
            f"{name}_p" if prefix is None else f"{prefix}p": self.p
        }


def average(terms: Sequence[Estimate]) -> Estimate:
    """Their mean, with equal weights."""
    return weighted_sum(terms, [1 / len(terms)] * len(terms))


def weighted_sum(terms: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    pairs = list(zip(weights, terms, strict=True))
    return Estimate(
        sum(weight * term.value for weight, term in pairs),
        np.concatenate([term.respondents for term in terms]),
        np.concatenate([weight * term.shifts for weight, term in pairs]),
        np.concatenate([weight**2 * term.loads for weight, term in pairs]),
    )
