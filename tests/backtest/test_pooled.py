from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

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


@pytest.mark.parametrize("late", [0, 30])
def test_it_is_the_regression_that_the_manual_describes(late):
    """A file that ends `late` months early still teaches, but has no medians for the origin."""
    rates = RATES.add(np.where(MONTHS.month == 6, 22, -2), axis=0)[:ORIGIN]
    year, oil = rates.rolling(12).mean(), OIL[:ORIGIN].cumsum() / 12

    def last(months):
        apart = rates.rolling(months).mean() - year
        earlier = pd.concat([apart.shift(12 * years) for years in range(1, 6)])
        return apart - earlier.groupby(level=0).mean()

    def for_all(values):
        return pd.DataFrame(dict.fromkeys(rates, values))

    typical = year.median(axis=1)
    predictors = [
        last(3),
        last(6),
        rates.rolling(36).mean() - year,
        rates.ewm(alpha=0.03).mean() - year,
        year - 2,
        for_all(typical) - year,
        *(for_all((year + last(months)).median(axis=1) - typical) for months in (3, 6)),
        for_all(oil.diff(12) / 30),
        for_all(oil.diff(3) / 15),
    ]
    x = np.dstack(predictors[:5] + predictors[8:] if late else predictors)
    known = rates[: ORIGIN - late].reindex(rates.index)
    change = np.dstack([known.shift(-ahead) - year for ahead in range(1, 13)])
    rows = np.isfinite(x.sum(axis=2) + change.sum(axis=2))
    weights = (2 + (year - 2).abs()).to_numpy()[rows] ** -2
    ridge = Ridge(0.01 * weights.sum(), fit_intercept=False).fit(x[rows], change[rows], weights)
    expected = year["AAA"].iloc[-1] + ridge.predict(x[-1])[0]
    found = pooled.forecast(replace(history(rates), peers=known.dropna()), 12)
    assert found.path.tolist() == pytest.approx(expected.tolist())
    assert found.flags == ((pooled.NO_COMMON,) if late else ())


@pytest.mark.parametrize("oil", [None, OIL[: ORIGIN - 6], OIL[:0]])
def test_it_does_without_oil_and_says_so(oil):
    found = pooled.forecast(history(oil=oil), 12)
    assert found.flags == (pooled.NO_OIL,)
    assert found.path.mean() == pytest.approx(path(history()).mean(), abs=0.2)
    assert pooled.forecast(history(), 12).flags == ()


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
