"""`robust-ic`: the benchmark plus the mean errors that a pre-shock model made in an episode."""

from dataclasses import replace

import numpy as np

from analysis.methods.arma import UNIT_ROOT, estimate, project
from analysis.methods.arma.model import Arma
from analysis.methods.arma.stationary import on_bound
from analysis.methods.base import Array, Forecast, History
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
    """ŷ(T+h) + ē(h), with ē(h) the mean h-step error over the origins `first` to `last`.

    The errors are those of one model, estimated up to `first` (Stevanovic 2026, after Clements
    and Hendry 1996). The error covariance adds the noise that the correction brings with it.
    """
    sample = Sample.of(history.inflation, start)
    begins, ends = sample.episode(first, last)
    sample.window(begins, ends + horizon)
    before = sample.window(sample.first, begins)
    reference = estimate(before, ar, ma)
    origins = np.arange(sample.position(begins), sample.position(ends) + 1)
    outcomes = sample.values[origins[:, None] + np.arange(1, horizon + 1)]
    correction = (outcomes - reference.forecasts_from(sample.values, origins, horizon)).mean(axis=0)

    base = project(estimate(sample, ar, ma), sample, horizon)
    assert base.error_covariance is not None
    doubts = [f"Fit on {before}: {UNIT_ROOT}"] if on_bound(reference.ar) else []
    return replace(
        base,
        path=base.path + correction,
        flags=(*base.flags, *doubts),
        details={**base.details, "correction": float(correction.mean()), "origins": len(origins)},
        weights=None,
        error_covariance=base.error_covariance + _noise(reference, len(origins), horizon),
    )


def _noise(model: Arma, origins: int, horizon: int) -> Array:
    """Covariance of the errors averaged over consecutive origins, which share their shocks."""
    single = model.error_loadings(horizon)
    loadings = np.zeros((horizon, horizon + origins - 1))
    for origin in range(origins):
        loadings[:, origin : origin + horizon] += single / origins
    return loadings @ loadings.T
