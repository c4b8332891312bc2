import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from harness._util.errors import InputError
from harness.backtest import backtest, backtest_panel
from harness.cli.backtest import backtest as command
from harness.data import OwnSeries
from harness.data.panel import Panel
from harness.report.backtest import document
from harness.report.backtest_findings import question
from tests.backtest.simulated import MONTHS, countries, levels_of, write_panel

RATES = countries(4).add(np.where(MONTHS.month == 1, -11, 1), axis=0)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_panel(tmp_path_factory.mktemp("panel") / "prices.csv", RATES)


def run(file, data, methods=("arma", "last-year"), last="1999-07", **options):
    return backtest_panel(file, "1999-01", last, methods, data_dir=data, **{"every": 6, **options})


def test_a_series_is_forecast_as_it_would_be_alone_and_scored_on_what_was_published(
    file, data, tmp_path
):
    levels_of(RATES)["BBB"].to_csv(tmp_path / "alone.csv", index_label="month")
    alone = backtest("1999-01", "1999-07", "arma", series=tmp_path / "alone.csv", every=6)
    means = run(file, data, "arma", series="bbb").means
    assert means["forecast"].tolist() == pytest.approx(alone.means["forecast"].tolist())
    assert means["outcome"].tolist() == pytest.approx(
        [RATES["BBB"]["1999-01":"1999-12"].mean(), RATES["BBB"]["1999-07":"2000-06"].mean()]
    )


@pytest.mark.parametrize("name", ["alone", "all"])
def test_one_series_is_scored_as_a_panel_of_one(data, tmp_path, name):
    rates = countries(1)
    levels_of(rates)["AAA"].to_csv(tmp_path / f"{name}.csv", index_label="month")
    request = "1990-01", "1999-07", ["last-year", "constant"]
    options = {"every": 6, "transform": "yearly", "data_dir": data}
    alone = backtest(*request, series=tmp_path / f"{name}.csv", **options)
    panel = backtest_panel(write_panel(tmp_path / "panel.csv", rates), *request, **options)
    assert alone.scores["p_value"].notna().tolist() == [False, True]
    pd.testing.assert_frame_equal(panel.overall[alone.scores.columns], alone.scores)
    pd.testing.assert_frame_equal(panel.counts, alone.counts)
    for table in ("means", "cumulative_loss"):
        of_panel = getattr(panel, table).drop(columns="series")
        pd.testing.assert_frame_equal(of_panel, getattr(alone, table))


def test_single_periods_are_not_scored_on_outcomes_that_keep_their_seasons(file, data):
    result = run(file, data, "last-year")
    for table in ("forecasts", "by_horizon", "coverage"):
        with pytest.raises(InputError, match="only on the mean"):
            getattr(result, table)


def test_part_of_a_year_is_scored_without_its_seasons(file, data):
    outcome = run(file, data, "arma", "1999-01", series="AAA", horizon=1).means["outcome"][0]
    assert outcome == pytest.approx(RATES["AAA"]["1999-01"] + 11, abs=1.5)


def test_no_method_sees_past_its_vintage(file, data, tmp_path):
    later = MONTHS >= "1999-01"
    other = RATES.add(later * np.where(MONTHS.month == 5, 20, 4), axis=0)
    methods = ["arma", "kernel", "pooled"]
    first, second = (
        run(path, data, methods, series=["AAA", "BBB", "CCC"]).means.set_index("vintage")
        for path in (file, write_panel(tmp_path / "other.csv", other))
    )
    assert len(first.loc["1999-01"]) == 9
    assert first.loc["1999-01", "forecast"].equals(second.loc["1999-01", "forecast"])
    assert (first.loc["1999-07", "forecast"] != second.loc["1999-07", "forecast"]).all()


def test_unsound_series_are_left_out_with_their_reasons(data, tmp_path):
    def spoil(levels):
        good = levels["AAA"]
        return levels[["AAA"]].assign(
            RATE=100 * good.pct_change(12),
            REBASED=good.where(MONTHS < "1990-01", good / 2),
            QUARTERS=good.groupby(MONTHS.asfreq("Q")).transform("first"),
            ENDED=good.where(MONTHS < "1990-01", 0),
            GAP=good.where(MONTHS != "2000-06", 0),
        )

    path = write_panel(tmp_path / "mixed.csv", RATES, spoil)
    result = run(path, data)
    reasons = dict(result.left_out.to_numpy())
    expected = {"RATE": "rate", "REBASED": "base", "QUARTERS": "quarter", "ENDED": "no vintage"}
    assert {name: word for name, word in expected.items() if word in reasons[name]} == expected
    counts = result.scores.query("method == 'arma'").set_index("series")["n"]
    assert counts.to_dict() == {"all": 3, "AAA": 2, "GAP": 1}
    assert "1 of 2 series are scored on fewer" in " ".join(result.notes)
    assert run(path, data, frequency="quarter", series="QUARTERS").series == ["QUARTERS"]


def test_pooled_runs_without_oil_and_says_so(file, tmp_path):
    result = run(file, tmp_path, ["last-year", "pooled"], "1999-01")
    assert result.overall["n"].tolist() == [4, 4]
    assert "no oil price" in result.notes[0]
    assert "does without one" in " ".join(result.notes)


def test_a_second_run_reuses_each_series_own_fits(file, data, tmp_path):
    first, again = (run(file, data, "last-year", out=tmp_path) for _ in range(2))
    assert again.reused == 8
    pd.testing.assert_frame_equal(first.scores, again.scores)


def test_the_command_writes_scores_by_series_and_a_page(data, tmp_path):
    path = write_panel(tmp_path / "prices.csv", RATES.rename(columns={"DDD": "<b>$x^$"}))
    words = f"--panel {path} --every 36 --data-dir {data} --out {tmp_path / 'out'}"
    shown = CliRunner().invoke(command, words.split(), catch_exceptions=False).stdout
    assert "Vintages 1995-01 to 1998-01" in shown
    scores = pd.read_csv(tmp_path / "out" / "scores.csv").set_index(["method", "series"])
    ratios = scores.loc["pooled", "relative_rmse"]
    assert ratios["all"] == pytest.approx(ratios.drop("all").mean())
    assert f"{ratios['all']:.2f} times the error of arma" in shown
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x^$" in page
    assert "<svg" in page
    assert (verdicts := tmp_path / "out" / "results" / "verdicts.csv").exists()
    CliRunner().invoke(command, [*words.split(), "--no-report"], catch_exceptions=False)
    assert not verdicts.exists()


def test_the_page_opens_with_the_question_the_finding_and_the_limit(file, data):
    page = document(run(file, data, ["last-year", "constant", "pooled"]))
    top, table, end = page.opening
    (_, asked), (_, finding), (_, limit) = *top.items, *end.items
    assert "inflation best for AAA, BBB, CCC and DDD?" in asked
    ratio = table.frame.set_index("method")["relative_rmse"]["pooled"]
    for part in ("was not run", f"{ratio:.2f} times the error of last-year", "too few vintages"):
        assert part in finding
    assert "revisions" in limit and "flatters" in limit
    assert "flatters" not in " ".join(page.caveats)


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (["Code,Country", 'AAA,"Korea, Rep."', "BBB,Peru"], "Korea (Rep.) and Peru"),
        (["Area,Unit", "AAA:Chile,Index", "BBB:Peru,Index"], "Chile and Peru"),
        (["Code,Base", "AAA,Index 2010 = 100", "BBB,Index 2015 = 100"], "AAA and BBB"),
    ],
)
def test_series_go_by_the_names_that_their_file_gives_them(data, tmp_path, labels, named):
    rows = levels_of(RATES)[["AAA", "BBB"]].T.to_csv(index=False).splitlines()
    path = tmp_path / "named.csv"
    path.write_text("\n".join(map(",".join, zip(labels, rows, strict=True))), encoding="utf-8")
    assert f"best for {named}?" in question(run(path, data, "last-year"))


def test_nothing_scored_still_gives_a_page(file, data):
    result = backtest_panel(file, "2001-06", "2001-06", "last-year", data_dir=data)
    assert result.overall["n"].tolist() == [0]
    assert document(result).opening[0].items[1][1] == "No forecast could be scored."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"series": ["AAB"]}, "Did you mean 'AAA'"),
        ({"every": 0}, "1 or more"),
        ({"horizon": 0}, "horizon"),
        ({"transform": "logs"}, "Unknown transform"),
        ({"state": "NOTHING"}, "NOTHING"),
    ],
)
def test_bad_requests_name_their_cause(file, data, options, message):
    with pytest.raises(InputError, match=message):
        run(file, data, **options)


def test_a_publishers_name_needs_its_file(data):
    with pytest.raises(InputError, match="data fetch bis"):
        run("bis", data)


@pytest.mark.parametrize(
    ("name", "sound", "unsound"),
    [
        ("worldbank_hcpi_m.csv", "USA", {"VGB": "rate", "ARG": "base"}),
        ("WS_LONG_CPI_csv_col.csv", "JP", {"AU": "once a quarter"}),
    ],
)
def test_the_publishers_files_as_served(shared_data, name, sound, unsound):
    file = OwnSeries(path=shared_data / "international" / name)
    panel = Panel.read(file, "log-growth", chosen=[sound, *unsound])
    assert list(panel.series) == [sound]
    assert panel.names == {sound: "United States" if sound == "USA" else "Japan"}
    assert all(word in panel.left_out[code] for code, word in unsound.items())
