"""One of several options."""

import json
import math
import re
import unicodedata
from decimal import Decimal
from typing import Any, Literal, Self

from harness.study.answers.base import AnswerType
from harness.study.answers.spelling import InvalidAnswerError

_TYPOGRAPHY = str.maketrans(dict.fromkeys('"“”„‘’‚ʼ´`«»', "'") | dict.fromkeys("−–—‐‑", "-"))
_DECIMAL = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


class Choice(AnswerType):
    name: Literal["choice"] = "choice"
    choices: tuple[str, ...]
    scores: tuple[tuple[str, float], ...] = ()
    """The number that a choice stands for in means, gaps and effects."""
    avoids_escapes: bool = False
    """Strict schemas can reject what JSON escapes, so the request has curly double quotes. Where
    that is not enough, the schema does not list the choices."""

    def without_escapes(self) -> Self:
        return self.model_copy(update={"avoids_escapes": any(map(needs_escape, self.choices))})

    @property
    def spellings(self) -> tuple[str, ...]:
        """The choices as the request writes them."""
        if not self.avoids_escapes:
            return self.choices
        curled = tuple(map(_curled, self.choices))
        are_distinct = len({choice.casefold() for choice in curled}) == len(curled)
        return curled if are_distinct else self.choices

    def schema_part(self) -> dict[str, Any]:
        if self.avoids_escapes and any(map(needs_escape, self.spellings)):
            return {"type": "string"}
        return {"type": "string", "enum": list(self.spellings)}

    def stand_in(self) -> str:
        return next(iter(dict(self.scores) or self.choices))

    def example(self) -> str:
        return "choice"

    def instruction(self) -> str:
        listed = ", ".join(json.dumps(choice, ensure_ascii=False) for choice in self.spellings)
        return f"Give exactly one of these: {listed}."

    def read(self, written: object) -> str:
        """The choice that is written so, or else the only one that differs in typography alone."""
        plain = str(written).strip().casefold()
        for choice, spelling in zip(self.choices, self.spellings, strict=True):
            if plain in (choice.casefold(), spelling.casefold()):
                return choice
        if isinstance(written, str | int | float) and (bare := _bare(plain)) != "":
            alike = [choice for choice in self.choices if _bare(choice) == bare]
            if len(alike) == 1:
                return alike[0]
            if alike:
                raise InvalidAnswerError("could be more than one of the choices")
        raise InvalidAnswerError("is not one of the choices")

    def point(self, value: str) -> float:
        return dict(self.scores).get(value, math.nan)


def needs_escape(choice: str) -> bool:
    return json.dumps(choice, ensure_ascii=False) != f'"{choice}"'


def _curled(choice: str) -> str:
    return re.sub(r'(?<![^\s(\[])"', "“", choice).replace('"', "”")


def _bare(text: str) -> str | Decimal:
    """Without its case, its kind of quotes, dashes and spaces, and the marks around it."""
    text = unicodedata.normalize("NFD", text).casefold().translate(_TYPOGRAPHY)
    text = " ".join(text.split()).lstrip("'* ").rstrip("'* .。")
    return Decimal(text) if _DECIMAL.fullmatch(text) else text
