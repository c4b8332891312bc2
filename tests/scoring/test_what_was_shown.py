"""A run's statistical benchmarks know the months that its prompts showed."""

import re
from pathlib import Path

import pandas as pd
import pytest

import harness
from analysis.methods import arma
from harness.data import DataFolder
from harness.results.results import NO_UNDERLYING
from tests.scoring.test_score import by_quarter
from tests.studies import GPT, write

pytestmark = pytest.mark.usefixtures("no_results")
STUDY = f"""
models = ["{GPT}"]
personas = []
vintages = ["2010-02", "2010-06"]
reps = 1
[data]
source = "bls"
columns = []
[question.prices]
series = "CPIAUCSL"
transform = "growth"
frequency = "quarter"
horizons = [0, 1]
"""


@pytest.fixture
def run(server):
    def copy_the_last_month(call):
        rows = re.findall(r"^\d{4}-\d\d,(-?[\d.]+)$", call.messages[-1][1], re.MULTILINE)
        return call.answer(float(rows[-1]))

    server.respond = copy_the_last_month
    return harness.run_study(write("s.toml", STUDY), report=False)


def values(run, forecaster):
    table = run.scoreboard.board.forecasts
    return table.loc[table["forecaster"] == forecaster, "value"].tolist()


def as_format_2_kept_it(run):
    for path in run.path.glob("data/questions/prices/2*.csv"):
        pd.read_csv(path, dtype=str).iloc[:, :2].dropna().to_csv(path, index=False)
    return harness.open_run(run.path)


def test_no_change_is_the_copy_and_arma_knows_the_unfinished_quarter(run):
    scores = run.score()
    assert list(scores["forecaster"].unique()) == ["arma", "no-change", GPT]
    assert set(scores["baseline"]) == {"arma"}
    copied = run.forecast_table["value"].tolist()
    assert values(run, "no-change") == pytest.approx(copied, abs=0.005)
    months = arma.forecast(DataFolder().vintage("2010-06", "bls").history("CPIAUCSL"), 4).path
    assert values(run, "arma")[-2:] == pytest.approx(by_quarter(months, "2010-06"), abs=1e-6)


def test_a_replay_fits_the_same_benchmarks_from_the_folder_alone(run):
    run.score(["arma", "no-change"])
    kept = run.path / "data" / "scoring" / "forecasts.csv"
    pd.read_csv(kept).iloc[:0].to_csv(kept, index=False)
    expected = harness.open_run(run.path)
    copy = harness.run_study(replay=run.path, out="copy", report=False)
    run.score(["arma", "no-change"])
    for name in ("arma", "no-change"):
        assert values(copy, name) == values(expected, name) == pytest.approx(values(run, name))


def test_score_gives_an_older_folder_its_months(run):
    files = {path: path.read_bytes() for path in run.path.glob("data/questions/prices/*.csv")}
    expected = run.score()
    older = as_format_2_kept_it(run)
    assert NO_UNDERLYING in " ".join(older.scoreboard.notes)
    pd.testing.assert_frame_equal(older.score(), expected)
    assert NO_UNDERLYING not in " ".join(older.scoreboard.notes)
    assert {path: path.read_bytes() for path in files} == files


def test_an_older_folder_takes_no_month_from_a_file_that_has_changed(server):
    levels = DataFolder().vintage("2010-06", "bls").series("CPIAUCSL").rename("index")
    levels[:"2010-04"].to_csv("cpi.csv", index_label="month")
    text = STUDY.replace('"2010-02", ', "").replace('"CPIAUCSL"', '"cpi"')
    write("s.toml", text + '[data.own.cpi]\npath = "cpi.csv"')
    older = as_format_2_kept_it(harness.run_study(Path("s.toml"), report=False))
    levels.to_csv("cpi.csv", index_label="month")
    older.score("no-change")
    assert values(older, "no-change") == pytest.approx(
        [older.history("2010-06").inflation.iloc[-1]] * 2
    )
    assert NO_UNDERLYING in " ".join(older.scoreboard.notes)
