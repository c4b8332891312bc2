from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.methods import pooled
from analysis.methods.base import CannotForecastError, History
from harness.compare import compare
from tests.backtest.simulated import MONTHS, countries, run, write_panel

ORIGIN = pd.Period("1995-06", "M")
RATES = countries()
OIL = pd.Series(np.random.default_rng(3).normal(0, 60, len(MONTHS)), MONTHS)


def history(rates=RATES, oil=OIL, origin=ORIGIN):
    """The peers and the oil price run past the origin, which the method must not notice."""
    return History(rates["AAA"][:origin], oil, peers=rates)


def path(past, horizon=12):
    return pooled.forecast(past, horizon).path


def test_nothing_after_the_origin_reaches_the_forecast():
    later = MONTHS > ORIGIN
    spoiled = history(RATES.add(50 * later, axis=0), OIL + 500 * later)
    cut = history(RATES[:ORIGIN], OIL[:ORIGIN])
    assert path(spoiled).equals(path(cut))
    at = MONTHS == ORIGIN
    assert not path(history(oil=OIL + 500 * at)).equals(path(cut))
    assert not path(history(RATES.assign(BBB=RATES["BBB"] + 50 * at))).equals(path(cut))


def test_it_learns_from_the_others_what_its_own_history_is_too_short_to_show():
    """Oil passes into every country's prices a month later."""
    rates = RATES.add(0.05 * OIL.shift().fillna(0), axis=0)

    def next_month(shock):
        oil = OIL.where(MONTHS != ORIGIN, shock)
        young = rates["AAA"][ORIGIN - 47 : ORIGIN]
        return path(History(young, oil, peers=rates.drop(columns="AAA"))).iloc[0]

    assert next_month(100) - next_month(0) == pytest.approx(5, abs=0.7)


def test_a_seasonal_pattern_changes_nothing_much():
    pattern = np.where(MONTHS.month == 6, 22, -2)
    assert path(history(RATES.add(pattern, axis=0))).tolist() == pytest.approx(
        path(history()).tolist(), abs=0.25
    )


@pytest.mark.parametrize("oil", [None, OIL[: ORIGIN - 6], OIL[:0]])
def test_it_does_without_oil_and_says_so(oil):
    found = pooled.forecast(history(oil=oil), 12)
    assert found.flags == (pooled.NO_OIL,)
    assert found.path.mean() == pytest.approx(path(history()).mean(), abs=0.2)
    assert pooled.forecast(history(), 12).flags == ()


def test_a_file_that_ends_early_still_teaches_and_says_so():
    found = pooled.forecast(replace(history(), peers=RATES[: ORIGIN - 30]), 12)
    assert found.flags == (pooled.NO_COMMON,)
    assert found.path.mean() == pytest.approx(path(history()).mean(), abs=0.5)


def test_among_many_countries_it_learns_from_the_most_alike():
    alike = countries(30)
    wild = (10 * alike + 40).add_prefix("wild ")
    assert path(history(wild.join(alike))).equals(path(history(alike)))


def test_a_shorter_horizon_is_the_start_of_the_same_path():
    assert path(history(), 5).equals(path(history()).iloc[:5])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"peers": None}, "data fetch worldbank"),
        ({"peers": RATES[["AAA", "BBB"]]}, "at least 3 countries"),
        ({"peers": RATES[ORIGIN - 40 :]}, "too short a history"),
        ({"price_index": False}, "not inflation"),
        ({"inflation": RATES["AAA"][ORIGIN - 20 : ORIGIN]}, "needs 36 months"),
    ],
)
def test_it_declines_with_the_reason(change, reason):
    with pytest.raises(CannotForecastError, match=reason):
        path(replace(history(), **change))


def test_compare_and_backtest_take_the_other_countries_from_the_data_folder(own_data):
    def compared():
        return compare("2000-03", methods="pooled", horizon=12, data_dir=own_data)

    assert "data fetch worldbank" in compared().not_run["pooled"]
    file = own_data / "international" / "my_hcpi_m.csv"
    write_panel(file, RATES)
    result = compared()
    assert result.flags == {}
    assert "my_hcpi_m.csv. Those are revised data" in " ".join(result.notes)
    tested = run(own_data, "pooled", "2000-03")
    assert tested.means["forecast"].iloc[-1] == pytest.approx(result.means["pooled"])
    assert "Those are revised data" in tested.notes[0]
    write_panel(file, RATES[:"2000-02"])
    assert compared().means.equals(result.means)
