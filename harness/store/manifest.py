"""The records of `manifest.json`. A change to their fields needs a step in migrations.py."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from harness._util.files import sha256
from harness._util.settings import Month, Settings
from harness.store.memory import Asked, Draws, Replacement, Slot
from harness.study.answers.form import Form
from harness.study.blanks import UNKNOWN, Blank
from harness.study.coding import OF_EXPLANATION, Coding, Label, plain_text
from harness.study.definitions import digest, mark
from harness.study.design import Study
from harness.study.models import Model
from harness.study.questions import Periods

Vintage = Annotated[str, Field(pattern=r"^[0-9]{4}(-[0-9]{2}|Q[1-4])$")]
TrialKey = tuple[str, int]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
CODER = " (coder)"
_NO_VINTAGE = "0000-00"


@dataclass(frozen=True, slots=True)
class Cell:
    """One model's answers to one prompt."""

    model: str
    persona: str
    vintage: Vintage
    variant: str
    reps: int
    key: Digest
    """The hash of everything that can change an answer. With a repetition it names a trial."""
    prompt: Digest
    prefix_length: int
    form: Form
    fewest_tokens: int = 0
    """A server that counts fewer tokens than this may have cut the prompt short."""
    turn: str = ""
    after: Digest | None = None
    """The key of the turn before. Variants whose conversation is the same so far share a key."""
    system_length: int = 0
    """The characters at the start of the prompt that are sent in the system's role."""
    dropped: tuple[int, ...] = ()
    """Repetitions below `reps` that were never asked, and are no longer wanted."""
    waits: tuple[Digest, ...] = ()
    """The other cells and the meetings whose answers its prompt quotes (see waits.py)."""
    meeting: Digest | None = None
    """The name of the meeting in which others will hear its answer."""
    blank: Digest | None = None
    """The hash of the `Blank` that quotes those answers. It is stored as a prompt is."""
    blank_at: tuple[int, int] | None = None
    """The part of the prompt that it replaces."""
    coding: str = ""
    """For a coder's cell, the coding's name."""
    of: str = ""
    """What it codes, of the answer that it waits for."""
    own_text: str = ""
    """The `text_mark` of a text that it codes from the user's labels, and not from an answer."""

    @property
    def texts(self) -> list[str]:
        """The hashes of its files in `prompts/`."""
        return [self.prompt, self.blank] if self.blank else [self.prompt]

    def with_only(self, reps: set[int]) -> "Cell":
        """The cell with these repetitions, and no others."""
        dropped = tuple(rep for rep in range(1, max(reps)) if rep not in reps)
        return replace(self, reps=max(reps), dropped=dropped)

    @property
    def place(self) -> tuple[str, str, str, str]:
        return self.model, self.persona, self.vintage, self.variant

    @property
    def answer_schema(self) -> dict[str, Any]:
        return self.form.answer_schema

    def trials(self) -> Iterator["Trial"]:
        return (Trial(self, rep) for rep in range(1, self.reps + 1) if rep not in self.dropped)


class Trial(NamedTuple):
    """One repetition of a cell: the unit that is bought once."""

    cell: Cell
    rep: int

    @property
    def key(self) -> TrialKey:
        return self.cell.key, self.rep

    @property
    def slot(self) -> Slot:
        return Slot(*self.cell.place, self.cell.turn, self.rep)

    def __str__(self) -> str:
        turn = f", turn {self.cell.turn}" if self.cell.turn else ""
        return trial_name(*self.cell.place, self.rep) + turn


def trial_name(model: str, persona: str, vintage: str, variant: str, rep: int) -> str:
    level = "" if variant == "base" else f", variant {variant}"
    return f"model {model}, persona {persona}, vintage {vintage}{level}, repetition {rep}"


class Source(Settings):
    """Where data came from."""

    source: str = "none"
    real_time: bool = True
    provenance: str = "No data were used."
    hashes: dict[str, str] = {}
    interpolated: list[str] = []


class VintageRecord(Source):
    """The data of one vintage, and what was asked of it."""

    table_ends: Month | None = None
    periods: dict[str, Periods]
    """By question."""


class OutcomeRecord(Source):
    """The edition that a question's outcomes were read from."""

    vintage: str
    ends: str = ""
    """The last period that has an outcome."""


class Coder(Settings):
    """What a coding asks, and of whom. Its cells follow from this and from those that it codes."""

    model: Model
    prompt: str
    text_at: int
    """Where in the prompt a text takes the place of `UNKNOWN`."""
    labels: list[Label] = []
    """The user's own."""

    def texts(self, coding: Coding) -> dict[str, str]:
        """Its files in `prompts/`, by hash."""
        own = (self._around(label.text) for label in self.labels)
        return {sha256(text): text for text in (self.prompt, _quote(coding), *own)}

    def cells(self, name: str, coding: Coding, sources: Iterable[Cell]) -> Iterator[Cell]:
        """One for each of `sources` that has the text, and then one for each label's text."""
        model, form = coder_label(coding), coding.form
        request = digest(self.model.identity, form.answer_schema)
        prompt, blank = sha256(self.prompt), sha256(_quote(coding))
        at = self.text_at, self.text_at + len(UNKNOWN)
        for cell in sources:
            has_text = coding.of == OF_EXPLANATION or coding.of in cell.form.places
            if has_text and cell.form.task == "forecast":
                yield Cell(
                    model, cell.persona, cell.vintage, cell.variant, cell.reps,
                    digest(request, prompt, blank, cell.key), prompt, 0, form,
                    turn=f"{cell.turn or 'main'} of {cell.model}, coding {name}",
                    dropped=cell.dropped, waits=(cell.key,), blank=blank, blank_at=at,
                    coding=name, of=coding.of,
                )  # fmt: skip
        for label in self.labels:
            prompt, own = sha256(self._around(label.text)), text_mark(label.text)
            yield Cell(
                model, f"labelled text {own}", _NO_VINTAGE, "base", 1,
                digest(request, prompt, coding.of), prompt, 0, form,
                turn=f"check, coding {name}", coding=name, own_text=own,
            )  # fmt: skip

    def _around(self, text: str) -> str:
        return self.prompt[: self.text_at] + text + self.prompt[self.text_at + len(UNKNOWN) :]


def _quote(coding: Coding) -> str:
    return Blank(template="{{ text }}", of=coding.of).text


def coder_label(coding: Coding) -> str:
    """It keeps a model's work as a coder apart from its answers, in the log and in the costs."""
    return coding.model + CODER


def text_mark(text: str) -> str:
    return mark(plain_text(text))


@dataclass(frozen=True)
class Manifest:
    """What a run folder's results are made of."""

    study: Study
    """Resolved, and covering every cell in the folder."""
    vintages: dict[str, VintageRecord]
    outcomes: dict[str, OutcomeRecord]
    """By question."""
    cells: list[Cell]
    """The respondents'. The coders' are in `coding`."""
    definitions: dict[str, str]
    """A hash for each named thing behind the cells, which tells what an edit has changed."""
    pool: list[str]
    """The models in the rows of `all`."""
    listed_personas: list[str]
    """Those that the study itself lists, as opposed to those that a command added."""
    versions: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    asked: Asked = field(default_factory=Asked)
    draws: Draws = field(default_factory=Draws)
    replacements: list[Replacement] = field(default_factory=list)
    coders: dict[str, Coder] = field(default_factory=dict)
    """By coding."""
    uncoded: list[TrialKey] = field(default_factory=list)
    """The coders' trials that were never asked, and are no longer wanted."""
    own_files: dict[str, dict[str, str]] = field(default_factory=dict)
    """For the "population" and the "documents", each file's hash when the study was last run."""

    @cached_property
    def coding(self) -> list[Cell]:
        """The coders' cells."""
        cells, uncoded = self.coding_of(self.cells), set(self.uncoded)
        if not uncoded:
            return cells
        wanted = ((c, {t.rep for t in c.trials() if t.key not in uncoded}) for c in cells)
        return [cell.with_only(reps) for cell, reps in wanted if reps]

    def coding_of(self, cells: Iterable[Cell]) -> list[Cell]:
        """The coders' cells for these, and for the texts of the user's labels."""
        sources, codings = list(cells), self.study.coding
        each = (coder.cells(name, codings[name], sources) for name, coder in self.coders.items())
        return [cell for own in each for cell in own]

    @property
    def every_cell(self) -> list[Cell]:
        return [*self.cells, *self.coding]

    @property
    def coder_models(self) -> dict[str, Model]:
        """By the label that their cells have."""
        return {coder_label(self.study.coding[n]): own.model for n, own in self.coders.items()}

    @property
    def every_model(self) -> dict[str, Model]:
        """The respondents' and then the coders'."""
        return {label: self.study.model[label] for label in self.study.models} | self.coder_models

    @property
    def coder_texts(self) -> dict[str, str]:
        """The coders' files in `prompts/`, by hash."""
        each = (coder.texts(self.study.coding[name]) for name, coder in self.coders.items())
        return {name: text for texts in each for name, text in texts.items()}

    def narrowed(self, cells: list[Cell]) -> "Manifest":
        """With these cells, in the study's order, and a study that names only what they use."""
        axes = (self.study.models, self.study.personas, self.study.vintages, self.study.variants)
        used = zip(*(cell.place for cell in cells), strict=True)
        orders = [
            {name: i for i, name in enumerate(dict.fromkeys(listed)) if name in present}
            for listed, present in zip(axes, map(set, used), strict=True)
        ]
        models, personas, vintages, variants = orders
        update = {
            "models": list(models),
            "personas": list(personas),
            "vintages": list(vintages),
            "reps": max(cell.reps for cell in cells),
            "model": {name: self.study.model[name] for name in models},
            "persona": {name: self.study.persona[name] for name in personas},
            "variants": {name: self.study.variants[name] for name in variants},
        }
        return replace(
            self,
            study=self.study.model_copy(update=update),
            vintages={name: self.vintages[name] for name in vintages},
            pool=[name for name in self.pool if name in models] or list(models),
            cells=sorted(cells, key=lambda cell: list(map(dict.get, orders, cell.place))),
        )
