"""The settings of a population: a table whose rows are the respondents."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

from harness._util.settings import Count, Settings

Codes = list[int | FiniteFloat | str]


class Population(Settings):
    """A table with a row for each respondent, or each wave of theirs. Settings name its columns."""

    file: Path
    id: str
    text: str
    """A template over the columns, which says who the respondent is."""
    weight: str | None = None
    labels: dict[str, dict[str, str]] = {}
    """For a column of codes, the words that the text shows for each."""
    missing: dict[str, Codes] | Codes = {}
    """The codes that stand for no answer, by column or in all of them."""
    as_text: list[str] = []
    """Columns to take as they are written, although most of their cells are numbers."""
    blank: Literal["refuse", "skip"] = "refuse"
    filter: str | None = None
    sample: Annotated[Count, Field(ge=1)] | None = None
    vintages: str | None = None
    """The column that lists the vintages in which a row takes part."""
    carry: list[str] = []
    """Columns in which a blank takes the person's last earlier value."""
    meeting: str | None = None
    """The column that divides the respondents into meetings, whose members hear each other."""
    born: str | None = None
    age: str | None = None
    by: list[str] = []
    """Further columns to keep, and to group results by."""
    bands: dict[str, list[FiniteFloat]] = {}
    """For a column of numbers, where one group ends and the next begins."""
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    """Needed when the file does not settle what 1,234 means."""

    @property
    def caveat(self) -> str:
        """What must be said wherever the built-in table is used."""
        if self.file.name != "made-up-people.csv":
            return ""
        return "The respondents are made up. They are no sample of any real population."
