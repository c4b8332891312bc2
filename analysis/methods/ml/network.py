"""A small feedforward network, trained by scikit-learn."""

import warnings
from dataclasses import dataclass

import numpy as np

from analysis.methods.ml.model import Fit, Grid, Model, Rows, Values, combinations

TOLERANCE = 0.01
"""Training has converged when no weight moves the loss faster than this."""


@dataclass(frozen=True, kw_only=True)
class Network(Model):
    """One layer of ReLU units, minimizing ‖y − f(X)‖²/2n + λ‖weights‖²/2 by L-BFGS.

    Adam, the usual solver, stalls short of the minimum here. Its forecast then depends on the
    starting weights, which one more predictor is enough to reshuffle.
    """

    penalties: Values = (2.0, 1.0, 0.5, 0.25, 0.125)
    units: int = 8
    max_steps: int = 500
    starts: int = 5
    """The final forecast is the mean of this many networks, each from its own random weights."""

    def grid(self) -> Grid:
        return combinations(penalty=self.penalties)

    def fit(self, rows: Rows, grid: Grid, seed: int, final: bool) -> Fit:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        (target,) = rows.targets
        starts = self.starts if final else 1
        predictions = np.zeros((len(grid), 1, len(rows.test)))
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
            for _ in range(starts):
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    network.fit(rows.train, target)
                predictions[at] += network.predict(rows.test) / starts
                converged[at] &= network.n_iter_ < self.max_steps
        return Fit(predictions, converged)
