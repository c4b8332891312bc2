"""Who the model is asked to be."""

import operator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from harness._util.errors import InputError, unknown
from harness._util.files import named_files
from harness._util.settings import Month, Settings, read_toml, validated
from harness.data.rows import spelled
from harness.study.documents import Document

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


Attribute = int | float | str | None

NOBODY = "none"
"""The name of the respondent who is given no persona."""


class Persona(Settings):
    """What the model is told about who it is, and what the analysis knows of that person."""

    text: Text | None
    wordings: list[Text] = []
    """Paraphrases of the text, for variants with `wording` 1, 2, ..."""
    text_before: dict[Month, Text] = {}
    """The text for vintages before a month, where `text` would tell of their future."""
    career_start: Month | None = None
    born: Month | None = None
    """For the Malmendier-Nagel benchmark. The default is 22 years before the career starts."""
    region: str | None = None
    """Where its story is set. A study of another region refuses it, unless it is portable."""
    portable: bool = False
    """Whether the text stays true with the study's region in place of its own."""
    weight: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.0
    attributes: dict[str, Attribute] = {}
    waves: dict[Month, "Persona"] = Field(default={}, exclude_if=operator.not_)
    """In a panel, the same person as their later rows describe them, by month."""

    @model_validator(mode="after")
    def _born_before_career(self) -> Self:
        if self.born and self.career_start and self.born >= self.career_start:
            raise ValueError("born needs a later career_start")
        return self

    def attribute(self, heading: str) -> Attribute:
        """That of a column of the population, whichever way a setting spells it."""
        return self.attributes.get(spelled(heading, self.attributes))

    def at(self, month: str) -> "Persona":
        return self.waves.get(month, self)

    def text_at(self, vintage: str, wording: int, name: str) -> str | None:
        if vintage in self.waves:
            return self.waves[vintage].text_at(vintage, wording, name)
        if self.text is None:
            return None
        earlier = [text for month, text in sorted(self.text_before.items()) if vintage < month]
        texts = earlier[:1] or [self.text, *self.wordings]
        if wording >= len(texts):
            raise InputError(f"Persona {name!r} has no wording {wording} for vintage {vintage}.")
        return texts[wording]


@dataclass(frozen=True, slots=True)
class Respondent:
    """Whoever answers: a persona, a cohort, or a row of a population."""

    id: str
    persona: Persona
    months: frozenset[str] | None = None
    """The months of the vintages in which they take part. The default is all."""
    is_sampled: bool = False
    """Whether they are told apart by their id, even from someone with the same text."""
    variant: str | None = None
    """The one that they are assigned to. The default is all."""
    levels: tuple[tuple[str, str], ...] = ()
    """Each factor that is drawn, with their level of it."""
    document: Document | None = None


def plain_id(name: str) -> str:
    """What is left of an id whichever way a spreadsheet saves it, as 7 is of 007."""
    return name.lstrip("0")


def load_persona(name: str, *folders: Path) -> Persona:
    files = named_files("personas", ".toml", *folders)
    if name == NOBODY and name not in files:
        return Persona(text=None)
    if name not in files:
        raise unknown("persona", name, files)
    return validated(Persona, read_toml(files[name]), files[name])
