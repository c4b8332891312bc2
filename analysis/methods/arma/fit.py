"""Weighted conditional maximum likelihood for ARMA(p, q), q ≤ 1.

With the variance concentrated out, the Gaussian likelihood Σ w(t) ℓ(t) is highest where
Σ w(t) e(t)² is lowest. Given θ, the residuals are linear in α and ρ, so those follow by least
squares, and the search is over θ alone. It covers the whole range before it refines, because
there are often several local optima, and the deepest can be an artefact.
"""

from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from analysis.methods.arma.model import Arma, design, invert_ma
from analysis.methods.arma.stationary import BOUND, best_stationary, on_bound
from analysis.methods.base import Array

Mask = NDArray[np.bool_]

# θ is searched as atanh(θ), which crowds the points near ±1, where the likelihood turns fastest.
_EDGE = float(np.arctanh(BOUND))
_GRID, _GRID_STEP = np.linspace(-_EDGE, _EDGE, 25, retstep=True)
# Offsets from a dip, in steps of the grid.
_ZOOMS = (np.linspace(-1, 1, 7), np.linspace(-1, 1, 7) / 6)
# The likelihood ratio over a plain autoregression that a sawtooth needs. Its roots nearly cancel,
# so noise alone reaches ratios that would be significant for an ordinary parameter.
_SAWTOOTH_RATIO = 12.0


def fit_arma(y: Array, weights: Array | None = None, *, ar: int = 1, ma: int = 1) -> Arma:
    """The stationary, invertible model that fits best, with a weight for each value of `y`.

    |θ| and each partial autocorrelation of the AR part (|ρ|, for p = 1) are at most 0.999. An
    optimum on that bound comes from conditioning on the first observation, so the best sound one
    inside it is taken, or else that of exact likelihood. Failing both, θ is zero.
    """
    weights = np.ones(len(y)) if weights is None else weights
    level = float(y.mean())
    rows, shares = design(y - level, ar), weights[ar:] / weights[ar:].sum()
    thetas = np.append(_dips(rows, shares) if ma else [], 0.0)
    coefficients, losses = _profile(rows, shares, thetas)
    slopes = coefficients[:, 1:]
    intercepts = coefficients[:, 0] + level * (1 - slopes.sum(axis=1))
    *optima, plain = (
        Arma(float(intercept), tuple(row.tolist()), float(theta), max(float(loss), 0.0))
        for intercept, row, theta, loss in zip(intercepts, slopes, thetas, losses, strict=True)
    )
    sound = _sound(thetas, slopes, losses, losses[-1], shares)
    if inside := [model for model in compress(optima, sound) if not on_bound(model.ar)]:
        return min(inside, key=lambda model: model.variance)
    best = min([*optima, plain], key=lambda model: model.variance)
    if not weights[0] and sound[losses.argmin()]:
        return best  # Exact likelihood holds ρ back through the first observation's weight.
    if on_bound(best.ar) or on_bound(best.ma):
        starts = (best, plain) if ma else ()
        return _best_exact(tuple(y), tuple(weights), plain, *starts)
    return plain


@lru_cache(maxsize=8)  # A backtest fits the same past episode at every vintage.
def _best_exact(
    values: tuple[float, ...], weighting: tuple[float, ...], plain: Arma, *starts: Arma
) -> Arma:
    """The best sound optimum of the exact likelihood, which may have no MA term."""
    from analysis.methods.arma.exact import fit_exact  # statsmodels is slow to import

    y, weights = np.array(values), np.array(weighting)
    fits = [fit_exact(y, weights, plain, 0), *(fit_exact(y, weights, each, 1) for each in starts)]
    thetas, slopes, losses = map(np.array, zip(*((m.ma, m.ar, s) for m, s in fits), strict=True))
    sound = _sound(thetas, slopes, losses, losses[0], weights / weights.sum())
    return min(compress(fits, sound), key=lambda fit: fit[1])[0]


def _sound(thetas: Array, slopes: Array, losses: Array, plain: float, shares: Array) -> Mask:
    """Which optima have θ inside its bound, and fit no worse than θ = 0, whose loss is `plain`.

    A sawtooth must fit far better. It has θ above ½ and an AR root below −½, which nearly cancel
    in the sample and make the forecast swing from one month to the next.
    """
    sawtooth = (thetas > 0.5) & (slopes @ (-2.0) ** np.arange(1, slopes.shape[1] + 1) > 1)
    needed = np.where(sawtooth, _SAWTOOTH_RATIO, -0.01)
    sound: Mask = losses <= max(plain, 0) * np.exp(-needed * (shares @ shares))
    return sound & (np.abs(thetas).round(3) < BOUND)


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
        on_grid = invert_ma(rows, np.tanh(_GRID))
        centres = np.array([_best_on_grid(on_grid, row) for row in shares])
        # Rows often come close to a tie, which the grid's coarseness should not settle.
        each = shares.repeat(3, axis=0)[:, None]
        thetas = np.tanh(_refined(rows, each, centres, np.linspace(-1, 1, 3) / 6))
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


def _best_on_grid(on_grid: Array, shares: Array) -> float:
    """Where, roughly, the best sound optimum lies. Zero if there is none."""
    coefficients, losses = _least_squares(on_grid, shares)
    sound = _sound(np.tanh(_GRID), coefficients[:, 1:], losses, losses[len(_GRID) // 2], shares)
    if not (dips := sound & _is_dip(losses)).any():
        return 0.0
    best = int(np.where(dips, losses, np.inf).argmin())
    return _foot(_GRID[best - 1 : best + 2].tolist(), losses[best - 1 : best + 2].tolist())


def _dips(rows: Array, shares: Array) -> Array:
    """θ at each local optimum, found by closing in on every dip of the loss over the grid."""
    centres = _GRID[_is_dip(_profile(rows, shares, np.tanh(_GRID))[1])]
    for offsets in _ZOOMS:
        centres = _refined(rows, shares, centres, offsets)
    thetas: Array = np.tanh(centres).clip(-BOUND, BOUND)
    return thetas


def _is_dip(losses: Array) -> Mask:
    walled = np.concatenate([[np.inf], losses, [np.inf]])
    return (losses < walled[:-2]) & (losses <= walled[2:])


def _refined(rows: Array, shares: Array, centres: Array, offsets: Array) -> Array:
    """Each centre moved to the lowest loss among points around it, all within the bounds."""
    limit = _EDGE - _GRID_STEP * offsets[-1]
    points = centres.clip(-limit, limit)[:, None] + _GRID_STEP * offsets
    losses = _profile(rows, shares, np.tanh(points).ravel())[1].reshape(points.shape)
    return np.array([_foot(*row) for row in zip(points.tolist(), losses.tolist(), strict=True)])


def _foot(points: list[float], losses: list[float]) -> float:
    """Among evenly spaced points, the foot of the parabola around the lowest loss."""
    best = losses.index(min(losses))
    middle = min(max(best, 1), len(losses) - 2)
    left, centre, right = losses[middle - 1 : middle + 2]
    bend = left - 2 * centre + right
    shift = min(max((left - right) / (2 * bend), -1), 1) if bend > 0 else best - middle
    return points[middle] + shift * (points[1] - points[0])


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
