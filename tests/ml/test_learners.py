"""Each shared computation gives what scikit-learn gives for one candidate at a time."""

from itertools import product

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.ensemble import RandomForestRegressor

from analysis.methods.ml import network
from analysis.methods.ml.forest import LEAF_SIZE, ROW_SHARE, Forest
from analysis.methods.ml.linear import ElasticNet, Ridge
from analysis.methods.ml.model import Rows

ROWS = 120


def sample(columns, horizons=2):
    random = np.random.default_rng(1)
    matrix = random.normal(size=(ROWS + 20, columns)) + random.normal(size=(ROWS + 20, 1))
    matrix -= matrix[:ROWS].mean(axis=0)
    targets = matrix[:ROWS, :horizons].T + random.normal(size=(horizons, ROWS))
    targets = (targets - targets.mean(axis=1)[:, None]) / targets.std(axis=1)[:, None]
    return Rows(matrix[:ROWS], targets, matrix[ROWS:])


def one_by_one(models, data):
    return [[model.fit(data.train, y).predict(data.test) for y in data.targets] for model in models]


@pytest.mark.parametrize("columns", [10, 200])
@pytest.mark.parametrize("penalties", [[0.5], [10, 1, 0.01]])
def test_ridge(columns, penalties):
    data = sample(columns)
    fit = Ridge().fit(data, [{"penalty": penalty} for penalty in penalties], 0, False)
    expected = one_by_one([linear_model.Ridge(ROWS * penalty) for penalty in penalties], data)
    np.testing.assert_allclose(fit.predictions, expected, atol=1e-9)


@pytest.mark.parametrize("columns", [10, 200])
def test_lasso_and_elastic_net(columns):
    data = sample(columns)
    points = list(product([0.1, 0.5, 0.03], [1.0, 0.3]))
    fit = ElasticNet().fit(data, [{"penalty": p, "l1_ratio": r} for p, r in points], 0, False)
    models = [
        linear_model.ElasticNet(penalty / ratio, l1_ratio=ratio, tol=1e-10, max_iter=100_000)
        for penalty, ratio in points
    ]
    np.testing.assert_allclose(fit.predictions, one_by_one(models, data), atol=5e-3)
    assert fit.converged.all()


def forest(depth, split_size, predictor_share):
    return RandomForestRegressor(
        5,
        max_depth=depth,
        min_samples_split=split_size,
        min_samples_leaf=LEAF_SIZE,
        max_features=predictor_share,
        max_samples=ROW_SHARE,
        random_state=3,
    )


def test_the_unpruned_forest():
    data = sample(columns=30, horizons=1)
    fit = Forest(trees=5, predictor_share=0.2).fit(data, [{"depth": 12, "split_size": 10}], 3, True)
    np.testing.assert_allclose(fit.predictions, one_by_one([forest(12, 10, 0.2)], data))


def test_a_pruned_forest_is_the_forest_grown_under_that_limit():
    # With one predictor, the order in which nodes draw their predictors cannot matter.
    data = sample(columns=1, horizons=1)
    points = list(product([1, 2, 12], [30, 16, 10]))
    fit = Forest(trees=5, predictor_share=1.0).fit(
        data, [{"depth": d, "split_size": s} for d, s in points], 3, True
    )
    expected = one_by_one([forest(*point, 1.0) for point in points], data)
    np.testing.assert_allclose(fit.predictions, expected)
    assert len(np.unique(fit.predictions, axis=0)) >= 5


def test_the_network_minimizes_the_stated_loss():
    # One unit can fit y = bx, at a penalty of λ|b|. So the best b is 1 − λ, or 0.
    random = np.random.default_rng(0)
    x = random.choice([-1.0, 1.0], size=(ROWS, 1))
    x = (x - x.mean()) / x.std()
    fit = network.Network(units=4).fit(
        Rows(x, x.T, x), [{"penalty": 0.2}, {"penalty": 2}], 0, False
    )
    np.testing.assert_allclose(fit.predictions[:, 0], [0.8 * x[:, 0], 0 * x[:, 0]], atol=0.05)
    assert fit.converged.all()


def test_more_starts_make_the_network_depend_less_on_its_seed():
    data, model = sample(10, horizons=1), network.Network(units=4, starts=9)

    def spread(final):
        fits = [model.fit(data, [{"penalty": 0.01}], seed, final).predictions for seed in range(5)]
        return np.std(fits, axis=0).mean()

    assert spread(final=True) < 0.6 * spread(final=False)
