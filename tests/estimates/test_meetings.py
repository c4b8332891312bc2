"""Meetings and memory, on responders with known rules."""

import random
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import harness
from analysis.inference import meetings
from harness.report.analyses import Analyses
from harness.report.paper.codebook import Codebook
from harness.report.terminal import results_text
from tests.estimates.designs import rows, said
from tests.experiment.test_waits import MEMORY, PERSONAS, who
from tests.server import Say
from tests.studies import GPT, ROOT, write

pytestmark = pytest.mark.usefixtures("no_results")
TALK = """
[question.q]
text = "How high?"
[[turn]]
name = "first"
ask = ["q"]
[[turn]]
name = "second"
text = "Mean {{ peers.q.mean }}. {{ values.news }}"
ask = ["q"]
[variants]
calm.values.news = ""
told.values.news = "News."
"""
THREE = f'personas = ["a", "b", "c"]\ngap = ["c", "a"]\n{PERSONAS}'
APRIL = 'vintages = ["2021-04"]\ncontrol = "calm"\n'
BOTH = '[variants]\nwithout.hide = ["memory"]\nwith = {}\n'


def run(*parts, reps):
    text = "".join([f'models = ["{GPT}"]\nreps = {reps}\n', *parts])
    return harness.run_study(write("s.toml", text), report=False, concurrency=1)


def population(meeting=""):
    write("p.csv", "id,room,w\n" + "".join(f"{n},{n // 2},{1 + n % 3}\n" for n in range(8)))
    keys = 'file = "p.csv"\nid = "id"\nweight = "w"\ntext = "number {{ id }}"'
    return f"[population]\n{keys}\n{meeting}\n"


def copying(call):
    noise = random.Random(call.serial).gauss(0, 1)
    if heard := re.search(r"Mean (\S+)\.\s", call.prompt):
        return call.answer(float(heard[1]) + noise / 20 + ("News" in call.prompt))
    return call.answer(5 + 3 * who(call) + noise)


def table(found, name):
    analyses = Analyses(found, in_full=False).each
    return next(each.frame for own in analyses for each in own.tables() if each.name == name)


def interval(values):
    return pytest.approx(list(stats.ttest_1samp(values, 0).confidence_interval()))


def ends(row):
    return row[["ci_low", "ci_high"]].to_numpy().ravel().tolist()


def test_personas_who_meet_are_tested_over_their_meetings(server):
    server.respond = copying
    found = run(APRIL, THREE, TALK, reps=6)
    answers = found.responses.pivot(index="rep", columns=["variant", "turn", "persona"])["value"]
    answers = answers.sort_index(axis=1)
    first, last = answers["calm", "first"], answers["calm", "second"]
    spread = rows(found, estimate="meeting dispersion", variant="calm")
    assert ends(spread) == interval(last.std(axis=1) - first.std(axis=1))
    assert (spread["n"].item(), spread["verdict"].item()) == (6, "lower")
    effect = rows(found, estimate="told")
    assert ends(effect) == interval((answers["told", "second"] - last).mean(axis=1))
    assert effect["n"].item() == found.effects["n"].item() == 6
    calm = f"model == '{GPT}' and variant == 'calm'"
    assert ends(found.gaps.query(calm)) == interval(last["c"] - last["a"])
    assert found.diagnostics.tests.query(calm)["p_exact_floor"].item() == 2 / 2**6
    summary = found.summary().query(f"{calm} and turn == 'second' and by == 'all'")
    assert (ends(summary), summary["n"].item()) == (interval(last.mean(axis=1)), 6)
    each = table(found, "meetings").query(f"{calm} and turn == 'second'")
    assert each["median"].tolist() == last.median(axis=1).tolist()
    opening = dict(Analyses(found).opening.points)
    assert "hears the others in a meeting?" in opening["The question."]
    assert "clearly converged" in opening["The finding."]
    assert all(f"of 6 meetings in “{arm}”" in opening["The meetings."] for arm in ("calm", "told"))
    methods = [claim.text for each in Analyses(found).each for claim in each.methods()]
    assert "Welch" not in " ".join(methods)


@pytest.mark.parametrize(("meeting", "reps", "units"), [('meeting = "room"', 2, 4), ("", 3, 3)])
def test_a_population_counts_its_committees_or_else_its_repetitions(server, meeting, reps, units):
    server.respond = copying
    found = run(APRIL, population(meeting), TALK, reps=reps)
    assert rows(found, estimate="told")["n"].item() == units
    summary = found.summary().query("variant == 'calm' and turn == 'second' and by == 'all'")
    last = found.responses.query("variant == 'calm' and turn == 'second'")
    unit = last["room" if meeting else "rep"]

    def mean(own):
        return np.average(own["value"], weights=own["weight"])

    left_out = np.array([mean(last[unit != each]) for each in unit.unique()])
    se = np.sqrt((units - 1) * ((left_out - mean(last)) ** 2).mean())
    assert summary[["n", "mean", "se"]].iloc[0].tolist() == pytest.approx([units, mean(last), se])
    assert found.estimator.levels.query("variant == 'calm'")["se"].iloc[1] == pytest.approx(se)
    assert ("of 4 committees (8 meetings in all)" if meeting else "of 3 meetings") in said(found)
    assert "room" not in found.respondents.groups
    levels = table(found, "meeting_summary").set_index("measure")
    assert levels.loc["dispersion", "ci_low"].min() >= 0


def test_one_meeting_gives_no_test(server):
    server.respond = copying
    found = run(APRIL, population(), TALK, reps=1)
    assert found.estimates["p_value"].isna().all() and found.summary()["ci_low"].isna().all()
    assert "no test of convergence" in said(found)


def test_choices_without_scores_have_a_commonest_one_and_dissenters(server):
    def vote(call):
        follows = "They said" in call.prompt and who(call) == 1
        return call.answer("hold" if follows else ["hold", "cut", "raise"][who(call)])

    server.respond = vote
    design = TALK.replace("Mean {{ peers.q.mean }}", "They said {{ peers.q.answers[0].value }}")
    design = design.replace('high?"', 'high?"\nanswer = "choice"\nchoices = ["cut","hold","raise"]')
    found = run('vintages = ["2021-04"]\n', THREE, design, reps=2)
    first, second = table(found, "meetings")[["choice", "dispersion", "dissent"]].to_numpy()[:2]
    assert list(first) == ["cut / hold / raise", 1, pytest.approx(2 / 3)]
    assert list(second) == ["hold", pytest.approx(2 / 3), pytest.approx(1 / 3)]
    assert "dissent was by “c” in 100% of its meetings." in said(found)


def test_a_split_middle_shares_the_dissent_and_a_dropout_is_no_convergence():
    votes = pd.DataFrame({"persona": list("abcdab"), "value": [1.0, 1, 2, 9, 1, 1]})
    votes = votes.assign(meeting=0, turn=list("xxxxyy"), text="")
    assert meetings.with_dissent(votes)["dissent"].tolist() == [0.5, 0.5, 0.5, 1, 0, 0]
    assert meetings.described(meetings.in_both(votes, ["x", "y"]))["dispersion"].tolist() == [0, 0]


def learning(call):
    """With a memory, the last forecast of this month, moved by half of the last error."""
    if shown := re.findall(r": (\S+) \(it turned out to be (\S+)\)\n.*: (\S+)\n", call.prompt):
        forecast, outcome, kept = map(float, shown[-1])
        return call.answer(lambda _: kept + (outcome - forecast) / 2)
    return call.answer(lambda _: random.Random(call.serial).gauss(0, 0.3))


def test_memory_is_tested_over_chains_and_a_rule_of_learning_is_recovered(server):
    server.respond = learning
    found = run(THREE, MEMORY, BOTH, reps=3)
    levels = table(found, "memory").query("vintage == 'all'").set_index(["measure", "variant"])
    assert levels.loc[("response", "with"), "value"] == pytest.approx(0.5, abs=0.005)
    later = found.responses.query("vintage > '2021-01'")
    errors = (later["period"].map(found.outcomes.rename(index=str)) - later["value"]).abs()
    chains = errors.groupby([later[key] for key in ("variant", "persona", "rep")]).mean()
    gains = (chains["with"] - chains["without"]).groupby("persona")
    [row] = rows(found, estimate="memory error", vintage="all").to_dict("records")
    expected = 9, gains.mean().mean(), (gains.var() / 3).sum() ** 0.5 / 3
    assert (row["n"], row["value"], row["se"]) == pytest.approx(expected)
    opening = dict(Analyses(found).opening.points)
    assert "sees its own earlier forecasts?" in opening["The question."]
    assert opening["The finding."].startswith("Memory clearly lowered the mean absolute error")
    assert opening["Memory."].startswith("Leaving out each respondent’s first vintage")
    assert "more accurate" in opening["Memory."] and "The variants." not in opening
    gaps = found.responses.query("variant == 'with'").groupby(["persona", "rep"])["value"].mean()
    welch = stats.ttest_ind(gaps["c"], gaps["a"], equal_var=False)
    gap = rows(found, estimate="gap", variant="with", vintage="all")
    assert (gap["n"].item(), gap["p_value"].item()) == (6, pytest.approx(welch.pvalue))


def test_one_chain_gives_no_test_and_no_comparison_gives_no_verdict(server):
    server.respond = lambda call: call.answer(who(call) + call.serial % 7 / 10)
    design = 'vintages = ["2021-01..2021-12"]\nmemory = 1\n[question.q]\ntext = "How high?"\n'
    found = run(THREE, design, reps=1)
    assert found.estimates["p_value"].isna().all()
    assert "change in an answer" in said(found) and "cannot tell what memory does" in said(found)
    assert "no outcomes" in said(found)


def test_a_pair_of_variants_whose_answers_failed_is_not_said_to_be_lacking(server):
    def refuse_to_remember(call):
        return Say("No.", "refused") if "earlier answers" in call.prompt else call.answer(2)

    server.respond = refuse_to_remember
    found = run(THREE, MEMORY, BOTH, reps=1)
    assert "Answers are missing" in said(found) and "That takes" not in said(found)


def test_committees_with_memory_and_factors_are_kept_apart(server):
    server.respond = copying
    design = TALK.replace("How high?", "How high? {{ values.tone }}{{ values.source }}")
    factors = """
[factor.tone]
levels = { low = "Low.", high = "High." }
[factor.source]
levels = { fed = "Fed.", press = "Press." }
assign = "random"
"""
    top = 'vintages = ["2021-01", "2021-02"]\nmemory = 1\n'
    design = design.replace('told.values.news = "News."', "")
    found = run(top, population('meeting = "room"'), design, factors, reps=1)
    each = table(found, "meetings")
    assert (len(each), set(each["members"])) == (2 * 2 * 4 * 2, {2})
    assert set(each["levels"]) == {"tone=low", "tone=high"}
    assert set(found.estimator.factors.query("estimate == 'tone'")["n"]) == {4}
    assert set(table(found, "memory")["n"]) == {4}
    assert set(found.nonresponse["variant"]) == {"calm"}
    text = " ".join(results_text(found, benchmark=False).split())
    assert text.count("weighted equally") == 1 and "“above” is its answer less" in text


@pytest.mark.parametrize(
    ("name", "vintages", "calls", "result"),
    [
        ("memory", "2021-01..2021-03", 2 * 3 * 5, "mean absolute error is"),
        ("memory-panel.toml", "2021-01..2021-03", 2 * 3 * 5, "mean absolute error is"),
        ("committee.toml", "2022-03", 2 * 5 * 3, "dissent from the median"),
    ],
)
def test_a_study_opens_with_its_papers_result(
    server, all_vintages_and_more, monkeypatch, name, vintages, calls, result
):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    monkeypatch.setenv("HARNESS_DATA", str(all_vintages_and_more))
    server.respond = lambda call: call.answer(lambda _: 2 + call.serial % 7 / 4)
    found = harness.run_study(name, vintages=[vintages], models=[GPT], reps=2, report=False)
    assert (found.complete, server.count) == (True, calls)
    analyses, book = Analyses(found, in_full=False), Codebook(found)
    assert result in analyses.opening.in_full[0][1]
    measure = "the share who dissent" if name == "committee.toml" else "the mean absolute error"
    assert measure in set(analyses.lead.exhibit.frame["Measure"])
    for each in (each for analysis in analyses.each for each in analysis.tables()):
        assert all(entry.meaning for entry in book.entries(each.name, list(each.frame)))
