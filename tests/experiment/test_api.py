"""The Python API with the arguments and habits of a notebook."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from tests.studies import small_study, write


@pytest.mark.parametrize(
    "vintages",
    [
        "2021-04",
        ("2021-4",),
        pd.Period("2021-04"),
        pd.period_range("2021-04", periods=1, freq="M"),
        pd.date_range("2021-04-01", periods=1, freq="MS"),
        np.array(["2021-04"]),
        datetime.date(2021, 4, 30),
    ],
)
def test_a_vintage_as_pandas_has_it(vintages):
    study = harness.load_study("pilot", vintages=vintages, reps=np.int64(2))
    assert (study.vintages, study.reps) == (["2021-04"], 2)


@pytest.mark.parametrize("reps", [True, 2.5, "2"])
def test_a_count_is_a_whole_number(reps):
    with pytest.raises(harness.InputError, match="reps"):
        harness.load_study("pilot", reps=reps)


def test_a_run_outlives_a_change_of_folder(workspace, monkeypatch):
    harness.run_study("pilot", vintages="2021-04", report=False)
    run = harness.open_run("runs/pilot")
    monkeypatch.chdir(write("elsewhere/notes.txt", "").parent)
    assert run.errors["outcome"].iloc[0] == pytest.approx(6.93, abs=0.005)
    assert run.history(pd.Period("2021-04")).origin == pd.Period("2021-03")
    assert run.path == workspace / "runs/pilot"


@pytest.mark.usefixtures("no_figures")
def test_an_earlier_run_object_reports_what_the_folder_holds_now(workspace, monkeypatch):
    monkeypatch.setattr("harness.report.run_report.write_report", lambda run, export: None)
    earlier = harness.run_study("pilot", vintages="2021-04", report=False)
    harness.run_study("pilot", vintages="2021-07", report=False)
    earlier.report()
    assert set(pd.read_csv("runs/pilot/results/gaps.csv")["vintage"]) == {"2021-04", "2021-07"}


@pytest.mark.parametrize("kind", [str, Path])
def test_one_path_to_import(workspace, kind):
    write("mine/2021-10_young_1.txt", "Why.\nOct: 1\nNov: 2\nDec: 3")
    assert harness.import_answers(kind("mine"), "pilot", report=False).added == 1


def test_a_study_in_the_home_folder(workspace, home):
    assert harness.init_study("~/mine") == workspace / "home/mine/study.toml"
    assert harness.load_study("~/mine").name == "mine"


def test_a_new_target_does_not_keep_the_old_ones_label(workspace):
    study = small_study("[data]", 'target = "CUSR0000SAH1"', 'target_label = "rent inflation"')
    core = harness.load_study(study, data={"target": "CUSR0000SA0L1E"})
    assert "Forecast U.S. CPI inflation (all items less food" in harness.render_prompt(core)
