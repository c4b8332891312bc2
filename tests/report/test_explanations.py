"""Every turn's explanation, in a file and on a card."""

import pandas as pd

import harness
from harness.report.paper.codebook import Codebook
from tests.report.conversing import FIRST, FIRST_OF_P1, later
from tests.report.pages import cards
from tests.server import Say
from tests.studies import GPT, write

HEAD = f'models = ["{GPT}"]\nvintages = ["2021-04"]\nreps = 1\npersonas = ["young"]\n'
LABELS = ["model", "persona", "vintage", "variant", "rep", "turn"]


def results(run, name):
    return pd.read_csv(run.path / f"results/{name}.csv")


def test_a_population_has_a_row_for_each_answered_turn(conversing):
    expected = {}
    for person in ("p0", "p1", "p2", "p3"):
        for arm in ("control", "told"):
            expected[person, arm, "prior"] = FIRST_OF_P1 if person == "p1" else FIRST
            expected[person, arm, "posterior"] = f"'{later(person, arm == 'told')}"
    del expected["p3", "told", "posterior"]
    table = results(conversing, "explanations")
    assert list(table) == [*LABELS, "explanation"] and len(table) == len(expected)
    assert table.set_index(["persona", "variant", "turn"])["explanation"].to_dict() == expected
    assert later("p0", is_told=True) in set(conversing.explanations["explanation"])


def test_a_personas_turns_join_their_responses_whatever_a_factor_is_called(server):
    server.respond = lambda call: call.answer(reasoning=call.prompt.partition("\n")[0][:6])
    design = """
    factor.explanation.levels = { short = "S", long = "L" }
    question.q.text = "How high?"
    question.why = { text = "Why?", answer = "text" }
    turn = [
        { name = "a", ask = ["q"] },
        { name = "b", text = "Then {{ values.explanation }}", ask = ["q"] },
        { name = "c", text = "Lastly", ask = ["why"] },
    ]
    """
    run = harness.run_study(write("s.toml", HEAD + design), report=False)
    table = results(run, "explanations")
    responses = results(run, "responses").rename(columns={"explanation": "explanation_own"})
    joined = responses.merge(table, validate="1:1").set_index(["explanation_own", "turn"])
    assert len(joined) == 6
    assert joined["explanation"]["long"][["b", "c"]].tolist() == ["Then L", "Lastly"]
    meanings = [entry.meaning for entry in Codebook(run).entries("explanations", list(table))]
    assert all(meanings) and "factor" in meanings[-2] and "in this turn" in meanings[-1]
    shown = [passages[-1][1] for card in cards(run) for *_, passages in card["turns"]]
    assert sorted(shown) == sorted(table["explanation"])


def test_a_study_that_asks_for_no_number_keeps_its_explanations(server):
    server.respond = lambda call: call.answer("Spend.", reasoning="Prices will rise.")
    study = write("s.toml", HEAD + 'question.plan = { text = "What now?", answer = "text" }')
    run = harness.run_study(study, report=False)
    assert results(run, "explanations")["explanation"].tolist() == ["Prices will rise."]


def test_a_path_with_gaps_names_each_of_its_periods(server):
    server.respond = lambda call: call.answer(lambda index: 2 + index)
    design = 'data.source = "bls"\nquestion.q = { series = "CUSR0000SA0", horizons = [0, 1, 6] }'
    (card,) = cards(harness.run_study(write("s.toml", HEAD + design), report=False))
    ((_, _, lines, _),) = card["turns"]
    assert [line[:2] for line in lines] == [["2021-04", "2"], ["2021-05", "3"], ["2021-10", "4"]]


def test_turns_with_no_valid_answer_give_an_empty_file_and_a_page(server, no_figures):
    server.respond = lambda call: Say("I would rather not.")
    turns = 'turn = [{ name = "a", ask = ["q"] }, { name = "b", text = "Again.", ask = ["q"] }]'
    run = harness.run_study(write("s.toml", f'{HEAD}question.q.text = "How high?"\n{turns}'))
    assert results(run, "explanations").shape == (0, len(LABELS) + 1)
    assert (run.path / "report.html").is_file()
