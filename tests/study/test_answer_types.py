import json

import pytest

from harness.study.answers.form import Form, Item
from harness.study.answers.spelling import InvalidAnswerError
from harness.study.questions import Question

QUANTILES = {"answer": "quantiles", "quantiles": [0.1, 0.5, 0.9]}
BINS = {"answer": "bins", "bins": [0, 2, 6]}
CHOICE = {"answer": "choice", "choices": ["Up", "Down", "unsure"]}
NAMES = ["below_0", "0_to_2", "2_to_6", "6_or_more"]


def read(settings, written, **item):
    kind = Question(text="?", **settings).answer_type
    form = Form(
        explanation="explanation", items=[Item(question="q", field="Q", answer=kind, **item)]
    )
    text = json.dumps({"explanation": "Why.", "Q": written})
    [value] = form.read(f"You asked for {form.example}\n```json\n{text}\n```").values
    return value, kind.point(value)


def bins(*shares):
    return dict(zip(NAMES, shares, strict=True))


@pytest.mark.parametrize(
    ("settings", "written", "value", "point"),
    [
        (QUANTILES, {"p10": 1, "p50": 1, "p90": "4%"}, (1, 1, 4), 1),
        ({**QUANTILES, "quantiles": [0.25, 0.75]}, {"p25": 1, "p75": 4}, (1, 4), 2.5),
        # The open bins are as wide as their neighbours: their middles are -1 and 8.
        (BINS, bins(0.1, 0.2, 0.3, 0.4), (0.1, 0.2, 0.3, 0.4), 4.5),
        (BINS, bins(10, 20, 30, 40), (0.1, 0.2, 0.3, 0.4), 4.5),
        (BINS, bins(0.33, 0.33, 0.33, 0), (1 / 3, 1 / 3, 1 / 3, 0), 4 / 3),
        (CHOICE, " down", "Down", -1),
        ({"answer": "choice", "choices": {"low": 1, "high": 5}}, "high", "high", 5),
    ],
)
def test_a_valid_answer_and_its_one_number(settings, written, value, point):
    assert read(settings, written) == (pytest.approx(value), pytest.approx(point))


@pytest.mark.parametrize(
    ("settings", "written", "cause"),
    [
        (QUANTILES, {"p10": 2, "p50": 1, "p90": 4}, "cross"),
        (QUANTILES, {"p10": 1, "p50": 2}, "exactly the fields"),
        (QUANTILES, {"p10": 1, "p50": 2, "p90": 265}, "cannot be the quantity"),
        (BINS, bins(-0.1, 0.5, 0.3, 0.3), "negative"),
        (BINS, bins(0.2, 0.2, 0.2, 0.3), "add up to 0.9"),
        (BINS, bins(0, 0, 0, 0), "add up to 0"),
        (BINS, bins(0.5, 0.5, None, 0), "not one finite number"),
        (CHOICE, "up or down", "not one of the choices"),
        ({"answer": "text"}, " ", "no text"),
        ({}, 101, "cannot be the quantity"),
    ],
)
def test_an_invalid_answer_gives_its_cause(settings, written, cause):
    with pytest.raises(InvalidAnswerError, match=cause):
        read(settings, written, low=-25, high=100)


@pytest.mark.parametrize("label", ["2021Q2", "2021 Q2", "Q2 2021", "2021-q2"])
def test_a_quarter_however_it_is_spelt(label):
    assert read({}, {label: 3}, periods=["2021Q2"])[0] == 3


def test_every_question_of_a_call_needs_its_answer():
    items = [Item(question=name, field=name) for name in "ab"]
    with pytest.raises(InvalidAnswerError, match="no 'b'"):
        Form(explanation="explanation", items=items).read('{"explanation": "Why.", "a": 1}')
