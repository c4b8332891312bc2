"""Direct forecasts: for each horizon, tune on expanding folds, then fit on the whole history."""

from functools import cache
from importlib import import_module
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from analysis.methods.base import Array, CannotForecastError, Forecast, History, Status
from analysis.methods.ml.model import Fit, Grid, Model, Rows, require_count
from analysis.methods.ml.predictors import Predictors
from analysis.transforms import periods_per_year

SHORTEST_FOLD = 12
NARROW_PANEL = 50


def expanding_folds(rows: int, reach: int, folds: int) -> list[tuple[int, slice]]:
    """For each fold, the number of training rows and the rows that it forecasts.

    Training stops `reach` rows early, so that targets up to that horizon were known in time.
    """
    end = rows - reach
    size = (end - reach) // (folds + 1)
    if size < SHORTEST_FOLD:
        raise CannotForecastError(
            f"It needs {(folds + 1) * SHORTEST_FOLD + 2 * reach} periods with all their lags for "
            f"{folds} folds and {reach} steps ahead, and the sample has {max(rows, 0)}."
        )
    return [(at - reach + 1, slice(at, at + size)) for at in range(end - folds * size, end, size)]


def direct_forecast(model: Model, history: History, horizon: int) -> Forecast:
    """y(t+h) = f(Z(t)) + e(t+h), with its own f and candidate for each h (Stevanovic 2026).

    The horizons of the first year ahead share their folds, as do those of the second, and so on.
    """
    require_count("horizon", horizon)
    grid, year, horizons = model.grid(), periods_per_year(history.inflation), range(1, horizon + 1)
    predictors = Predictors.from_history(history, model.start, model.lags, model.components)
    years = [horizons[first : first + year] for first in range(0, horizon, year)]
    folds = [expanding_folds(predictors.rows, each[0] + year - 1, model.folds) for each in years]
    scores = [_cross_validate(model, predictors, *each) for each in zip(years, folds, strict=True)]
    errors, settled = (np.hstack(parts) for parts in zip(*scores, strict=True))
    chosen = dict(zip(horizons, errors.argmin(axis=0), strict=True))

    matrix, origin = _matrix(predictors, predictors.rows), slice(-1, None)
    fits = Parallel()(
        delayed(_fit)(model, [grid[best]], matrix, predictors.targets(h)[None], origin, h, True)
        for h, best in chosen.items()
    )
    path = pd.Series([fit.predictions.item() for fit in fits], history.months_ahead(horizon))
    if not np.isfinite(path).all():
        raise CannotForecastError("The fit gave no finite forecast.")
    sound = [settled[best, h - 1] and np.all(fits[h - 1].converged) for h, best in chosen.items()]
    doubtful = [str(h) for h in horizons if not sound[h - 1]]
    flags = []
    if doubtful:
        flags.append(f"The fit did not converge at step {', '.join(doubtful)} of its path.")
    if (series := predictors.panel.shape[1]) < NARROW_PANEL:
        flags.append(f"The panel has only {series} series, where FRED-MD has over 100.")
    details: dict[str, float | str] = {
        "cv_rmse": float(np.sqrt(errors.min(axis=0).mean())),
        "cv_rmse_by_horizon": " ".join(f"{error:.3f}" for error in np.sqrt(errors.min(axis=0))),
        "predictors": matrix.shape[1],
        **{key: " ".join(f"{grid[best][key]:.3g}" for best in chosen.values()) for key in grid[0]},
    }
    status = Status.NOT_CONVERGED if doubtful else Status.CONVERGED
    return Forecast(path, tuple(flags), details, status=status)


def _cross_validate(
    model: Model, predictors: Predictors, horizons: range, folds: list[tuple[int, slice]]
) -> tuple[Array, np.ndarray]:
    """Mean squared error, and whether all folds converged, by candidate and horizon."""
    grid, matrices = model.grid(), {rows: _matrix(predictors, rows) for rows, _ in folds}
    targets = np.array([predictors.targets(h)[: folds[-1][1].stop] for h in horizons])
    apart = [slice(at, at + 1) for at in range(len(horizons))]
    # The longest folds go first, so that no worker is left with one at the end.
    tasks = list(product(reversed(folds), [slice(None)] if model.shares_horizons else apart))
    fits = Parallel()(
        delayed(_fit)(model, grid, matrices[rows], targets[group, :rows], test, horizons[group][0])
        for (rows, test), group in tasks
    )
    errors = np.zeros((len(grid), len(horizons)))
    converged = np.ones_like(errors, dtype=bool)
    for ((_, test), group), fit in zip(tasks, fits, strict=True):
        errors[:, group] += np.mean((fit.predictions - targets[group, test]) ** 2, -1)
        converged[:, group] &= fit.converged
    return errors / model.folds, converged


def _fit(
    model: Model, grid: Grid, x: Array, y: Array, test: slice, horizon: int, final: bool = False
) -> Fit:
    """Train on the rows of `x` that the targets `y` cover, and predict in the targets' units."""
    train = x[: y.shape[1]]
    centre, mean, spread = train.mean(axis=0), y.mean(1, keepdims=True), y.std(1, keepdims=True)
    spread[spread == 0] = 1
    rows = Rows(train - centre, (y - mean) / spread, x[test] - centre)
    with _thread_pools().limit(limits=1):
        fit = model.fit(rows, grid, model.seed_for(horizon), final)
    return Fit(mean + spread * fit.predictions, fit.converged)


def _matrix(predictors: Predictors, training_rows: int) -> Array:
    with _thread_pools().limit(limits=1):
        return predictors.matrix(training_rows)


@cache
def _thread_pools() -> ThreadpoolController:
    """BLAS rounds differently on different numbers of threads, so all work here runs on one."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which is seen only once loaded.
    return ThreadpoolController()
