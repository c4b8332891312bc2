import numpy as np
import pandas as pd
import pytest

import harness
from analysis.methods import last_year
from analysis.methods.base import Forecast
from harness._util.errors import InputError
from harness.backtest import backtest
from harness.report.backtest_findings import description
from tests.backtest.simulated import VINTAGES, inflation, run, write_vintage
from tests.studies import small_study


def test_each_forecast_sees_its_own_vintage_and_is_scored_on_the_named_one(data):
    result = run(data, "last-year", outcomes="2001-07")
    made = np.array([inflation(month).iloc[-12:].mean() for month in VINTAGES[:7]])
    realized = np.array([inflation("2001-07")[month:].iloc[:12] for month in VINTAGES[:7]])
    errors = made - realized.mean(axis=1)
    assert result.means["error"].tolist() == pytest.approx(errors)
    assert result.scores.loc[0, ["n", "rmse", "bias"]].tolist() == pytest.approx(
        [7, np.sqrt(np.mean(errors**2)), errors.mean()]
    )
    assert result.by_horizon["bias"].tolist() == pytest.approx(made.mean() - realized.mean(axis=0))
    assert result.forecasts["month"].iloc[[0, 11]].tolist() == ["2000-01", "2000-12"]


def test_a_period_is_scored_like_a_backtest_of_its_vintages(data):
    table = run(data, periods={"early": ":2000-02,2000-03:2000-04", "none": "2010-01:"}).by_period
    assert set(table.pop("period")) == {"early"}
    pd.testing.assert_frame_equal(table, run(data, last="2000-04").scores)


def test_cumulative_loss_is_against_the_baseline(data):
    result = run(data)
    squared = result.means.pivot(index="vintage", columns="method", values="error") ** 2
    loss = result.cumulative_loss.query("method == 'last-year'")["loss"]
    assert loss.tolist() == pytest.approx(
        (squared["last-year"] - squared["arma"]).cumsum().tolist()
    )


def test_a_late_release_moves_the_origin_and_its_outcomes_back(own_data):
    write_vintage(own_data, "2000-03", lambda t: t.assign(CPIAUCSL=t["CPIAUCSL"].iloc[:-1]))
    means = run(own_data, "arma").means.set_index("vintage")
    assert means.loc["2000-03", "origin"] == "2000-01"
    assert means.loc["2000-03", "outcome"] == means.loc["2000-02", "outcome"]


def test_a_late_release_starts_before_horizon_zero(own_data):
    write_vintage(own_data, "2000-03", lambda t: t.assign(CPIAUCSL=t["CPIAUCSL"].iloc[:-1]))
    result = run(own_data, "arma", horizon=3)
    late = result.forecasts.query("vintage == '2000-03'").set_index("month")["horizon"]
    assert late.to_dict() == {"2000-02": -1, "2000-03": 0, "2000-04": 1}
    assert result.by_horizon.set_index("horizon")["n"].to_dict() == {-1: 1, 0: 7, 1: 7, 2: 6}


def test_the_vintages_own_month_is_horizon_zero_in_a_backtest_as_in_a_run(server, workspace):
    asked = harness.run_study(small_study(reps=1), report=False).forecast_table
    result = backtest("2021-04", "2021-04", "arma", source="bls", horizon=3)
    expected = {"2021-04": 0, "2021-05": 1, "2021-06": 2}
    assert result.forecasts.set_index("month")["horizon"].to_dict() == expected
    assert asked.set_index("period")["horizon"].to_dict().items() >= expected.items()
    assert result.by_horizon["horizon"].tolist() == [0, 1, 2]
    assert result.coverage["target"].unique().tolist() == ["mean", "month 0", "month 1", "month 2"]


def test_every_vintage_is_accounted_for(own_data):
    write_vintage(own_data, "2000-02", lambda table: table.drop(columns="OILPRICEx"))
    write_vintage(own_data, "2000-03", lambda table: table.drop(columns="CPIAUCSL"))
    result = run(
        own_data, ["arma", "kernel", "ic"], "2000-12", settings={"ic": {"start": "1995-01"}}
    )
    counts = result.counts.set_index("method")[["failed", "incomplete", "dropped", "scored"]]
    assert counts.to_numpy().tolist() == [[1, 5, 1, 5], [2, 5, 0, 5], [12, 0, 0, 0]]
    assert result.scores["n"].tolist() == [5, 5, 0]
    notes = " ".join(result.notes)
    assert "incomplete: 5 vintages (2000-08 to 2000-12)" in notes
    assert "kernel could not run at 2 vintages" in notes
    assert "The vintage has no CPIAUCSL." in result.problems["reason"].tolist()


def test_flagged_fits_are_scored_and_counted(data):
    result = run(data, ["analogue", "arma"])
    assert result.counts[["scored", "flagged"]].to_numpy().tolist() == [[7, 7], [7, 0]]
    assert "7 of analogue" in result.notes[0]
    assert result.baseline == "arma"


def test_an_interpolated_outcome_is_named(own_data):
    write_vintage(own_data, "2001-07", lambda table: table.drop(pd.Period("2001-03", "M")))
    assert "no published level for 2001-03" in run(own_data).notes[0]
    assert run(own_data, last="2000-03").notes == []


@pytest.mark.parametrize("spoil", [lambda path: path * np.nan, lambda path: path.shift(freq="M")])
def test_a_path_that_is_not_a_forecast_is_never_scored(data, monkeypatch, spoil):
    real = last_year.forecast
    monkeypatch.setattr(last_year, "forecast", lambda *given: Forecast(spoil(real(*given).path)))
    assert run(data, jobs=1).scores["n"].tolist() == [7, 0]


def test_a_fit_that_did_not_converge_is_not_scored(data):
    settings = {"neural-net": {"max_steps": 1, "folds": 1, "starts": 1}}
    result = run(data, ["arma", "neural-net"], "2000-01", horizon=1, settings=settings, jobs=1)
    assert result.forecasts["method"].tolist() == ["arma"]
    assert "did not converge" in result.notes[0]


def test_flags_are_noted_only_where_they_are_scored(data):
    notes = run(data, "analogue", "2000-12", baseline="Analogue").notes
    assert "Some fits are flagged as doubtful, but scored like the rest: 7 of analogue." in notes


def test_a_file_of_ones_own_needs_no_data_folder_and_is_not_real_time(tmp_path):
    path = tmp_path / "prices.csv"
    np.exp(inflation("2001-07").cumsum() / 1200).rename("index").to_csv(path, index_label="month")
    result = run(tmp_path / "absent", "last-year", series=path)
    assert result.means["forecast"][0] == pytest.approx(inflation("2001-07")["1999":"1999"].mean())
    assert "7 vintages used data that were revised later" in result.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"last": "1999-12"}, "comes after"),
        ({"last": "July"}, "YYYY-MM"),
        ({"methods": ["amra"]}, "Did you mean 'arma'"),
        ({"series": "CPIAUCS"}, "Did you mean 'CPIAUCSL'"),
        ({"state": "OILPRICE"}, "Did you mean 'OILPRICEx'"),
        ({"horizon": 0}, "horizon"),
        ({"baseline": "kernel"}, "not one of the methods"),
        ({"periods": {"a": "2000"}}, "FROM:TO"),
        ({"periods": {"a": "2001-01:2000-01"}}, "ends before it starts"),
        ({"settings": {"arma": {"ar": 99}}}, "ar must be"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_requests_name_their_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        run(data, **options)


def test_the_backtest_table_of_the_real_archive(all_vintages):
    methods = ["arma", "last-year", "similarity", "analogue", "constant"]
    result = backtest("1999-08", "2024-09", methods, outcomes="2026-02", data_dir=all_vintages)
    assert result.scores["n"].tolist() == [302] * 5
    rmse = result.by_period.set_index(["period", "method"])["rmse"]
    # The fourth holds `analogue` as it was fixed. The rest are an independent computation's.
    assert result.scores["rmse"].tolist() == pytest.approx(
        [2.025, 2.067, 3.981, 1.904, 1.771], abs=0.005
    )
    assert rmse["surge"].tolist()[:4] == pytest.approx([2.90, 4.09, 1.00, 3.54], abs=0.01)
    assert rmse["outside the surge", "similarity"] > 2 * rmse["outside the surge", "arma"]
    held = result.coverage.set_index(["target", "method", "level"])["coverage"]
    assert held["mean", "arma", 0.9] == pytest.approx(0.91, abs=0.01)


def test_a_quarterly_level_is_forecast_once_a_quarter_for_a_year(data):
    result = run(data, (), "2000-06", transform="level", frequency="quarter")
    assert result.scores["method"].tolist() == ["arma", "last-year"]
    assert result.plan.vintages == ["2000-01", "2000-04"]
    levels = np.exp(inflation("2001-07").cumsum() / 1200)
    assert result.means["outcome"][1] == pytest.approx(levels["2000-04":"2001-03"].mean())
    assert result.forecasts["quarter"].iloc[[0, 3]].tolist() == ["2000Q1", "2000Q4"]
    assert result.forecasts["horizon"].tolist()[:8] == [0, 1, 2, 3] * 2
    assert result.coverage["target"].iloc[-1] == "quarter 3"
    assert "next 4 quarters, in the series' own units" in description(result)


@pytest.mark.parametrize(
    ("first", "options", "overlap"),
    [
        ("2000-01", {}, 12),
        ("2000-01", {"every": 5}, 3),
        ("2000Q1", {}, 4),
        ("2000Q1", {"frequency": "quarter", "horizon": 2}, 2),
        ("2000-01", {"frequency": "quarter", "every": 1}, 12),
    ],
)
def test_the_test_knows_how_many_vintages_overlap(data, first, options, overlap):
    plan = backtest(first, "2000-06", "last-year", data_dir=data, **options).plan
    assert plan.overlap(plan.horizon) == overlap


def test_real_time_gdp_is_scored_on_its_first_releases(shared_data):
    target = {"series": "ROUTPUT", "transform": "growth", "outcomes": "first-release"}
    result = backtest("2008Q1", "2008Q4", horizon=1, data_dir=shared_data, **target)
    assert result.scores["n"].tolist() == [4, 4]
    assert result.means["outcome"].iloc[-1] == pytest.approx(-3.80, abs=0.005)
    assert "ROUTPUT growth" in description(result)
    assert not result.sources.revised
