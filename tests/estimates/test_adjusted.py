"""Random arms, from the study's file to its estimates."""

import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.estimates.designs import arms, rows, run, said

pytestmark = pytest.mark.usefixtures("no_results")

TURNS = """
[question.q]
text = "How high? %s"
[[turn]]
name = "prior"
ask = ["q"]
[[turn]]
name = "after"
text = "Now read this. {{ values.news }}"
ask = ["q"]
"""


def rule(person, arm, call):
    """The first answer has noise that the second does not follow."""
    belief = 4 + person % 5
    if len(call.messages) == 1:
        return belief + (person * 7 % 4 - 1.5)
    return belief if arm == "control" else 0.5 * belief + 1


def conversations(found):
    keys = ["persona", "variant", "weight"]
    table = found.numbers.astype({"turn": str, "variant": str})
    table = table.pivot(index=keys, columns="turn", values="value").reset_index()
    centre = (table["prior"] * table["weight"]).sum() / table["weight"].sum()
    return table.assign(centred=table["prior"] - centre, change=table["after"] - table["prior"])


def fitted(formula, found):
    table = conversations(found)
    return smf.wls(formula, table, weights=table["weight"]).fit().params


@pytest.mark.with_results
def test_every_file_has_the_adjusted_effect_and_the_ratio(server):
    found = run(server, "random arms", rule, TURNS % "", arms("control", "news"))
    fit = fitted("after ~ variant * centred", found)
    expected = [fit["variant[T.news]"], -fit["variant[T.news]:centred"] / fit["centred"]]
    row = rows(found, estimate="news").iloc[0]
    assert row[["value", "learning_rate"]].tolist() == pytest.approx(expected)
    assert row["verdict"] == "lower" and row["huber"] == pytest.approx(row["value"], abs=0.3)
    for name in "effects", "effects_by_group":
        written = pd.read_csv(found.path / "results" / f"{name}.csv").iloc[0]
        assert written[["effect", "learning_rate"]].tolist() == pytest.approx(expected)
        assert written[["se", "huber"]].tolist() == pytest.approx(row[["se", "huber"]].tolist())
    assert f"Its learning rate is {expected[1]:.2f}" in said(found)


@pytest.mark.parametrize("text", ["{{ values.news }}", "{{ values.values() | join }}"])
def test_arms_that_differ_in_the_first_question_have_no_prior(server, text):
    found = run(server, "random arms", rule, TURNS % text, arms("control", "news"))
    assert rows(found, estimate="news").empty and found.effects.empty
    assert "the arms differ before the first answer is given" in said(found)


def test_a_prior_that_an_arm_could_move_is_not_adjusted_for(server):
    table = arms("control", "news") + 'news.hide = ["date"]'
    found = run(server, "random arms", rule, TURNS % "", table)
    plain = fitted("change ~ variant", found)["variant[T.news]"]
    assert rows(found, estimate="news")["value"].item() == pytest.approx(plain)


def test_a_question_that_is_asked_only_before_the_news_has_no_effect(server):
    turns = TURNS.replace('ask = ["q"]', 'ask = ["q", "early"]', 1) % ""
    early = '[question.early]\ntext = "And food?"'
    found = run(server, "random arms", rule, turns, early, arms("control", "news"))
    assert rows(found, estimate="news")["question"].tolist() == ["q"]
