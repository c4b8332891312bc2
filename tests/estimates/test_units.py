"""The design decides the independent unit, and what a run says of its own methods."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.inference.differences import differences, pooled
from harness.report.analyses import Analyses
from tests.estimates.designs import IN_WORDS, SERIES, arms, rows, run, said
from tests.report.simulated import simulate
from tests.studies import CLAUDE, GPT

pytestmark = pytest.mark.usefixtures("no_results")

TURNS = """
[question.q]
text = "How high?"
[[turn]]
name = "prior"
ask = ["q"]
[[turn]]
name = "posterior"
text = "{{ values.news }}"
ask = ["q"]
"""


def claims(found):
    analyses = Analyses(found, in_full=False).each
    return " ".join(claim.text for analysis in analyses for claim in analysis.methods())


def test_one_personas_effect_is_welchs_test_over_its_repetitions(server):
    found = run(server, "one persona", lambda *_: 4, IN_WORDS, arms("control", "news"))
    values = dict(list(found.answers.groupby("variant")["headline"]))
    welch = stats.ttest_ind(values["news"], values["control"], equal_var=False)
    [effect] = rows(found).to_dict("records")
    assert (effect["n"], effect["p_value"]) == (20, pytest.approx(welch.pvalue))
    for table in found.effects, found.diagnostics.contrasts:
        ends = table[["ci_low", "ci_high"]].iloc[0].tolist()
        assert ends == pytest.approx(list(welch.confidence_interval()))
    assert "jackknife’s over repetitions" in claims(found)


def test_repetitions_that_share_a_prior_are_paired(server):
    def rule(person, arm, call):
        return call.answer(np.random.default_rng(call.serial).normal(4, 0.3))

    found = run(server, "one persona", rule, TURNS, arms("control", "news"))
    values = dict(list(found.answers.groupby("variant")["headline"]))
    [effect] = rows(found).to_dict("records")
    paired = stats.ttest_rel(values["news"], values["control"])
    assert (effect["n"], effect["p_value"]) == (10, pytest.approx(paired.pvalue))


def test_an_arm_that_is_added_after_the_alias_has_moved_has_no_effect(server):
    parts = server, "population"
    older = run(*parts, lambda *_: (4, "older"), IN_WORDS, arms("control", "early"))
    newer = run(*parts, lambda *_: (5, "newer"), IN_WORDS, arms("control", "early", "late"))
    assert (newer.answers["served"] == "newer").sum() == 24
    pd.testing.assert_frame_equal(newer.effects, older.effects)


def test_groups_are_compared_over_all_arms(server):
    noise = np.random.default_rng(0).normal(size=(24, 8))
    names = ["control", *(f"arm{n}" for n in range(1, 8))]

    def rule(person, arm, call):
        return 10 + person % 2 + 1.2 * noise[person, names.index(arm)]

    found = run(server, "population", rule, IN_WORDS, arms(*names))
    own = rows(found, estimate="owner").set_index("variant")
    assert "cannot tell" in own["verdict"].drop("all").tolist()
    assert own.loc["all", "se"] < own["se"].drop("all").min()
    assert own.loc["all", ["high", "low", "n", "verdict"]].tolist() == ["1", "0", 24, "higher"]
    assert [each.verdict for each in found.findings if each.topic == "Groups."] == ["higher"]


def test_a_surveys_words_cover_each_model_and_date_and_their_pool(server):
    def rule(person, arm, call):
        return call.answer(4 + ("October" in call.prompt) + 2 * ("claude" in call.body["model"]))

    options = {"models": [GPT, CLAUDE], "vintages": ["2021-04", "2021-10"]}
    found = run(server, "population", rule, '[question.q]\ntext = "How high?"', top="", **options)
    assert "“q” is 5.50." in said(found)
    assert f"4.50 for {GPT} and 6.50 for {CLAUDE}" in said(found)
    assert "5.00 in April 2021 and 6.00 in October 2021" in said(found)


def test_gaps_of_opposite_sign_at_two_horizons_are_both_reported(server):
    def rule(person, arm, call):
        return [5, 3] if person == 2 else 4

    found = run(server, "a few personas", rule, SERIES, top="")
    assert rows(found, horizon=None)["verdict"].tolist() == ["cannot tell", "higher", "lower"]
    assert "higher at horizon 0" in said(found) and "lower at horizon 1" in said(found)


@pytest.mark.parametrize(("gap", "verdict"), [(0.5, "higher"), (0, "cannot tell")])
def test_without_repetitions_the_gap_is_tested_over_vintages(tmp_path, gap, verdict):
    rng = np.random.default_rng(0)

    def level(cell):
        return 3 + gap * (cell.persona == "experienced") + rng.normal(0, 0.15)

    vintages = [f"{year}-{month:02d}" for year in range(2019, 2024) for month in (1, 4, 7, 10)]
    found = simulate(tmp_path, level, vintages=vintages, models=["one", "two"], reps=1, horizon=3)
    [finding] = [each for each in found.findings if each.verdict]
    assert (finding.verdict, finding.estimate["n"]) == (verdict, 20)
    assert "cannot be tested" not in finding.sentence
    assert "Welch" not in claims(found) and "long-run variance" in claims(found)


def test_the_test_over_vintages_allows_for_their_autocorrelation():
    rng, count, length = np.random.default_rng(0), 600, 40
    gaps = rng.normal(size=(count, length))
    for time in range(1, length):
        gaps[:, time] += 0.8 * gaps[:, time - 1]
    table = pd.DataFrame(
        {
            "model": "m",
            "trial": np.arange(count).repeat(length),
            "vintage": np.tile([str(1980 + year) for year in range(length)], count),
        }
    )
    answers = pd.concat([table.assign(side=1, value=gaps.ravel()), table.assign(side=0, value=0)])
    found = pooled(differences(answers, {"side": [1, 0]}, ["trial", "model", "vintage"]))
    assert 0.03 < (found.loc[found["vintage"] == "all", "p"] < 0.05).mean() < 0.07
    assert (stats.ttest_1samp(gaps, 0, axis=1).pvalue < 0.05).mean() > 0.4


@pytest.mark.with_results
def test_a_file_is_written_only_if_its_analysis_applies(server):
    found = run(server, "population", lambda *_: 4, '[question.q]\ntext = "How high?"', top="")
    files = {path.stem for path in (found.path / "results").glob("*.csv")}
    assert {"summary", "estimates"} <= files and not {"gaps", "ordering", "errors"} & files


@pytest.mark.parametrize("answered", [0, 1])
def test_a_persona_that_fails_in_one_arm_moves_no_effect(server, answered):
    given = []

    def rule(person, arm, call):
        if (person, arm) == (2, "news"):
            given.append(call)
            if len(given) > answered:
                return {"explanation": "No."}
        return (2, 3, 6)[person]

    found = run(server, "a few personas", rule, IN_WORDS, arms("control", "news"))
    [effect] = rows(found, estimate="news").to_dict("records")
    assert effect["ci_low"] < 0 < effect["ci_high"] < 0.2
    assert found.effects[["effect", "n"]].iloc[0].tolist() == pytest.approx([effect["value"], 2])
    assert "2 of the 3 personas" in said(found)


@pytest.mark.parametrize("design", ["one persona", "population"])
def test_a_large_effect_is_not_odd_and_leads_without_a_control(server, design):
    def rule(person, arm, call):
        return 9 if arm == "told" else 2

    found = run(server, design, rule, IN_WORDS, arms("first", "placebo", "told"), top="")
    assert not found.answers["odd"].any()
    verdicts = [each.verdict for each in found.findings if each.topic == "The variants."]
    assert verdicts == ["cannot tell", "higher"]


def gaps_over_time(**models):
    """With one repetition, from each model's gaps in its first years."""
    dated = [(m, str(1950 + t), gap) for m, own in models.items() for t, gap in enumerate(own)]
    table = pd.DataFrame(dated, columns=["model", "vintage", "value"])
    answers = pd.concat([table.assign(side=1), table.assign(side=0, value=0)])
    found = pooled(differences(answers, {"side": [1, 0]}, ["model", "vintage"]))
    return found[found["vintage"] == "all"].set_index("model")


def test_the_pool_holds_every_model_and_each_ones_error():
    assert gaps_over_time(a=[1, 1], b=[1, 1], c=[-5]).loc["all", "estimate"] == pytest.approx(-1)
    found = gaps_over_time(a=np.linspace(0, 4, 30), b=[0] * 20)
    assert found.loc["all", "se"] == pytest.approx(found.loc["a", "se"] / 2)


def test_monthly_forecasts_of_a_year_need_more_vintages(tmp_path):
    rng, vintages = np.random.default_rng(0), "2019-01..2020-06"
    found = simulate(
        tmp_path, lambda _: rng.normal(3, 0.1), vintages=[vintages], reps=1, horizon=12
    )
    assert found.overlap == 12 and found.estimates["p_value"].isna().all()


def test_the_opening_covers_later_turns_further_questions_and_opposite_groups(server):
    def rule(person, arm, call):
        is_told, side = arm == "news", 1 if person % 2 else -1
        noise = np.random.default_rng(call.serial).normal(0, 0.05, 2)
        if len(call.messages) == 1:
            return call.answer(4 + noise[0])
        return {
            "explanation": "So.",
            "q": 4 + is_told * side + noise[0],
            "r": 4 + is_told + noise[1],
        }

    turns = TURNS.replace('}}"\nask = ["q"]', '}}"\nask = ["q", "r"]')
    further = '[question.r]\ntext = "And?"'
    found = run(server, "population", rule, further, turns, arms("control", "news"))
    verdicts = {
        (row["estimate"], row["question"], row["turn"]): row["verdict"]
        for row in (each.estimate for each in found.findings if each.verdict)
    }
    assert verdicts["news", "q", "all"] == "cannot tell"
    assert verdicts["news", "r", "all"] == verdicts["owner", "q", "posterior"] == "higher"
    assert "for “owner: 0”" in said(found) and "for “owner: 1”" in said(found)
