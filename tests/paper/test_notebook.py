from dataclasses import replace

import harness
from harness.compare import compare
from tests.backtest import simulated
from tests.report.pages import RISKY, Page
from tests.report.simulated import simulate
from tests.studies import write


def shown(result):
    page = Page(write("shown.html", result._repr_html_()))
    assert not page.scripts
    assert page.tags[0] == ("div", {"class": "tex2jax_ignore mathjax_ignore"})
    return page.text


def test_a_run_shows_its_gaps_and_its_note(workspace):
    run = harness.run_study("pilot", report=False)
    text = shown(run)
    assert "60 of 60 answers" in text
    assert "pilot-assistant 2021-01 0.627 0.562 0.692" in text
    assert run.study.model["pilot-assistant"].note in text


def test_names_and_notes_stay_text(workspace):
    run = simulate(
        workspace / "run",
        personas=RISKY,
        persona={name: {"text": f"You are {name}."} for name in RISKY},
        gap=RISKY[:2],
        model={"one": {"provider": "pasted", "note": "<b>bold</b>"}},
        vintages=["2021-04"],
    )
    text = shown(run)
    assert all(name in text for name in [*RISKY, "<b>bold</b>"])


def test_a_comparison_shows_its_means_and_notes(workspace):
    found = compare("2021-04", "CUSR0000SA0", ["last-year"], source="bls")
    text = shown(replace(found, data_notes=(RISKY[0],)))
    assert f"last-year {found.means['last-year']:.3f}" in text
    assert RISKY[0] in text
    assert "not real-time" in text


def test_a_backtest_shows_its_scores_and_notes(workspace):
    result = simulated.run(simulated.write_vintages(workspace), "last-year", outcomes="2001-07")
    result.notes.append(RISKY[0])
    text = shown(result)
    assert f"last-year 7 {result.scores.loc[0, 'rmse']:.3f}" in text
    assert RISKY[0] in text


def test_an_experiment_shows_its_effects(server):
    run = harness.run_study("information", report=False)
    assert f"{run.effects.loc[0, 'effect']:.3f}" in shown(run)


def test_scores_show_a_benchmarks_name_as_text(workspace):
    run = harness.run_study("pilot", report=False)
    run.score(write("a&amp;b.csv", "question,vintage,period,value\ninflation,2021-01,2021-01,3"))
    assert "a&amp;b inflation 0 1 0.064" in shown(run.scoreboard)
