"""A small feedforward network, trained by scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from analysis.methods.ml.learner import Candidate, Fit, Sample

TOLERANCE = 0.01
"""Training has converged when no weight moves the loss faster than this."""


@dataclass(frozen=True)
class Network:
    """One layer of ReLU units, minimizing ‖y − f(X)‖²/2n + λ‖weights‖²/2 by L-BFGS.

    Adam, the usual solver, stalls short of the minimum here. Its forecast then depends on the
    starting weights, which one more predictor is enough to reshuffle.
    """

    units: int
    max_steps: int
    starts: int = 1
    """The prediction is the mean of this many networks, each from its own random weights."""
    shares_horizons: ClassVar[bool] = False

    def fit(self, sample: Sample, grid: Sequence[Candidate], seed: int) -> Fit:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        (target,) = sample.targets
        predictions = np.zeros((len(grid), 1, len(sample.test)))
        converged = np.ones((len(grid), 1), dtype=bool)
        for at, candidate in enumerate(grid):
            network = MLPRegressor(
                hidden_layer_sizes=(self.units,),
                solver="lbfgs",
                alpha=len(target) * candidate["penalty"],
                tol=TOLERANCE,
                max_iter=self.max_steps,
                random_state=np.random.RandomState(seed),  # Each start draws on from the last.
            )
            for _ in range(self.starts):
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    network.fit(sample.train, target)
                predictions[at] += network.predict(sample.test) / self.starts
                converged[at] &= network.n_iter_ < self.max_steps
        return Fit(predictions, converged)
