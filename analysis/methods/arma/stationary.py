"""Least squares over stationary autoregressions.

An autoregression is stationary exactly when its partial autocorrelations lie inside (−1, 1)
(Barndorff-Nielsen and Schou 1973), so the constraint is a box in those coordinates.
"""

import numpy as np
from numpy.typing import ArrayLike

from analysis.methods.base import Array

BOUND = 0.999


def best_stationary(gram: Array, cross: Array) -> Array:
    """For each matrix G and vector c, the stationary ρ that minimizes ρ′Gρ − 2c′ρ."""
    if cross.shape[1] == 1:
        return (cross / np.maximum(gram[:, 0], 1e-300)).clip(-BOUND, BOUND)
    slopes: Array = (np.linalg.pinv(gram, hermitian=True) @ cross[..., None])[..., 0]
    for index, unconstrained in enumerate(slopes):
        partials = to_partials(unconstrained)
        if max(map(abs, partials)) >= BOUND:
            slopes[index] = _constrained(gram[index], cross[index], partials)
    return slopes


def on_bound(slopes: ArrayLike) -> bool:
    """Whether a partial autocorrelation, or a lone coefficient, is ±0.999 to three decimals."""
    return round(max(map(abs, to_partials(np.atleast_1d(slopes)))), 3) >= BOUND


def _constrained(gram: Array, cross: Array, start: list[float]) -> Array:
    from scipy.optimize import minimize

    scale = float(np.trace(gram))

    def loss(partials: Array) -> float:
        slopes = from_partials(partials)
        return float(slopes @ (gram @ slopes - 2 * cross)) / scale

    bounds = [(-BOUND, BOUND)] * len(start)
    found = [
        minimize(loss, guess, method="L-BFGS-B", bounds=bounds, tol=1e-13)
        for guess in (np.array(start), np.zeros(len(start)))
    ]
    return from_partials(min(found, key=lambda result: result.fun).x)


def from_partials(partials: Array) -> Array:
    """The AR coefficients of these partial autocorrelations, by Durbin and Levinson."""
    slopes = partials.copy()
    for order in range(1, len(slopes)):
        slopes[:order] -= partials[order] * slopes[:order][::-1]
    return slopes


def to_partials(slopes: Array) -> list[float]:
    """The recursion in reverse, holding each partial autocorrelation within the bound."""
    partials: list[float] = []
    while len(slopes):
        last = min(max(float(slopes[-1]), -BOUND), BOUND)
        partials.insert(0, last)
        slopes = (slopes[:-1] + last * slopes[:-1][::-1]) / (1 - last**2)
    return partials
