"""One vintage's forecasts. This is the part that runs on workers, which need no data files."""

from dataclasses import dataclass, field

from analysis.methods.base import CannotForecastError, History
from analysis.scoring.evaluation import standard_errors
from harness.fits import checked_forecast
from harness.method_settings import Settings


@dataclass(frozen=True)
class Fit:
    """What a backtest keeps of one method's forecast from one vintage, in JSON's types."""

    method: str
    series: str
    vintage: str
    origin: str = ""
    path: list[float] = field(default_factory=list)
    se: list[float] = field(default_factory=list)
    """Of each period and then of their mean. Empty for a method without intervals."""
    flags: list[str] = field(default_factory=list)
    details: dict[str, float | str] = field(default_factory=dict)
    failure: str = ""
    """Why there is no path."""


@dataclass(frozen=True)
class Task:
    """The methods to fit on one series at one vintage, each with its settings."""

    series: str
    vintage: str
    history: History
    horizon: int
    methods: Settings


def fit_all(task: Task) -> list[Fit]:
    """A fit for each of the task's methods. One that cannot run has its `failure`."""
    return [_fit(name, task) for name in task.methods]


def _fit(name: str, task: Task) -> Fit:
    origin = str(task.history.origin)
    try:
        forecast = checked_forecast(name, task.history, task.horizon, task.methods[name])
    except CannotForecastError as error:
        return Fit(
            name, task.series, task.vintage, origin, failure=str(error) or "It gave no reason."
        )
    path = [float(value) for value in forecast.path.to_numpy()]
    se = []
    if forecast.error_covariance is not None:
        single, of_mean = standard_errors(forecast.error_covariance.to_numpy())
        se = [*single.tolist(), of_mean]
    details = {k: v if isinstance(v, str) else float(v) for k, v in forecast.details.items()}
    return Fit(name, task.series, task.vintage, origin, path, se, list(forecast.flags), details)
