"""Penalized regressions, solved for a whole grid and all horizons from one Gram matrix."""

import warnings
from dataclasses import dataclass

import numpy as np

from analysis.methods.base import SettingError
from analysis.methods.ml.model import Fit, Grid, Model, Rows, Values, combinations


@dataclass(frozen=True, kw_only=True)
class Ridge(Model):
    """Minimizes ‖y − Xb‖²/n + λ‖b‖². With X′X = V D V′, b = V (D + nλ)⁻¹ V′X′y for every λ."""

    penalties: Values = tuple(np.geomspace(100, 0.01, 21).tolist())
    shares_horizons = True

    def grid(self) -> Grid:
        return combinations(penalty=self.penalties)

    def fit(self, rows: Rows, grid: Grid, seed: int, final: bool) -> Fit:
        gram, moments = rows.train.T @ rows.train, rows.targets @ rows.train
        penalties = len(rows.train) * np.array([candidate["penalty"] for candidate in grid])
        if len(grid) == 1:  # One solve costs a fraction of the decomposition.
            slopes = np.linalg.solve(gram + penalties[0] * np.eye(len(gram)), moments.T)
            return Fit((rows.test @ slopes).T[None])
        spectrum, directions = np.linalg.eigh(gram)
        rotated_slopes = (moments @ directions) / (spectrum + penalties[:, None, None])
        return Fit(rotated_slopes @ (rows.test @ directions).T)


@dataclass(frozen=True, kw_only=True)
class Lasso(Model):
    """Minimizes ‖y − Xb‖²/2n + λ‖b‖₁ (Tibshirani 1996).

    Coordinate descent goes down the penalties, each fit starting from the one before
    (Friedman, Hastie and Tibshirani 2010).
    """

    penalties: Values = tuple(np.geomspace(1, 0.01, 21).tolist())
    max_steps: int = 10_000
    shares_horizons = True

    def grid(self) -> Grid:
        return combinations(penalty=self.penalties)

    def fit(self, rows: Rows, grid: Grid, seed: int, final: bool) -> Fit:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import enet_path

        train = np.asfortranarray(rows.train)
        gram = rows.train.T @ rows.train
        penalties = np.array([candidate["penalty"] for candidate in grid])
        ratios = np.array([candidate.get("l1_ratio", 1.0) for candidate in grid])
        descending = np.argsort(-penalties)
        predictions = np.empty((len(grid), len(rows.targets), len(rows.test)))
        converged = np.empty(predictions.shape[:2], dtype=bool)
        for ratio in np.unique(ratios):
            path = descending[ratios[descending] == ratio]
            for horizon, target in enumerate(rows.targets):
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    _, slopes, _, steps = enet_path(
                        train,
                        target,
                        l1_ratio=ratio,
                        alphas=penalties[path] / ratio,
                        precompute=gram,
                        Xy=target @ train,
                        max_iter=self.max_steps,
                        return_n_iter=True,
                        check_input=False,
                    )
                predictions[path, horizon] = (rows.test @ slopes).T
                converged[path, horizon] = np.array(steps) < self.max_steps
        return Fit(predictions, converged)


@dataclass(frozen=True, kw_only=True)
class ElasticNet(Lasso):
    """Adds λ(1 − r)/2r ‖b‖² to the lasso's loss, with r from `l1_ratios` (Zou and Hastie 2005)."""

    l1_ratios: Values = (0.9, 0.5, 0.1)

    def grid(self) -> Grid:
        grid = combinations(penalty=self.penalties, l1_ratio=self.l1_ratios)
        if any(candidate["l1_ratio"] > 1 for candidate in grid):
            raise SettingError("An l1_ratio must be at most 1.")
        return grid
