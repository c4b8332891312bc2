"""One number."""

from typing import Any, Literal

from harness.study.answers.base import AnswerType
from harness.study.answers.spelling import InvalidAnswerError, read_number


class Number(AnswerType):
    name: Literal["number"] = "number"

    def schema_part(self) -> dict[str, Any]:
        return {"type": "number"}

    def example(self) -> str:
        return "number"

    def read(self, written: object) -> float:
        if (number := read_number(written)) is None:
            raise InvalidAnswerError("is not one finite number")
        return number

    def amounts(self, value: float) -> tuple[float, ...]:
        return (value,)

    def point(self, value: float) -> float:
        return value
