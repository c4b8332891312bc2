"""One vintage's forecasts. This is the part that runs on workers, which need no data files."""

from dataclasses import dataclass, field

import numpy as np

from analysis.evaluation import standard_errors
from analysis.methods.base import CannotForecastError, Forecast, History, SettingError
from harness.errors import InputError
from harness.fits import cached_forecast
from harness.method_settings import Settings


@dataclass(frozen=True)
class Fit:
    """What a backtest keeps of one method's forecast from one vintage, in JSON's types."""

    method: str
    vintage: str
    origin: str = ""
    path: list[float] = field(default_factory=list)
    se: list[float] = field(default_factory=list)
    """Of each month and then of their mean. Empty for a method without intervals."""
    flags: list[str] = field(default_factory=list)
    details: dict[str, float | str] = field(default_factory=dict)
    failure: str = ""
    """Why there is no path."""


@dataclass(frozen=True)
class Task:
    vintage: str
    history: History
    horizon: int
    methods: Settings


def fit_all(task: Task) -> list[Fit]:
    return [_fit(name, task) for name in task.methods]


def _fit(name: str, task: Task) -> Fit:
    origin = str(task.history.origin)
    try:
        forecast = cached_forecast(name, task.history, task.horizon, **task.methods[name])
        path = _checked_path(forecast, task)
    except CannotForecastError as error:
        return Fit(name, task.vintage, origin, failure=str(error) or "It gave no reason.")
    except SettingError as error:
        raise InputError(f"{name}: {error}") from None
    se = []
    if forecast.error_covariance is not None:
        monthly, of_mean = standard_errors(forecast.error_covariance.to_numpy())
        se = [*monthly.tolist(), of_mean]
    details = {k: v if isinstance(v, str) else float(v) for k, v in forecast.details.items()}
    return Fit(name, task.vintage, origin, path, se, list(forecast.flags), details)


def _checked_path(forecast: Forecast, task: Task) -> list[float]:
    """A plug-in's path for other months would be scored against the wrong outcomes."""
    if not forecast.path.index.equals(task.history.months_ahead(task.horizon)):
        raise CannotForecastError(f"Its path is not the {task.horizon} months after the origin.")
    values = forecast.path.to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise CannotForecastError("Its path has missing or infinite values.")
    return [float(value) for value in values]
