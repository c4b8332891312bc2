"""Weighted exact maximum likelihood, for samples on which conditioning gives an artefact."""

import numpy as np
from scipy.optimize import minimize
from statsmodels.tsa.innovations.arma_innovations import arma_innovations

from analysis.methods.arma.model import Arma
from analysis.methods.arma.stationary import BOUND, from_partials, to_partials
from analysis.methods.base import Array


def fit_exact(y: Array, weights: Array, start: Arma, ma: int) -> tuple[Arma, float]:
    """The optimum that is reached from `start`, and its loss on the scale of a variance.

    With u(t) the one-step errors and σ² v(t) their variances, the loss is the weighted mean of
    u²/v times the weighted geometric mean of v (Brockwell and Davis 1991, section 8.7). The mean
    of y follows by generalized least squares.
    """
    order, shares = len(start.ar), weights / weights.sum()
    columns = np.column_stack([y, np.ones(len(y))])

    def fitted(point: Array) -> tuple[Arma, float]:
        slopes, theta = from_partials(np.tanh(point[:order])), np.tanh(point[order:])
        errors, spreads = arma_innovations(columns, slopes, theta, normalize=True)
        mean = shares @ errors.prod(axis=1) / (shares @ errors[:, 1] ** 2)
        variance = float(shares @ (errors @ [1, -mean]) ** 2)
        intercept = float(mean * (1 - slopes.sum()))
        model = Arma(intercept, tuple(slopes.tolist()), float(theta.sum()), variance, exact=True)
        return model, variance * float(np.exp(shares @ np.log(spreads)))

    def deviance(point: Array) -> float:
        return len(y) * float(np.log(fitted(point)[1]))

    point = [*to_partials(np.array(start.ar))]
    if ma:
        point.append(start.ma)
    # The loss is flat at the bound in these coordinates, so the search starts a little inside.
    guess = np.arctanh(0.98 * np.array(point))
    bounds = [(-np.arctanh(BOUND), np.arctanh(BOUND))] * len(guess)
    return fitted(minimize(deviance, guess, bounds=bounds, tol=1e-7).x)
