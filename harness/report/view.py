"""A run as its report shows it: one variant at a time, and no more than a figure has room for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.inference.gap import POOLED
from harness.report import statements, style
from harness.report.document import Table
from harness.report.looks import Looks
from harness.report.prose import sentences
from harness.results.diagnostics import Diagnostics
from harness.results.estimates import EstimatedResults
from harness.results.gap_notes import gap_notes
from harness.results.words import Words
from harness.study.design import Data

Item = TypeVar("Item")

MAX_PANELS = 6
_PANELS_AMONG_SEVERAL = 2
MAX_PERSONAS = 6
MAX_OPEN_ROWS = 12
INTERVAL = {"ci_low": "95% from", "ci_high": "to"}
PAPER_PAIR = ("experienced", "young")
_PERIODS_OF_HISTORY = 3
_HEADLINE_CPI = ("CPIAUCSL", "CUSR0000SA0")
_MAX_MODELS = 5
HEADINGS = {"variant": "Variant", "model": "Model", "vintage": "Vintage", "persona": "Persona"}


class View:
    """What the sections on one question share. `run` has one question."""

    def __init__(self, run: EstimatedResults) -> None:
        self.run, self.study, self.words = run, run.study, Words(run)
        self.diagnostics = Diagnostics(run)
        self.variants = self.diagnostics.variants
        with_gap = in_order(self.variants, run.gaps["variant"]) if run.study.gap else []
        self.variant = next(iter(with_gap or self.variants), "")
        """The variant that sentences and figures are about, unless they name another."""
        self.arm = (self.variant and run.study.variants[self.variant].arm) or self.variant
        """That variant as it was written. With factors, the other also names a mix of levels."""
        self.digits = self.words.digits
        self.is_alone = len(run.numeric_questions) < 2
        self.max_panels = MAX_PANELS if self.is_alone else _PANELS_AMONG_SEVERAL
        """For a figure with a panel for each vintage. Drawing takes most of a report's time."""
        self.looks = Looks(run)
        self.keys = self.looks.personas
        self.models = in_order(run.study.models, run.headlines["model"])

    @cached_property
    def model(self) -> str:
        """Whose means are shown: the pooled ones, unless no two models share a persona."""
        in_variant = self.rows(self.run.means, None)["model"]
        return next(iter(in_order([POOLED, *self.models], in_variant)), POOLED)

    @property
    def title(self) -> str:
        """The question's heading on a page of several."""
        name = self.run.name
        if not self.run.asked.series:
            return f"Question “{name}”"
        return f"Question “{name}”: {self.words.quantity}"

    @property
    def suffix(self) -> str:
        """What the names of the question's files end in."""
        return "" if self.run.asked.is_data_target else f"-{self.run.name}"

    def rows(
        self, frame: pd.DataFrame, model: str | None = POOLED, variant: str | None = None
    ) -> pd.DataFrame:
        """The rows of one variant and one model or, for `model=None`, of every model."""
        own = frame[frame["variant"] == (variant or self.variant)]
        return own if model is None else own[own["model"] == model]

    @cached_property
    def gap_estimates(self) -> pd.DataFrame:
        """The rows of `estimates.csv` for Δ in this question and variant, in its last turn."""
        table = self.run.estimator.gap
        is_own = table["variant"].isin([self.arm, POOLED])
        is_own &= table["turn"].isin([self.run.turns_of[self.run.name][-1], POOLED])
        return table[is_own & (table["question"] == self.run.name)]

    @property
    def gap_estimate(self) -> pd.Series | None:
        """The one of them that pools the most."""
        return statements.lead(self.gap_estimates) if len(self.gap_estimates) else None

    @cached_property
    def gap_notes(self) -> list[str]:
        return gap_notes(self.diagnostics)

    @cached_property
    def distinct_variants(self) -> list[str]:
        """The variants less their paraphrases, which have a section of their own.

        So have the factors, and one mix of their levels stands for all.
        """
        reworded = {name for names in self.diagnostics.wordings.values() for name in names[1:]}
        return [
            name
            for name in self.variants
            if name == self.variant or (name not in reworded and self.shares_levels(name))
        ]

    def shares_levels(self, variant: str) -> bool:
        """Whether it has the same level of each factor as the variant that is shown."""
        return self.study.variants[variant].levels == self.study.variants[self.variant].levels

    @cached_property
    def over_levels(self) -> pd.DataFrame:
        """Each persona's mean `headline` at each vintage in `arm`, over any factors' levels."""
        if not self.study.factor:
            return self.means
        names = [name for name in self.variants if self.study.variants[name].arm == self.arm]
        means = self.run.means
        means = means[means["variant"].isin(names) & (means["model"] == self.model)]
        return means.groupby(["persona", "vintage"])[["headline"]].mean().reset_index()

    @cached_property
    def model_keys(self) -> dict[str, style.Key]:
        """A look for as many models as a figure has room for."""
        return self.looks.of("model", self.models[:_MAX_MODELS])

    def asks_the_papers_question(self, variant: str) -> bool:
        """Whether the paper's figures can stand beside this variant's."""
        return (
            self.study.gap == PAPER_PAIR
            and self.run.asked.is_calendar_year
            and self.study.data.target.upper() in _HEADLINE_CPI
            and self.study.data.region == Data().region
            and not self.study.variants[variant].hide_dates
        )

    def in_period(self, trends: pd.DataFrame) -> str:
        """` in 2021`, where one year's trend leaves out other vintages of the run."""
        year, *others = trends["period"].unique()
        whole = others or year == POOLED or all(v.startswith(year) for v in self.vintages)
        return "" if whole else f" in {year}"

    @cached_property
    def means(self) -> pd.DataFrame:
        return self.rows(self.run.means, self.model)

    @cached_property
    def vintages(self) -> list[str]:
        return sorted(self.means["vintage"].unique())

    @cached_property
    def personas(self) -> list[str]:
        present = self.means["persona"]
        return in_order(self.keys, present.where(present.isin(list(self.keys)), POOLED))

    @cached_property
    def featured(self) -> list[str]:
        """The personas for figures that have room for a few: the pair of Δ, and a spread."""
        pair = [name for name in self.personas if name in (self.study.gap or ())]
        others = spread([n for n in self.personas if n not in pair], MAX_PERSONAS - len(pair))
        return [name for name in self.personas if name in pair or name in others]

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """By vintage, what `headline` and `ahead` turned out to be. Missing unless complete."""
        known = dict(zip(map(str, self.run.outcomes.index), self.run.outcomes, strict=True))
        rows = {}
        for vintage in self.run.manifest.vintages:
            record = self.run.periods(vintage)
            ahead = [month for month in record.averaged if month in record.asked]
            rows[vintage] = [
                np.mean([known.get(month, np.nan) for month in months] or np.nan)
                for months in (record.averaged, ahead)
            ]
        return pd.DataFrame.from_dict(rows, orient="index", columns=["headline", "ahead"])

    def periods_asked(self, vintage: str) -> list[str]:
        """The periods that a forecast made at `vintage` covers."""
        return self.run.periods(vintage).asked

    def published(self, vintage: str) -> pd.Series:
        """The last values that the vintage showed, from just before the headline's first."""
        history = self.run.history(vintage).inflation
        first = pd.Period(self.run.periods(vintage).averaged[0], history.index[-1].freq)
        return history[history.index >= min(first - _PERIODS_OF_HISTORY, history.index[-1])]

    @property
    def measures(self) -> dict[str, str]:
        """The columns of `means` that sum up a forecast, each with its title."""
        if self.run.asked.is_calendar_year:
            return {"headline": "Calendar year", "ahead": "Forecast months only"}
        return {"headline": self.words.headline.capitalize()}

    @property
    def pooling(self) -> str:
        """How several models became one mean."""
        if len(self.models) < 2:
            return ""
        if self.model != POOLED:
            return (
                f"The models answered as different personas, so means are for “{self.model}” alone."
            )
        each = self.rows(self.run.means, None)
        complete = self.means["models"].sum() == (each["model"] != POOLED).sum()
        if complete and (self.means["models"] == len(self.models)).all():
            return "Models are weighted equally."
        return (
            "Models are weighted equally, but some cells are missing: at each vintage, the means "
            "cover only the models and personas that can be compared."
        )

    @property
    def scope(self) -> str:
        """What a sentence or figure covers, where there is more than one possibility."""
        variant = f"This is variant “{self.variant}”." if len(self.variants) > 1 else ""
        if variant and self.study.factor:
            variant = f"This is “{self.variant}”, one mix of the factors’ levels."
        return sentences(variant, self.pooling)

    def table(
        self,
        name: str,
        caption: str,
        frame: pd.DataFrame,
        columns: Mapping[str, str],
        note: str = "",
        *,
        digits: Mapping[str, int] | None = None,
        folded: bool = False,
    ) -> Table:
        """A table led by the cell's columns, less those that never vary. Pooled rows come first."""
        if "model" in frame and "model" not in columns:
            together, alone = pooled(frame), frame[frame["model"] != POOLED]
            frame = alone
            if len(together) and alone["model"].nunique() > 1:
                frame = pd.concat([together, alone])
                note = sentences(note, "Model “all” weights the models equally.")
        constant = {"variant": frame["variant"].nunique() < 2, "model": len(self.study.models) < 2}
        labels = {k: v for k, v in HEADINGS.items() if k in frame and not constant.get(k)}
        shown = {k: v for k, v in labels.items() if k not in columns} | dict(columns)
        if not self.words.has_personas:
            shown.pop("persona", None)
        usual = {key: 4 if key.split("_")[0] == "p" else self.digits for key in shown}
        digits = usual | dict(digits or {})
        folded = folded or len(frame) > MAX_OPEN_ROWS
        return Table(name, caption, frame, shown, digits, note, folded=folded)


def pooled(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows for all models together."""
    return frame[frame["model"] == POOLED]


def rows(frame: pd.DataFrame) -> list[pd.Series]:
    return [row for _, row in frame.iterrows()]


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` items, evenly spaced from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(limit, len(items)))
    return [items[round(place)] for place in places]


def in_order(names: Iterable[str], present: pd.Series) -> list[str]:
    """Those of `names` that are `present`."""
    found = set(present.unique())
    return [name for name in names if name in found]
