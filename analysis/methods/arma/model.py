"""An ARMA(p, q) model with q ≤ 1: its residuals, forecasts and forecast errors.

    y(t) = α + ρ₁ y(t−1) + … + ρₚ y(t−p) + θ e(t−1) + e(t)

Everything conditions on the first p observations, with e = 0 there.
"""

from dataclasses import dataclass
from functools import cache
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from analysis.methods.base import Array


@dataclass(frozen=True)
class Arma:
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


class InverseMa:
    """The filter x(t) = row(t) − θ x(t−1) from x = 0, for each θ and rows of one length.

    Time is cut into √n blocks, so that the recursion is a matrix product within blocks and another
    across them. That runs every θ at once, which `scipy.signal.lfilter` cannot, and spares its
    slow import.
    """

    def __init__(self, thetas: Array, length: int) -> None:
        self._side = isqrt(length - 1) + 1
        self._within = _decay_matrices(-thetas, self._side)
        across = _decay_matrices(-thetas * self._within[:, 0, -1], self._side)
        self._carry = across[:, :, :-1] * -thetas[:, None, None]

    def __call__(self, rows: Array) -> Array:
        """Shape (θ, row, t). `rows` is (row, t), or (θ, row, t) to give each θ its own."""
        (count, length), side, within = rows.shape[-2:], self._side, self._within
        padded = np.empty((len(within), count, side * side))
        padded[..., :length], padded[..., length:] = rows, 0.0
        blocks = padded.reshape(len(within), count * side, side)
        ends = (blocks @ within[:, :, -1:]).reshape(-1, count, side)
        padded[..., side::side] += ends @ self._carry
        return (blocks @ within).reshape(padded.shape)[..., :length]


def invert_ma(rows: Array, thetas: Array) -> Array:
    return InverseMa(thetas, rows.shape[-1])(rows)


def _decay_matrices(rates: Array, size: int) -> Array:
    """For each rate r, the matrix with r^(j − i) at row i and column j ≥ i."""
    powers = np.empty((len(rates), size + 1))
    powers[:] = rates[:, None]
    powers[:, 0], powers[:, -1] = 1.0, 0.0
    return powers.cumprod(axis=1).take(_lags(size), axis=1)


@cache
def _lags(size: int) -> NDArray[np.int64]:
    steps = np.arange(size)
    return np.where(steps >= steps[:, None], steps - steps[:, None], size)
