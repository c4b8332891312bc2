"""The part of a prompt that is written only once other answers are in."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from pydantic import JsonValue

from harness._util.settings import Settings
from harness.study.answers.base import AnswerType, Value
from harness.study.answers.form import Answer, Form
from harness.study.coding import OF_EXPLANATION
from harness.study.microdata.columns import labelled
from harness.study.personas import Attribute
from harness.study.templates import render_text

Columns = dict[str, tuple[Attribute, str | None]]
"""A respondent's value in each column, with its label."""
UNKNOWN = "…"
# For when all the others have picked a choice that counts for no number.
_NO_NUMBER = dict.fromkeys(("median", "mean"), "unknown")


class Said:
    """One respondent's answer to one turn, as a later prompt can quote it."""

    def __init__(self, persona: str, form: Form, answer: Answer) -> None:
        self.persona, self._form, self._answer = persona, form, answer
        self.explanation = answer.reasoning

    @classmethod
    def stand_in(cls, persona: str, form: Form, explanation: str = UNKNOWN) -> "Said":
        """For trying a template, and measuring its text, before anything has been asked."""
        values = [item.answer.stand_in() for item in form.items for _ in item.periods or [""]]
        return cls(persona, form, Answer(explanation, tuple(values)))

    def in_words(self, question: str) -> list[str]:
        """For each period asked."""
        item, place = self._form.places[question]
        return [_in_words(item.answer, value) for value in self._answer.values[place]]

    def text(self, of: str) -> str:
        """What a coder reads: the explanation, or the answer to a question."""
        return self.explanation if of == OF_EXPLANATION else "; ".join(self.in_words(of))

    @cached_property
    def numbers(self) -> dict[str, float]:
        """For each question, the mean over its periods. It is NaN for an answer in words."""
        found = {}
        for question, (item, place) in self._form.places.items():
            kind: AnswerType = item.answer
            found[question] = fmean(map(kind.point, self._answer.values[place]))
        return found

    @cached_property
    def as_peer(self) -> dict[str, dict[str, object]]:
        """For each question, an entry of `peers.QUESTION.answers`."""
        found = {}
        for question, (item, place) in self._form.places.items():
            value: object = _rounded(self.numbers[question])
            if isinstance(self._answer.values[place][0], str):
                value = "; ".join(self.in_words(question))
            found[question] = {
                "persona": self.persona,
                "value": value,
                "periods": dict(zip(item.periods, self.in_words(question), strict=False)),
                "explanation": self.explanation,
            }
        return found


class Remembered(NamedTuple):
    """One period of an earlier answer."""

    wait: int
    question: str
    position: int
    """Among the periods that were asked."""
    period: str
    outcome: str
    """Empty unless the vintage of the prompt has published it."""


class Blank(Settings):
    """A template, and all that it needs except the answers. It is stored beside the prompts.

    A cell lists what it waits for, and a `wait` here is a position in that list.
    """

    template: str
    where: str = ""
    """What an error calls the template. It is not stored."""
    values: dict[str, JsonValue] = {}
    respondent: Columns = {}
    peers: dict[str, int] = {}
    """For each question that is quoted, the wait for the meeting's answers to it."""
    memory: list[tuple[str, list[Remembered]]] = []
    """For each earlier vintage, its date in words and what was asked then."""
    of: str = ""
    """For a coder, which text of the one answer that it waits for is the template's `text`."""

    @property
    def text(self) -> str:
        return json.dumps(self.model_dump(exclude_defaults=True, exclude={"where"}), indent=1)

    def filled(
        self,
        persona: str,
        heard: Sequence[Sequence[Said]],
        *,
        hidden: bool = False,
        unscored: str = "",
    ) -> str:
        """The text for `persona`, from the answers of each wait.

        For trying it out, `hidden` leaves out a memory's answers, and `unscored` names a question
        to which no peer gave a number.
        """
        values: dict[str, object] = {**self.values, "respondent": shown(self.respondent)}
        peers = values["peers"] = {
            question: _peers(question, [said for said in heard[wait] if said.persona != persona])
            for question, wait in self.peers.items()
        }
        if unscored:
            peers[unscored] |= _NO_NUMBER
        values["memory"] = [
            {"today": today, "answers": [_recalled(each, heard, hidden) for each in asked]}
            for today, asked in self.memory
        ]
        if self.of:
            values["text"] = heard[0][0].text(self.of)
        return render_text(self.template, values, self.where or "A text that quotes answers")


def shown(columns: Columns) -> dict[str, object]:
    """As a template is given them. A labelled code prints as its label, and a blank is left out."""
    return {
        name: labelled(value, label)
        for name, (value, label) in columns.items()
        if value is not None
    }


def _peers(question: str, others: Sequence[Said]) -> dict[str, object]:
    found: dict[str, object] = {"answers": [said.as_peer[question] for said in others]}
    numbers = [said.numbers[question] for said in others]
    if numbers := [number for number in numbers if not math.isnan(number)]:
        return found | {"median": _rounded(median(numbers)), "mean": _rounded(fmean(numbers))}
    return found | _NO_NUMBER


def _recalled(
    asked: Remembered, heard: Sequence[Sequence[Said]], hidden: bool
) -> Mapping[str, object]:
    said = None if hidden else heard[asked.wait][0]
    return {
        "question": asked.question,
        "period": asked.period,
        "value": said.in_words(asked.question)[asked.position] if said else UNKNOWN,
        "explanation": said.explanation if said else UNKNOWN,
        "outcome": asked.outcome,
    }


def _in_words(kind: AnswerType, value: Value) -> str:
    if isinstance(value, tuple):
        parts = zip(kind.parts, value, strict=True)
        return ", ".join(f"{part} = {_rounded(number)}" for part, number in parts)
    return value if isinstance(value, str) else str(_rounded(value))


def _rounded(number: float) -> float:
    """Without the last digits of a mean, such as those of 3.1666666666666665."""
    return float(f"{number:.7g}")
