"""The design of an experiment."""

from collections.abc import Iterable, Mapping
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
from harness._util.files import user_path
from harness._util.settings import Count, Month, Name, Settings, checked_month, validated
from harness.data import DEFAULT_STATE
from harness.data.own import OwnSeries
from harness.data.target import Target
from harness.study.answers.form import Task
from harness.study.models import Model
from harness.study.personas import Persona
from harness.study.questions import PAPER_QUESTION, Question

Unit = Literal["annualized", "yearly", "percent", "level"]

_HEADLINE_CPI = {"fred-md": "CPIAUCSL", "bls": "CUSR0000SA0"}
_TARGET_LABELS = {
    "CPIAUCSL": "CPI inflation (all items)",
    "CUSR0000SA0": "CPI inflation (all items)",
    "CPILFESL": "CPI inflation (all items less food and energy)",
    "CUSR0000SA0L1E": "CPI inflation (all items less food and energy)",
    "PCEPI": "PCE inflation (all items)",
}


def _listed(value: object) -> object:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _two_different(pair: tuple[str, str]) -> tuple[str, str]:
    if pair[0] == pair[1]:
        raise ValueError("the two must differ")
    return pair


def _outcomes(value: object) -> object:
    return value if value == "latest" else checked_month(value)


Names = Annotated[list[Name], BeforeValidator(_listed), AfterValidator(_distinct)]
Months = Annotated[list[Month], BeforeValidator(_listed), AfterValidator(_distinct)]
Pair = Annotated[tuple[Name, Name], AfterValidator(_two_different)]


class Column(Settings):
    """One column of the table in the prompt."""

    series: str
    name: Annotated[str, Field(pattern=r'^[^,"\n]+$')]
    label: str
    unit: Unit = "annualized"


class Data(Settings):
    source: Literal["fred-md", "bls", "own"] = "fred-md"
    target: str = ""
    """The price index to forecast. The default is the source's headline CPI."""
    target_label: str = ""
    """What the prompt calls the target's inflation."""
    region: str = "U.S."
    state: str = DEFAULT_STATE
    """The kernel benchmark's state variable."""
    months: Annotated[Count, Field(ge=1, le=1200)] = 24
    columns: list[Column] = []
    """The default is the target alone."""
    own: dict[str, OwnSeries] = {}
    adjusted: bool | None = None
    """Whether the target is seasonally adjusted already. If it is not, it is adjusted here."""

    @property
    def adjustments(self) -> dict[str, bool]:
        return {} if self.adjusted is None else {self.target: self.adjusted}

    def resolved(self) -> Self:
        """With the defaults that depend on other settings filled in."""
        target = self.target or _HEADLINE_CPI.get(self.source)
        if not target:
            raise InputError("Set data.target to the name of one of your series in data.own.")
        label = self.target_label or _TARGET_LABELS.get(target.upper())
        if not label:
            raise InputError(f"Set data.target_label to what the prompt should call {target!r}.")
        columns = self.columns or [Column(series=target, name="inflation", label=label)]
        if len({column.name for column in columns}) < len(columns):
            raise InputError("Two of data.columns have the same name.")
        return self.model_copy(update={"target": target, "target_label": label, "columns": columns})


class Templates(Settings):
    """File names in `prompts/`, without `.j2`. Those left out follow from the task."""

    data: str | None = None
    instructions: str | None = None
    persona: str | None = None


class Variant(Settings):
    """One level of the factor that the personas are crossed with."""

    task: Task = "forecast"
    hide_dates: bool = False
    wording: Annotated[Count, Field(ge=0)] = 0
    templates: Templates = Templates()
    values: dict[str, JsonValue] = {}
    """Available to the templates as `values`."""

    @model_validator(mode="after")
    def _task_suits_dates(self) -> Self:
        if self.task != "forecast" and self.hide_dates != (self.task == "date"):
            raise ValueError("task 'date' needs hide_dates = true, and task 'recall' the dates")
        return self


class Contrast(Settings):
    """A gap between two personas, or the difference in that gap between two variants."""

    personas: Pair | None = None
    variants: Pair | None = None


class Cohorts(Settings):
    """Personas named `cohort-YEAR`, made from one template."""

    career_starts: Annotated[list[Annotated[int, Field(ge=1922, le=2099)]], Field(min_length=1)]
    template: str = "cohort"

    @property
    def names(self) -> dict[str, int]:
        return {f"cohort-{year}": year for year in self.career_starts}


class Study(Settings):
    name: Annotated[str, Field(pattern=r'^[^\\/:*?"<>|.\x00-\x1f][^\\/:*?"<>|\x00-\x1f]*$')]
    description: str = ""
    vintages: Annotated[Months, Field(min_length=1)]
    models: Annotated[Names, Field(min_length=1)]
    personas: Names = ["experienced", "neutral", "young"]
    gap: Pair | None = ("experienced", "young")
    """Δ is the first persona less the second."""
    reps: Annotated[Count, Field(ge=1)] = 5
    horizon: Annotated[Count, Field(ge=1, le=120)] | None = None
    """A fixed number of months to forecast. The default is up to December."""
    outcomes: Annotated[str, BeforeValidator(_outcomes)] = "latest"
    data: Data = Data()
    templates: Templates = Templates()
    variants: Annotated[dict[Name, Variant], Field(min_length=1)] = {"base": Variant()}
    contrasts: dict[Name, Contrast] = {}
    cohorts: Cohorts | None = None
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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.personas or self.cohorts):
            raise ValueError("personas is empty")
        for name, contrast in self.contrasts.items():
            for variant in contrast.variants or ():
                if variant not in self.variants or self.variants[variant].task != "forecast":
                    raise ValueError(f"contrast {name!r}: {variant!r} is no forecast variant")
        return self

    @property
    def pair(self) -> tuple[str, str]:
        """The gap's personas. Without a gap, names that no persona has, which give empty tables."""
        return self.gap or ("", "")

    @property
    def questions(self) -> dict[str, Question]:
        target, label = Target(series=self.data.target), self.data.target_label
        return {PAPER_QUESTION: Question(PAPER_QUESTION, target, label, self.horizon)}

    @property
    def persona_names(self) -> list[str]:
        return self.personas or list(self.cohorts.names if self.cohorts else ())

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.folder, *self.inherited_folders, Path()

    @property
    def own_series(self) -> dict[str, OwnSeries]:
        """With each path taken from the study's folder, or from that of one it extends."""

        def located(path: Path) -> Path:
            places = [folder / user_path(path) for folder in self.folders[:-1]]
            return next(filter(Path.exists, places), places[0])

        return {
            name: series.model_copy(update={"path": located(series.path)})
            for name, series in self.data.own.items()
        }

    def variant(self, name: str | None = None) -> Variant:
        """A variant by name, or the first."""
        if name is not None and name not in self.variants:
            raise unknown("variant", name, self.variants)
        return self.variants[name or next(iter(self.variants))]

    def changed(self, **changes: object) -> "Study":
        """A validated copy. Tables such as `data` and `persona` are merged key by key."""
        places = {name: getattr(self, name) for name in ("folder", "inherited_folders", "file")}
        current = self.model_dump() | places
        return validated(Study, merged(current, changes), f"Study {self.name!r}")


def merged(base: Mapping[str, Any], changes: Mapping[str, object]) -> dict[str, Any]:
    """`base` with `changes` laid over it."""
    result = dict(base)
    for key, value in changes.items():
        if key in ("data", "templates", "model", "persona") and isinstance(value, Mapping):
            kept = dict(base[key]) if isinstance(base.get(key), Mapping) else {}
            if (
                key == "data"
                and kept.get("target")
                and value.get("target") not in (None, kept["target"])
            ):
                kept.pop("target_label", None)  # Or the prompt would ask for the old target.
            result[key] = {**kept, **value}
        else:
            result[key] = value
    return result
