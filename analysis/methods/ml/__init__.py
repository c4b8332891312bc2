"""Five machine-learning forecasts from the whole panel, and their grids."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from analysis.methods.base import Forecast, History, SettingError
from analysis.methods.ml.forest import Forest
from analysis.methods.ml.learner import Candidate, require_counts
from analysis.methods.ml.linear import ElasticNet, Ridge
from analysis.methods.ml.network import Network
from analysis.methods.ml.tuning import Design, direct_forecast

Axis = float | Sequence[float] | str
"""The values to try for one setting: a number, several, or "1,10" from the command line."""

# Each grid starts with its simplest model, which wins a tie.
RIDGE_PENALTIES = tuple(np.geomspace(100, 0.01, 21).tolist())
L1_PENALTIES = tuple(np.geomspace(1, 0.01, 21).tolist())
L1_RATIOS = (0.9, 0.5, 0.1)
DEPTHS = (2, 4, 6, 12)
SPLIT_SIZES = (40, 20, 10)
NETWORK_PENALTIES = (2.0, 1.0, 0.5, 0.25, 0.125)

L1_STEPS = 10_000
TREES = 100
TUNING_TREES = 40
PREDICTOR_SHARE = 0.1
UNITS = 8
STARTS = 5
NETWORK_STEPS = 500


def ridge(
    history: History,
    horizon: int,
    *,
    penalties: Axis = RIDGE_PENALTIES,
    start: str = Design.start,
    lags: int = Design.lags,
    components: int = Design.components,
    folds: int = Design.folds,
    seed: int = Design.seed,
) -> Forecast:
    """Ridge regression."""
    design = Design(start, lags, components, folds, seed)
    return direct_forecast(history, horizon, design, _grid(penalty=penalties), Ridge())


def lasso(
    history: History,
    horizon: int,
    *,
    penalties: Axis = L1_PENALTIES,
    max_steps: int = L1_STEPS,
    start: str = Design.start,
    lags: int = Design.lags,
    components: int = Design.components,
    folds: int = Design.folds,
    seed: int = Design.seed,
) -> Forecast:
    """The lasso."""
    require_counts(1, max_steps=max_steps)
    grid = _grid(penalty=penalties)
    design = Design(start, lags, components, folds, seed)
    return direct_forecast(history, horizon, design, grid, ElasticNet(max_steps))


def elastic_net(
    history: History,
    horizon: int,
    *,
    penalties: Axis = L1_PENALTIES,
    l1_ratios: Axis = L1_RATIOS,
    max_steps: int = L1_STEPS,
    start: str = Design.start,
    lags: int = Design.lags,
    components: int = Design.components,
    folds: int = Design.folds,
    seed: int = Design.seed,
) -> Forecast:
    """The elastic net. `penalties` weigh the lasso term, and `l1_ratios` are its share."""
    require_counts(1, max_steps=max_steps)
    grid = _grid(penalty=penalties, l1_ratio=l1_ratios)
    if any(candidate["l1_ratio"] > 1 for candidate in grid):
        raise SettingError("An l1_ratio must be at most 1.")
    design = Design(start, lags, components, folds, seed)
    return direct_forecast(history, horizon, design, grid, ElasticNet(max_steps))


def random_forest(
    history: History,
    horizon: int,
    *,
    depths: Axis = DEPTHS,
    split_sizes: Axis = SPLIT_SIZES,
    trees: int = TREES,
    tuning_trees: int = TUNING_TREES,
    predictor_share: float = PREDICTOR_SHARE,
    start: str = Design.start,
    lags: int = Design.lags,
    components: int = Design.components,
    folds: int = Design.folds,
    seed: int = Design.seed,
) -> Forecast:
    """A random forest. Each split looks at `predictor_share` of the predictors."""
    grid = _grid(depth=depths, split_size=split_sizes)
    require_counts(1, trees=trees, tuning_trees=tuning_trees)
    if any(value % 1 for candidate in grid for value in candidate.values()):
        raise SettingError("depths and split_sizes must be whole numbers.")
    if not 0 < predictor_share <= 1:
        raise SettingError("predictor_share must be above 0 and at most 1.")
    design = Design(start, lags, components, folds, seed)
    forests = Forest(tuning_trees, predictor_share), Forest(trees, predictor_share)
    return direct_forecast(history, horizon, design, grid, *forests)


def neural_net(
    history: History,
    horizon: int,
    *,
    penalties: Axis = NETWORK_PENALTIES,
    units: int = UNITS,
    starts: int = STARTS,
    max_steps: int = NETWORK_STEPS,
    start: str = Design.start,
    lags: int = Design.lags,
    components: int = Design.components,
    folds: int = Design.folds,
    seed: int = Design.seed,
) -> Forecast:
    """A feedforward network with one hidden layer, averaged over `starts` random starts."""
    require_counts(1, units=units, starts=starts, max_steps=max_steps)
    grid = _grid(penalty=penalties)
    design = Design(start, lags, components, folds, seed)
    networks = Network(units, max_steps), Network(units, max_steps, starts)
    return direct_forecast(history, horizon, design, grid, *networks)


def _grid(**axes: Axis) -> list[Candidate]:
    """Every combination of the axes' values."""
    values = [_numbers(name, axis) for name, axis in axes.items()]
    return [dict(zip(axes, point, strict=True)) for point in product(*values)]


def _numbers(name: str, axis: Axis) -> list[float]:
    with suppress(ValueError):
        values = np.array(axis.split(",") if isinstance(axis, str) else axis, dtype=float).ravel()
        if values.size and np.all((values > 0) & np.isfinite(values)):
            return [float(value) for value in values]
    raise SettingError(f"The {name} grid must be positive numbers, such as 1,10, not {axis!r}.")
