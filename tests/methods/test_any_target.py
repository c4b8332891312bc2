"""The methods on quarters and years, and on targets that are not inflation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.methods import DEFAULT_METHODS, get_method
from analysis.methods.analogue_states import SERIES
from analysis.methods.base import CannotForecastError, History, SettingError
from analysis.transforms import averaged
from harness.data import DataFolder
from tests.methods.simulated import arma_series, history, levels, monthly

MONTHLY = replace(history(), panel=levels(SERIES, end="2020-12"))


def coarser(frequency):
    parts = (MONTHLY.inflation, MONTHLY.state, MONTHLY.panel)
    return History(*(averaged(part, frequency).dropna() for part in parts))


def level(values):
    return History(monthly(values), transform="level", price_index=False)


def run(name, data, horizon=4, **settings):
    return get_method(name)(data, horizon, **settings)


@pytest.mark.parametrize("name", [*DEFAULT_METHODS, "constant", "analogue"])
@pytest.mark.parametrize(("frequency", "first"), [("quarter", "2021Q1"), ("year", "2021")])
def test_every_method_forecasts_quarters_and_years(name, frequency, first):
    wider = {"first": "1965-01"} if name == "similarity" else {}
    result = run(name, coarser(frequency), **wider)
    assert result.path.index.equals(pd.period_range(pd.Period(first), periods=4))
    assert result.path.between(-5, 12).all()
    if result.weights is not None:
        assert result.weights.index.isin(coarser(frequency).inflation.index).all()
        assert result.weights.sum() == pytest.approx(1)


def test_windows_are_the_quarters_that_hold_their_months():
    quarters = coarser("quarter")
    alone = run("arma", History(quarters.inflation["1973Q1":"1980Q4"]))
    for window in ({}, {"first": "1973Q1", "last": "1980q4"}):
        details = run("similarity", quarters, **window).details
        assert details == {**alone.details, "window": "1973Q1 to 1980Q4"}
    with pytest.raises(SettingError, match="first must be a month"):
        run("similarity", MONTHLY, first="1973Q1")
    with pytest.raises(CannotForecastError, match=r"needs 12 years .* 1973 to 1980 has 8"):
        run("similarity", coarser("year"))


@pytest.mark.parametrize("frequency", ["quarter", "year"])
def test_last_year_is_the_same_year_at_any_frequency(frequency):
    data = coarser(frequency)
    assert run("last-year", data).path.iloc[0] == pytest.approx(MONTHLY.inflation["2020"].mean())
    assert run("last-year", data, months=1).path.iloc[0] == data.inflation.iloc[-1]


def test_a_learner_on_quarters_is_the_quarterly_learner():
    by_month = run("mn", MONTHLY, 12, variant="quarterly").path
    by_quarter = run("mn", coarser("quarter")).path
    assert by_quarter.to_numpy() == pytest.approx(by_month.to_numpy()[::3])


@pytest.mark.parametrize("kind", [{"transform": "level"}, {"price_index": False}])
def test_models_of_inflation_do_not_forecast_other_things_unasked(kind):
    other = replace(MONTHLY, **kind)
    for name in ("constant", "mn", "analogue"):
        with pytest.raises(CannotForecastError, match="not inflation"):
            run(name, other)
    assert run("constant", other, value=4.5).path.tolist() == [4.5] * 4
    assert run("mn", other, career_start="1970-01").path.equals(run("mn", MONTHLY).path)


def test_a_persistent_level_returns_slowly_to_its_mean():
    rate = arma_series(743, 0.18, (0.97,), 0.2, sigma=0.2)
    result = run("arma", level(rate), 120)
    assert "fitted_to" not in result.details
    assert result.path.iloc[0] == pytest.approx(rate[-1], abs=0.2)
    assert result.path.iloc[-1] == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize("name", ["arma", "robust-ic", "similarity", "tvp-ar"])
def test_a_growing_level_goes_on_growing_as_its_growth_would(name):
    prices = 100 * np.exp(MONTHLY.inflation.cumsum() / 1200)
    growth = run(name, History(MONTHLY.inflation[1:])).path
    expected = prices.iloc[-1] * np.exp(growth.cumsum() / 1200)
    assert run(name, level(prices.to_numpy())).path.to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("logs", [False, True])
def test_the_errors_of_a_trending_level_add_up(logs):
    walk = np.random.default_rng(0).normal(0.003, 0.002, 3000).cumsum() - 1
    result = run("arma", level(np.exp(walk) if logs else walk))
    assert result.details["fitted_to"] == ("log-growth" if logs else "change")
    spread = np.sqrt(np.diag(result.error_covariance)) / (result.path if logs else 1)
    assert np.asarray(spread) == pytest.approx(0.002 * np.sqrt([1, 2, 3, 4]), rel=0.06)


@pytest.mark.filterwarnings("error")
def test_ms_ar_survives_the_unemployment_of_april_2020(shared_data):
    rate = DataFolder(shared_data).vintage("2021-01").series("UNRATE")[:"2020-04"]
    assert run("ms-ar", History(rate, transform="level")).path.between(5, 20).all()
