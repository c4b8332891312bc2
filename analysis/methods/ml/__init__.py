"""Five machine-learning forecasts from the whole panel, and their grids."""

from collections.abc import Sequence
from itertools import product
from typing import TypedDict, Unpack

import numpy as np

from analysis.methods.base import CannotForecastError, Forecast, History
from analysis.methods.ml.forest import Forest
from analysis.methods.ml.learner import Candidate, require_counts
from analysis.methods.ml.linear import ElasticNet, Ridge
from analysis.methods.ml.network import Network
from analysis.methods.ml.tuning import direct_forecast

# Each grid starts with its simplest model, which wins a tie.
RIDGE_PENALTIES = tuple(np.geomspace(1e5, 1e1, 21).tolist())
L1_PENALTIES = tuple(np.geomspace(1, 0.01, 21).tolist())
L1_RATIOS = (0.9, 0.5, 0.1)
DEPTHS = (2, 4, 6, 12)
SPLIT_SIZES = (40, 20, 10)
NETWORK_PENALTIES = (300, 100, 30)

L1_STEPS = 10_000
TREES = 100
PREDICTOR_SHARE = 0.1
UNITS = 8
NETWORK_STEPS = 500


class Design(TypedDict, total=False):
    """The settings that all five take. `direct_forecast` has their defaults."""

    lags: int
    components: int
    folds: int
    seed: int


def ridge(
    history: History,
    horizon: int,
    *,
    penalties: Sequence[float] = RIDGE_PENALTIES,
    **design: Unpack[Design],
) -> Forecast:
    """Ridge regression."""
    return direct_forecast(Ridge(), _grid(penalty=penalties), history, horizon, **design)


def lasso(
    history: History,
    horizon: int,
    *,
    penalties: Sequence[float] = L1_PENALTIES,
    max_steps: int = L1_STEPS,
    **design: Unpack[Design],
) -> Forecast:
    """The lasso."""
    require_counts(1, max_steps=max_steps)
    grid = _grid(penalty=penalties)
    return direct_forecast(ElasticNet(max_steps), grid, history, horizon, **design)


def elastic_net(
    history: History,
    horizon: int,
    *,
    penalties: Sequence[float] = L1_PENALTIES,
    l1_ratios: Sequence[float] = L1_RATIOS,
    max_steps: int = L1_STEPS,
    **design: Unpack[Design],
) -> Forecast:
    """The elastic net. `penalties` weigh the lasso term, and `l1_ratios` are its share."""
    require_counts(1, max_steps=max_steps)
    grid = _grid(penalty=penalties, l1_ratio=l1_ratios)
    if any(candidate["l1_ratio"] > 1 for candidate in grid):
        raise CannotForecastError("An l1_ratio must be at most 1.")
    return direct_forecast(ElasticNet(max_steps), grid, history, horizon, **design)


def random_forest(
    history: History,
    horizon: int,
    *,
    depths: Sequence[int] = DEPTHS,
    split_sizes: Sequence[int] = SPLIT_SIZES,
    trees: int = TREES,
    predictor_share: float = PREDICTOR_SHARE,
    **design: Unpack[Design],
) -> Forecast:
    """A random forest. Each split looks at `predictor_share` of the predictors."""
    grid = _grid(depth=depths, split_size=split_sizes)
    require_counts(1, trees=trees)
    if not 0 < predictor_share <= 1:
        raise CannotForecastError("predictor_share must be above 0 and at most 1.")
    return direct_forecast(Forest(trees, predictor_share), grid, history, horizon, **design)


def neural_net(
    history: History,
    horizon: int,
    *,
    penalties: Sequence[float] = NETWORK_PENALTIES,
    units: int = UNITS,
    max_steps: int = NETWORK_STEPS,
    **design: Unpack[Design],
) -> Forecast:
    """A feedforward network with one hidden layer."""
    require_counts(1, units=units, max_steps=max_steps)
    grid = _grid(penalty=penalties)
    return direct_forecast(Network(units, max_steps), grid, history, horizon, **design)


def _grid(**axes: Sequence[float]) -> list[Candidate]:
    """Every combination of the axes' values. A single number is an axis of one."""
    values = {name: np.atleast_1d(axis).tolist() for name, axis in axes.items()}
    for name, axis in values.items():
        if not axis or not all(isinstance(v, int | float) and 0 < v < np.inf for v in axis):
            raise CannotForecastError(f"The {name} grid must hold one or more positive numbers.")
    return [dict(zip(values, point, strict=True)) for point in product(*values.values())]
