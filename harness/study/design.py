"""The design of an experiment."""

import operator
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    model_validator,
)

from harness._util.errors import InputError, unknown
from harness._util.files import BUILTIN, user_path
from harness._util.settings import Count, Name, Settings, validated
from harness.data import DEFAULT_STATE
from harness.data.names import FIRST_RELEASE, LATEST, vintage_month
from harness.data.own import OwnSeries
from harness.study.answers.form import Task
from harness.study.coding import OF_EXPLANATION, Coding
from harness.study.documents import Documents
from harness.study.explanation import Position
from harness.study.models import Model
from harness.study.personas import NOBODY, Persona, Respondent
from harness.study.population import Population
from harness.study.questions import (
    PAPER_QUESTION,
    PaperQuestion,
    Question,
    QuestionName,
    Turn,
    WrittenQuestion,
)
from harness.study.templates import keys_named, keys_used
from harness.study.vintages import checked_vintage, expanded

Unit = Literal["annualized", "yearly", "percent", "level"]

DEFAULT_REGION = "U.S."

_DEFAULT_GAP = ("experienced", "young")
_HEADLINE_CPI = {"fred-md": "CPIAUCSL", "bls": "CUSR0000SA0"}
_TARGET_LABELS = {
    "CPIAUCSL": "CPI inflation (all items)",
    "CUSR0000SA0": "CPI inflation (all items)",
    "CPILFESL": "CPI inflation (all items less food and energy)",
    "CUSR0000SA0L1E": "CPI inflation (all items less food and energy)",
    "PCEPI": "PCE inflation (all items)",
}


def _listed(value: object) -> Iterable[object]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _several(levels: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(levels) < 2:
        raise ValueError("a factor needs two levels or more")
    return levels


def _two_different(pair: tuple[str, str]) -> tuple[str, str]:
    if pair[0] == pair[1]:
        raise ValueError("the two must differ")
    return pair


def _memory(value: object) -> object:
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0
    if not (is_count or value == "all"):
        raise ValueError('give a number of vintages, such as 3, or "all"')
    return value


def _outcomes(value: object) -> object:
    return value if value in (LATEST, FIRST_RELEASE) else checked_vintage(value)


Names = Annotated[list[Name], BeforeValidator(_listed), AfterValidator(_distinct)]
Vintages = Annotated[list[str], BeforeValidator(lambda value: expanded(_listed(value)))]
Pair = Annotated[tuple[Name, Name], AfterValidator(_two_different)]
_Vintage = Annotated[str, BeforeValidator(checked_vintage)]
_Level = int | float | str


class Column(Settings):
    """One column of the table in the prompt."""

    series: str
    name: Annotated[str, Field(pattern=r'^[^,"\n]+$')]
    label: str
    unit: Unit = "annualized"


class Data(Settings):
    """Where the figures come from, and which of them the prompt shows."""

    source: Literal["fred-md", "bls", "own"] = "fred-md"
    target: str = ""
    """The price index to forecast. The default is the source's headline CPI."""
    target_label: str = ""
    """What the prompt calls the target's inflation."""
    region: str = DEFAULT_REGION
    state: str = DEFAULT_STATE
    """The kernel benchmark's state variable."""
    months: Annotated[Count, Field(ge=0, le=1200)] = 24
    """How far back the tables go. With 0, none is shown."""
    survey: Literal["spf"] | None = None
    """Show the medians of the last such survey."""
    columns: list[Column] = []
    """The default is the target alone."""
    own: dict[str, OwnSeries] = {}
    adjusted: bool | None = None
    """Whether the target is seasonally adjusted already. If it is not, it is adjusted here."""

    def resolved(self, has_target: bool = True) -> Self:
        """With the defaults that depend on other settings filled in."""
        if len({column.name for column in self.columns}) < len(self.columns):
            raise InputError("Two of data.columns have the same name.")
        if not has_target:
            return self
        target = self.target or _HEADLINE_CPI.get(self.source)
        if not target:
            raise InputError("Set data.target to the name of one of your series in data.own.")
        label = self.target_label or _TARGET_LABELS.get(target.upper())
        if not label:
            raise InputError(f"Set data.target_label to what the prompt should call {target!r}.")
        columns = self.columns or [Column(series=target, name="inflation", label=label)]
        return self.model_copy(update={"target": target, "target_label": label, "columns": columns})


class Templates(Settings):
    """File names in `prompts/`, without `.j2`. Those left out follow from the task."""

    data: str | None = None
    instructions: str | None = None
    persona: str | None = None


class Variant(Settings):
    """One version of the prompt."""

    task: Task = "forecast"
    hide_dates: bool = False
    wording: Annotated[Count, Field(ge=0)] = 0
    templates: Templates = Templates()
    values: dict[str, JsonValue] = {}
    """Available to the templates as `values`."""
    hide: list[Literal["date", "data", "survey", "document", "persona", "memory"]] = []
    """The parts of the prompt that this variant leaves out."""
    arm: Name | None = Field(default=None, exclude_if=operator.not_)
    levels: dict[str, Name] = Field(default={}, exclude_if=operator.not_)
    """Not for a study file. With factors, the written variant and the levels that this one is."""

    @model_validator(mode="after")
    def _task_suits_dates(self) -> Self:
        if self.task != "forecast" and self.hide_dates != (self.task == "date"):
            raise ValueError("task 'date' needs hide_dates = true, and task 'recall' the dates")
        return self

    @property
    def shows_data(self) -> bool:
        """Whether it asks for a forecast from the tables."""
        return self.task == "forecast" and "data" not in self.hide

    @property
    def remembers(self) -> bool:
        """Whether it shows earlier answers, in a study with memory."""
        return self.task == "forecast" and "memory" not in self.hide


class Factor(Settings):
    """A part of the prompt that varies on its own. A template has it as `values.NAME`."""

    levels: Annotated[dict[Name, JsonValue], AfterValidator(_several)]
    assign: Literal["all", "random"] = "all"


class Contrast(Settings):
    """The first of a pair less the second. Two pairs make a difference in differences."""

    personas: Pair | None = None
    variants: Pair | None = None
    turns: Pair | None = None
    models: Pair | None = None
    vintages: tuple[_Vintage, _Vintage] | None = None
    levels: dict[str, tuple[_Level, _Level]] = {}
    """Of a factor, or of a column of the population."""


class Cohorts(Settings):
    """Personas named `cohort-YEAR`, made from one template."""

    career_starts: Annotated[list[Annotated[int, Field(ge=1922, le=2099)]], Field(min_length=1)]
    template: str = "cohort"

    @property
    def names(self) -> dict[str, int]:
        return {f"cohort-{year}": year for year in self.career_starts}


class Study(Settings):
    """An experiment: who is asked what, at which vintages. See docs/reference/studies.md."""

    name: Annotated[str, Field(pattern=r'^[^\\/:*?"<>|.\x00-\x1f][^\\/:*?"<>|\x00-\x1f]*$')]
    description: str = ""
    vintages: Annotated[Vintages, Field(min_length=1)]
    models: Annotated[Names, Field(min_length=1)]
    personas: Names = ["experienced", "neutral", "young"]
    gap: Pair | None = _DEFAULT_GAP
    """Δ is the first persona less the second."""
    reps: Annotated[Count, Field(ge=1)] = 5
    horizon: Annotated[Count, Field(ge=1, le=120)] | None = None
    """A fixed number of months to forecast. The default is up to December."""
    outcomes: Annotated[str, BeforeValidator(_outcomes)] = LATEST
    data: Data = Data()
    templates: Templates = Templates()
    variants: Annotated[dict[Name, Variant], Field(min_length=1)] = {"base": Variant()}
    factor: dict[QuestionName, Factor] = {}
    contrasts: dict[Name, Contrast] = {}
    cohorts: Cohorts | None = None
    question: dict[QuestionName, WrittenQuestion] = {}
    """The default is the paper's."""
    turn: list[Turn] = []
    shuffle: Names = []
    """The turns that come in an order drawn for each respondent."""
    memory: Annotated[int | Literal["all"], BeforeValidator(_memory)] = 0
    """How many of its last vintages a respondent is reminded of."""
    coding: dict[QuestionName, Coding] = {}
    population: Population | None = None
    documents: Documents | None = None
    system: list[Literal["data", "persona", "instructions"]] = []
    """The parts of the first prompt that are sent in the system's role. Data include documents."""
    explanation: Position = Field(default="first", exclude_if=lambda value: value == "first")
    """Whether an answer is explained before it is given, afterwards or not at all."""
    control: Name | None = None
    """The variant that effects are measured against."""
    compare: tuple[str, str] | None = None
    """The prior's question and the posterior's, where they are not the same one."""
    assign: Literal["all", "random"] = "all"
    strata: list[str] = []
    seed: Count = 0
    model: dict[Name, Model] = {}
    persona: dict[Name, Persona] = {}
    folder: Path = Field(default=Path(), exclude=True)
    """Where its `prompts/`, `personas/` and own data files are."""
    inherited_folders: tuple[Path, ...] = Field(default=(), exclude=True)
    """Those of the studies that it extends, nearest first."""
    file: Path | None = Field(default=None, exclude=True)
    """The user's file that it was read from."""
    origin: str | None = Field(default=None, exclude=True)
    """The name or file that it was loaded by, for as long as it is unchanged."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_design(cls, given: Any) -> Any:
        """A population stands in for the paper's personas, and questions in words need no data."""
        if not isinstance(given, Mapping):
            return given
        defaults: dict[str, object] = {}
        if given.get("population") or _field(given.get("documents"), "each"):
            defaults["personas"] = []
        if not (given.get("personas", defaults.get("personas", True)) or given.get("cohorts")):
            defaults["gap"] = None
        questions, turns = given.get("question"), given.get("turn") or ()
        if (
            questions
            and "personas" in given
            and not set(_DEFAULT_GAP) & set(map(str, _listed(given["personas"])))
        ):
            defaults["gap"] = None
        if isinstance(questions, Mapping) and isinstance(turns, Iterable):
            asked = {str(name) for turn in turns for name in _listed(_field(turn, "ask"))}
            has_series = any(_field(question, "series") for question in questions.values())
            if questions and not (has_series or PAPER_QUESTION in asked - set(questions)):
                defaults["data"] = {"months": 0}
        return defaults | dict(given)

    @property
    def pair(self) -> tuple[str, str]:
        """The gap's personas. Without a gap, names that no persona has, which give empty tables."""
        return self.gap or ("", "")

    @property
    def questions(self) -> dict[str, Question]:
        """Each question by name, with its label filled in.

        A study with none of its own asks the preset. So does a turn that names it.
        """
        found: dict[str, Question] = {}
        is_named = any(PAPER_QUESTION in turn.ask for turn in self.turn)
        if not self.question or (is_named and PAPER_QUESTION not in self.question):
            series, label = self.data.target or _HEADLINE_CPI["fred-md"], self.data.target_label
            found[PAPER_QUESTION] = PaperQuestion(series=series, label=label, months=self.horizon)
        for name, written in self.question.items():
            series = written.series or ""
            known = _TARGET_LABELS.get(series.upper()) if written.is_growth else None
            label = written.label or known or series or name
            found[name] = Question.model_validate(dict(written) | {"label": label})
        return found

    @property
    def asks_data_target(self) -> bool:
        """Whether `data.target` has a use."""
        return any(question.is_data_target for question in self.questions.values())

    @property
    def is_explained(self) -> bool:
        """Whether its answers come with an explanation."""
        return self.explanation != "none"

    @property
    def questions_in_words(self) -> list[str]:
        """Those that are answered with free text."""
        return [name for name, question in self.question.items() if question.answer == "text"]

    @property
    def turns(self) -> list[Turn]:
        """The default is one turn, with no name, that asks every question."""
        asked = list(self.question) or [PAPER_QUESTION]
        return self.turn or [Turn.model_construct(name="", ask=asked)]

    def turns_coded(self, coding: Coding) -> list[Turn]:
        return [turn for turn in self.turns if coding.of in (OF_EXPLANATION, *turn.ask)]

    @property
    def arms(self) -> dict[str, Variant]:
        """The variants as they were written, before any factors were crossed with them."""
        found = {}
        for name, variant in self.variants.items():
            if variant.arm is None:
                found[name] = variant
            elif variant.arm not in found:
                values = {k: v for k, v in variant.values.items() if k not in variant.levels}
                written = {"values": values, "arm": None, "levels": {}}
                found[variant.arm] = variant.model_copy(update=written)
        return found

    @property
    def quoted(self) -> dict[str, dict[str, str]]:
        """For each turn that uses `peers`: each question quoted, and the last turn to ask it."""
        found, asked = {}, dict[str, str]()
        for turn in self.turn:
            if keys_named(turn.text, "peers"):
                found[turn.name] = {q: asked[q] for q in keys_used(turn.text, "peers", asked)}
            asked |= dict.fromkeys(turn.ask, turn.name)
        return found

    @property
    def texts(self) -> list[str]:
        """The templates that stand in the study file, of its turns and its questions."""
        return [turn.text for turn in self.turn] + [each.text for each in self.question.values()]

    @property
    def columns_asked(self) -> list[str]:
        """The respondents' columns that those use."""
        named = (name for text in self.texts for name in keys_named(text, "respondent"))
        return sorted(set(filter(None, named)))

    @property
    def series(self) -> list[str]:
        """Those that are asked about, and then those that are shown."""
        shown = (column.series for column in self.data.columns if self.data.months)
        return [*filter(None, (question.series for question in self.questions.values())), *shown]

    @property
    def persona_names(self) -> list[str]:
        """Without any, and without a population, the one respondent has no persona."""
        named = self.personas or list(self.cohorts.names if self.cohorts else ())
        return named or ([] if self.population else [NOBODY])

    @property
    def has_many_respondents(self) -> bool:
        """Whether they come from a table, and not only from `personas`."""
        return bool(self.population or (self.documents and self.documents.each))

    @property
    def assigns_at_random(self) -> bool:
        """Whether a respondent's arm, or its level of any factor, is drawn."""
        return "random" in (self.assign, *(factor.assign for factor in self.factor.values()))

    @property
    def is_one_design(self) -> bool:
        """Whether its turns, arms or respondents make a whole, to which nothing can be added."""
        is_drawn = self.assign == "random" or self.has_many_respondents
        return bool(self.turn or self.factor or self.memory or is_drawn)

    @property
    def first_month(self) -> str:
        return min(map(vintage_month, self.vintages))

    def with_respondents(self, respondents: list[Respondent]) -> "Study":
        """A study that needs no persona file or table outside itself."""
        personas = {respondent.id: respondent.persona for respondent in respondents}
        gap = self.gap
        absent = [name for name in gap or () if name not in personas]
        if absent and self.population and gap != _DEFAULT_GAP:
            raise InputError(
                f"The gap names {absent[0]!r}, who is not among the respondents. Name two of "
                "their ids, or take `gap` out of the study."
            )
        if absent and self.persona_names in ([], [NOBODY]):
            gap = None
        return self.model_copy(update={"personas": list(personas), "persona": personas, "gap": gap})

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.folder, *self.inherited_folders, Path()

    def located(self, path: Path) -> Path:
        """`path` from the study's folder, or from that of one it extends, or a built-in file."""
        places = [folder / user_path(path) for folder in self.folders[:-1]]
        return next(filter(Path.exists, [*places, BUILTIN / path]), places[0])

    @property
    def own_series(self) -> dict[str, OwnSeries]:
        return {
            name: series.model_copy(update={"path": self.located(series.path)})
            for name, series in self.data.own.items()
        }

    def is_own(self, question: str) -> bool:
        """Whether a question's series comes from a file of the user's."""
        series = self.questions[question].series or ""
        return series.casefold() in map(str.casefold, self.data.own)

    def variant(self, name: str | None = None) -> Variant:
        """A variant by name, or the first."""
        known = self.arms | self.variants
        if name is not None and name not in known:
            raise unknown("variant", name, known)
        return known[name or next(iter(self.variants))]

    def changed(self, **changes: object) -> "Study":
        """A validated copy. Tables such as `data` and `persona` are merged key by key."""
        places = {name: getattr(self, name) for name in ("folder", "inherited_folders", "file")}
        current = self.model_dump() | places
        return validated(Study, merged(current, changes), f"Study {self.name!r}")


def _field(settings: object, name: str) -> Any:
    """Of a table, or of the object that it becomes."""
    return settings.get(name) if isinstance(settings, Mapping) else getattr(settings, name, None)


def same_region(one: str, other: str) -> bool:
    def plain(region: str) -> str:
        letters = re.sub(r"^the |\W", "", region.casefold())
        return "us" if letters in ("usa", "unitedstates", "american") else letters

    return plain(one) == plain(other)


def merged(base: Mapping[str, Any], changes: Mapping[str, object]) -> dict[str, Any]:
    """`base` with `changes` laid over it, less whatever they would make untrue."""
    result = dict(base)
    if changes.get("name", base.get("name")) != base.get("name"):
        result.pop("description", None)
    if changes.get("population") and not base.get("population"):
        result |= {"personas": [], "gap": None}
    old, new = base.get("data"), changes.get("data")
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        region, untrue = str(old.get("region", DEFAULT_REGION)), set()
        if old.get("target") and new.get("target") not in (None, old["target"]):
            untrue.add("target_label")
        moves_source = new.get("source") == "own" != old.get("source")
        if moves_source or not same_region(str(new.get("region", region)), region):
            untrue |= {"columns", "state", "survey"}
            result.pop("outcomes", None)
        result["data"] = {name: value for name, value in old.items() if name not in untrue}
    for key, value in changes.items():
        is_table = key in ("data", "templates", "model", "persona", "population")
        if is_table and isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            value = {**result[key], **value}
        result[key] = value
    return result
