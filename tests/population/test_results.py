"""From a study file to its tables and page, on a responder with a known rule."""

import re

import numpy as np
import pandas as pd
import pytest

import harness
from analysis.methods.learning import learn
from harness._util.errors import InputError
from harness.report.analyses import Analyses
from harness.report.document import Browser
from harness.report.population import conversations
from harness.report.run_report import run_document
from harness.report.terminal import results_text
from tests.report.pages import points_of, unpacked
from tests.server import Say
from tests.studies import CLAUDE, GPT, write

PEOPLE = pd.DataFrame({"id": range(12), "age": range(22, 82, 5), "weight": [1, 2, 3] * 4})
PEOPLE = PEOPLE.assign(owner=[0, 1] * 6, real=PEOPLE["age"] / 5, said=["Up", "down", None] * 4)
PRIORS = PEOPLE["age"] / 10
POPULATION = """
[population]
file = "people.csv"
id = "id"
weight = "weight"
text = "You are {{ age }} years old, and {{ owner }}."
labels.owner = { 0 = "rent", 1 = "own" }
"""
EXPECTED = '[question.expected]\ntext = "What inflation do you expect?"\n'
ARMS = """
[variants]
control.values.news = "No news."
target.values.news = "The target is 2%."
"""


def turns(first="expected", last="expected"):
    return (
        f'[[turn]]\nname = "prior"\nask = ["{first}"]\n'
        f'[[turn]]\nname = "posterior"\ntext = "{{{{ values.news }}}}"\nask = ["{last}"]\n'
    )


def age_in(call):
    return int(re.search(r"You are (\d+)", call.messages[0][1])[1])


def rule(call):
    """A prior of a tenth of the age. All then add 0.5, and the target takes 0.4 of the weight."""
    prior, is_later = age_in(call) / 10, len(call.messages) > 1
    return call.answer(prior + 0.5 * is_later + 0.4 * (2 - prior) * ("target is" in call.prompt))


def run(server, *parts, respond=rule, vintages='["2021-10"]'):
    server.respond = respond
    PEOPLE.to_csv("people.csv", index=False)
    head = f'models = ["{GPT}"]\nreps = 1\nvintages = {vintages}\n'
    return harness.run_study(write("s.toml", head + "\n".join(parts)), report=False)


def opening(found):
    return points_of(run_document(found))


def everyone(table):
    return table[table["by"] == "all"]


def test_an_experiment_from_its_file_to_its_page(server):
    parts = POPULATION, EXPECTED + 'human = "real"', turns(), ARMS
    found = run(server, 'control = "control"', *parts)
    written = pd.read_csv(found.path / "results" / "effects.csv")
    columns = "model vintage question variant effect se ci_low ci_high learning_rate"
    assert list(written)[:11] == [*columns.split(), "learning_rate_se", "n"]
    effect = 0.4 * (2 - np.average(PRIORS, weights=PEOPLE["weight"]))
    [row] = written[["variant", "effect", "learning_rate", "n"]].to_numpy().tolist()
    assert row == ["target", pytest.approx(effect), pytest.approx(0.4), 12]
    groups = ["all", "under 40", "40 to 59", "60 or more", "rent", "own"]
    assert found.effects_by_group["group"].tolist() == groups
    assert found.summary(by="real")["by"].unique().tolist() == ["all", "real"]
    with pytest.raises(InputError, match="income"):
        found.summary(by="income")
    assert f"{effect:.2f}" in results_text(found, benchmark=False)

    said = opening(found)
    assert "“target” clearly lowered “expected”" in said["The finding."]
    assert "inflation do you expect" in said["The question."]
    assert list(said)[1:3] == ["Beside the real answers.", "The finding."]
    assert "its correlation with them is 1.00" in said["Beside the real answers."]
    assert "only 12 respondents" in said["The main limit."]
    page = found.report().read_text(encoding="utf-8")
    assert "Read the conversations" in page and not re.search(r"\bnan\b", page.split("<script")[0])
    pd.testing.assert_frame_equal(pd.read_csv(found.path / "results" / "effects.csv"), written)


def test_a_prior_in_bins_is_paired_with_a_number(server):
    def respond(call):
        share = age_in(call) / 100
        bins = {"below_0": 0, "0_to_4": 1 - share, "4_or_more": share}
        if len(call.messages) == 1:
            return {"explanation": "So I think.", "density": bins}
        return call.answer(2 + 4 * share * (0.25 if "target is" in call.prompt else 1))

    head = 'control = "control"\nassign = "random"\ncompare = ["density", "expected"]'
    bins = '[question.density]\ntext = "How likely?"\nanswer = "bins"\nbins = [0, 4]'
    found = run(server, head, POPULATION, bins, EXPECTED, turns("density"), ARMS, respond=respond)
    rows = found.effects[["question", "learning_rate", "n"]].to_numpy().tolist()
    assert rows == [["expected", pytest.approx(0.75), 6]]
    pd.testing.assert_frame_equal(found.question("expected").effects, found.effects)
    assert set(found.question("density").summary()["question"]) == {"density"}


def test_refusals_count_against_their_arm_and_a_shared_turn_in_every_arm(server):
    def respond(call):
        refuses = age_in(call) == 22 or (age_in(call) > 40 and "target is" in call.prompt)
        return Say("No.", "refused") if refuses else rule(call)

    parts = POPULATION, EXPECTED, turns(), ARMS
    found = run(server, 'control = "control"', *parts, respond=respond)
    missing = everyone(found.nonresponse).set_index(["turn", "variant"])["missing"] * 24
    assert missing.to_numpy() == pytest.approx([1, 1, 1, 18])
    assert "missing in “target” clearly differs" in opening(found)["The main limit."]


def test_a_run_without_any_answer_still_has_its_files_and_page(server):
    parts = POPULATION, EXPECTED + 'human = "real"', turns(), ARMS
    found = run(server, 'control = "control"', *parts, respond=lambda _: Say("No.", "refused"))
    assert pd.read_csv(found.path / "results" / "effects.csv").empty
    assert "no effect to report" in opening(found)["The finding."]
    assert found.report().exists()


def test_choices_have_shares_and_a_balance_at_each_vintage(server):
    def respond(call):
        return call.answer("up" if age_in(call) > 30 else "unsure" if age_in(call) > 25 else "down")

    question = EXPECTED + 'answer = "choice"\nchoices = ["up", "down", "unsure"]\nhuman = "said"'
    found = run(server, POPULATION, question, respond=respond, vintages='["2021-04", "2021-10"]')
    assert everyone(found.balance)["balance"].tolist() == pytest.approx([20 / 24] * 2)
    shares = everyone(found.shares).head(3)
    assert shares["share"].tolist() == pytest.approx([21 / 24, 1 / 24, 2 / 24])
    assert shares["human_share"].tolist() == pytest.approx([1 / 3, 2 / 3, 0])
    assert everyone(found.humans)["human_mean"].tolist() == pytest.approx([-1 / 3] * 2)
    assert {"shares", "balance"} <= found.figures().keys()


def test_phi_is_the_slope_on_each_births_forecast(server):
    series = '[data]\nsource = "bls"\n[question.cpi]\nseries = "CUSR0000SA0"\nhorizons = [0, 1, 2]'
    found = run(server, POPULATION, series)
    past = found.history("2021-10").inflation
    learned = [
        learn(past, 3, career_start=None, born=f"{2021 - age}-07").path.mean()
        for age in PEOPLE["age"]
    ]
    slope = np.polyfit(learned, PRIORS, 1, w=PEOPLE["weight"] ** 0.5)[0]
    assert everyone(found.experience)["phi"].item() == pytest.approx(slope)
    assert found.summary(by="horizon")["horizon"].tolist() == [0, 1, 2]
    assert "experience" in found.figures()


def test_the_answer_without_a_persona_is_no_part_of_the_population(server):
    def respond(call):
        return rule(call) if "years old" in call.prompt else call.answer(99)

    found = run(server, 'personas = ["none"]', POPULATION, EXPECTED, respond=respond)
    table = found.summary().set_index("group")
    assert table.loc["all", "mean"] == pytest.approx(np.average(PRIORS, weights=PEOPLE["weight"]))
    assert table.loc["none", ["n", "mean"]].tolist() == [1, 99]


def test_one_turn_of_a_few_personas_gives_a_difference_in_means(server):
    personas = "\n".join(f'persona.p{age}.text = "You are {age}."' for age in (30, 50, 80))
    head = (
        f'control = "control"\npersonas = ["p30", "p50", "p80"]\ngap = ["p80", "p30"]\n{personas}'
    )
    turn = '[[turn]]\nname = "only"\ntext = "{{ values.news }}"\nask = ["inflation"]'
    found = run(server, head, '[data]\nsource = "bls"', turn, ARMS)
    row = found.effects.iloc[0]
    changes = pd.Series([-0.4, -1.2, -2.4])
    expected = [changes.mean(), changes.mean() + 4.302653 * changes.sem()]
    assert row[["effect", "ci_high"]].tolist() == pytest.approx(expected)
    assert np.isnan(row["learning_rate"])
    assert "cannot be told from noise" in opening(found)["The finding."]


def test_readers_of_several_documents_are_not_more_people(server):
    write("news.csv", "date,text\n2021-10-01,Oil rose.\n2021-10-02,Oil fell.\n")
    found = run(server, POPULATION, '[documents]\npath = "news.csv"\neach = true', EXPECTED)
    assert len(found.responses) == 24 and everyone(found.summary())["n"].item() == 12


def test_a_large_run_keeps_whole_respondents_in_its_browser(server, monkeypatch):
    found = run(server, 'control = "control"', POPULATION, EXPECTED, turns(), ARMS)
    monkeypatch.setattr(conversations, "MAX_CONVERSATIONS", 6)
    (section,) = Analyses(found).each[-1].sections()
    _, notice, browser = section.blocks
    assert "6 of the 24 conversations" in notice.text and isinstance(browser, Browser)
    records = pd.DataFrame(unpacked(browser.data))
    assert records["persona"].value_counts().tolist() == [2] * 3
    first = records.iloc[0]
    prior = PRIORS[int(first["persona"])]
    assert first["summary"] == f"{prior:.2f} → {prior + 0.5:.2f}"
    assert [role for sent, *_ in first["turns"] for role, _ in sent] == ["user"] * 2


def test_two_models_with_repetitions_are_pooled_over_the_same_respondents(server):
    run(server, 'control = "control"', POPULATION, EXPECTED, turns(), ARMS)
    found = harness.run_study("s.toml", models=[GPT, CLAUDE], reps=2, report=False)
    assert found.effects["model"].tolist() == [GPT, CLAUDE, "all"]
    assert found.effects[["effect", "se", "n"]].round(9).nunique().tolist() == [1, 1, 1]
    assert "Models are weighted equally" in opening(found)["Effects."]
