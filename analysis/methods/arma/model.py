"""An ARMA(p, q) model with q ≤ 1: its residuals, forecasts and forecast errors.

    y(t) = α + ρ₁ y(t−1) + … + ρₚ y(t−p) + θ e(t−1) + e(t)

Everything conditions on the first p observations, with e = 0 there.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.methods.base import Array


@dataclass(frozen=True)
class Arma:
    """The parameters α, (ρ₁, …, ρₚ) and θ."""

    intercept: float
    ar: tuple[float, ...]
    ma: float = 0.0
    variance: float = 1.0
    """Of the shock e."""
    exact: bool = False
    """Whether it was estimated by exact likelihood, and not by conditional."""

    @property
    def mean(self) -> float:
        """The long-run mean, α / (1 − Σρ)."""
        return self.intercept / (1 - sum(self.ar))

    def residuals(self, y: Array) -> Array:
        """e(t) for each observation of `y`."""
        order = len(self.ar)
        surprises = np.array([-self.intercept, *np.negative(self.ar), 1.0]) @ design(y, order)
        shocks = invert_ma(surprises[None], np.array([self.ma]))[0, 0]
        return np.concatenate([np.zeros(order), shocks])

    def forecast(self, y: Array, horizon: int) -> Array:
        """The `horizon` values expected after the end of `y`."""
        return self.forecasts_from(y, np.array([len(y) - 1]), horizon).ravel()

    def forecasts_from(self, y: Array, origins: NDArray[np.int64], horizon: int) -> Array:
        """A row of forecasts for each origin, a position in `y`. The MA term enters at h = 1."""
        order = len(self.ar)
        values = np.empty((order + horizon, len(origins)))
        values[:order] = y[origins + np.arange(1 - order, 1)[:, None]]
        values[order:] = self.intercept
        if self.ma:
            values[order] += self.ma * self.residuals(y)[origins]
        return self._propagate(values).T

    def error_loadings(self, horizon: int) -> Array:
        """L such that the errors at h = 1, 2, … are L u, with u the standardized shocks to come.

        L[h, j] = σ ψ(h − j), with ψ the impulse response (Hamilton 1994, section 4.2).
        """
        order = len(self.ar)
        shocks = np.eye(horizon) + self.ma * np.eye(horizon, k=-1)
        values = np.concatenate([np.zeros((order, horizon)), shocks])
        return self._propagate(values * self.variance**0.5)

    def _propagate(self, values: Array) -> Array:
        """Add the autoregression to each row after the first p, and return those rows."""
        order = len(self.ar)
        oldest_first = np.array(self.ar[::-1])
        for row in range(order, len(values)):
            values[row] += oldest_first @ values[row - order : row]
        return values[order:]


def design(y: Array, order: int) -> Array:
    """The rows 1, y(t−1), …, y(t−p), y(t), with a column for each t after the first p."""
    rows = np.ones((order + 2, len(y) - order))
    for lag in range(1, order + 1):
        rows[lag] = y[order - lag : -lag]
    rows[-1] = y[order:]
    return rows


def invert_ma(rows: Array, thetas: Array) -> Array:
    """x(t) = row(t) − θ x(t−1) from x = 0, with shape (θ, row, t).

    `rows` is (row, t), or (θ, row, t) to give each θ its own. The recursions of every θ are laid
    end to end as one banded system. `scipy.signal.lfilter` would take longer to import than a
    backtest takes to run.
    """
    from scipy.linalg.lapack import dtbtrs

    count, length = rows.shape[-2:]
    band = np.ones((len(thetas), length, 2))
    band[:, :, 1], band[:, -1, 1] = thetas[:, None], 0
    stacked = np.broadcast_to(rows, (len(thetas), count, length)).swapaxes(0, 1).reshape(count, -1)
    solved: Array = dtbtrs(band.reshape(-1, 2).T, stacked.T, uplo="L", diag="U")[0]
    return solved.T.reshape(count, len(thetas), length).swapaxes(0, 1)
