"""`score`, from simulated answers through the real SDK to the files and the page."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import harness
from analysis.methods import arma
from harness._util.errors import InputError
from harness.compare import compare
from harness.data import DataFolder, spf
from harness.data.target import Target
from harness.report.document import Document
from harness.report.score_findings import findings
from harness.report.scores import sections
from harness.report.write import write_document
from tests.backtest.simulated import countries, write_panel
from tests.scoring.test_scoreboard import TRUTH, answers, board, forecasts, row
from tests.scoring.test_spf import quarterly, write_survey
from tests.studies import GPT, write

pytestmark = pytest.mark.usefixtures("no_results")

CPI = quarterly("CPIAUCSL", "growth")
STUDY = """
models = ["{model}"]
personas = {personas}
vintages = ["{vintages}"]
reps = 1
{more}
[data]
source = "bls"
months = 0

[question.prices]
series = "CPIAUCSL"
transform = "growth"
frequency = "quarter"
horizons = [0, 1]
"""


def median(survey, ahead):
    return 2 + survey.quarter / 8 + ahead / 4


def run_study(vintages="2010Q1..2010Q4", personas=(), more="", after="", **options):
    text = STUDY.format(model=GPT, personas=json.dumps(personas), vintages=vintages, more=more)
    return harness.run_study(write("s.toml", text + after), report=False, **options)


def periods_of(call, question="prices"):
    return [pd.Period(text) for text in call.schema["properties"][question]["properties"]]


def by_quarter(months, vintage):
    """The growth of each quarter's mean CPI that a path of monthly inflation leads to."""
    known = DataFolder().vintage(vintage, "bls").series("CPIAUCSL").dropna()[-6:]
    levels = pd.concat([known, known.iloc[-1] * np.exp(months.cumsum() / 1200)])
    means = levels.groupby(levels.index.asfreq("Q")).mean()
    return (100 * ((means / means.shift()) ** 4 - 1))[months.index[0].asfreq("Q") :].tolist()


def scores_file(name="scores", run="runs/s"):
    return pd.read_csv(f"{run}/results/{name}.csv").fillna({"persona": ""})


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    surveys = pd.period_range("2009Q1", "2014Q4", freq="Q")
    return write_survey(tmp_path_factory.mktemp("data"), "CPI", median, surveys).path


@pytest.fixture
def copycat(server):
    server.respond = lambda call: call.answer(lambda ahead: median(periods_of(call)[0], ahead))


@pytest.mark.with_results
def test_the_surveys_median_scores_as_the_survey_and_the_outcome_scores_zero(server, cli, data):
    truth = DataFolder(data).outcomes(CPI, source="bls").values

    def respond(call):
        periods = periods_of(call)
        if "oracle" in str(call.messages):
            return call.answer(lambda ahead: truth[periods[ahead]])
        return call.answer(lambda ahead: median(periods[0], ahead))

    server.respond = respond
    texts = '[persona.copy]\ntext = "You copy."\n[persona.seer]\ntext = "You are an oracle."'
    run_study("2010Q1..2012Q4", ["copy", "seer"], after=texts)
    status, out, _ = cli(f"score runs/s --against SPF --against arma --data-dir {data}")
    scores = scores_file()
    assert status == 0
    assert ",".join(scores.columns[:11]) == (
        "forecaster,persona,question,horizon,n,rmse,bias,mae,relative_rmse,dm,p_value"
    )
    same = ["n", "rmse", "bias", "mae", "relative_rmse"]
    for horizon in (0, 1):
        survey, copy = row(scores, "spf", "", horizon), row(scores, GPT, "copy", horizon)
        assert [copy[name] for name in same] == [survey[name] for name in same]
        assert [survey["n"], survey["iqr"]] == [12, 2]
        assert row(scores, GPT, "seer", horizon)["rmse"] == 0
    said = " ".join(out.split())
    assert "favours the SPF at horizon 0" in said
    assert "may remember the outcomes" in said
    table = scores_file("scored_forecasts").query("forecaster == 'arma' and vintage == '2011Q2'")
    months = arma.forecast(DataFolder(data).vintage("2011Q2", "bls").history("CPIAUCSL"), 6).path
    assert table["value"].tolist() == pytest.approx(by_quarter(months, "2011Q2"))


@pytest.mark.usefixtures("copycat")
@pytest.mark.with_results
def test_later_runs_keep_the_scoreboard_current_from_the_folder_alone(data, tmp_path):
    own = shutil.copytree(data, tmp_path / "gone")
    assert set(run_study().score(data_dir=own)["n"]) == {4}
    shutil.rmtree(own)
    later = run_study("2010Q1..2011Q2")
    kept = scores_file()
    assert set(kept["n"]) == {6}
    assert list(kept["forecaster"].unique()) == ["spf", "arma", "no-change", GPT]
    assert kept["rmse"].tolist() == pytest.approx(later.score(data_dir=data)["rmse"].tolist())


@pytest.mark.usefixtures("copycat")
@pytest.mark.with_results
def test_a_question_that_changes_its_target_loses_the_old_benchmarks(data):
    run_study().score("spf", data_dir=data)
    write("s.toml", Path("s.toml").read_text("utf-8").replace('"growth"', '"yearly"'))
    notes = harness.run_study("s.toml", report=False, yes=True).scoreboard.notes
    assert set(scores_file()["forecaster"]) == {GPT}
    assert "Run `score` again to look for surveys and files that forecast prices." in notes


@pytest.mark.usefixtures("copycat")
def test_a_cutoff_splits_the_scores(data):
    run = run_study(after=f'[model."{GPT}"]\ncutoff = "2010-04"')
    run.score("spf", data_dir=data)
    split = scores_file("scores_by_cutoff").query("forecaster == 'spf' and horizon == 0")
    assert dict(zip(split["sample"], split["n"], strict=True)) == {"before": 2, "after": 2}
    assert findings(run.scoreboard.board)[0].startswith("After its cutoff of 2010-04")
    assert run.scoreboard.notes[0].startswith(f"Some of the answers of {GPT} come before")


def test_scores_fill_in_as_outcomes_arrive(server, monkeypatch):
    now = pd.Period.now("M")
    months = pd.period_range(end=now, periods=80)

    def publish(last):
        levels = 100 * np.exp(np.random.default_rng(0).normal(0.002, 0.002, 80).cumsum())
        pd.Series(levels, months, name="index")[:last].to_csv("prices.csv", index_label="month")

    publish(now - 1)
    text = (
        f'models = ["{GPT}"]\npersonas = []\nvintages = ["{now}"]\nreps = 1\n'
        '[data.own.prices]\npath = "prices.csv"\n[question.q]\nseries = "prices"\nhorizons = [0, 1]'
    )
    run = harness.run_study(write("s.toml", text), report=False)
    assert set(run.score("last-year")["n"]) == {0}
    assert findings(run.scoreboard.board) == ["No forecast can be scored yet."]
    next_month = SimpleNamespace(today=(now + 1).start_time.date)
    monkeypatch.setattr("harness.data.reader.date", next_month)
    publish(now)
    assert run.score("last-year").groupby("horizon")["n"].max().tolist() == [1, 0]
    assert "1 of the 2 figures asked have no outcome yet." in run.scoreboard.notes
    assert "remember" not in " ".join(run.scoreboard.notes)


@pytest.mark.usefixtures("copycat")
def test_a_file_of_forecasts_as_users_write_it(data, capsys):
    run = run_study()
    rows = ["prices,2010Q1,2010Q1,2.5", "prices,2010Q3,2010Q3,-1.25", "other,2010Q1,2010,7"]
    clean = run.score([write("mine.csv", "\n".join(["question,vintage,period,value", *rows]))])
    assert clean.groupby("horizon")["n"].max().tolist() == [2, 4]
    assert "forecasts 'other'" in capsys.readouterr().err
    truth = run.outcomes[["2010Q1", "2010Q3"]].to_numpy()
    assert row(clean, "mine")["bias"] == pytest.approx(np.mean([2.5, -1.25] - truth))
    for text in (
        "\ufeffValue;Period;Vintage;Question\r\n"
        "2,5;2010:Q1;Q1 2010;Prices\r\n-1,25;2010-Q3;2010q3;prices",
        "question,vintage,period,value\nprices,2010-01-15,2010-03-31,2.5\nprices,2010-02,2010Q1,9\n"
        "prices,Aug 2010,2010-07-01,-1.25\nprices,2010-10,2010Q4,NA",
    ):
        pd.testing.assert_frame_equal(run.score(write("mine.csv", text)), clean)


@pytest.mark.with_results
@pytest.mark.usefixtures("copycat")
def test_a_bad_request_names_its_cause_and_changes_nothing(data):
    run = run_study()
    run.score("spf", data_dir=data)
    before = {path: path.read_bytes() for path in run.path.rglob("*.csv")}
    head = "question,vintage,period,value\n"
    for text, message in {
        head + "prices,2015Q1,2015Q1,2": r"any of the run's vintages \(2010Q1 to 2010Q4\)",
        head + "prices,2010Q1,2012Q1,2": "none of the periods",
        head + "cpi,2010Q1,2010Q1,2": "the run's questions are 'prices'",
        head + "prices,2010Q1,2010-02,2": "row 2: the period '2010-02' is not a quarter",
        head + "prices,2010Q1,2010Q1,2\nprices,2010Q1,2010Q1,3": "row 3: a second forecast",
        head + "prices,2010Q1,2010Q1,high": "'high' is not a number",
        head + "prices,2010Q1,2010Q1,2\n,2010Q1,2010Q2,3": "row 3 names no question",
        head + "prices,soon,2010Q1,2": "'soon' is not a date",
        "question,vintage,value\nprices,2010Q1,2": "column named period",
    }.items():
        with pytest.raises(InputError, match=message):
            run.score(["arma", write("mine.csv", text)])
    for options, message in (
        ({"against": "amra"}, "Did you mean 'arma'"),
        ({"against": "absent.csv"}, "Cannot read absent.csv"),
        ({"against": ["arma", "arma.csv"]}, "Two forecasters"),
        ({"against": "spf"}, "data fetch spf"),
        ({"against": "kernel"}, "OILPRICEx|state"),
        ({"outcomes": "first-release"}, "no first releases"),
        ({"outcomes": "yesterday"}, "YYYY-MM"),
    ):
        with pytest.raises(InputError, match=message):
            run.score(**options)
    assert {path: path.read_bytes() for path in run.path.rglob("*.csv")} == before


@pytest.mark.with_results
@pytest.mark.usefixtures("no_figures")
def test_the_report_leads_with_the_scoreboard_and_follows_it(cli):
    assert "does not forecast CUSR0000SA0" in cli("score pilot --against spf").err
    assert "not a recording" in " ".join(cli("score pilot --against last-year").out.split())
    assert cli("report runs/pilot").status == 0
    page = Path("runs/pilot/report.html").read_text("utf-8")
    assert page.split("<h2>")[2].startswith("Scoreboard")
    assert "lower RMSE than last-year" in page
    cli("score runs/pilot --against constant")
    assert "lower RMSE than constant" in Path("runs/pilot/report.html").read_text("utf-8")


def test_quantiles_are_scored_beside_a_methods_and_drawn(server, tmp_path):
    server.respond = lambda call: call.answer(2.0)
    run = run_study(after='answer = "quantiles"\nquantiles = [0.1, 0.5, 0.9]')
    scores = run.score(["arma", "last-year"])
    miss = run.outcomes["2010Q1":"2010Q4"].to_numpy()[:, None] - [1.2, 2.0, 2.8]
    pinball = np.maximum([0.1, 0.5, 0.9] * miss, [-0.9, -0.5, -0.1] * miss).mean()
    assert row(scores, GPT, "median")["quantile_score"] == pytest.approx(pinball)
    assert row(scores, "arma")["crps"] > 0
    assert np.isnan(row(scores, "last-year")["crps"])
    page = write_document(Document("Scores", sections(run.scoreboard, run)), tmp_path / "page")
    assert "figure-scoreboard-calibration" in page.read_text("utf-8")


def verdict_rate(scale, draws):
    """How often a panel with `scale` times a benchmark's errors is said to differ from it."""
    rng, said = np.random.default_rng(0), []
    for _ in range(draws):
        panel = answers(lambda _, period: TRUTH[period] + scale * rng.uniform(-1, 1))
        rival = forecasts("spf", lambda _, period: TRUTH[period] + rng.uniform(-1, 1))
        said.append(" ".join(findings(board(panel, rivals=[rival]))))
    return {
        kind: np.mean([f"{kind} accurate" in text for text in said]) for kind in ("more", "less")
    }


def test_the_finding_fires_for_a_real_difference_alone():
    assert verdict_rate(1, 4) == {"more": 0, "less": 0}
    assert verdict_rate(0.2, 2) == {"more": 1, "less": 0}
    assert verdict_rate(5, 2) == {"more": 0, "less": 1}


def test_the_published_survey_has_its_known_errors(server, shared_data, all_vintages, tmp_path):
    for name in ("surveys", "real-time", "fred-qd"):
        shutil.copytree(shared_data / name, tmp_path / "data" / name)
    (tmp_path / "data" / "fred-md").symlink_to(all_vintages / "fred-md")
    text = f'extends = "spf"\nvintages = ["2000Q1..2018Q4"]\nmodels = ["{GPT}"]\npersonas = []'
    run = harness.run_study(write("s.toml", text), data_dir="data", report=False)
    expected = {
        "cpi": [1.319, 2.159, 2.193, 2.162, 2.153],
        "unemployment": [0.139, 0.316, 0.493, 0.715, 0.916],
        "gdp": [1.739, 2.157, 2.285, 2.385, 2.438],
    }
    first = {"gdp": [1.296, 1.722, 1.894, 2.031, 2.049]}
    for outcomes, figures in (("2026-02", expected), ("first-release", first)):
        scores = run.score("spf", outcomes, "data").query("forecaster == 'spf'")
        assert set(scores["n"]) == {76}
        for question, rmse in figures.items():
            found = scores.loc[scores["question"] == question, "rmse"]
            assert found.tolist() == pytest.approx(rmse, abs=0.005)


def test_the_published_bins_have_their_known_scores(server, shared_data):
    core = Target(series="CPILFESL", transform="yearly", frequency="quarter")
    bins = spf.probabilities(DataFolder(shared_data), core).set_index(["vintage", "period"])

    def respond(call):
        [(period, kind)] = call.schema["properties"]["core"]["properties"].items()
        shares = bins.loc[[(f"{period[:4]}Q1", period)], "value"]
        return {
            "explanation": "Simulated.",
            "core": {period: dict(zip(kind["properties"], shares, strict=True))},
        }

    server.respond = respond
    for vintages, rps in (("", 0.727), ("2019Q1", 0.154), ("2021Q1", 3.748)):
        text = f'extends = "spf-bins"\nmodels = ["{GPT}"]\npersonas = []\n'
        text += f'vintages = ["{vintages}"]' if vintages else ""
        run = harness.run_study(write(f"s{vintages}.toml", text), report=False)
        scores = run.score("spf", data_dir=shared_data)
        assert scores["rps"].tolist() == pytest.approx([rps] * 3, abs=0.0005)
        assert scores["relative_rmse"].tolist() == pytest.approx([1] * 3)


@pytest.mark.usefixtures("copycat")
def test_pooled_is_a_benchmark_that_says_what_it_used(tmp_path):
    run, data = run_study("2000Q1..2000Q2"), tmp_path / "countries"
    with pytest.raises(InputError, match="data fetch worldbank"):
        run.score("pooled", data_dir=data)
    data.mkdir()
    write_panel(data / "international" / "hcpi_m.csv", countries())
    assert row(run.score("pooled", data_dir=data), "pooled")["n"] == 2
    notes = " ".join(run.scoreboard.notes)
    assert notes.count("Those are revised data") == 1
    assert "flagged at 2 of 2 vintages. There is no recent oil price" in notes
    alone = compare("2000Q2", methods="pooled", horizon=6, source="bls", data_dir=data)
    kept = pd.read_csv(run.path / "data" / "scoring" / "forecasts.csv")
    assert kept["value"].tolist()[-2:] == pytest.approx(
        by_quarter(alone.forecasts["pooled"].path, "2000Q2")
    )
