"""True or false, as a coder gives it for each code."""

from typing import Any, Literal

from harness.study.answers.base import AnswerType
from harness.study.answers.spelling import InvalidAnswerError

_MEANINGS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0}


class Flag(AnswerType):
    name: Literal["flag"] = "flag"

    def schema_part(self) -> dict[str, Any]:
        return {"type": "boolean"}

    def example(self) -> str:
        return "true or false"

    def read(self, written: object) -> float:
        if (meaning := _MEANINGS.get(str(written).strip().lower())) is None:
            raise InvalidAnswerError("is neither true nor false")
        return meaning

    def point(self, value: float) -> float:
        return value
