"""Weighted conditional maximum likelihood for ARMA(p, q), q ≤ 1.

With the variance concentrated out, the Gaussian likelihood Σ w(t) ℓ(t) is highest where
Σ w(t) e(t)² is lowest. Given θ, the residuals are linear in α and ρ, so those follow by least
squares, and the search is over θ alone. It covers the whole range before it refines, because
uneven weights often give several local optima.
"""

from functools import lru_cache

import numpy as np

from analysis.arma import Arma, Array, InverseMa, design, invert_ma
from analysis.arma_stationary import BOUND, best_stationary, on_bound

# θ is searched as atanh(θ), which crowds the points near ±1, where the likelihood turns fastest.
_EDGE = float(np.arctanh(BOUND))
_GRID, _GRID_STEP = np.linspace(-_EDGE, _EDGE, 24, retstep=True)
# Offsets from a dip, in steps of the grid.
_ZOOMS = (np.linspace(-1, 1, 7), np.linspace(-1, 1, 7) / 6)


def fit_arma(y: Array, weights: Array | None = None, *, ar: int = 1, ma: int = 1) -> Arma:
    """The stationary, invertible model that fits best, with a weight for each value of `y`.

    |θ| and each partial autocorrelation of the AR part (|ρ|, for p = 1) are at most 0.999.
    """
    level = float(y.mean())
    rows = design(y - level, ar)
    shares = np.ones(len(y) - ar) if weights is None else weights[ar:]
    shares = shares / shares.sum()
    theta = _best_theta(rows, shares) if ma else 0.0
    (coefficients,), (loss,) = _profile(rows, shares, np.array([theta]))
    slopes = coefficients[1:]
    bounded = {"AR": on_bound(slopes), "MA": round(abs(theta), 3) >= BOUND}
    return Arma(
        intercept=float(coefficients[0] + level * (1 - slopes.sum())),
        ar=tuple(slopes.tolist()),
        ma=theta,
        variance=max(float(loss), 0.0),
        on_bound=tuple(part for part, reached in bounded.items() if reached),
    )


def leave_one_out_loss(y: Array, weights: Array, *, ar: int = 1, ma: int = 1) -> Array:
    """For each row of `weights`, the weighted mean squared error of months left out of the fit.

    A month's error under a fit that gives it no weight is e / (1 − h), with h its leverage in
    the regression on the gradient of e. That is exact for an autoregression, and holds to first
    order with an MA term (Cook and Weisberg 1982, Residuals and Influence in Regression).
    """
    rows = design(y - y.mean(), ar)
    shares = weights[:, ar:] / weights[:, ar:].sum(axis=1, keepdims=True)
    thetas = np.zeros(len(shares))
    if ma:
        on_grid = _grid_filter(rows.shape[1])(rows)
        losses = np.array([_least_squares(on_grid, row)[1] for row in shares])
        centres = _lowest(np.broadcast_to(_GRID, losses.shape), losses)
        # Rows often come close to a tie, which the grid's coarseness should not settle.
        points = _around(centres, np.linspace(-1, 1, 3) / 6)
        losses = _profile(rows, shares.repeat(3, axis=0)[:, None], np.tanh(points).ravel())[1]
        thetas = np.tanh(_lowest(points, losses.reshape(points.shape)))
    filtered = invert_ma(rows, thetas)
    coefficients, _ = _least_squares(filtered, shares[:, None])
    gradient = filtered[:, :-1]
    errors = filtered[:, -1] - (coefficients[:, None] @ gradient)[:, 0]
    if ma:
        previous = np.zeros_like(errors)
        previous[:, 1:] = errors[:, :-1]
        gradient = np.concatenate([gradient, invert_ma(previous[:, None], thetas)], axis=1)
    weighted = gradient * shares[:, None]
    inverse = np.linalg.pinv(weighted @ gradient.mT, hermitian=True)
    leverage = (weighted * (inverse @ gradient)).sum(axis=1)
    loss: Array = (shares * (errors / np.maximum(1 - leverage, 1e-9)) ** 2).sum(axis=1)
    return loss


def _best_theta(rows: Array, shares: Array) -> float:
    """Close in on every dip of the loss over the grid, and keep the deepest."""
    _, losses = _least_squares(_grid_filter(rows.shape[1])(rows), shares)
    walled = np.concatenate([[np.inf], losses, [np.inf]])
    centres = _GRID[(losses < walled[:-2]) & (losses <= walled[2:])]
    for offsets in _ZOOMS:
        points = _around(centres, offsets)
        losses = _profile(rows, shares, np.tanh(points).ravel())[1].reshape(points.shape)
        centres = _lowest(points, losses)
    return min(max(float(np.tanh(centres[losses.min(axis=1).argmin()])), -BOUND), BOUND)


@lru_cache(maxsize=4)
def _grid_filter(length: int) -> InverseMa:
    return InverseMa(np.tanh(_GRID), length)


def _around(centres: Array, offsets: Array) -> Array:
    """A row of points near each centre, all within the bounds."""
    limit = _EDGE - _GRID_STEP * offsets[-1]
    points: Array = centres.clip(-limit, limit)[:, None] + _GRID_STEP * offsets
    return points


def _lowest(points: Array, losses: Array) -> Array:
    """In each row of evenly spaced points, the foot of the parabola around the lowest loss."""
    found = []
    for xs, ys in zip(points.tolist(), losses.tolist(), strict=True):
        best = ys.index(min(ys))
        middle = min(max(best, 1), len(ys) - 2)
        left, centre, right = ys[middle - 1 : middle + 2]
        bend = left - 2 * centre + right
        shift = min(max((left - right) / (2 * bend), -1), 1) if bend > 0 else best - middle
        found.append(xs[middle] + shift * (xs[1] - xs[0]))
    return np.array(found)


def _profile(rows: Array, shares: Array, thetas: Array) -> tuple[Array, Array]:
    return _least_squares(invert_ma(rows, thetas), shares)


def _least_squares(filtered: Array, shares: Array) -> tuple[Array, Array]:
    """(α, ρ₁, …, ρₚ) and the weighted mean squared residual, for each filtered design."""
    # Several times quicker than a matrix product, for so few and such long rows.
    moments = np.vecdot((filtered * shares)[:, :, None], filtered[:, None])
    means = moments[:, 0, 1:] / moments[:, 0, :1]
    centred = moments[:, 1:, 1:] - moments[:, 1:, :1] * means[:, None]
    gram, cross = centred[:, :-1, :-1], centred[:, :-1, -1]
    slopes = best_stationary(gram, cross)
    losses = centred[:, -1, -1] + np.vecdot(slopes, np.vecdot(gram, slopes[:, None]) - 2 * cross)
    intercepts = means[:, -1] - np.vecdot(slopes, means[:, :-1])
    return np.concatenate([intercepts[:, None], slopes], axis=1), losses
