"""Differences in weighted means: the one estimator behind gaps, contrasts, effects and groups.

Its input is a long table of answers, with `value` and any columns of labels. These are optional:

- `weight`, which is divided among a respondent's rows, and `unit`, the respondent's number.
- `first_prompt` and `rep`. The first numbers the prompt that began a row's conversation, and its
  repetitions are then the independent units. Where it is `SAMPLED`, the respondents are.
- `cluster`, where sampled respondents sway each other. Their clusters are then the units.
- `served`, so that no difference is one between two served models.
- `overlap`, the number of successive vintages that ask about the same period.

With `unit` alone all respondents are sampled. With neither, each row is a repetition of its cell.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.inference import unvarying
from analysis.inference.long_run import persistent_error
from analysis.inference.numbering import group_numbers, joint
from analysis.inference.served import one_served
from analysis.inference.welch import ROUNDING, with_intervals

if TYPE_CHECKING:
    from scipy.sparse import csr_array

POOLED = "all"
SAMPLED = -1
REPETITIONS, SAMPLE, VINTAGES = "repetitions", "sample", "vintages"
"""What an error is taken over, and so what a study needs more of to make it smaller."""
_FEWEST_VINTAGES = 12
# A study's own choices, at which a provider may have served different models.
_SERVED_WITHIN = ("question", "model", "vintage", "variant", "turn")


@dataclass(frozen=True)
class Estimates:
    """Weighted means, or sums of them, which remember each independent unit's part.

    So a difference has the right error whether its sides share all their units, some or none.
    """

    places: pd.DataFrame
    """The labels of each estimate."""
    values: np.ndarray
    shifts: csr_array
    """By estimate and unit: what leaving one of G units out takes off, times √((G − 1) / G)."""
    loads: csr_array
    """Each unit's part in the variance, if all answers were equally noisy."""
    prompts: csr_array
    """For each unit, the prompt that it is a repetition of. A sampled respondent has none."""
    overlap: int
    hardly_varies: np.ndarray | None = None
    """Whether nearly all the answers behind each mean are the same."""
    unseen: csr_array | None = None
    """As `shifts`, for the noise that a difference must allow for where its answers agree."""

    def less(self, column: str, base: object) -> Estimates:
        """Each other value of `column` less `base`, wherever the remaining labels have both."""
        codes = group_numbers(self.places, self.places.columns.drop(column).tolist())
        is_base = (self.places[column] == base).to_numpy(bool)
        bases = np.full(len(codes), -1)
        bases[codes[is_base]] = np.flatnonzero(is_base)
        highs = np.flatnonzero(~is_base & (bases[codes] >= 0))
        sources = np.concatenate([highs, bases[codes[highs]]])
        targets, signs = np.tile(np.arange(len(highs)), 2), np.repeat([1.0, -1.0], len(highs))
        found = self._combined(self.places.take(highs), targets, sources, signs)
        return found._allowing_for_agreement(self._side(highs), self._side(bases[codes[highs]]))

    def mean_over(
        self, column: str, among: Collection[str] | None = None, least: int = 1
    ) -> Estimates:
        """The equal-weight mean over `column`, labelled "all", where there are `least` terms."""
        sources = np.arange(len(self.places))
        if among is not None:
            sources = sources[self.places[column].isin(among)]
        terms = self.places.take(sources).assign(**{column: POOLED})
        codes, places = numbered(terms, terms.columns.tolist())
        counts = np.bincount(codes, minlength=len(places))
        kept = counts[codes] >= least
        targets = (np.cumsum(counts >= least) - 1)[codes[kept]]
        weights = 1 / counts[codes[kept]]
        return self._combined(places[counts >= least], targets, sources[kept], weights)

    def summed(self, places: pd.DataFrame, weights: np.ndarray) -> Estimates:
        """Σ weight × estimate, over those that have the same row of `places`."""
        targets, labels = numbered(places, places.columns.tolist())
        return self._combined(labels, targets, np.arange(len(places)), weights)

    def errors(self) -> pd.DataFrame:
        """The labels, `estimate`, `se`, `df` and `n`, which counts independent units.

        The error is the jackknife's. Over repetitions it equals Welch's, with Satterthwaite's
        (1946) degrees of freedom. Over respondents it is CR3 (MacKinnon, Nielsen and Webb 2023),
        with the effective number of Carter, Schnepel and Steigerwald (2017), less one. Where the
        answers behind a difference agree, it is larger, by the rules of `unvarying`.
        """
        squares = self._squares
        if self.unseen is not None:
            squares = squares + self.unseen.power(2)
        variance = squares.sum(axis=1)
        se = np.where(variance < ROUNDING**2, 0.0, np.sqrt(variance))
        df = np.where(se > 0, self._degrees_of_freedom(squares), np.nan)
        n = self._counts.sum(axis=1).astype(int)
        return self.places.assign(estimate=self.values, se=se, df=df, n=n)

    def traced_errors(self) -> pd.DataFrame:
        """`errors`, with what each is taken `over`, and whether the estimate `varies` over it."""
        is_repeated = self._repetitions.sum(axis=1) > 0
        varies = self._squares.sum(axis=1) >= ROUNDING**2
        return self.errors().assign(over=np.where(is_repeated, REPETITIONS, SAMPLE), varies=varies)

    @cached_property
    def _squares(self) -> csr_array:
        return self.shifts.power(2)

    @cached_property
    def _counts(self) -> csr_array:
        """By estimate and unit: one if the unit has a part in it."""
        return self.loads.sign()

    @cached_property
    def _repetitions(self) -> csr_array:
        """By estimate and prompt: how many there are."""
        repetitions: csr_array = self._counts @ self.prompts
        return repetitions

    def _degrees_of_freedom(self, squares: csr_array) -> np.ndarray:
        spare = self._repetitions.copy()
        is_repeated = spare.sum(axis=1) > 0
        spare.data = 1 / np.maximum(spare.data - 1, 1)
        spread = ((squares @ self.prompts).power(2) * spare).sum(axis=1)
        effective = self.loads.sum(axis=1) ** 2 / self.loads.power(2).sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            repeated = squares.sum(axis=1) ** 2 / spread
        return np.asarray(np.where(is_repeated, repeated, np.maximum(effective - 1, 1)))

    def _side(self, rows: np.ndarray) -> unvarying.Side:
        agree = (
            np.zeros(len(rows), bool) if self.hardly_varies is None else self.hardly_varies[rows]
        )
        return unvarying.Side(self.shifts[rows], self.loads[rows], agree)

    def _allowing_for_agreement(self, high: unvarying.Side, low: unvarying.Side) -> Estimates:
        variance = unvarying.borrowed_variance(high, low)
        never_varies = self._squares.sum(axis=1) < ROUNDING**2
        if never_varies.any():
            p, df = unvarying.chance_of_agreeing(high, low), self._degrees_of_freedom(self.loads)
            exact = np.nan_to_num(unvarying.matching_error(self.values, p, df))
            variance = np.where(never_varies, exact**2, variance)
        if not variance.any():
            return replace(self, unseen=None)
        rows = np.arange(len(variance))
        scales = _matrix(variance / self.loads.sum(axis=1), rows, rows, (len(rows), len(rows)))
        return replace(self, unseen=(scales @ self.loads).sqrt())

    def _combined(
        self, places: pd.DataFrame, targets: np.ndarray, sources: np.ndarray, weights: np.ndarray
    ) -> Estimates:
        terms = _matrix(weights, targets, sources, (len(places), len(self.places)))
        return replace(
            self,
            places=places.reset_index(drop=True),
            values=terms @ self.values,
            shifts=terms @ self.shifts,
            loads=terms.power(2) @ self.loads,
            hardly_varies=None,
            unseen=None if self.unseen is None else terms @ self.unseen,
        )


def means(rows: pd.DataFrame, by: Sequence[str]) -> Estimates:
    """Σ w y / Σ w in each group of `by`. A blank value or a weight of zero counts for nothing."""
    values = rows["value"].to_numpy(float)
    weights = rows["weight"].to_numpy(float) if "weight" in rows else np.ones(len(rows))
    if not (counts := ~np.isnan(values) & (weights > 0)).all():
        rows, values, weights = rows[counts], values[counts], weights[counts]
    cells, places = numbered(rows, by)
    respondents, prompts, units = _units(rows, cells)
    people = joint(cells, respondents)
    weights = weights / np.bincount(people)[people]
    centre = _weighted_means(values, weights, cells)
    weights /= np.bincount(cells, weights)[cells]

    # Each prompt is a stratum, since the study fixed them. All sampled respondents are one.
    strata, parts = joint(cells, prompts - SAMPLED), joint(cells, units)
    totals = np.bincount(strata, weights)
    centres = np.bincount(strata, weights * values) / totals
    first = np.unique(parts, return_index=True)[1]
    stratum, shares = strata[first], np.bincount(parts, weights)
    changes = np.bincount(parts, weights * (values - centres[strata]))
    left = 1 - shares / totals[stratum]
    shifts = changes / np.where(left > ROUNDING, left, np.nan)
    shifts *= np.sqrt(1 - 1 / np.bincount(stratum)[stratum])

    shape = len(places), units.max(initial=0) + 1
    repeats = np.unique(units, return_index=True)[1]
    repeats = repeats[prompts[repeats] != SAMPLED]
    by_prompt = shape[1], prompts.max(initial=0) + 1
    return Estimates(
        places,
        centre,
        _matrix(shifts, cells[first], units[first], shape),
        _matrix(shares**2, cells[first], units[first], shape),
        _matrix(np.ones(len(repeats)), units[repeats], prompts[repeats], by_prompt),
        int(rows["overlap"].to_numpy().max(initial=1)) if "overlap" in rows else 1,
        unvarying.hardly_varies(values, cells),
    )


def differences(
    rows: pd.DataFrame, between: Mapping[str, Sequence[object]], within: Sequence[str]
) -> Estimates:
    """In each group of `within`, each value that `between` lists for a column, less its last.

    Two columns give a difference in differences. For example, the gap at each vintage is
    `differences(rows, {"persona": ["old", "young"]}, ["model", "vintage"])`.
    """
    for column, levels in between.items():
        rows = rows[rows[column].isin(levels)]
    cells = [*within, *between]
    scope = [name for name in within if name in _SERVED_WITHIN]
    found = means(one_served(rows, scope, cells), cells)
    for column, levels in between.items():
        found = found.less(column, levels[-1])
    return found


def pooled(each: Estimates, pool: Collection[str] | None = None, least: int = 2) -> pd.DataFrame:
    """`each` with intervals, then their means over vintages, over the models of `pool`, and both.

    A mean needs `least` terms. Where the units within vintages give it no test, as with one
    repetition, the vintages are the units.
    """
    has_models, has_vintages = (each.places[key].nunique() >= least for key in ("model", "vintage"))
    tables = [each.traced_errors()]
    if has_models:
        tables.append(each.mean_over("model", pool, least).traced_errors())
    if has_vintages:
        tables.append(each.mean_over("vintage", least=least).traced_errors())
    if has_models and has_vintages:
        # A model counts in the mean of everything, however few vintages it has.
        both = each.mean_over("vintage").mean_over("model", pool, least)
        spanning = each.mean_over("model", pool).mean_over("vintage", least=least)
        tables.append(both.traced_errors().merge(spanning.places))
    table = pd.concat(tables, ignore_index=True).astype({"model": str, "vintage": str})
    return with_intervals(_tested_over_vintages(table, each, pool))


def fewest_vintages(overlap: int) -> int:
    """For a test over vintages. It takes more where they ask about the same periods."""
    return max(_FEWEST_VINTAGES, 2 * overlap)


def numbered(table: pd.DataFrame, keys: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """The number of each row's group, and each group's labels, in sorted order."""
    codes = group_numbers(table, keys)
    first = np.unique(codes, return_index=True)[1]
    labels = {key: table[key].array.take(first) for key in keys}
    return codes, pd.DataFrame(labels, pd.RangeIndex(len(first)), copy=False)


def independent_units(rows: pd.DataFrame) -> np.ndarray:
    """The number of each row's, for rows that have a `unit`."""
    return _units(rows, np.zeros(len(rows), int))[2]


def _tested_over_vintages(
    table: pd.DataFrame, each: Estimates, pool: Collection[str] | None
) -> pd.DataFrame:
    """Neighbouring vintages are alike, so the error allows for their autocorrelation."""
    fewest = fewest_vintages(each.overlap)
    if each.places["vintage"].nunique() < fewest:
        return table
    untested = np.flatnonzero((table["vintage"] == POOLED) & ~(table["se"] > 0))
    if not len(untested):
        return table
    # The first rows are those of `each`.
    comparisons = group_numbers(table, each.places.columns.drop(["model", "vintage"]).tolist())
    dated = table[: len(each.places)].assign(comparison=comparisons[: len(each.places)])
    series = {
        key: own.pivot(index="vintage", columns="model", values="estimate")
        for key, own in dated.groupby("comparison")
    }
    errors = table[["se", "df", "n"]].to_numpy(float, copy=True)
    estimates = table["estimate"].to_numpy(float)
    over, varies = table["over"].to_numpy(object, copy=True), table["varies"].to_numpy(copy=True)
    for row in untested:
        model, own = table["model"].iloc[row], series[comparisons[row]]
        models = [model] if model != POOLED else [m for m in own if pool is None or m in pool]
        values = own[models].dropna(how="all").to_numpy(float)
        counts, length = np.isfinite(values).sum(axis=0), len(values)
        if length < fewest or 2 * counts.min() < length:
            continue
        # Each vintage's part in the mean of the models' means.
        parts = np.nan_to_num((values - np.nanmean(values, axis=0)) * length / counts).mean(axis=1)
        over[row], varies[row] = VINTAGES, parts.std() > ROUNDING
        if varies[row]:
            errors[row] = *persistent_error(parts, each.overlap), length
        elif abs(estimates[row]) > ROUNDING:
            # The same at every vintage: a sign test, in which two neighbours count as one.
            p, df = 2 * 0.5 ** (length / 2), length - 1
            errors[row] = unvarying.matching_error(estimates[row], p, df), df, length
        else:
            errors[row] = 0.0, np.nan, length
    table = table.assign(over=over, varies=varies)
    return table.assign(se=errors[:, 0], df=errors[:, 1], n=errors[:, 2].astype(int))


def _weighted_means(values: np.ndarray, weights: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Equal weights give the plain mean to its last digit, so it prints alike everywhere."""
    weights = weights / weights[np.unique(cells, return_index=True)[1]][cells]
    sums = pd.Series(weights * values).groupby(cells).sum().to_numpy(float)
    return np.asarray(sums / np.bincount(cells, weights))


def _units(rows: pd.DataFrame, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: its respondent, the prompt that it repeats, and its independent unit."""
    if "unit" not in rows:
        return cells, cells, np.arange(len(rows))
    respondents = pd.factorize(rows["unit"])[0]
    sampled = pd.factorize(rows["cluster"])[0] if "cluster" in rows else respondents
    if "first_prompt" not in rows:
        return respondents, np.full(len(rows), SAMPLED), sampled
    prompts = rows["first_prompt"].to_numpy(int)
    draws = np.where(prompts == SAMPLED, sampled, rows["rep"].to_numpy(int))
    return respondents, prompts, joint(prompts - SAMPLED, draws)


def _matrix(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    from scipy.sparse import csr_array  # It takes longer to import than a dry run takes.

    return csr_array((values.astype(float), (rows, columns)), shape=shape)
