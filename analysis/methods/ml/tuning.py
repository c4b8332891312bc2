"""Direct forecasts: for each horizon, tune on expanding folds, then fit on the whole history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import product
from math import ceil

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from analysis.methods.base import Array, CannotForecastError, Forecast, History
from analysis.methods.ml.learner import Candidate, Fit, Learner, Sample, require_counts
from analysis.methods.ml.predictors import Predictors
from analysis.methods.sample import SAMPLE_START

BLOCK = 12
"""Horizons 1 to 12 share their folds, as do 13 to 24, and so on."""
SHORTEST_FOLD = 12
NARROW_PANEL = 50


@dataclass(frozen=True)
class Design:
    """The settings that all five models take."""

    start: str = SAMPLE_START
    lags: int = 4
    components: int = 8
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        require_counts(1, lags=self.lags, folds=self.folds)
        require_counts(0, components=self.components, seed=self.seed)

    def seed_for(self, horizon: int) -> int:
        """Each horizon has its own draws, so that their noise averages out over a year."""
        return int(np.random.SeedSequence([self.seed, horizon]).generate_state(1)[0])


@dataclass(frozen=True)
class Fold:
    training_rows: int
    validation: slice


def expanding_folds(rows: int, horizon: int, folds: int) -> list[Fold]:
    """Equal validation blocks, each trained only on targets that are known at its first origin."""
    reach = BLOCK * ceil(horizon / BLOCK)
    end = rows - reach
    size = (end - reach) // (folds + 1)
    if size < SHORTEST_FOLD:
        needed = (folds + 1) * SHORTEST_FOLD + 2 * reach
        raise CannotForecastError(
            f"It needs {needed} months with all their lags for {folds} folds at horizon {horizon}, "
            f"and the sample has {max(rows, 0)}."
        )
    starts = range(end - folds * size, end, size)
    return [Fold(start - reach + 1, slice(start, start + size)) for start in starts]


def direct_forecast(
    history: History,
    horizon: int,
    design: Design,
    grid: Sequence[Candidate],
    learner: Learner,
    final: Learner | None = None,
) -> Forecast:
    """y(t+h) = f(Z(t)) + e(t+h), with its own f and settings for each h up to `horizon`.

    `final` makes the forecast in `learner`'s place, where a larger ensemble is worth its cost.
    """
    require_counts(1, horizon=horizon)
    predictors = Predictors.from_history(history, design.start, design.lags, design.components)
    expanding_folds(predictors.rows, horizon, design.folds)  # Refuse before any fitting.
    blocks = _batches(range(1, horizon + 1), BLOCK)
    scores = [cross_validate(learner, grid, predictors, block, design) for block in blocks]
    errors, settled = (np.hstack(parts) for parts in zip(*scores, strict=True))
    chosen = errors.argmin(axis=0)

    matrix = _matrix(predictors, predictors.rows)
    fits = Parallel()(
        delayed(_fit)(
            final or learner,
            [grid[best]],
            matrix,
            predictors.targets(h)[None],
            slice(-1, None),
            design.seed_for(h),
        )
        for h, best in enumerate(chosen, start=1)
    )
    path = pd.Series([fit.predictions.item() for fit in fits], history.months_ahead(horizon))
    if not np.isfinite(path).all():
        raise CannotForecastError("The fit gave no finite forecast.")
    doubtful = [
        str(step + 1)
        for step, (best, fit) in enumerate(zip(chosen, fits, strict=True))
        if not (settled[best, step] and np.all(fit.converged))
    ]
    flags = [f"The fit did not converge at horizon {', '.join(doubtful)}."] if doubtful else []
    if (series := predictors.panel.shape[1]) < NARROW_PANEL:
        flags.append(f"The panel has only {series} series, where FRED-MD has over 100.")
    details: dict[str, float | str] = {
        "cv_rmse": float(np.sqrt(errors.min(axis=0).mean())),
        "cv_rmse_by_horizon": " ".join(f"{error:.3f}" for error in np.sqrt(errors.min(axis=0))),
        "predictors": matrix.shape[1],
        **{name: " ".join(f"{grid[best][name]:.3g}" for best in chosen) for name in grid[0]},
    }
    return Forecast(path, tuple(flags), details)


def cross_validate(
    learner: Learner,
    grid: Sequence[Candidate],
    predictors: Predictors,
    horizons: range,
    design: Design,
) -> tuple[Array, NDArray[np.bool_]]:
    """Mean squared error, and whether all folds converged, by candidate and horizon."""
    splits = expanding_folds(predictors.rows, horizons[-1], design.folds)
    matrices = [_matrix(predictors, fold.training_rows) for fold in splits]
    targets = np.array([predictors.targets(h)[: splits[-1].validation.stop] for h in horizons])
    groups = _batches(range(len(horizons)), BLOCK if learner.shares_horizons else 1)
    # The longest folds go first, so that no worker is left with one at the end.
    tasks = list(product(reversed(list(zip(splits, matrices, strict=True))), groups))
    fits = Parallel()(
        delayed(_fit)(
            learner,
            grid,
            matrix,
            targets[group, : fold.training_rows],
            fold.validation,
            design.seed_for(horizons[group[0]]),
        )
        for (fold, matrix), group in tasks
    )
    errors = np.zeros((len(grid), len(horizons)))
    converged = np.ones_like(errors, dtype=bool)
    for ((fold, _), group), fit in zip(tasks, fits, strict=True):
        errors[:, group] += np.mean((fit.predictions - targets[group, fold.validation]) ** 2, -1)
        converged[:, group] &= fit.converged
    return errors / design.folds, converged


def _fit(
    learner: Learner,
    grid: Sequence[Candidate],
    matrix: Array,
    targets: Array,
    test: slice,
    seed: int,
) -> Fit:
    """Train on the rows that `targets` covers. Predictions are in the targets' own units."""
    train = matrix[: targets.shape[1]]
    centre = train.mean(axis=0)
    mean, spread = targets.mean(axis=1, keepdims=True), targets.std(axis=1, keepdims=True)
    spread[spread == 0] = 1
    sample = Sample(train - centre, (targets - mean) / spread, matrix[test] - centre)
    with _thread_pools().limit(limits=1):
        fit = learner.fit(sample, grid, seed)
    return Fit(mean + spread * fit.predictions, fit.converged)


def _matrix(predictors: Predictors, training_rows: int) -> Array:
    with _thread_pools().limit(limits=1):
        return predictors.matrix(training_rows)


@cache
def _thread_pools() -> ThreadpoolController:
    """BLAS rounds differently on different numbers of threads, so all work here runs on one."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which is seen only once loaded.
    return ThreadpoolController()


def _batches(items: range, size: int) -> Iterator[range]:
    return (items[start : start + size] for start in range(0, len(items), size))
