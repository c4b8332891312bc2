"""Quantiles of a subjective distribution."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np

from harness.study.answers.base import AnswerType, named_numbers, object_example, object_schema
from harness.study.answers.spelling import InvalidAnswerError


class Quantiles(AnswerType):
    name: Literal["quantiles"] = "quantiles"
    quantiles: tuple[float, ...]
    """The levels, rising, each between 0 and 1."""

    @property
    def parts(self) -> list[str]:
        return [f"p{100 * level:g}" for level in self.quantiles]

    def schema_part(self) -> dict[str, Any]:
        return object_schema({part: {"type": "number"} for part in self.parts})

    def example(self) -> str:
        return object_example(dict.fromkeys(self.parts, "number"))

    def instruction(self) -> str:
        return (
            f"Give the percentiles {', '.join(self.parts)} of your beliefs. {self.parts[0]} is the "
            f"value that the figure has a {100 * self.quantiles[0]:g}% chance of being below."
        )

    def read(self, written: object) -> tuple[float, ...]:
        values = named_numbers(written, self.parts)
        if any(lower > higher for lower, higher in pairwise(values)):
            raise InvalidAnswerError("has quantiles that cross")
        return values

    def amounts(self, value: tuple[float, ...]) -> tuple[float, ...]:
        return value

    def point(self, value: tuple[float, ...]) -> float:
        """The median, interpolated where it was not asked for."""
        return float(np.interp(0.5, self.quantiles, value))

    def layout(self) -> list[dict[str, float]]:
        return [{"level": level} for level in self.quantiles]
