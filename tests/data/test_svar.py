import numpy as np
import pandas as pd
import pytest

from analysis import svar
from analysis.methods.base import CannotForecastError
from harness.data import DataFolder, surveys

SLOPE = np.array([[0.3, 0.0], [0.2, 0.5]])
# The middle of the rotations that the signs allow, where the posterior is centred.
IMPACT = np.array([[1.0, 1.0], [0.5, -0.5]])
QUARTERS = pd.period_range(end="2023Q4", periods=1200, freq="Q")
SAMPLE = (str(QUARTERS[0]), "2019Q4")


def largest_gap(result):
    return (result.paths["actual"] - result.paths["counterfactual"]).max()


def simulate(shocks):
    growth = np.zeros_like(shocks)
    for t in range(1, len(shocks)):
        growth[t] = 1 + SLOPE @ growth[t - 1] + IMPACT @ shocks[t]
    return pd.DataFrame(growth, QUARTERS)


def fit(growth, **settings):
    levels = np.exp(growth.cumsum() / 400)
    return svar.estimate(levels[0], levels[1], **{"sample": SAMPLE, "draws": 500} | settings)


@pytest.fixture(scope="module")
def shocks():
    return np.random.default_rng(1).standard_normal((len(QUARTERS), 2))


def test_recovers_a_simulated_economy(shocks):
    model = fit(simulate(shocks), lags=1)
    np.testing.assert_allclose(model.coefficients.mean(axis=0)[1:].T, SLOPE, atol=0.08)
    np.testing.assert_allclose(np.median(model.impact, axis=0), IMPACT, atol=0.1)
    covariance = (model.impact @ model.impact.mT).mean(axis=0)
    np.testing.assert_allclose(covariance, IMPACT @ IMPACT.T, atol=0.12)


@pytest.mark.parametrize("tilt", [-0.8, 0, 0.8])
def test_every_draw_has_the_signs(shocks, tilt):
    growth = simulate(shocks) @ np.array([[1, tilt], [0, 1]])
    assert (np.sign(fit(growth).impact) == np.sign(IMPACT)).all()


@pytest.mark.parametrize("quarters", [1, 4])
def test_the_counterfactual_is_the_economy_without_the_boom(shocks, quarters):
    window = (QUARTERS >= "2021Q2") & (QUARTERS <= "2021Q4")
    boom, calm = shocks.copy(), shocks.copy()
    boom[window], calm[window] = [4, -4], [0, -4]
    result = svar.without_demand(fit(simulate(boom), lags=2), quarters=quarters)
    truth = simulate(calm)[1].rolling(quarters).mean().loc[result.paths.index]
    assert largest_gap(result) > 3
    np.testing.assert_allclose(result.paths["counterfactual"], truth, atol=0.6)


def test_seeded_and_blind_to_quarters_after_the_sample(shocks):
    growth = simulate(shocks)
    changed = growth.mul(np.where(QUARTERS > "2019Q4", 5, 1), axis=0)
    np.testing.assert_array_equal(fit(growth).impact, fit(changed).impact)
    with pytest.raises(CannotForecastError, match="needs 27 quarters"):
        fit(growth, sample=("2018Q1", "2019Q4"))


def test_on_fred_qd_demand_added_to_inflation(shared_data):
    levels = surveys.output_and_prices(DataFolder(shared_data))
    result = svar.without_demand(svar.estimate(levels["output"], levels["prices"]))
    assert result.peak_band[0] > 0
    # The figures in docs/statistics/replication.md.
    assert (result.peak_reduction, largest_gap(result)) == pytest.approx((1.0, 2.6), abs=0.1)
