"""The form of one call's answer, and the one path from a model's text to values."""

import json
import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated, Any, Literal

from pydantic import Field

from harness._util.settings import Settings
from harness.study.answers.base import AnswerType, Value, object_example, object_schema
from harness.study.answers.bins import Bins
from harness.study.answers.choice import Choice
from harness.study.answers.date import Date
from harness.study.answers.embedded_json import find_object
from harness.study.answers.flag import Flag
from harness.study.answers.number import Number
from harness.study.answers.quantiles import Quantiles
from harness.study.answers.spelling import (
    InvalidAnswerError,
    read_label,
    read_month,
    read_number,
    read_text,
)
from harness.study.answers.tables import check_heading, find_rows
from harness.study.answers.text import Text

MAX_ANSWER_CHARACTERS = 200_000

Task = Literal["forecast", "recall", "date"]
AnyAnswerType = Annotated[
    Number | Quantiles | Bins | Choice | Text | Date | Flag, Field(discriminator="name")
]


@dataclass(frozen=True, slots=True)
class Answer:
    """A valid answer to one call."""

    reasoning: str
    values: tuple[Value, ...]
    """One for each period of each item of the form, in order."""


class Item(Settings):
    """One question, as one call asks it."""

    question: str
    field: str
    periods: tuple[str, ...] = ()
    """As the prompt names them. Without any, the field holds one value."""
    answer: AnyAnswerType = Number()
    low: float | None = None
    high: float | None = None
    """A value beyond these cannot be the quantity asked."""
    takes_tables: bool = False
    """Whether a table of months will do in place of JSON. Chat windows often give one."""

    @property
    def limits(self) -> tuple[float, float]:
        return (
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
        )

    def read(self, written: object) -> tuple[Value, ...]:
        if not self.periods:
            return (self._value(written, self.field),)
        return self.read_pairs(_pairs(written, self.field))

    def read_pairs(self, pairs: Iterable[tuple[str, object]]) -> tuple[Value, ...]:
        """Exactly the periods asked, each with one valid value."""
        found: dict[str, Value] = {}
        for label, written in pairs:
            period = label if label in self.periods else read_label(label, self.periods)
            if period is None:
                span = f"{self.periods[0]} to {self.periods[-1]}"
                raise InvalidAnswerError(
                    f"{_short(label)} is not exactly one of the periods {span}"
                )
            if found.setdefault(period, value := self._value(written, period)) != value:
                raise InvalidAnswerError(f"it gives {period} twice, with different values")
        if missing := [period for period in self.periods if period not in found]:
            raise InvalidAnswerError(f"it has no value for {', '.join(missing)}")
        return tuple(found[period] for period in self.periods)

    def _value(self, written: object, place: str) -> Value:
        kind: AnswerType = self.answer
        try:
            value = kind.read(written)
        except InvalidAnswerError as error:
            raise InvalidAnswerError(f"{_short(written)} for {place} {error}") from None
        low, high = self.limits
        for amount in kind.amounts(value):
            if not low <= amount <= high:
                raise InvalidAnswerError(
                    f"{amount:g} cannot be the quantity asked, which lies between {low:,.4g} and "
                    f"{high:,.4g} at the very most (is it a level, or in other units?)"
                )
        return value


class Form(Settings):
    """What the answer to one call must look like. Many cells share one."""

    explanation: str
    """The name of the field for the explanation. It is empty if none is asked for."""
    explains_last: bool = Field(default=False, exclude_if=operator.not_)
    task: Task | Literal["coding"] = "forecast"
    items: tuple[Item, ...]

    @cached_property
    def answer_schema(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for item in self.items:
            part = item.answer.schema_part()
            fields[item.field] = (
                object_schema(dict.fromkeys(item.periods, part)) if item.periods else part
            )
        return object_schema(self._with_explanation(fields, {"type": "string"}))

    @property
    def example(self) -> str:
        fields = {}
        for item in self.items:
            part = item.answer.example()
            fields[item.field] = (
                object_example(dict.fromkeys(item.periods, part)) if item.periods else part
            )
        return object_example(self._with_explanation(fields, '"your explanation"'))

    def _with_explanation(self, fields: dict[str, Any], explanation: object) -> dict[str, Any]:
        """Models write in this order, so only an explanation that is first can lead to a number."""
        if not self.explanation:
            return fields
        if self.explains_last:
            return {**fields, self.explanation: explanation}
        return {self.explanation: explanation, **fields}

    def read(self, text: str) -> Answer:
        """All that was asked, any explanation included; or an `InvalidAnswerError`."""
        if len(text) > MAX_ANSWER_CHARACTERS:
            raise InvalidAnswerError(f"it is longer than {MAX_ANSWER_CHARACTERS:,} characters")
        first = self.items[0]
        found = find_object(text.strip(), first.field.lower())
        if found is None and first.takes_tables and len(self.items) == 1:
            rows, prose = find_rows(text, first.periods)
            if rows:
                return Answer(self._explained_by(prose), first.read_pairs(rows))
        if found is None:
            table = " and no table of months" if first.takes_tables else ""
            raise InvalidAnswerError(f"it has no JSON with {first.field!r}{table}")

        written, around = found
        explanation = self._explained_by(written.get("explanation") or written.get("reasoning"))
        values: list[Value] = []
        for item in self.items:
            if item.field.lower() not in written:
                raise InvalidAnswerError(f"its JSON has no {item.field!r}")
            values += item.read(written[item.field.lower()])
        if around and first.takes_tables:
            by_period = dict(zip(first.periods, values, strict=False))
            for label, value in find_rows(around, first.periods, is_aside=True)[0]:
                period = read_month(label, first.periods)
                if period in by_period and read_number(value) not in (None, by_period[period]):
                    raise InvalidAnswerError(f"its JSON and its table disagree on {period}")
        return Answer(explanation, tuple(values))

    def _explained_by(self, written: object) -> str:
        if not self.explanation:
            return ""
        if not (text := read_text(written)):
            raise InvalidAnswerError("it has no explanation")
        return text

    def written(self, answer: Answer) -> str:
        """An answer as JSON, for showing."""
        fields: dict[str, object] = {}
        for item, place in self.places.values():
            values = answer.values[place]
            fields[item.field] = dict(zip(item.periods, values, strict=False)) or values[0]
        return json.dumps(self._with_explanation(fields, answer.reasoning), ensure_ascii=False)

    @cached_property
    def places(self) -> dict[str, tuple[Item, slice]]:
        """For each question, its item and where its values lie among an answer's."""
        ends = accumulate((len(item.periods) or 1 for item in self.items), initial=0)
        spans = zip(self.items, pairwise(ends), strict=True)
        return {item.question: (item, slice(*span)) for item, span in spans}


def _pairs(written: object, field: str) -> Iterable[tuple[str, object]]:
    if isinstance(written, dict):
        return written.items()
    if isinstance(written, list) and all(
        isinstance(row, dict) and len(row) == 2 and "month" in row for row in written
    ):
        for key in {key for row in written for key in row}:
            check_heading(key.replace("_", " "), ())
        return [(str(row["month"]), row[key]) for row in written for key in row if key != "month"]
    raise InvalidAnswerError(f"its {field!r} does not say which period each number is for")


def _short(value: object) -> str:
    return repr(value)[:40]
