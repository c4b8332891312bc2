"""What a study asks, and in which turns."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from harness._util.errors import InputError
from harness._util.settings import Count, Name, Settings
from harness.data.names import vintage_month
from harness.data.target import Target
from harness.study.answers.bins import Bins
from harness.study.answers.choice import Choice
from harness.study.answers.form import AnyAnswerType
from harness.study.answers.number import Number
from harness.study.answers.quantiles import Quantiles
from harness.study.answers.text import Text

if TYPE_CHECKING:
    import pandas as pd

PAPER_QUESTION = "inflation"
QuestionName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]

_PERIOD_CODES = {"month": "M", "quarter": "Q", "year": "Y"}
_PER_YEAR = {"month": 12, "quarter": 4, "year": 1}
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


class Question(Settings):
    """A target or a free text, the periods asked, and the type of the answer."""

    series: str | None = None
    label: str = ""
    text: str = ""
    """The question in words. With a series, it is said after the exact definition."""
    transform: Literal["level", "change", "log-growth", "growth", "yearly"] = "log-growth"
    frequency: Literal["month", "quarter", "year"] = "month"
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
            if not self.series and getattr(self, name) != Question.model_fields[name].default:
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

    def periods(self, vintage: str, history: "pd.Series | None") -> Periods:
        import pandas as pd

        if not self.series:
            return Periods()
        horizons = sorted(set(self.horizons))
        own, step = pd.Period(vintage_month(vintage), "M"), 1
        if self.year_end:
            own, step = own + (12 - own.month), _PER_YEAR[self.frequency]
        first = own.asfreq(_PERIOD_CODES[self.frequency])
        asked = [str(first + step * horizon) for horizon in horizons]
        return Periods(asked=asked, horizons=horizons, averaged=asked)


class PaperQuestion(Question):
    """Monthly inflation from the first unpublished month, as Stevanovic (2026) asks it."""

    months: int | None = None
    """How many months. The default is up to December, and the mean is then the whole year's."""

    def periods(self, vintage: str, history: "pd.Series | None") -> Periods:
        import pandas as pd

        from analysis.inflation import forecast_months, headline_months, published_months

        assert history is not None
        span = (history.index[-1], own := pd.Period(vintage_month(vintage), "M"), self.months)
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


class Turn(Settings):
    """One message of a conversation, and the questions that it asks."""

    name: Name
    text: str = ""
    """What is said before the questions. It is a template."""
    ask: Annotated[list[str], Field(min_length=1)]
