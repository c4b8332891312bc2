"""What a study asks, and in which turns."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from harness._util.errors import InputError
from harness._util.settings import Count, Name, Settings
from harness.data.names import Frequency, Transform, vintage_month
from harness.data.target import Target
from harness.study.answers.bins import Bins
from harness.study.answers.choice import Choice
from harness.study.answers.form import AnyAnswerType, Task
from harness.study.answers.number import Number
from harness.study.answers.quantiles import Quantiles
from harness.study.answers.text import Text

if TYPE_CHECKING:
    import pandas as pd

QuestionName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]

# The settings that belong to one answer type.
_SETTINGS = {
    "quantiles": "quantiles",
    "bins": "bins",
    "choices": "choice",
    "unscored": "choice",
    "edges": "choice",
}


class Periods(Settings):
    """What one question asks at one vintage."""

    asked: list[str] = []
    horizons: list[int] = []
    published: dict[str, float] = {}
    """Periods that are not asked, and enter the mean with the vintage's own figure."""
    averaged: list[str] = []
    """The periods whose mean sums up an answer."""
    adjustment: str = "published"
    """Who adjusted the series for the seasons: "published", "stl" or "none"."""
    is_averaged: bool = False
    """Whether the series comes more often than it is asked for."""
    is_price_index: bool = True
    shown_to: str | None = None
    """The last month that the prompt's tables show of the series: "" if none, None if unknown."""


class WrittenQuestion(Settings):
    """A `[question]` table: a target or a free text, the periods asked, and the answer's type."""

    series: str | None = None
    label: str = ""
    text: str = ""
    """The question in words. With a series, it is said after the exact definition."""
    transform: Transform = "log-growth"
    frequency: Frequency = "month"
    horizons: Annotated[
        list[Annotated[Count, Field(ge=-1200, le=120)]], Field(min_length=1, max_length=240)
    ] = [0]
    """Periods after the vintage's own. Negative ones ask for the past."""
    year_end: bool = False
    """Horizons count calendar years, and each asks for that year's last month or quarter."""
    answer: Literal["number", "quantiles", "bins", "choice", "text"] = "number"
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] = []
    bins: list[FiniteFloat] = []
    choices: list[Name] | dict[Name, FiniteFloat] = []
    """With a number for each, the choices have means and effects."""
    unscored: list[Name] = []
    """Choices that have a share, and count for no number."""
    edges: list[FiniteFloat] = []
    """Between the scored choices, from the lowest, for putting people's numbers into them."""
    shuffle: bool = False
    balance: tuple[str, str] | None = None
    """The choices that mean up and down. The default is those named so."""
    bounds: tuple[float, float] | None = None
    human: str | None = None
    """The population's column with the person's real answer."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.series or self.text.strip()):
            raise ValueError("a question needs a series or a text")
        if self.series and self.answer in ("choice", "text"):
            raise ValueError("a series is answered by a number, quantiles or bins")
        for name in ("transform", "frequency", "horizons", "year_end"):
            default = WrittenQuestion.model_fields[name].default
            if not self.series and getattr(self, name) != default:
                raise ValueError(f"{name} needs a series")
        for name, kind in _SETTINGS.items():
            if getattr(self, name) and self.answer != kind:
                raise ValueError(f'{name} needs answer = "{kind}"')
        if self.answer == "bins" and len(self.bins) < 2:
            raise ValueError("bins must list at least two edges, such as [0, 2, 4]")
        if self.answer == "choice" and not 2 <= len({c.casefold() for c in self.choices}) == len(
            self.choices
        ):
            raise ValueError("choices must list at least two different options")
        if self.balance and not set(self.balance) <= set(self.choices):
            raise ValueError("balance must name two of the choices")
        if not set(self.unscored) < set(self.choices or [""]):
            raise ValueError("unscored must name some of the choices, and not all")
        if self.edges and len(self.edges) != len(set(self.choices) - set(self.unscored)) - 1:
            raise ValueError("edges must list one number fewer than there are scored choices")
        if self.edges and not self.human:
            raise ValueError("edges are for people's answers, so they need `human`")
        for name in ("quantiles", "bins", "bounds", "edges"):
            if any(low >= high for low, high in pairwise(getattr(self, name) or ())):
                raise ValueError(f"{name} must rise")
        if self.quantiles and not self.quantiles[0] <= 0.5 <= self.quantiles[-1]:
            raise ValueError("quantiles must include 0.5, or lie on both sides of it")
        return self

    @property
    def target(self) -> Target | None:
        if not self.series:
            return None
        return Target(series=self.series, transform=self.transform, frequency=self.frequency)

    @property
    def is_growth(self) -> bool:
        """Whether it asks for a series' rate of growth."""
        from analysis.transforms import GROWTH_RATES

        return bool(self.series) and self.transform in GROWTH_RATES

    @property
    def up_and_down(self) -> tuple[str, str] | None:
        named = {choice.casefold(): choice for choice in self.choices}
        usual = (named["up"], named["down"]) if {"up", "down"} <= named.keys() else None
        return self.balance or usual

    @property
    def answer_type(self) -> AnyAnswerType:
        if self.answer == "choice":
            scores = self.choices if isinstance(self.choices, dict) else {}
            if not scores and (ends := self.up_and_down):
                scores = dict.fromkeys(self.choices, 0.0) | {ends[0]: 1.0, ends[1]: -1.0}
            scored = [(name, score) for name, score in scores.items() if name not in self.unscored]
            return Choice(choices=tuple(self.choices), scores=tuple(scored))
        if self.answer == "quantiles":
            return Quantiles(quantiles=tuple(self.quantiles or (0.05, 0.25, 0.5, 0.75, 0.95)))
        if self.answer == "bins":
            return Bins(edges=tuple(self.bins))
        return Text() if self.answer == "text" else Number()

    @property
    def is_numeric(self) -> bool:
        """Whether an answer comes down to a number."""
        kind = self.answer_type
        return bool(kind.scores) if isinstance(kind, Choice) else self.answer != "text"


class Question(WrittenQuestion):
    """A question as a study asks it. A preset can set these further fields, and a table cannot."""

    is_data_target: bool = False
    """Whether `data.target` names its series, which `data.columns` then shows in the prompt."""
    follows_data: bool = False
    """Whether it asks for the months after the last published one, in place of `horizons`."""
    months: int | None = None
    """How many such months. The default is up to December."""
    answer_fields: dict[Task, str] = {}
    """The answer's field under each task, where that is not the question's name."""
    takes_tables: bool = False
    """Whether a table of months will do in place of JSON."""
    templates: dict[str, str] = {}
    """Built-in templates that know of this question alone, for its "data" and for each task."""
    default_state: bool = False
    """Whether its history comes with the kernel's state even if the study names none."""
    folder: str = "data/questions/{name}"
    """Where a run folder keeps its histories and outcomes."""
    headings: tuple[str, str] = ("period", "value")
    """Of the columns in those files."""

    @property
    def is_calendar_year(self) -> bool:
        """Whether an answer is summed up by the whole year's mean, published months included."""
        return self.follows_data and self.months is None

    @property
    def has_path(self) -> bool:
        """Whether an answer covers several periods."""
        return self.months != 1 if self.follows_data else len(set(self.horizons)) > 1

    def periods(self, vintage: str, history: "pd.Series") -> Periods:
        """What it asks of its series at a vintage that shows `history`."""
        if self.follows_data:
            return self._months_after(history, vintage)
        return self._periods_at_horizons(vintage)

    def _periods_at_horizons(self, vintage: str) -> Periods:
        import pandas as pd

        from analysis.transforms import PANDAS_FREQUENCY, PER_YEAR

        horizons = sorted(set(self.horizons))
        own, step = pd.Period(vintage_month(vintage), "M"), 1
        if self.year_end:
            own, step = own + (12 - own.month), PER_YEAR[self.frequency]
        first = own.asfreq(PANDAS_FREQUENCY[self.frequency])
        asked = [str(first + step * horizon) for horizon in horizons]
        return Periods(asked=asked, horizons=horizons, averaged=asked)

    def _months_after(self, history: "pd.Series", vintage: str) -> Periods:
        import pandas as pd

        from analysis.inflation import forecast_months, headline_months, published_months

        own = pd.Period(vintage_month(vintage), "M")
        span = history.index[-1], own, self.months
        asked, published = forecast_months(*span), history.reindex(published_months(*span))
        if asked.empty:
            raise InputError(f"Vintage {vintage} leaves no month to forecast. Set a horizon.")
        if published.isna().any():
            raise InputError(f"{self.series} starts too late to fill the year of {vintage}.")
        return Periods(
            asked=list(map(str, asked)),
            horizons=[month.ordinal - own.ordinal for month in asked],
            published={str(month): value for month, value in published.items()},
            averaged=list(map(str, headline_months(*span))),
        )


PAPER_QUESTION = "inflation"


class PaperQuestion(Question):
    """The preset for monthly inflation as Stevanovic (2026) asks it.

    A study gives its series, label and months. Requests and run folders depend on these values.
    """

    is_data_target: bool = True
    follows_data: bool = True
    answer_fields: dict[Task, str] = {"forecast": "forecast", "recall": "actual"}
    takes_tables: bool = True
    templates: dict[str, str] = {"data": "data", "forecast": "instructions", "recall": "recall"}
    default_state: bool = True
    folder: str = "data"
    headings: tuple[str, str] = ("month", "inflation")


class Turn(Settings):
    """One message of a conversation, and the questions that it asks."""

    name: Name
    text: str = ""
    """What is said before the questions. It is a template."""
    ask: Annotated[list[str], Field(min_length=1)]
