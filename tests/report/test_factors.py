"""The results and the report of studies with factors, on responders with known rules."""

import random
import re
import shutil

import pandas as pd
import pytest

import harness
from harness.report.analyses import Analyses
from harness.report.analyses.base import Shared
from harness.report.analyses.factors import Factors
from harness.report.document import Figure
from harness.report.drawing import compose
from harness.report.paper.codebook import Codebook
from tests.report.pages import cards
from tests.server import Say
from tests.studies import GPT, ROOT, write
from tests.test_recipes import follow  # noqa: F401

pytestmark = pytest.mark.usefixtures("no_figures", "no_figure_files")
FACTORS = """
[factor.tone]
levels = { calm = "CALM", alarmed = "ALARMED" }
[factor.source]
levels = { fed = "FED", press = "PRESS" }
"""
TEXT = "{{ values.tone }} {{ values.source }}"
PEOPLE = """
[population]
file = "p.csv"
id = "id"
weight = "w"
text = "You are number {{ id }}, {{ 'SENIOR' if senior else 'junior' }}."
"""
PERSONAS = """
personas = ["a", "b"]
gap = ["a", "b"]
persona.a.text = "You are number 1, SENIOR."
persona.b.text = "You are number 1."
"""
ARMS = """
[[turn]]
name = "before"
ask = ["q"]
[[turn]]
name = "after"
text = "{{ values.news }} {{ values.tone }} {{ values.source }}"
ask = ["q", "way", "why"]
[question.q]
text = "How high?"
human = "real"
[question.way]
text = "Which way?"
answer = "choice"
choices = ["red", "green"]
[question.why]
text = "Why?"
answer = "text"
[variants]
quiet.values.news = ""
told.values.news = "NEWS"
[contrasts.later]
turns = ["after", "before"]
"""


@pytest.fixture
def no_figure_files(monkeypatch):
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda figure, stamp: {})


def respond(call):
    """Alarm adds 1, and 2 more for a senior. The press adds nothing, unless there is news."""
    text = " ".join(text for role, text in call.messages if role != "assistant")
    alarmed, senior, news = (word in text for word in ("ALARMED", "SENIOR", "NEWS"))
    value = 2 + int(re.search(r"number (\d+)", text)[1]) % 3 + alarmed * (1 + 2 * senior)
    value += news * (1 + ("PRESS" in text)) + random.Random(call.serial).gauss(0, 0.05)
    answer = call.answer(round(value, 3))
    if "way" in answer:
        answer |= {"way": "red" if alarmed else "green", "why": f"Alarm is {alarmed}."}
    return answer


def run(server, design, top="", people=12, reps=1, **options):
    rows = "".join(f"{n},{n % 2},1,{n % 5}\n" for n in range(people))
    write("p.csv", "id,senior,w,real\n" + rows)
    server.respond = respond
    head = f'models = ["{GPT}"]\nvintages = ["2021-04"]\nreps = {reps}\n{top}\n'
    return harness.run_study(write("s.toml", head + design), **{"report": False} | options)


def results(run, name):
    return pd.read_csv(run.path / f"results/{name}.csv")


def opening(run):
    return dict(Analyses(run, in_full=False).opening.points)


def test_a_population_gives_effects_shares_and_each_estimate_by_level(server):
    found = run(server, f'{PEOPLE}[question.q]\ntext = "{TEXT}"\n{FACTORS}', people=24)
    effects = results(found, "estimates").set_index("estimate")
    assert effects.loc["tone", ["high", "low", "verdict"]].tolist() == ["alarmed", "calm", "higher"]
    assert effects.loc[["tone", "source"], "value"].tolist() == pytest.approx([2, 0], abs=0.05)
    # The tone has 1, the respondents 2/3 + 1/4, and the interaction with seniority 1/4.
    shares = results(found, "variance").set_index("source")["share"]
    assert list(shares.index) == ["tone", "source", "respondent", "model", "vintage", "other"]
    assert shares.tolist() == pytest.approx([6 / 13, 0, 5.5 / 13, 0, 0, 1.5 / 13], abs=0.05)
    senior = results(found, "by_level").query("estimate == 'senior'").set_index("level")
    assert senior["value"].tolist() == pytest.approx([0, 2, 1, 1], abs=0.05)
    assert senior.loc[["alarmed", "press"], "verdict"].tolist() == ["higher", "cannot tell"]
    # The same people answer at both levels, so their own differences cancel in the change.
    assert senior.loc["alarmed", "change_se"] < 0.05 < 0.3 < senior.loc["alarmed", "se"]
    said = opening(found)
    assert list(said)[1:5] == ["The finding.", "The factors.", "The variance.", "Other prompts."]
    assert said["The finding."].startswith("Against “calm”, tone “alarmed” clearly raised “q”")
    assert re.search(
        r"senior “1” less “0” is \S+ with tone “calm” and (2.0|1.9)", said["Other prompts."]
    )
    assert "would have given another result" in said["Other prompts."]
    assert "not other models, or prompts beyond the factors’ levels" in said["The main limit."]
    assert "+" not in " ".join(said.values())


def test_arms_turns_choices_and_words_keep_the_levels_apart_from_the_arms(server):
    found = run(server, PEOPLE + ARMS + FACTORS, 'control = "quiet"')
    found.report(export=True)
    said = opening(found)
    assert "before" not in said["The factors."]
    assert "“red”" in said["The factors."] and "“green”" not in said["The factors."]
    assert "+" not in " ".join(said.values()) and "Arm “told” clearly raised" in said["Effects."]
    effects = results(found, "estimates").query("estimate == 'tone'").set_index("question")
    assert effects.loc[["way.red", "way.green"], "value"].tolist() == [1, -1]
    changes = results(found, "by_level").set_index(["estimate", "level"])["change"]
    wanted = {("told", "press"): 1, ("told", "alarmed"): 0, ("later", "alarmed"): 2}
    assert {key: changes[key] for key in wanted} == pytest.approx(wanted, abs=0.1)
    shown = cards(found)
    assert len(shown) == 12 * 8
    for card in shown:
        said = [passage[:2] for *_, passages in card["turns"] for passage in passages]
        assert ["why", f"Alarm is {'alarmed' in card['variant']}."] in said
    codebook = pd.read_csv(next(found.path.rglob("codebook.csv")))
    assert codebook["meaning"].notna().all()
    for name in "factors", "variance", "by_level":
        assert (found.path / f"results/tables/{name}.tex").is_file()
    assert "hainmueller2014" in next(found.path.rglob("methods.tex")).read_text("utf-8")


def test_named_personas_have_one_gap_and_one_score(server, cli):
    question = '[data]\nsource = "bls"\ncolumns = []\n'
    question += f'[question.q]\nseries = "CUSR0000SA0"\nhorizons = [1, 2]\ntext = "{TEXT}"\n'
    found = run(server, question + FACTORS, PERSONAS, reps=2)
    assert cli("score runs/s --against no-change").status == 0
    found = harness.open_run(found.path)
    said = opening(found)
    assert re.search(r"gave clearly higher.*levels, the gap Δ.* is (1.0|0.9)", said["The gap."])
    assert "the gap, “a” less “b”, is" in said["Other prompts."]
    assert "+" not in " ".join(said.values())
    assert set(results(found, "scores")["variant"].dropna()) == {"base"}
    assert len(cards(found)) == 2 * 4 * 2


def test_one_answer_each_leaves_the_respondents_share_blank_and_says_so(server):
    drawn = FACTORS.replace("}\n", '}\nassign = "random"\n')
    found = run(server, f'{PEOPLE}[question.q]\ntext = "{TEXT}"\n{drawn}', people=24)
    shares = results(found, "variance").set_index("source")["share"]
    assert pd.isna(shares["respondent"]) and shares.sum() == pytest.approx(1)
    assert "cannot be told from the rest" in opening(found)["The variance."]


def test_a_level_without_answers_has_no_effect_and_no_share(server, monkeypatch, no_results):
    def refuse_alarm(call, otherwise=respond):
        return Say("No.", "refused") if "ALARMED" in call.prompt else otherwise(call)

    monkeypatch.setattr(f"{__name__}.respond", refuse_alarm)
    found = run(server, f'{PEOPLE}[question.q]\ntext = "{TEXT}"\n{FACTORS}', people=4)
    said = opening(found)
    assert "tone “alarmed” cannot be estimated" in said["The main limit."]
    assert "tone" not in said["The variance."]


def test_the_conjoint_example_opens_with_marginal_effects_and_shares(server, no_results):
    shutil.copy(ROOT / "examples/conjoint.toml", ".")
    study = harness.load_study("conjoint.toml").changed(population={"sample": 12})
    server.respond = lambda call: call.answer(3 + ("soaring" in call.prompt) + call.serial % 7 / 50)
    found = harness.run_study(study, report=False)
    assert (found.complete, server.count) == (True, 12 * 6 * 2)
    said = opening(found)
    assert list(said)[1:5] == ["The finding.", "The factors.", "The variance.", "Other prompts."]
    assert "tone “alarmed” clearly raised “expected”" in said["The finding."]
    assert re.match(r"Of the variance of “expected”, 9\d% is due to “tone”", said["The variance."])
    (section,) = Factors(Shared(found, in_full=False)).sections()
    (figure,) = (block for block in section.blocks if isinstance(block, Figure))
    labels = compose(figure).axes[0].get_yticklabels()
    assert labels[0].get_text() == "tone: alarmed − calm" and len(labels) == 4


def test_a_card_follows_its_own_order_of_the_turns(server, no_results):
    turns = "".join(f'[[turn]]\nname = "{n}"\ntext = "Case {n}."\nask = ["q"]\n' for n in "xyz")
    found = run(server, f'{PEOPLE}[question.q]\ntext = "?"\n{turns}', 'shuffle = ["x", "y", "z"]')
    orders = found.responses.sort_values("position").groupby("persona")["turn"].agg(list)
    assert len(set(map(tuple, orders))) > 2
    shown = {card["persona"]: re.findall("Turn “(.)”", str(card["turns"])) for card in cards(found)}
    assert shown == orders.to_dict()
    assert all(each.meaning for each in Codebook(found).entries("responses", list(found.responses)))


def test_the_manuals_example(follow, server):  # noqa: F811
    follow("factors.md", adapt=lambda line: "--help" if line.startswith("report") else line)
    assert server.count == 80
