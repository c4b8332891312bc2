import json

import pandas as pd
import pytest
from click.testing import CliRunner

from harness._util.errors import HarnessError
from harness.cli.backtest import backtest


@pytest.fixture
def invoke(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_DATA", str(data))
    return lambda *words: CliRunner().invoke(backtest, words, catch_exceptions=False)


def test_the_command_writes_scores_and_a_page(invoke, tmp_path):
    out, months = tmp_path / "runs" / "backtest", ("--from", "2000-01", "--to", "2000-09")
    shown = invoke(*months, "--period", "<i>spring=2000-03:2000-05").stdout
    scores = pd.read_csv(out / "scores.csv")
    assert scores.columns[:3].tolist() == ["method", "n", "rmse"]
    assert f"{scores['rmse'][0]:.3f}" in shown
    assert "outcomes from 2001-07" in shown
    page = (out / "report.html").read_text(encoding="utf-8")
    for text in ("&lt;i&gt;spring", "Cumulative squared error", "incomplete: 2 vintages"):
        assert text in page
    record = json.loads((out / "backtest.json").read_text(encoding="utf-8"))
    assert len(record["data"]["hashes"]) == 10

    invoke(*months, "--method", "arma", "--no-report")
    assert pd.read_csv(out / "scores.csv")["method"].tolist() == ["arma"]
    assert not (out / "report.html").exists()
    assert not (out / "results" / "episodes.csv").exists()


def test_scores_and_page_share_a_folder_under_a_tilde(invoke, home):
    invoke("--from", "2000-01", "--to", "2000-03", "--method", "arma", "--out", "~/out")
    assert {"scores.csv", "report.html"} <= {path.name for path in (home / "out").iterdir()}


def test_nothing_scored_is_incomplete_but_keeps_the_forecasts(invoke, tmp_path):
    with pytest.raises(HarnessError, match="No score for arma"):
        invoke("--from", "2000-11", "--to", "2000-12", "--method", "arma", "--out", "out")
    assert len(pd.read_csv(tmp_path / "out" / "results" / "forecasts.csv")) == 24
    assert "incomplete" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_the_bundled_source_runs_the_methods_that_suit_it(invoke):
    shown = invoke("--from", "2020-01", "--to", "2020-03", "--source", "bls", "--no-report").stdout
    assert "not real-time" in shown
    assert "kernel could not run at 3 vintages" in shown
