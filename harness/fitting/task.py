"""One vintage's forecasts. This is the part that runs on workers, which need no data files."""

from dataclasses import dataclass, field

from analysis.methods.base import CannotForecastError, Forecast, History
from analysis.scoring.evaluation import standard_errors
from harness.fits import checked_forecast
from harness.method_settings import Settings


@dataclass(frozen=True)
class Task:
    """The methods to fit on one series at one vintage, each with its settings."""

    series: str
    vintage: str
    history: History
    steps: int
    """How many periods to forecast after the last one of the history."""
    methods: Settings


@dataclass(frozen=True)
class Fit:
    """What is kept of one method's forecast from one vintage, in JSON's types."""

    method: str
    series: str
    vintage: str
    origin: str = ""
    """The last period that the method saw. Empty if the vintage had no data for it."""
    path: list[float] = field(default_factory=list)
    se: list[float] = field(default_factory=list)
    """Of each period and then of their mean. Empty for a method without intervals."""
    flags: list[str] = field(default_factory=list)
    details: dict[str, float | str] = field(default_factory=dict)
    failure: str = ""
    """Why there is no path."""


def forecast_all(task: Task) -> tuple[dict[str, Forecast], dict[str, str]]:
    """The whole forecast of each method that can run, and the reason of each that cannot."""
    forecasts, failures = {}, {}
    for name, settings in task.methods.items():
        try:
            forecasts[name] = checked_forecast(name, task.history, task.steps, settings)
        except CannotForecastError as error:
            failures[name] = str(error) or "It gave no reason."
    return forecasts, failures


def fit_all(task: Task) -> list[Fit]:
    """`forecast_all`, in a form that is small enough to send and to keep for many vintages."""
    forecasts, failures = forecast_all(task)
    place = task.series, task.vintage, str(task.history.origin)
    fits = [Fit(name, *place, failure=reason) for name, reason in failures.items()]
    for name, forecast in forecasts.items():
        path = [float(value) for value in forecast.path.to_numpy()]
        se = []
        if forecast.error_covariance is not None:
            single, of_mean = standard_errors(forecast.error_covariance.to_numpy())
            se = [*single.tolist(), of_mean]
        details = {k: v if isinstance(v, str) else float(v) for k, v in forecast.details.items()}
        flags = [*task.history.flags, *forecast.flags]
        fits.append(Fit(name, *place, path, se, flags, details))
    return fits
