"""`similarity`: the ARMA model of one past episode, applied to today."""

from analysis.methods.arma import estimate, project
from analysis.methods.base import Forecast, History
from analysis.methods.sample import SAMPLE_START, Sample, month, month_range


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
    begins, ends = month_range(first, last)
    sample = Sample.of(history.inflation, str(min(begins, month(start, "start"))))
    episode = sample.window(begins, ends)
    weights = sample.periods.isin(episode.periods).astype(float)
    return project(estimate(episode, ar, ma), sample, horizon, weights, window=str(episode))
