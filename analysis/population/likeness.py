"""How far a model's answers are from real ones, and what a plain regression would have reached."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.inference.welch import ROUNDING
from analysis.population.estimate import Codes, Estimate, Floats
from analysis.population.sample import Sample
from analysis.quantiles import WeightedQuantiles

FEWEST_FOR_REGRESSION = 20
_FOLDS = 10
_FEW_VALUES = 10
_MOST_INDICATORS = 60
_PENALTIES = np.logspace(-4, 2, 13)


def wasserstein(model: Floats, human: Floats, weights: Floats) -> float:
    """The area between two distribution functions, in the answers' unit. Weights add up to one.

    >>> wasserstein(np.array([2.0, 2.0]), np.array([1.0, 3.0]), np.array([0.5, 0.5]))
    1.0
    """
    values = np.concatenate([model, human])
    order = values.argsort()
    apart = np.concatenate([weights, -weights])[order].cumsum()
    return float(abs(apart[:-1]) @ np.diff(values[order]))


def indicators(texts: NDArray[Any], choices: Sequence[str]) -> Floats:
    """A column of zeros and ones for each choice."""
    return np.asarray(texts.astype(object)[:, None] == np.array(choices, object), float)


def correlation(x: Floats, y: Floats, weights: Floats) -> float:
    """Σ cov(x, y) / √(Σ var x × Σ var y) over the columns, with weights that add up to one.

    For one column that is Pearson's. For the `indicators` of choices, it is Gorodkin's (2004).
    """
    x, y = x - weights @ x, y - weights @ y
    spreads = [math.sqrt((weights @ each**2).sum()) for each in (x, y)]
    if not all(spread > ROUNDING for spread in spreads):
        return math.nan
    return float((weights @ (x * y)).sum() / math.prod(spreads))


def spread_difference(sample: Sample, model: Floats, human: Floats) -> Estimate:
    """The model's mean distance from its median, less the people's from theirs.

    That is Brown and Forsythe's (1974) test, paired. A test of variances fails with long tails.
    """
    own, real = (
        abs(values - WeightedQuantiles(values, sample.weights).at(0.5)[0])
        for values in (model, human)
    )
    return sample.mean(own - real)


def predictors(columns: pd.DataFrame) -> Floats:
    """A table of people's traits as the columns of a regression.

    A number enters as a line. A text, a category or a number with at most ten values has an
    indicator for each of its commonest values, and so has a blank.
    """
    parts: list[NDArray[Any]] = [np.empty((len(columns), 0))]
    for _, column in columns.items():
        numbers = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
        if is_line := numbers.count() == column.count() and numbers.std() > ROUNDING:
            parts.append(((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy())
        if not is_line or column.dtype == "category" or column.nunique() <= _FEW_VALUES:
            counts = column.astype(str).value_counts().sort_index()
            common = counts[counts > 1].nlargest(_MOST_INDICATORS).index
            parts.append(indicators(column.astype(str).to_numpy(), list(common)))
        parts.append(column.isna().to_numpy(float))
    found = np.column_stack(parts)
    return np.asarray(found[:, np.ptp(found, axis=0) > 0])


def cross_fitted(x: Floats, y: Floats, weights: Floats, people: Codes, seed: int) -> Floats:
    """For each row, the part of `y` that a regression on `x` predicts without that person.

    `people` are numbered from 0, and dealt at random into ten folds. The constant is left out,
    since the mean of the other folds always errs against a fold's own.
    """
    count = people.max() + 1
    if count < FEWEST_FOR_REGRESSION or not x.shape[1]:
        return np.full(y.shape, np.nan)
    folds = (np.random.default_rng(seed).permutation(count) % _FOLDS)[people]
    x, found = x - x.mean(axis=0), np.empty(y.shape)
    for fold in range(_FOLDS):
        out = folds == fold
        found[out] = x[out] @ _ridge(x[~out], y[~out], weights[~out])
    return found


def reached(predicted: Floats, y: Floats, weights: Floats) -> float:
    """The `correlation` of `cross_fitted` predictions, or 0 if they are worse than none.

    Where there is nothing to find, the other folds' slopes err against a fold's own.
    """
    return float(np.maximum(correlation(predicted, y, weights), 0))


def _ridge(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Weighted slopes, with the penalty that generalized cross-validation chooses."""
    weights = weights / weights.sum()
    x, y = x - weights @ x, y - weights @ y
    variances, axes = np.linalg.eigh((x.T * weights) @ x)
    covariances = axes.T @ (x.T * weights) @ y
    shrunk = variances + _PENALTIES[:, None]
    explained = (2 / shrunk - variances / shrunk**2) @ (covariances**2).sum(axis=1)
    used = ((variances / shrunk).sum(axis=1) + 1) * (weights @ weights)
    errors = ((weights @ y**2).sum() - explained) / np.maximum(1 - used, ROUNDING) ** 2
    return np.asarray(axes @ (covariances / shrunk[errors.argmin()][:, None]))
