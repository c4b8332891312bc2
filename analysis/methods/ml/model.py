"""What the five models have in common. Each is a class that holds its settings and its fit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np

from analysis.methods.base import Array, SettingError
from analysis.methods.sample import SAMPLE_START

Values = float | Sequence[float] | str
"""The values to try for one setting: a number, several, or "1,10" from the command line."""
Grid = Sequence[Mapping[str, float]]
"""The candidates, such as `{"penalty": 0.1}`. The simplest comes first, and wins a tie."""


class Rows(NamedTuple):
    """Centred predictors by row and column, and standardized targets by horizon and row."""

    train: Array
    targets: Array
    test: Array


class Fit(NamedTuple):
    """Predictions by candidate, horizon and test row, and convergence by the first two."""

    predictions: Array
    converged: np.ndarray | bool = True


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """The settings that every model takes."""

    start: str = SAMPLE_START
    lags: int = 4
    components: int = 8
    folds: int = 5
    seed: int = 0
    shares_horizons: ClassVar[bool] = False
    """Whether several horizons cost less together than apart. If not, `fit` gets one at a time."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.type is int):
            require_count(name, getattr(self, name), 0 if name in ("components", "seed") else 1)

    def seed_for(self, horizon: int) -> int:
        """Each horizon has its own draws, so that their noise averages out over a year."""
        return int(np.random.SeedSequence([self.seed, horizon]).generate_state(1)[0])

    @abstractmethod
    def grid(self) -> Grid:
        """The candidates that cross-validation chooses among."""

    @abstractmethod
    def fit(self, rows: Rows, grid: Grid, seed: int, final: bool) -> Fit:
        """Predict with every candidate. The `final` fit is worth a larger ensemble."""


def combinations(**axes: Values) -> Grid:
    """A candidate for every combination of the values."""
    values = [_numbers(name, axis) for name, axis in axes.items()]
    return [dict(zip(axes, point, strict=True)) for point in product(*values)]


def require_count(name: str, value: int, least: int = 1) -> None:
    """Refuse a setting that is not a whole number from `least`."""
    if not isinstance(value, int | np.integer) or value < least:
        raise SettingError(f"{name} must be a whole number from {least}, not {value!r}.")


def _numbers(name: str, axis: Values) -> list[float]:
    with suppress(ValueError):
        values = np.array(axis.split(",") if isinstance(axis, str) else axis, dtype=float).ravel()
        if values.size and np.all((values > 0) & np.isfinite(values)):
            return [float(value) for value in values]
    raise SettingError(f"The {name} grid must be positive numbers, such as 1,10, not {axis!r}.")
