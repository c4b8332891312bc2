"""Free text."""

from typing import Any, Literal

from harness.study.answers.base import AnswerType
from harness.study.answers.spelling import InvalidAnswerError, read_text


class Text(AnswerType):
    name: Literal["text"] = "text"

    def schema_part(self) -> dict[str, Any]:
        return {"type": "string"}

    def stand_in(self) -> str:
        return "…"

    def example(self) -> str:
        return "text"

    def instruction(self) -> str:
        return "Answer in words."

    def read(self, written: object) -> str:
        if not (text := read_text(written)):
            raise InvalidAnswerError("is no text")
        return text
