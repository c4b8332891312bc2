"""The five machine-learning models against scikit-learn's `GridSearchCV`, on one thread.

Both sides get the same grids, folds and predictors, and refit the chosen model. The searches are
handed each fold's predictors ready-made; our time includes making them. Reads FRED-MD vintage
2021-01 from HARNESS_DATA. Unless --all-horizons is given, scikit-learn runs three horizons, its
time is scaled up to twelve, and both errors are for those three.
"""

import argparse
import time
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from analysis.methods import ML_METHODS, get_method
from analysis.methods.ml import forest, linear, network
from analysis.methods.ml.forest import Forest
from analysis.methods.ml.network import Network
from analysis.methods.ml.predictors import Predictors
from analysis.methods.ml.tuning import expanding_folds
from harness.data import DataFolder

VINTAGE = "2021-01"
HORIZON = 12
DEFAULTS = linear.Ridge()  # Of the settings that all five models share.
SOME_HORIZONS = (1, 6, 12)


class ReadyMade(TransformerMixin, BaseEstimator):
    """Turns row numbers into the predictors that were estimated on the training rows."""

    def __init__(self, matrix_for):
        self.matrix_for = matrix_for

    def fit(self, rows, target=None):
        self.matrix_ = self.matrix_for(len(rows))
        self.centre_ = self.matrix_[rows[:, 0]].mean(axis=0)
        return self

    def transform(self, rows):
        return self.matrix_[rows[:, 0]] - self.centre_


class PenaltyPerRow(RegressorMixin, BaseEstimator):
    """`Ridge` and `MLPRegressor` set their penalty against the sum of squares, not the mean."""

    def __init__(self, model, penalty=1.0):
        self.model = model
        self.penalty = penalty

    def fit(self, matrix, target):
        self.model_ = clone(self.model).set_params(alpha=self.penalty * len(target))
        self.model_.fit(matrix, target)
        return self

    def predict(self, matrix):
        return self.model_.predict(matrix)


def perceptron(penalty, seed):
    model = MLPRegressor(
        hidden_layer_sizes=(Network.units,),
        solver="lbfgs",
        tol=network.TOLERANCE,
        max_iter=Network.max_steps,
        random_state=seed,
    )
    return PenaltyPerRow(model, penalty)


def candidates(name, horizon):
    """The grid as estimators, seeded as ours are so that luck decides less."""
    if name == "ridge":
        return [PenaltyPerRow(Ridge(), penalty) for penalty in linear.Ridge.penalties]
    if name == "lasso":
        return [
            Lasso(penalty, max_iter=linear.Lasso.max_steps) for penalty in linear.Lasso.penalties
        ]
    if name == "elastic-net":
        return [
            ElasticNet(penalty / ratio, l1_ratio=ratio, max_iter=linear.Lasso.max_steps)
            for penalty, ratio in product(linear.Lasso.penalties, linear.ElasticNet.l1_ratios)
        ]
    if name == "neural-net":
        return [perceptron(penalty, DEFAULTS.seed_for(horizon)) for penalty in Network.penalties]
    return [
        RandomForestRegressor(
            Forest.tuning_trees,
            max_depth=depth,
            min_samples_split=split_size,
            min_samples_leaf=forest.LEAF_SIZE,
            max_features=Forest.predictor_share,
            max_samples=forest.ROW_SHARE,
            random_state=DEFAULTS.seed_for(horizon),
        )
        for depth, split_size in product(Forest.depths, Forest.split_sizes)
    ]


def final_model(name, chosen):
    if name == "random-forest":
        return clone(chosen).set_params(n_estimators=Forest.trees)
    if name == "neural-net":
        return VotingRegressor(
            [(str(s), perceptron(chosen.penalty, s)) for s in range(Network.starts)]
        )
    return clone(chosen)


def search(name, predictors, matrix_for, horizon):
    """Tune and refit one horizon with scikit-learn. Returns the cross-validated squared error."""

    def pipeline(model, matrices):
        steps = Pipeline([("predictors", ReadyMade(matrices)), ("model", model)])
        return TransformedTargetRegressor(steps, transformer=StandardScaler())

    target, rows = predictors.targets(horizon), np.arange(predictors.rows)
    folds = expanding_folds(predictors.rows, HORIZON, DEFAULTS.folds)
    grid = candidates(name, horizon)
    result = GridSearchCV(
        pipeline(grid[0], matrix_for),
        {"regressor__model": grid},
        cv=[(rows[:training], rows[test]) for training, test in folds],
        scoring="neg_mean_squared_error",
        error_score="raise",
        refit=False,
    ).fit(rows[: len(target), None], target)
    model = final_model(name, result.best_params_["regressor__model"])
    final = pipeline(model, lambda _: matrix_for(predictors.rows))
    final.fit(rows[: len(target), None], target).predict(rows[-1:, None])
    return -result.best_score_


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all-horizons", action="store_true", help="search all twelve horizons")
    horizons = range(1, HORIZON + 1) if parser.parse_args().all_horizons else SOME_HORIZONS

    history = DataFolder().vintage(VINTAGE).history("CPIAUCSL")
    predictors = Predictors.from_history(
        history, DEFAULTS.start, DEFAULTS.lags, DEFAULTS.components
    )
    matrix_for = cache(predictors.matrix)
    matrix_for(predictors.rows)
    for training, _ in expanding_folds(predictors.rows, HORIZON, DEFAULTS.folds):
        matrix_for(training)

    table = pd.DataFrame(columns=["ours", "peer", "our_mse", "peer_mse"], dtype=float)
    for name in ML_METHODS:
        seconds, forecast = timed(get_method(name), history, HORIZON)
        errors = forecast.details["cv_rmse_by_horizon"].split()
        our_mse = np.mean([float(errors[horizon - 1]) ** 2 for horizon in horizons])
        searches = [timed(search, name, predictors, matrix_for, horizon) for horizon in horizons]
        peer_seconds, peer_mse = np.mean(searches, axis=0)
        table.loc[name] = [seconds, HORIZON * peer_seconds, our_mse, peer_mse]
    table.loc["all five"] = table.agg(
        {"ours": "sum", "peer": "sum", "our_mse": "mean", "peer_mse": "mean"}
    )

    print("| Model | Ours (s) | scikit-learn (s) | Ratio | Our CV RMSE | Its CV RMSE |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, (ours, peer, our_mse, peer_mse) in table.iterrows():
        times = f"{ours:.1f} | {peer:.1f} | {peer / ours:.1f}"
        print(f"| {name} | {times} | {our_mse**0.5:.3f} | {peer_mse**0.5:.3f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
