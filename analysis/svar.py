"""Demand and supply shocks in a VAR of output and prices, told apart by signs.

    x(t) = c + A1 x(t−1) + ... + Ap x(t−p) + B e(t),    e(t) ~ N(0, I)

x holds the annualized quarterly growth of output and of prices. On impact a demand shock moves both
the same way, and a supply shock opposite ways (Giannone and Primiceri, 2024). Coefficients are
drawn from their posterior under the Jeffreys prior, and B from the rotations of the Cholesky factor
that have those signs, uniformly (Rubio-Ramírez, Waggoner and Zha, 2010).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import invwishart

from analysis.methods.base import CannotForecastError

_DEMAND = 0
_PRICES = 1
_BAND = (0.16, 0.84)


@dataclass(frozen=True)
class Svar:
    """Posterior draws, along the first axis. Variables: output, prices. Shocks: demand, supply."""

    growth: pd.DataFrame
    """All the data, including the quarters after the estimation sample."""
    coefficients: np.ndarray
    """(draw, regressor, variable). The regressors are the constant, then each lag in turn."""
    impact: np.ndarray
    """B: (draw, variable, shock)."""
    lags: int

    def shocks(self) -> np.ndarray:
        """(draw, quarter, shock), for the quarters of `growth` after the first `lags`."""
        regressors, outcomes = _regression(self.growth, self.lags)
        residuals = outcomes - regressors @ self.coefficients
        shocks: np.ndarray = residuals @ np.linalg.inv(self.impact).mT
        return shocks

    def response(self, shocks: np.ndarray) -> np.ndarray:
        """What a path of shocks adds to growth: (draw, quarter, variable)."""
        impulses = shocks @ self.impact.mT
        path = np.zeros(impulses.shape)
        recent = np.zeros((len(path), 1, 2 * self.lags))
        for quarter in range(path.shape[1]):
            path[:, quarter] = impulses[:, quarter] + (recent @ self.coefficients[:, 1:])[:, 0]
            recent = np.concatenate([path[:, [quarter]], recent[..., :-2]], axis=2)
        return path


@dataclass(frozen=True)
class Counterfactual:
    """Inflation with and without some shocks."""

    paths: pd.DataFrame
    """By quarter: `actual` inflation, and the `counterfactual` median with `low` and `high`."""
    peak_reduction: float
    """The actual peak less the counterfactual peak: the median over draws, in points."""
    peak_band: tuple[float, float]
    """Bands hold the middle 68% of the draws."""


def estimate(
    output: pd.Series,
    prices: pd.Series,
    *,
    sample: tuple[str, str] = ("1997Q1", "2019Q4"),
    lags: int = 4,
    draws: int = 20_000,
    seed: int = 0,
) -> Svar:
    """Fit to quarterly levels over `sample`. Its first lags come from the quarters before it."""
    levels = pd.concat({"output": output, "prices": prices}, axis=1).dropna().sort_index()
    if (np.diff(levels.index.astype("int64")) != 1).any() or (levels <= 0).any(axis=None):
        raise CannotForecastError("The SVAR needs positive levels for consecutive quarters.")
    growth = 400 * levels.apply(np.log).diff().iloc[1:]
    growth = growth[growth.index >= pd.Period(sample[0], "Q") - lags]
    x, y = _regression(growth[growth.index <= pd.Period(sample[1], "Q")], lags)
    if len(y) < 3 * x.shape[1]:
        raise CannotForecastError(
            f"The SVAR needs {3 * x.shape[1]} quarters from {sample[0]} to {sample[1]}, "
            f"and has {len(y)}."
        )
    rng = np.random.default_rng(seed)
    least_squares = np.linalg.lstsq(x, y)[0]
    residuals = y - x @ least_squares
    # Σ is inverse Wishart(S, T − k); given Σ, the coefficients are normal with Σ ⊗ (X′X)⁻¹.
    covariances = invwishart.rvs(len(y) - x.shape[1], residuals.T @ residuals, draws, rng)
    cholesky = np.linalg.cholesky(np.reshape(covariances, (draws, 2, 2)))
    noise = rng.standard_normal((draws, *least_squares.shape))
    coefficients = least_squares + np.linalg.cholesky(np.linalg.inv(x.T @ x)) @ noise @ cholesky.mT
    return Svar(growth, coefficients, _signed_impact(cholesky, rng), lags)


def without_demand(
    svar: Svar, first: str = "2021Q2", last: str = "2021Q4", *, quarters: int = 4, after: int = 8
) -> Counterfactual:
    """Inflation had there been no demand shocks from `first` to `last`, all else as it was.

    Inflation is the mean over the latest `quarters`: 4 is year over year, and 1 the annualized
    quarter. Paths run from a year before `first` to `after` quarters past `last`.
    """
    start, end = pd.Period(first, "Q"), pd.Period(last, "Q")
    index = svar.growth.index[svar.lags :]
    if start > end or start - quarters not in index or end not in index:
        raise CannotForecastError(f"The data do not cover {first} to {last} and the year before.")
    removed = svar.shocks() * ((index >= start) & (index <= end))[:, None] * np.eye(2)[_DEMAND]
    shown = (index >= start - 4) & (index <= end + after)
    effect = pd.DataFrame(svar.response(removed[:, shown])[..., _PRICES].T, index[shown])
    actual = svar.growth["prices"].rolling(quarters).mean().loc[effect.index]
    # Before the first row the effect is zero, so short sums are complete.
    summed = effect.cumsum()
    draws = ((summed - summed.shift(quarters, fill_value=0)) / quarters).rsub(actual, axis=0)
    low, median, high = np.quantile(draws, [_BAND[0], 0.5, _BAND[1]], axis=1)
    paths = pd.DataFrame({"actual": actual, "counterfactual": median, "low": low, "high": high})
    since = effect.index >= start
    reduction = actual[since].max() - draws[since].max()
    least, most = np.quantile(reduction, _BAND)
    return Counterfactual(paths, float(reduction.median()), (float(least), float(most)))


def _regression(growth: pd.DataFrame, lags: int) -> tuple[np.ndarray, np.ndarray]:
    lagged = np.hstack([growth.shift(lag).to_numpy() for lag in range(1, lags + 1)])
    return np.insert(lagged, 0, 1, axis=1)[lags:], growth.to_numpy()[lags:]


def _signed_impact(cholesky: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """B = L Q(θ), with columns L (cos θ, sin θ) for demand and L (sin θ, −cos θ) for supply.

    Both raise output for θ in (0, π/2). With φ = atan(L21 / L22), demand raises prices for θ > −φ
    and supply lowers them for θ < π/2 − φ. So θ is drawn from that arc, and no draw is rejected.
    """
    tilt = np.arctan(cholesky[:, 1, 0] / cholesky[:, 1, 1])
    angle = rng.uniform(np.maximum(0, -tilt), np.pi / 2 - np.maximum(0, tilt))
    cos, sin = np.cos(angle), np.sin(angle)
    impact: np.ndarray = cholesky @ np.array([[cos, sin], [sin, -cos]]).transpose(2, 0, 1)
    return impact
