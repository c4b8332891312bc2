"""A panel's forecasts beside their outcomes, and their scores by series and overall."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from statistics import fmean

import pandas as pd

from analysis.scoring.across import ALL, score_across
from analysis.scoring.table import shared
from harness._util.notebook import display
from harness.backtest import notes
from harness.backtest.fitting import Fit
from harness.backtest.plan import Plan
from harness.backtest.reading import Sources

_NAMES = {"question": "series", "forecaster": "method", "value": "forecast"}
_PLACE = ["question", "forecaster", "vintage"]


class PanelBacktest:
    """Tidy tables for the mean over the horizon. An error is the forecast less the outcome.

    Each series is scored as in a `Backtest`, on the vintages that its methods share. A method that
    never ran on a series has no row for it.
    """

    def __init__(
        self,
        plan: Plan,
        fits: Sequence[Fit],
        outcomes: pd.DataFrame,
        left_out: Mapping[str, str],
        sources: Sources,
        reused: int,
    ) -> None:
        """`outcomes` has a row for each origin and a column for each series."""
        self.plan, self.sources, self.reused = plan, sources, reused
        self._names, self._refused = list(map(str, outcomes)), left_out
        order = {name: at for at, name in enumerate(self._names)}
        methods = list(plan.methods)
        self._fits = sorted(
            fits, key=lambda f: (order[f.series], methods.index(f.method), f.vintage)
        )
        made = [fit for fit in self._fits if not fit.failure]
        known = outcomes.set_axis(outcomes.index.astype(str)).to_dict()
        means = pd.DataFrame(
            [(f.series, f.method, f.vintage, f.origin, fmean(f.path)) for f in made],
            columns=[*_PLACE, "origin", "value"],
        ).astype({"value": float})
        means["outcome"] = pd.Series([known[f.series].get(f.origin) for f in made], dtype=float)
        means["error"] = means["value"] - means["outcome"]
        self._means = means.assign(scored=shared(means), flags=[" ".join(f.flags) for f in made])
        self._scored = self._means[self._means["scored"]]
        ran = self._scored["forecaster"].unique().tolist()
        self.baseline: str = plan.baseline if plan.baseline in ran or not ran else ran[0]

    def __repr__(self) -> str:
        return f"<PanelBacktest of {self.plan.series}, {len(self.series)} series scored>"

    def _repr_html_(self) -> str:
        caption = f"Errors, as means over series. The baseline is {self.baseline}."
        return display(repr(self)[1:-1], {caption: self.overall}, self.notes)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, under the name of its file."""
        names = ("scores", "overall", "by_period", "left_out", "means", "problems")
        return {name: getattr(self, name) for name in names}

    @property
    def record(self) -> dict[str, object]:
        """The request, and what was read."""
        data = {**asdict(self.sources), "series": self._names}
        return {**asdict(self.plan), "data": data, "notes": self.notes}

    @cached_property
    def series(self) -> list[str]:
        """The series that have a score."""
        return list(dict.fromkeys(self._scored["question"]))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Accuracy by series and method. In the rows "all", each score is the mean over series."""
        return self._score(self._scored)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The rows "all" of `scores`, with one for every method."""
        rows = self.scores[self.scores["series"] == ALL].drop(columns="series")
        every = pd.DataFrame({"method": list(self.plan.methods)})
        counts = ["n", "compared", "better"]
        table = every.merge(rows, "left").fillna(dict.fromkeys(counts, 0))
        return table.astype(dict.fromkeys(counts, int))

    @cached_property
    def by_period(self) -> pd.DataFrame:
        """`scores` within each named period. One that was chosen by its outcome has no test."""
        scores = self._score(self.plan.by_period(self._scored), "period")
        scores.loc[scores["period"].isin(self.plan.untested), ["dm", "p_value"]] = float("nan")
        return scores

    @cached_property
    def means(self) -> pd.DataFrame:
        """The mean over the horizon, for each series, method and vintage."""
        return self._means.rename(columns=_NAMES)

    @cached_property
    def problems(self) -> pd.DataFrame:
        """Why each `failed` fit could not run, and what is doubtful in each `flagged` one."""
        rows = [
            (fit.series, fit.method, fit.vintage, "failed" if fit.failure else "flagged", reason)
            for fit in self._fits
            for reason in ([fit.failure] if fit.failure else fit.flags)
        ]
        return pd.DataFrame(rows, columns=["series", "method", "vintage", "kind", "reason"])

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """Each series that has no score, and why."""
        unscored = {
            name: f"{name} has no vintage with both forecasts and their outcomes."
            for name in self._names
            if name not in self.series
        }
        return pd.DataFrame({**self._refused, **unscored}.items(), columns=["series", "reason"])

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the scores."""
        scored = self._scored.rename(columns=_NAMES)
        return [
            *self.sources.notes,
            *notes.on_panel(self.plan, scored, self.problems),
            *notes.on_methods(self.plan, scored, self.baseline),
        ]

    def _score(self, table: pd.DataFrame, *by: str) -> pd.DataFrame:
        scores = score_across(table, self.baseline, self.plan.overlap(self.plan.horizon), by)
        return scores.rename(columns=_NAMES).drop(columns="wins")
