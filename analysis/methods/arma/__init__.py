"""`arma`: the benchmark, estimated on the whole sample, and the steps its variants share."""

import numpy as np
import pandas as pd

from analysis.methods.arma.fit import fit_arma
from analysis.methods.arma.model import Arma
from analysis.methods.arma.stationary import on_bound
from analysis.methods.base import Array, Forecast, History, SettingError
from analysis.methods.sample import SAMPLE_START, Sample

UNIT_ROOT = "The fit has a unit root: the path carries on the recent level and drift, without end."


def forecast(
    history: History, horizon: int, *, ar: int = 1, ma: int = 1, start: str = SAMPLE_START
) -> Forecast:
    """Iterate y(t) = α + ρ y(t−1) + θ e(t−1) + e(t), with every period weighted alike."""
    sample = Sample.of(history.inflation, start)
    return project(estimate(sample, ar, ma), sample, horizon)


def check_orders(sample: Sample, ar: int, ma: int) -> None:
    """Refuse orders that are out of range, or too high for the sample."""
    if not 1 <= ar <= 12 or ma not in (0, 1):
        raise SettingError(f"ar must be from 1 to 12 and ma 0 or 1, not {ar} and {ma}.")
    sample.require(max(sample.fewest, 4 * ar))


def estimate(sample: Sample, ar: int, ma: int, weights: Array | None = None) -> Arma:
    """The ARMA(`ar`, `ma`) model of a sample that is long enough for it."""
    check_orders(sample, ar, ma)
    return fit_arma(sample.values, weights, ar=ar, ma=ma)


def project(
    model: Arma, sample: Sample, horizon: int, weights: Array | None = None, **details: float | str
) -> Forecast:
    """The model's forecast from the end of `sample`, whose last residual it filters in full."""
    ahead = pd.period_range(sample.last + 1, periods=horizon)
    weights = np.ones(len(sample.values)) if weights is None else weights
    loadings = model.error_loadings(horizon)
    parameters: dict[str, float | str] = {
        "alpha": model.intercept,
        **{f"rho{lag if lag > 1 else ''}": slope for lag, slope in enumerate(model.ar, start=1)},
        "theta": model.ma,
        "sigma": model.variance**0.5,
        "likelihood": "exact" if model.exact else "conditional",
    }
    return Forecast(
        path=pd.Series(model.forecast(sample.values, horizon), ahead, copy=False),
        flags=(UNIT_ROOT,) if on_bound(model.ar) else (),
        details={**parameters, **details},
        weights=pd.Series(weights / weights.sum(), sample.periods, copy=False),
        error_covariance=pd.DataFrame(loadings @ loadings.T, ahead, ahead, copy=False),
    )
