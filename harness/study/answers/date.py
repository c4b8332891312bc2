"""A guess at a month, for variants that hide the dates."""

from typing import Any, Literal

from harness.study.answers.base import AnswerType
from harness.study.answers.spelling import InvalidAnswerError, read_month


class Date(AnswerType):
    name: Literal["date"] = "date"

    def schema_part(self) -> dict[str, Any]:
        return {"type": "string"}

    def example(self) -> str:
        return '"YYYY-MM"'

    def read(self, written: object) -> str:
        guess = read_month(str(written))
        if not (guess and guess[:2] in ("19", "20")):
            raise InvalidAnswerError("is not a month with a year")
        return guess
