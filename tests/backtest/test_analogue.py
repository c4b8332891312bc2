"""On a simulated economy in which inflation follows each burst of money growth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.methods import analogue, arma
from analysis.methods.base import CannotForecastError, History, SettingError

MONTHS = pd.period_range("1960-02", "1999-12", freq="M")


def economy(money_growth_today):
    rng = np.random.default_rng(3)
    money = pd.Series(rng.normal(5, 1, len(MONTHS)), MONTHS)
    rates = pd.Series(rng.normal(2, 1, len(MONTHS)), MONTHS)
    for year in (1970, 1985):
        money[f"{year}-01" : f"{year}-12"] = 20
        rates[f"{year + 1}-01" : f"{year + 1}-12"] += 8
    money["1999-01":] = money_growth_today
    return History(rates, panel=np.exp(money.cumsum() / 1200).to_frame("M2SL"))


def test_it_finds_the_planted_precedents_and_what_followed():
    history = economy(20)
    result = analogue.forecast(history, 12)
    assert result.path.mean() - arma.forecast(history, 12).path.mean() > 4
    assert sorted(e[:4] for e in result.details["episodes"].split("; ")) == ["1970", "1985"]
    assert result.weights.sum() == pytest.approx(1)
    assert result.weights[MONTHS.year.isin([1970, 1971, 1985, 1986])].sum() > 0.9


def test_ordinary_times_get_little_correction():
    assert abs(analogue.forecast(economy(5), 12).details["correction"]) < 0.5


def test_it_is_arma_when_nothing_is_alike():
    history = economy(-200)
    result = analogue.forecast(history, 12)
    pd.testing.assert_series_equal(result.path, arma.forecast(history, 12).path)
    assert result.details["episodes"] == "none alike"
    assert result.details["arma_share"] == pytest.approx(1)


def test_a_shorter_forecast_is_the_start_of_a_longer_one():
    short, long = (analogue.forecast(economy(20), horizon).path for horizon in (3, 12))
    pd.testing.assert_series_equal(short, long.iloc[:3])


def test_panel_rows_after_the_origin_are_not_used():
    whole = economy(20)
    early = replace(whole, inflation=whole.inflation[:"1990-12"])
    cut = replace(early, panel=whole.panel[:"1990-12"])
    assert analogue.forecast(early, 12).path.equals(analogue.forecast(cut, 12).path)


def test_absent_states_are_flagged_and_none_at_all_is_refused():
    assert "FEDFUNDS" in analogue.forecast(economy(5), 12).flags[-1]
    with pytest.raises(CannotForecastError, match="none of them"):
        analogue.forecast(replace(economy(5), panel=None), 12)


@pytest.mark.parametrize("setting", [{"bandwidth": 0}, {"prior": 0}, {"prior": float("nan")}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(SettingError):
        analogue.forecast(economy(5), 12, **setting)
