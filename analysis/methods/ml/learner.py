"""What the tuner asks of a model: predictions for every candidate and target at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.methods.base import Array, SettingError

Candidate = Mapping[str, float]
"""One point of a grid, such as `{"penalty": 0.1}`."""


@dataclass(frozen=True)
class Sample:
    train: Array
    """Predictors, by row and column. Each column has mean zero."""
    targets: Array
    """Standardized targets, by horizon and row."""
    test: Array
    """The rows to predict."""


@dataclass(frozen=True)
class Fit:
    predictions: Array
    """By candidate, horizon and test row."""
    converged: NDArray[np.bool_] | bool = True
    """By candidate and horizon."""


class Learner(Protocol):
    shares_horizons: ClassVar[bool]
    """Whether several horizons cost less together than apart."""

    def fit(self, sample: Sample, grid: Sequence[Candidate], seed: int) -> Fit: ...


def require_counts(least: int, **settings: int) -> None:
    for name, value in settings.items():
        if not isinstance(value, int | np.integer) or value < least:
            raise SettingError(f"{name} must be a whole number from {least}, not {value!r}.")
