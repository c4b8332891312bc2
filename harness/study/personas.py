"""Who the model is asked to be."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import StringConstraints, model_validator

from harness._util.errors import InputError, unknown
from harness._util.files import named_files
from harness._util.settings import Month, Settings, read_toml, validated

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Persona(Settings):
    text: Text
    wordings: list[Text] = []
    """Paraphrases of the text, for variants with `wording` 1, 2, ..."""
    text_before: dict[Month, Text] = {}
    """The text for vintages before a month, where `text` would tell of their future."""
    career_start: Month | None = None
    born: Month | None = None
    """For the Malmendier-Nagel benchmark. The default is 22 years before the career starts."""

    @model_validator(mode="after")
    def _born_before_career(self) -> Self:
        if self.born and not (self.career_start and self.born < self.career_start):
            raise ValueError("born needs a later career_start")
        return self

    def text_at(self, vintage: str, wording: int, name: str) -> str:
        earlier = [text for month, text in sorted(self.text_before.items()) if vintage < month]
        texts = earlier[:1] or [self.text, *self.wordings]
        if wording >= len(texts):
            raise InputError(f"Persona {name!r} has no wording {wording} for vintage {vintage}.")
        return texts[wording]


def load_persona(name: str, *folders: Path) -> Persona:
    files = named_files("personas", ".toml", *folders)
    if name not in files:
        raise unknown("persona", name, files)
    return validated(Persona, read_toml(files[name]), files[name])
