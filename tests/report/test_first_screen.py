"""The first screen gives the study's own answer, with its size and unit."""

import pandas as pd
import pytest

import harness
from harness.report import in_short
from harness.report.analyses import Analyses
from harness.report.finding import Rank
from harness.results.estimates import COLUMNS
from tests.studies import GPT, write

pytestmark = pytest.mark.usefixtures("no_results")
PEOPLE = '[population]\nfile = "people.csv"\nid = "id"\ntext = "You are {{ id }}."\n'


def opening(server, design, vintages):
    write("people.csv", "id\n" + "".join(f"{number}\n" for number in range(6)))
    write("s.toml", f'models = ["{GPT}"]\nreps = 1\nvintages = {vintages}\n{design}')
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
    assert "percentage points overall" in start.lead.answer
    assert "in February 2021" in start.lead.answer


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
    assert lead.exhibit.frame["Verdict"].tolist() == [reason, "cannot tell"]
    assert reason in lead.answer and "Neither comparison is clear" in lead.answer


def test_many_comparisons_keep_to_one_screen():
    lead = in_short.lead(Rank.ARMS, "", [compared(f"a{n}", n, 0.001) for n in range(1, 31)])
    assert lead.exhibit.frame["Arm"].tolist() == [f"a{n}" for n in range(23, 31)]
    assert "the clearest 8 of 30" in lead.exhibit.caption
    assert len(lead.answer.split()) < 70 and "All 30 comparisons" in lead.answer
