"""`similarity`: the ARMA model of one past episode, applied to today."""

import numpy as np

from analysis.methods.arma import estimate, project
from analysis.methods.base import Forecast, History
from analysis.methods.sample import SAMPLE_START, Sample, month_name, month_number, month_range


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
    sample = Sample.of(history.inflation, month_name(min(begins, month_number(start, "start"))))
    episode = sample.window(begins, ends)
    weights = np.zeros(len(sample.values))
    weights[begins - sample.first : ends - sample.first + 1] = 1
    return project(estimate(episode, ar, ma), sample, horizon, weights, window=episode.span)
