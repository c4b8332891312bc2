"""One of several options."""

import json
import math
from typing import Any, Literal

from harness.study.answers.base import AnswerType
from harness.study.answers.spelling import InvalidAnswerError


class Choice(AnswerType):
    name: Literal["choice"] = "choice"
    choices: tuple[str, ...]
    """In the order in which they are shown."""
    scores: tuple[tuple[str, float], ...] = ()
    """The number that a choice stands for in means, gaps and effects."""

    def schema_part(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.choices)}

    def example(self) -> str:
        return "choice"

    def instruction(self) -> str:
        listed = ", ".join(json.dumps(choice, ensure_ascii=False) for choice in self.choices)
        return f"Give exactly one of these: {listed}."

    def read(self, written: object) -> str:
        plain = str(written).strip().casefold()
        for choice in self.choices:
            if choice.casefold() == plain:
                return choice
        raise InvalidAnswerError("is not one of the choices")

    def point(self, value: str) -> float:
        return dict(self.scores).get(value, math.nan)
