"""For a study's question, methods get the months that its prompt shows."""

import numpy as np
import pandas as pd
import pytest

from analysis.methods import get_method
from analysis.methods.base import Forecast
from analysis.methods.chained import through_underlying
from analysis.transforms import TRANSFORMS, averaged, transformed
from harness.data import DataFolder, OwnSeries, Target
from harness.fits import history_hash
from harness.store.folder import RunFolder, SeriesFile

MONTHS = pd.period_range("1990-01", "2012-12", freq="M")
RATES = pd.Series(np.random.default_rng(0).normal(3, 2, len(MONTHS)), MONTHS)
LEVELS = 100 * np.exp(RATES.cumsum() / 1200)
TARGETS = [(kind, each) for kind in TRANSFORMS for each in ("quarter", "year")]
TARGETS.append(("yearly", "month"))


@pytest.fixture
def shown(tmp_path):
    """A history at vintage 2010-06, from files that run on for years. It knows May."""

    def read(transform, frequency, levels=LEVELS, state=None, **meaning):
        own = {}
        for name, values in {"x": levels, "z": state}.items():
            if values is not None:
                values.rename("index").to_csv(tmp_path / f"{name}.csv", index_label="date")
                own[name] = OwnSeries(path=tmp_path / f"{name}.csv", **meaning)
        vintage = DataFolder(tmp_path).vintage("2010-06", "own", own)
        target = Target(series="x", transform=transform, frequency=frequency)
        return target.shown_history(vintage, None if state is None else "z")

    return read


@pytest.mark.parametrize(("transform", "frequency"), TARGETS)
def test_a_method_that_knows_the_months_ahead_gets_the_target_right(shown, transform, frequency):
    def seer(history, horizon):
        assert str(history.origin) == "2010-05"
        return Forecast(transformed(LEVELS, history.transform)[history.months_ahead(horizon)])

    history = shown(transform, frequency)
    path = through_underlying(seer)(history, 3).path
    outcomes = transformed(averaged(LEVELS, frequency), transform)[history.months_ahead(3)]
    pd.testing.assert_series_equal(path, outcomes)


@pytest.mark.parametrize(("transform", "frequency"), TARGETS)
def test_the_run_folder_gives_back_what_it_was_given(shown, tmp_path, transform, frequency):
    history = shown(transform, frequency, state=LEVELS**2)
    file, folder = SeriesFile("kept.csv", ("period", "value")), RunFolder(tmp_path)
    (tmp_path / file.name).write_text(file.of(history)[file.name], "utf-8")
    kept = folder.history(file, Target(series="x", transform=transform, frequency=frequency), True)
    for name in ("arma", "no-change"):
        assert get_method(name)(kept, 2).path.equals(get_method(name)(history, 2).path)
    for one, other in (kept, history), (kept.underlying.history, history.underlying.history):
        assert one.inflation.equals(other.inflation)
        assert one.state.dropna().equals(other.state.dropna())


@pytest.mark.parametrize("name", ["arma", "no-change", "last-year", "mn"])
@pytest.mark.parametrize(("transform", "frequency"), [("growth", "quarter"), ("yearly", "month")])
def test_the_last_published_month_matters_and_no_later_one(shown, name, transform, frequency):
    def path(first):
        history = shown(transform, frequency, LEVELS * np.where(first <= MONTHS, 1.004, 1))
        return get_method(name)(history, 2).path

    assert path("2010-06").equals(path("2020-01"))
    assert (path("2010-05") != path("2020-01")).all()


def test_a_fit_is_not_reused_when_only_the_unfinished_quarter_differs(shown):
    other = LEVELS * np.where(MONTHS == "2010-05", 1.004, 1)
    one, same, two = (shown("growth", "quarter", each) for each in (LEVELS, LEVELS, other))
    assert history_hash(one) == history_hash(same) != history_hash(two)


@pytest.mark.parametrize(
    ("transform", "frequency", "expected"),
    [
        ("level", "quarter", LEVELS["2010-05"]),
        ("log-growth", "year", RATES["2010-05"]),
        ("yearly", "quarter", 100 * (LEVELS["2010-05"] / LEVELS["2009-05"] - 1)),
        ("log-growth", "month", RATES["2010-05"]),
        (
            "change",
            "quarter",
            LEVELS["2010-01":"2010-03"].mean() - LEVELS["2009-10":"2009-12"].mean(),
        ),
    ],
)
def test_no_change_is_the_last_value_shown(shown, transform, frequency, expected):
    path = get_method("no-change")(shown(transform, frequency), 3).path
    assert path.tolist() == pytest.approx([expected] * 3)


def test_the_errors_are_those_of_the_months_that_are_still_unknown(shown):
    """The monthly rates are independent, with a standard deviation of 2."""
    yearly = get_method("arma")(shown("yearly", "month"), 14).error_covariance
    unknown = np.minimum(np.arange(1, 15), 12)
    assert np.diag(yearly) ** 0.5 == pytest.approx(1.03 * 2 / 12 * unknown**0.5, rel=0.12)
    # June alone is unknown, and it moves the quarter's mean level by a third of its own change.
    quarterly = get_method("arma")(shown("log-growth", "quarter"), 1).error_covariance
    assert quarterly.iloc[0, 0] ** 0.5 == pytest.approx(2 / 9, rel=0.05)


def test_seasons_do_not_mislead_a_yearly_forecast(shown):
    seasonal = LEVELS * (1 + 0.02 * np.sin(MONTHS.month.to_numpy() * np.pi / 6))
    history = shown("yearly", "month", seasonal)
    plain = get_method("arma")(shown("yearly", "month"), 12).path
    misled = get_method("arma")(shown("yearly", "month", seasonal, adjusted=True), 12).path
    adjusted = get_method("arma")(history, 12).path
    assert (adjusted - plain).abs().max() < (misled - plain).abs().max() / 5
    assert get_method("no-change")(history, 1).path.iloc[0] == history.inflation.iloc[-1]


def test_a_quarterly_state_serves_for_each_of_its_months(shown):
    history = shown("growth", "quarter", state=averaged(LEVELS**2, "quarter"))
    months = history.underlying.history.state["2010-01":"2010-03"]
    assert months.tolist() == [history.state["2010Q1"]] * 3
    assert get_method("kernel")(history, 2, bandwidth=5).path.between(1, 5).all()
