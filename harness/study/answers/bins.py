"""Probabilities over bins."""

import math
from itertools import pairwise
from typing import Any, Literal

from harness.study.answers.base import AnswerType, named_numbers, object_example, object_schema
from harness.study.answers.spelling import InvalidAnswerError

# Each probability may have been rounded to two decimals.
_ROUNDING = 0.005


class Bins(AnswerType):
    name: Literal["bins"] = "bins"
    edges: tuple[float, ...]
    """Rising. There is an open bin below the first and another from the last."""

    @property
    def parts(self) -> list[str]:
        inner = [f"{low:g}_to_{high:g}" for low, high in pairwise(self.edges)]
        return [f"below_{self.edges[0]:g}", *inner, f"{self.edges[-1]:g}_or_more"]

    def schema_part(self) -> dict[str, Any]:
        return object_schema({part: {"type": "number"} for part in self.parts})

    def example(self) -> str:
        return object_example(dict.fromkeys(self.parts, "probability"))

    def instruction(self) -> str:
        return (
            "Give the probability of each range, from 0 to 1, so that they add up to 1. A range "
            "includes its lower end and not its upper end."
        )

    def read(self, written: object) -> tuple[float, ...]:
        """Probabilities that sum to exactly one. Percentages, which sum to 100, will do."""
        values = named_numbers(written, self.parts)
        if min(values) < 0:
            raise InvalidAnswerError("has a negative probability")
        total, slack = sum(values), max(0.02, _ROUNDING * sum(map(bool, values))) + 1e-9
        if not any(abs(total / whole - 1) <= slack for whole in (1, 100)):
            raise InvalidAnswerError(f"has probabilities that add up to {total:g}, not to 1")
        return tuple(value / total for value in values)

    def point(self, value: tuple[float, ...]) -> float:
        """The mean, with each bin at its middle. An open bin is as wide as its neighbour."""
        edges = self.edges
        closed = (2 * edges[0] - edges[1], *edges, 2 * edges[-1] - edges[-2])
        middles = ((low + high) / 2 for low, high in pairwise(closed))
        return sum(share * middle for share, middle in zip(value, middles, strict=True))

    def layout(self) -> list[dict[str, float]]:
        ends = pairwise((-math.inf, *self.edges, math.inf))
        return [{"low": low, "high": high} for low, high in ends]
