"""`manifest.json`: what a run folder's results are made of."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from harness._util.settings import Month, Settings
from harness.study.answers import answer_schema
from harness.study.design import Study, Task

FORMAT_VERSION = 1

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Cell(Settings):
    """One model's answers to one prompt."""

    model: str
    persona: str
    vintage: Month
    variant: str
    task: Task
    reps: int
    key: Digest
    """The hash of everything that can change an answer. With a repetition it names a trial."""
    prompt: Digest
    prefix_length: int
    months: list[str]
    """The months asked for, as the prompt names them."""
    definitions: dict[str, str]
    """A hash for each named thing behind it. Cells that disagree on one cannot share results."""

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.model, self.persona, self.vintage, self.variant

    @property
    def answer_schema(self) -> dict[str, Any]:
        return answer_schema(self.task, self.months)

    def trials(self) -> Iterator["Trial"]:
        return (Trial(self, rep) for rep in range(1, self.reps + 1))


class Trial(NamedTuple):
    cell: Cell
    rep: int

    @property
    def key(self) -> tuple[str, int]:
        return self.cell.key, self.rep

    def __str__(self) -> str:
        return trial_name(*self.cell.place, self.rep)


def trial_name(model: str, persona: str, vintage: str, variant: str, rep: int) -> str:
    level = "" if variant == "base" else f", variant {variant}"
    return f"model {model}, persona {persona}, vintage {vintage}{level}, repetition {rep}"


class Source(Settings):
    """Where data came from."""

    source: str
    real_time: bool
    provenance: str
    hashes: dict[str, str]
    interpolated: list[str]


class VintageRecord(Source):
    table_ends: Month
    published: dict[Month, float]
    """The months of the headline that this vintage shows, with their inflation."""
    forecast_months: list[Month]
    headline_months: list[Month]


class OutcomeRecord(Source):
    vintage: str


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    study: Study
    """Resolved, and covering every cell in the folder."""
    vintages: dict[Month, VintageRecord]
    outcomes: OutcomeRecord | None
    versions: dict[str, str] = {}
    commands: list[str] = []
    cells: list[Cell]
