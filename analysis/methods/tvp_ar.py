"""`tvp-ar`: an autoregression whose coefficients start to drift at a suspected break."""

import numpy as np
import pandas as pd

from analysis.methods.arma import check_orders
from analysis.methods.arma.model import Arma, design
from analysis.methods.base import Array, CannotForecastError, Forecast, History, SettingError
from analysis.methods.sample import SAMPLE_START, Sample

BREAK_MONTH = "2020-01"
DRIFT = 0.01
LAGS = 4


def forecast(
    history: History,
    horizon: int,
    *,
    break_month: str = BREAK_MONTH,
    drift: float = DRIFT,
    ar: int = LAGS,
    start: str = SAMPLE_START,
) -> Forecast:
    """y(t) = x(t)′β(t) + e(t) with β(t) = β(t−1) + η(t), iterated at the last filtered β.

    Var η is `drift` × I from `break_month` on and zero before. Var e is that of least squares
    before the break. A history that ends before the break gets the least-squares forecast.
    A few large shocks can make β explosive, and the last stationary β is then used instead.
    """
    sample = Sample.of(history.inflation, start)
    models, one_step = _filter(sample, break_month, drift, ar)
    stationary = [i for i, each in enumerate(models) if _largest_root(each) < 1]
    model = models[used := max(stationary, default=0)]
    flags = []
    if age := len(one_step) - used:
        dated = sample.last - age
        flags.append(f"The latest coefficients are explosive, so those of {dated} are used.")
    if not stationary:
        flags.append(f"The model is explosive before its break (root {_largest_root(model):.2f}).")
    return Forecast(
        path=pd.Series(model.forecast(sample.values, horizon), history.months_ahead(horizon)),
        flags=tuple(flags),
        details={
            "alpha": model.intercept,
            "persistence": sum(model.ar),
            f"{sample.unit}s_since_break": len(one_step),
        },
    )


def one_step_forecasts(
    history: History,
    *,
    break_month: str = BREAK_MONTH,
    drift: float = DRIFT,
    ar: int = LAGS,
    start: str = SAMPLE_START,
) -> pd.Series:
    """For each period from the break on, its forecast from the period before.

    The filter sees each outcome before the next forecast, so this evaluates the model. It is
    not a forecast from one origin.
    """
    return _filter(Sample.of(history.inflation, start), break_month, drift, ar)[1]


def _filter(
    sample: Sample, break_month: str, drift: float, ar: int
) -> tuple[list[Arma], pd.Series]:
    """The Kalman filter's models, at the break and after each period, and its one-step forecasts.

    From a diffuse start it equals least squares until the break.
    """
    if not 0 <= drift < np.inf:
        raise SettingError(f"drift must be a variance of zero or more, not {drift}.")
    breaks = min(sample.period(break_month, "break_month"), sample.last + 1)
    if breaks <= sample.first:
        raise CannotForecastError(f"It needs data from before its break, {breaks}.")
    check_orders(sample.window(sample.first, breaks - 1), ar, 0)
    rows = design(sample.values, ar)
    stable = sample.position(breaks) - ar
    x, y = rows[:-1].T, rows[-1]
    beta, covariance, variance = _least_squares(x[:stable], y[:stable])

    predictions, betas = np.empty(len(y) - stable), [beta]
    for step, (regressors, outcome) in enumerate(zip(x[stable:], y[stable:], strict=True)):
        covariance = covariance + drift * np.eye(ar + 1)
        spread = covariance @ regressors
        gain = spread / (regressors @ spread + variance)
        predictions[step] = regressors @ beta
        beta = beta + gain * (outcome - predictions[step])
        covariance = covariance - np.outer(gain, spread)
        betas.append(beta)
    models = [Arma(float(each[0]), tuple(each[1:].tolist())) for each in betas]
    return models, pd.Series(predictions, sample.periods[stable + ar :])


def _largest_root(model: Arma) -> float:
    return float(np.abs(np.roots([1.0, *np.negative(model.ar)])).max(initial=0))


def _least_squares(x: Array, y: Array) -> tuple[Array, Array, float]:
    beta, squares, rank, _ = np.linalg.lstsq(x, y)
    if rank < x.shape[1]:
        raise CannotForecastError("The lags are collinear before the break.")
    variance = float(squares[0] / (len(y) - rank))
    return beta.astype(float), variance * np.linalg.inv(x.T @ x), variance
