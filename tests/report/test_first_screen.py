"""The first screen gives the study's own answer, with its size and unit."""

import re
from dataclasses import replace

import pandas as pd
import pytest

import harness
from harness.report import in_short
from harness.report.analyses import Analyses
from harness.report.finding import Rank
from harness.results.estimates import COLUMNS
from tests.server import Say
from tests.studies import CLAUDE, GPT, write

pytestmark = pytest.mark.usefixtures("no_results")
PEOPLE = '[population]\nfile = "people.csv"\nid = "id"\ntext = "You are {{ id }}."\n'
TWO_QUESTIONS = f"""control = "control"
{PEOPLE}[question.q]
text = "{{{{ values.news }}}} What inflation do you expect, in percent?"
[question.r]
text = "What growth do you expect, in percent?"
[variants]
control.values.news = ""
told.values.news = "Prices soared."
"""


def opening(server, design, vintages, models=(GPT,)):
    write("people.csv", "id\n" + "".join(f"{number}\n" for number in range(6)))
    write("s.toml", f"models = {list(models)}\nreps = 1\nvintages = {vintages}\n{design}")
    return Analyses(harness.run_study("s.toml", report=False), in_full=False).opening


def test_waves_show_each_date_with_its_own_text(server):
    def respond(call):
        shift = 3 * ("soared" in call.prompt) - ("fell" in call.prompt)
        return call.answer(4 + shift + call.serial % 3 / 100)

    server.respond = respond
    design = f"""control = "control"
{PEOPLE}[question.q]
text = "{{{{ values.news[vintage] }}}} What inflation do you expect, in percent?"
[variants]
control.values.news = {{ 2021-02 = "", 2021-10 = "" }}
told.values.news = {{ 2021-02 = "Prices fell.", 2021-10 = "Prices soared." }}
"""
    start = opening(server, design, ["2021-02", "2021-10"])
    table = start.lead.exhibit.frame
    assert table[["Date", "What it was told", "Verdict"]].to_numpy().tolist() == [
        ["February 2021", "Prices fell.", "clearly lower"],
        ["October 2021", "Prices soared.", "clearly higher"],
    ]
    assert table["Effect"].tolist() == pytest.approx([-1, 3], abs=0.02)
    assert start.lead.answer == (
        "In February 2021, arm “told” clearly lowered “q”, by 1.00 percentage points. "
        "In October 2021, arm “told” clearly raised “q”, by 3.00 percentage points."
    )


def test_a_contrast_shows_what_its_turns_say(server):
    server.respond = lambda call: call.answer(4 + ("dear" in call.prompt) + call.serial % 3 / 100)
    design = f"""{PEOPLE}[question.q]
text = "What inflation do you expect, in percent?"
[[turn]]
name = "calm"
ask = ["q"]
[[turn]]
name = "oil"
text = "Oil is dear, {{{{ respondent.id }}}}."
ask = ["q"]
[contrasts.shock]
turns = ["oil", "calm"]
"""
    table = opening(server, design, ["2021-02"]).lead.exhibit
    assert table.frame["What is compared"].tolist() == ["turn “oil” less “calm”"]
    assert table.note == "Turn “oil” says “Oil is dear, …”."


def test_a_question_that_no_arm_moves_is_named(server):
    def respond(call):
        who, is_told = int(re.search(r"You are (\d)", call.prompt)[1]), "soared" in call.prompt
        return call.answer(4) | {"q": is_told * (3 + who / 50), "r": is_told * (who - 2)}

    server.respond = respond
    assert opening(server, TWO_QUESTIONS, ["2021-02"]).lead.answer == (
        "Arm “told” clearly raised “q”, by 3.05 percentage points. "
        "No arm has a clear effect on “r”."
    )


def test_a_balance_is_followed_over_spans_of_dates(server):
    server.respond = lambda call: call.answer("up" if "2022" in call.prompt else "down")
    question = '[question.q]\ntext = "Which way?"\nanswer = "choice"\nchoices = ["up", "down"]'
    start = opening(server, PEOPLE + question, ["2021-10..2022-05"])
    table = start.lead.exhibit.frame
    assert table["balance"].tolist() == pytest.approx([-1, 0, 1, 1])
    assert table["answers"].tolist() == [12] * 4
    assert "−1.00 at first (October 2021 to November 2021), 1.00 at last" in start.lead.answer


def compared(name, value, p_adjusted):
    row = dict.fromkeys(COLUMNS, "all") | {"value": value, "se": 0.1, "p_value": 0.1 / value}
    row |= {"ci_low": value - 0.2, "ci_high": value + 0.2, "p_adjusted": p_adjusted}
    row["verdict"] = "higher" if p_adjusted < 0.05 else "cannot tell"
    return in_short.Compared(pd.DataFrame([row]), {"Arm": name}, "units", name, "it")


def test_an_interval_without_zero_has_the_reason_beside_it():
    lead = in_short.lead(Rank.ARMS, "", [compared("a", 0.21, 0.08), compared("b", 0.1, 0.3)])
    reason = "not clear once the number of comparisons is allowed for"
    assert lead.exhibit.frame["Verdict"].tolist() == ["clear only alone", "cannot tell"]
    assert lead.exhibit.note == f"“Clear only alone” means {reason}."
    assert reason in lead.answer and "Neither comparison is clear" in lead.answer


def test_many_comparisons_keep_to_one_screen():
    lead = in_short.lead(Rank.ARMS, "", [compared(f"a{n}", n, 0.001) for n in range(1, 31)])
    assert lead.exhibit.frame["Arm"].tolist() == [f"a{n}" for n in range(23, 31)]
    assert "the clearest 8 of 30" in lead.exhibit.caption
    assert len(lead.answer.split()) < 70 and "All 30 comparisons" in lead.answer


def test_a_comparison_that_is_clear_only_for_one_model_is_counted_as_such():
    def cancelling(name):
        pooled, part = compared(name, 0.01, 0.9), compared(name, 1, 0.0001)
        return replace(pooled, rows=pd.concat([pooled.rows, part.rows.assign(model="one")]))

    lead = in_short.lead(Rank.ARMS, "", [cancelling("a"), compared("b", 0.1, 0.3)])
    assert lead.exhibit.frame["Verdict"].tolist() == ["cannot tell"] * 2
    assert "1 is clear, overall or for some model, date or horizon." in lead.answer


def test_the_count_says_that_it_includes_the_odd_answers():
    each = [compared("a", 0.1, 0.3), compared("b", 0.1, 0.3)]
    answer = in_short.lead(Rank.ARMS, "", each, compared("a", 1, 0.001).rows).answer
    assert "which is clear. With the odd answers, neither comparison is clear" in answer


def test_one_arm_keeps_its_text_and_a_choice_has_its_scale(server):
    design = f"""control = "control"
{PEOPLE}[question.q]
text = "{{{{ values.news }}}} Is it a good time?"
answer = "choice"
choices = {{ good = 1, neither = 0, bad = -1 }}
[variants]
control.values.news = ""
told.values.news = "Prices fell."
"""
    lead = opening(server, design, ["2021-02", "2021-10"]).lead
    assert lead.exhibit.frame["What it was told"].tolist() == ["Prices fell."] * 2
    assert "points on a scale from −1 (“bad”) to 1 (“good”)" in lead.answer


def test_a_model_that_drops_out_does_not_move_the_balance(server):
    def respond(call):
        if call.api != "messages":
            return call.answer("down")
        return Say("", "refused") if "2022" in call.prompt else call.answer("up")

    server.respond = respond
    question = '[question.q]\ntext = "Which way?"\nanswer = "choice"\nchoices = ["up", "down"]'
    table = opening(server, PEOPLE + question, ["2021-11..2022-01"], [GPT, CLAUDE]).lead.exhibit
    assert table.frame[["answers", "balance"]].to_numpy().tolist() == [[12, 0], [12, 0]]
    assert "leaves out 1 date" in table.note


def test_a_memory_that_is_not_tested_gives_way_to_the_arms(server):
    design = f"""control = "control"
memory = 1
{PEOPLE}[question.q]
text = "{{{{ values.news }}}} How high?"
[variants]
control.values.news = ""
told.values.news = "Prices fell."
"""
    start = opening(server, design, ["2021-02", "2021-03"])
    assert start.question.startswith("Does what a language model is told change its answers?")
    assert "cannot tell what memory does" in dict(start.in_full)["Memory."]


def test_a_difference_that_is_not_that_of_its_two_sides_says_why(server):
    """One model moves by 10, and answers again only without its memory."""

    def respond(call):
        moves = call.api == "messages" and "March" in call.prompt
        if moves and "February" in str(call.messages):
            return Say("", "refused")
        return call.answer(3 + 10 * moves)

    server.respond = respond
    design = f"""memory = 1
{PEOPLE}[question.q]
text = "How high?"
[variants]
without.hide = ["memory"]
with = {{}}
"""
    table = opening(server, design, ["2021-02", "2021-03"], [GPT, CLAUDE]).lead.exhibit
    assert table.frame.loc[0, ["With", "Without", "Difference"]].tolist() == ["0.00", "5.00", 0]
    assert "uses only those that can be compared" in table.note


def test_an_experiment_with_a_factor_still_opens_with_its_arms(server):
    server.respond = lambda call: call.answer(2 * ("soared" in call.prompt) + call.serial % 3 / 1e3)
    design = f"""control = "control"
{PEOPLE}[question.q]
text = "{{{{ values.news }}}} {{{{ values.tone }}}} What inflation do you expect, in percent?"
[variants]
control.values.news = ""
told.values.news = "Prices soared."
[factor.tone]
levels = {{ calm = "Relax.", loud = "Beware." }}
"""
    found = dict(opening(server, design, ["2021-02"]).found)
    assert "tone “loud”" in found["The finding."]
    said = found["The arms, against “control”."]
    assert said == "Arm “told” clearly raised “q”, by 2.00 percentage points."


def test_an_effect_that_only_the_dates_together_show_is_told(server):
    def respond(call):
        who, sign = int(re.search(r"You are (\d)", call.prompt)[1]), 0
        if "Prices" in call.prompt:
            sign = 1 if "rose" in call.prompt else -1
        return call.answer(4 + abs(sign) * (1 + who / 50) + sign * (who - 2.5))

    server.respond = respond
    design = f"""control = "control"
{PEOPLE}[question.q]
text = "{{{{ values.news[vintage] }}}} What inflation do you expect, in percent?"
[variants]
control.values.news = {{ 2021-02 = "", 2021-10 = "" }}
told.values.news = {{ 2021-02 = "Prices rose.", 2021-10 = "Prices soared." }}
"""
    answer = opening(server, design, ["2021-02", "2021-10"]).lead.answer
    assert answer.startswith("Arm “told” clearly raised “q”, by 1.05 percentage points")


def test_a_factor_has_no_effect_on_a_question_asked_before_it(server):
    server.respond = lambda call: call.answer(4)
    design = f"""{PEOPLE}[question.q]
text = "What inflation do you expect, in percent?"
[question.r]
text = "What growth do you expect, in percent?"
[[turn]]
name = "prior"
text = "{{{{ values.hello }}}}"
ask = ["q"]
[[turn]]
name = "posterior"
text = "{{{{ values.tone }}}}"
ask = ["r"]
[factor.tone]
levels = {{ calm = "Relax.", loud = "Beware." }}
[factor.hello]
levels = {{ warm = "Welcome.", cold = "Sit." }}
"""
    table = opening(server, design, ["2021-02"]).lead.exhibit.frame
    assert table[["Factor", "Effect on"]].to_numpy().tolist() == [
        ["tone", "“r” in turn “posterior”"],
        ["hello", "“r” in turn “posterior”"],
        ["hello", "“q” in turn “prior”"],
    ]


def test_a_table_of_factors_leaves_room_for_the_arms(server):
    server.respond = lambda call: call.answer(call.serial % 3)
    design = f"""control = "control"
{PEOPLE}[question.q]
text = "{{{{ values.news }}}} Figure {{{{ values.figure }}}}. What do you expect, in percent?"
[variants]
control.values.news = ""
told.values.news = "Prices soared."
[factor.figure]
levels = {{ a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8 }}
"""
    assert "the clearest 6 of 7" in opening(server, design, ["2021-02"]).lead.exhibit.caption


def test_a_scale_among_other_units_stands_under_the_table():
    scale = "points on a scale from 0 (“no”) to 1 (“yes”)"
    table = in_short.table([compared("a", 1, 0.01), replace(compared("b", 1, 0.01), unit=scale)])
    assert table.frame["Unit"].tolist() == ["units", "points"]
    assert table.note == f"A choice’s unit is {scale}."


def test_a_question_that_no_arm_moves_may_owe_that_to_odd_answers(server):
    def respond(call):
        who, is_told = int(re.search(r"You are (\d+)", call.prompt)[1]), "soared" in call.prompt
        r = -900 if is_told and who == 0 else 3 + is_told + is_told * who / 50
        return call.answer(4) | {"q": 3 + is_told * (1 + who / 50), "r": r}

    server.respond = respond
    answer = opening(server, TWO_QUESTIONS, ["2021-02"]).lead.answer
    assert answer.endswith("With the odd answers, no arm has a clear effect on “r”.")


def test_a_contrast_shows_what_its_variants_say_when_a_factor_crosses_them(server):
    server.respond = lambda call: call.answer(call.serial % 3)
    design = f"""{PEOPLE}[question.q]
text = "{{{{ values.news }}}} {{{{ values.tone }}}} What inflation do you expect, in percent?"
[variants]
quiet.values.news = ""
told.values.news = "Prices soared."
[factor.tone]
levels = {{ calm = "Relax.", loud = "Beware." }}
[contrasts.news]
variants = ["told", "quiet"]
"""
    note = opening(server, design, ["2021-02"]).lead.exhibit.note
    assert note == "The variant “told” sets news to “Prices soared”."
