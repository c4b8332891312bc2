"""Where the variance of the answers comes from: the design, the respondents, or neither."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from analysis.inference.differences import numbered
from analysis.inference.numbering import group_numbers
from analysis.inference.welch import ROUNDING

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RESPONDENT, OTHER = "respondent", "other"
_MOST_WITHIN = 0.999
"""With all of a respondent's mean taken out, nothing would show a level that was drawn for them."""


class _Spread(NamedTuple):
    respondents: float
    """The variance between them, less noise. NaN if the design cannot tell it from the rest."""
    noise: float
    """The variance of a respondent's mean answer in one cell."""


def variance_shares(
    rows: pd.DataFrame, sources: Sequence[str], others: Sequence[str] = ()
) -> pd.Series:
    """The share of each column of `sources`, then of `RESPONDENT` and `OTHER`. They add up to one.

    `rows` has `value`, `weight` and `unit`, the respondent. The columns `others` are allowed for,
    and count as `OTHER`, with interactions and noise.

    The answers are fitted as a sum of one effect for each column and one for the respondent. A
    source's part is the variance of its effects, with equal weight on its values, less what noise
    alone would give. So the parts are moment estimates (Searle, Casella and McCulloch 1992), and
    one that falls under zero is set to zero. A source that the design cannot tell from the rest
    has no share, and counts as `OTHER`. Answers that never vary have no shares at all.
    """
    columns, names = [*sources, *others], [*sources, RESPONDENT, OTHER]
    rows = rows[rows["value"].notna() & (rows["weight"] > 0)]
    if not rows["value"].max() - rows["value"].min() > ROUNDING:
        return pd.Series(np.nan, names)
    layout = _Layout(rows, columns)
    # A first fit shows how far respondents differ, and the second allows for that.
    spread = _Spread(0.0, 1.0)
    for _ in range(2):
        fit = _Fit(layout, spread)
        spread = layout.spread(fit.residuals)
    raw = np.array([fit.effects[own].var() for own in layout.slices])
    parts = (raw - fit.chance(spread))[: len(sources)].clip(0)
    parts[layout.is_confounded[: len(sources)]] = np.nan
    rest = (
        raw.sum()
        - np.nansum(parts)
        + layout.repetition_variance
        + layout.weights @ fit.residuals**2
    )
    # These respondents' own variance, which for a few personas is less than that of their kind.
    respondent = np.minimum(spread.respondents * (1 - (layout.person_weights**2).sum()), rest)
    shares = pd.Series([*parts, respondent, rest - np.nan_to_num(respondent)], names)
    return shares / shares.sum()


class _Layout:
    """Each respondent's mean answer in each cell, which is one mix of the columns' values."""

    def __init__(self, rows: pd.DataFrame, columns: Sequence[str]) -> None:
        codes, places = numbered(rows, ["unit", *columns])
        values = (rows["value"] - rows["value"].mean()).to_numpy(float)
        counts = np.bincount(codes)
        self.values = np.bincount(codes, values) / counts
        weights = np.bincount(codes, rows["weight"].to_numpy(float)) / counts
        self.weights = weights / weights.sum()
        self.people, self.cells = group_numbers(places, ["unit"]), group_numbers(places, columns)
        self.person_weights = np.bincount(self.people, self.weights)
        self.levels = [group_numbers(places, [column]) for column in columns]
        ends = np.cumsum([own.max() + 1 for own in self.levels])
        self.slices = [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]

        first = np.unique(self.people, return_index=True)[1][self.people]
        is_drawn = np.array([(own == own[first]).all() for own in self.levels])
        effects, people = np.array([own.max() for own in self.levels]), len(self.person_weights)
        self._free_between = people - 1 - effects[is_drawn].sum()
        self._free_within = len(self.values) - people - effects[~is_drawn].sum()
        self.is_confounded = is_drawn & (effects > 0) & (self._free_between <= 0)
        """For each column, whether it is one with the respondents, who are too few for it."""

        squares = np.bincount(codes, (values - self.values[codes]) ** 2)
        self.repetition_variance = float(self.weights @ (squares / counts))
        self._repetition_noise = None
        if spare := self.weights @ (1 - 1 / counts):
            self._repetition_noise = (
                self.repetition_variance / spare * (self.weights @ (1 / counts))
            )

    def spread(self, residuals: np.ndarray) -> _Spread:
        means = _means(residuals, self.weights, self.people)
        noise = self._repetition_noise
        if noise is None:
            noise = self._within(residuals - means[self.people])
        if len(means) == 1:
            return _Spread(0.0, noise)
        between = self._between(means)
        if np.isnan(noise):
            return _Spread(np.nan, between)
        in_means = np.bincount(self.people, self.weights**2) / self.person_weights
        return _Spread(float(np.maximum(between - noise * in_means.sum(), 0)), noise)

    def _within(self, deviations: np.ndarray) -> float:
        """The noise without repetitions. The cells' interactions go, if enough is left."""
        count, free = len(deviations) - len(self.person_weights), self._free_within
        fewer = count - (self.cells.max() - self._blocks().max())
        if fewer > 0 and 2 * fewer >= free:
            deviations = deviations - _means(deviations, self.weights, self.cells)[self.cells]
            free = fewer
        return float(self.weights @ deviations**2 * len(deviations) / free) if free > 0 else np.nan

    def _between(self, means: np.ndarray) -> float:
        """The variance of respondents' means, among those for whom the same levels were drawn."""
        weights, blocks, free = self.person_weights, self._blocks(), self._free_between
        if free <= 0:
            return np.nan
        correction = 1.0
        if 2 * (len(means) - blocks.max() - 1) < free:
            blocks, correction = np.zeros_like(blocks), (len(means) - 1) / free
        deviations = means - _means(means, weights, blocks)[blocks]
        left = 1 - weights / np.bincount(blocks, weights)[blocks]
        return float(correction * (weights @ deviations**2) / (weights @ left))

    def _blocks(self) -> np.ndarray:
        """For each respondent, a number that all have who are linked by cells in common."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        people = len(self.person_weights)
        size = people + self.cells.max() + 1
        links = coo_array((self.weights, (self.people, people + self.cells)), (size, size))
        return np.asarray(connected_components(links, directed=False)[1][:people])


class _Fit:
    """Weighted least squares, with random effects for the respondents."""

    def __init__(self, layout: _Layout, spread: _Spread) -> None:
        from scipy.sparse import diags_array, hstack

        self._layout, weights = layout, layout.weights
        between = np.bincount(layout.people) * np.nan_to_num(spread.respondents)
        within = np.divide(between, between + spread.noise, where=between > 0, out=between * 0)
        self._within = within.clip(max=_MOST_WITHIN)
        self._design = hstack([_indicators(own) for own in layout.levels], format="csr")
        self._people = _indicators(layout.people)
        self._weighted = diags_array(weights) @ self._design
        self._totals = self._people.T @ self._weighted
        self._taken = diags_array(self._within / layout.person_weights) @ self._totals
        normal = self._design.T @ self._weighted - self._taken.T @ self._totals
        self._inverse = np.linalg.pinv(normal.toarray(), 1e-11, hermitian=True)
        sums = np.bincount(layout.people, weights * layout.values)
        self.effects = self._inverse @ (self._weighted.T @ layout.values - self._taken.T @ sums)
        self.residuals = layout.values - self._design @ self.effects

    def chance(self, spread: _Spread) -> np.ndarray:
        """For each column, the variance that its fitted effects would have if it had none."""
        from scipy.sparse import diags_array

        layout, taken = self._layout, self._taken
        squares = diags_array(np.bincount(layout.people, layout.weights**2))
        cross = taken.T @ (self._people.T @ (diags_array(layout.weights) @ self._weighted))
        of_noise = self._weighted.T @ self._weighted - cross - cross.T + taken.T @ squares @ taken
        left = diags_array(1 - self._within) @ self._totals
        respondents, noise = np.nan_to_num(spread)
        middle = noise * of_noise + respondents * (left.T @ left)
        covariance = self._inverse @ (middle @ self._inverse)
        blocks = (covariance[own, own] for own in layout.slices)
        return np.array([block.diagonal().mean() - block.mean() for block in blocks])


def _means(values: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.asarray(np.bincount(groups, weights * values) / np.bincount(groups, weights))


def _indicators(codes: np.ndarray) -> csr_array:
    from scipy.sparse import csr_array  # It takes longer to import than a dry run takes.

    return csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
