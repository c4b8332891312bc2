"""Penalized regressions, solved for a whole grid and all horizons from one Gram matrix."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from analysis.methods.ml.learner import Candidate, Fit, Sample


@dataclass(frozen=True)
class Ridge:
    """Minimizes ‖y − Xb‖²/n + λ‖b‖². With X′X = V D V′, b = V (D + nλ)⁻¹ V′X′y for every λ."""

    shares_horizons: ClassVar[bool] = True

    def fit(self, sample: Sample, grid: Sequence[Candidate], seed: int) -> Fit:
        gram, moments = sample.train.T @ sample.train, sample.targets @ sample.train
        penalties = len(sample.train) * np.array([candidate["penalty"] for candidate in grid])
        if len(grid) == 1:  # One solve costs a fraction of the decomposition.
            slopes = np.linalg.solve(gram + penalties[0] * np.eye(len(gram)), moments.T)
            return Fit((sample.test @ slopes).T[None])
        spectrum, directions = np.linalg.eigh(gram)
        rotated_slopes = (moments @ directions) / (spectrum + penalties[:, None, None])
        return Fit(rotated_slopes @ (sample.test @ directions).T)


@dataclass(frozen=True)
class ElasticNet:
    """Minimizes ‖y − Xb‖²/2n + λ‖b‖₁ + λ(1 − r)/2r ‖b‖², where r = 1 is the lasso.

    Coordinate descent goes down the penalties, each fit starting from the one before
    (Friedman, Hastie and Tibshirani 2010).
    """

    max_steps: int
    shares_horizons: ClassVar[bool] = True

    def fit(self, sample: Sample, grid: Sequence[Candidate], seed: int) -> Fit:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import enet_path

        train = np.asfortranarray(sample.train)
        gram = sample.train.T @ sample.train
        penalties = np.array([candidate["penalty"] for candidate in grid])
        ratios = np.array([candidate.get("l1_ratio", 1.0) for candidate in grid])
        descending = np.argsort(-penalties)
        predictions = np.empty((len(grid), len(sample.targets), len(sample.test)))
        converged = np.empty(predictions.shape[:2], dtype=bool)
        for ratio in np.unique(ratios):
            path = descending[ratios[descending] == ratio]
            for horizon, target in enumerate(sample.targets):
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
                predictions[path, horizon] = (sample.test @ slopes).T
                converged[path, horizon] = np.array(steps) < self.max_steps
        return Fit(predictions, converged)
