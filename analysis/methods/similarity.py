"""`similarity`: the ARMA model of one past episode, applied to today."""

from analysis.methods.arma import estimate, project
from analysis.methods.base import Forecast, History
from analysis.methods.sample import SAMPLE_START, Sample


def forecast(
    history: History,
    horizon: int,
    *,
    first: str = "1973-01",
    last: str = "1980-12",
    ar: int = 1,
    ma: int = 1,
    start: str = SAMPLE_START,
) -> Forecast:
    """Estimate on `first` to `last` alone, and forecast from the origin (Stevanovic 2026)."""
    whole = Sample.of(history.inflation)
    begins, ends = whole.episode(first, last)
    sample = Sample.of(history.inflation, str(min(begins, whole.period(start, "start"))))
    episode = sample.window(begins, ends)
    weights = sample.periods.isin(episode.periods).astype(float)
    return project(estimate(episode, ar, ma), sample, horizon, weights, window=str(episode))
