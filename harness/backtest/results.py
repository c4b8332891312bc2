"""A backtest's forecasts beside their outcomes, and the tables that score them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.scoring import evaluation
from analysis.scoring.table import FORECAST_COLUMNS, complete_means, shared, with_outcomes
from analysis.transforms import PANDAS_FREQUENCY
from harness._util.notebook import display
from harness.backtest import notes
from harness.backtest.fitting import Fit
from harness.backtest.plan import Plan
from harness.backtest.reading import Sources

TABLES = (
    *("scores", "by_period", "by_horizon", "coverage", "cumulative_loss"),
    *("counts", "problems", "means", "forecasts", "details"),
)
_FIT, _NUMBERS = ["forecaster", "vintage", "origin"], ["value", "se", "outcome", "error"]


class Backtest:
    """Tidy tables, in the target's units. An error is the forecast less the outcome.

    Scores use the vintages whose outcomes are complete and at which every method ran. A method
    that never ran there is left out, so that it does not take the others with it.
    """

    def __init__(
        self, plan: Plan, fits: Sequence[Fit], outcomes: pd.Series, sources: Sources, reused: int
    ) -> None:
        self.plan, self.sources, self.reused = plan, sources, reused
        self._fits = sorted(fits, key=lambda f: (list(plan.methods).index(f.method), f.vintage))
        self._made = made = [fit for fit in self._fits if not fit.failure]
        self.forecast_table = with_outcomes(_forecast_table(plan, made), {plan.series: outcomes})
        """Each period of each path, in the layout of `analysis.scoring.table`."""
        means = complete_means(self.forecast_table, ["question", *_FIT], _NUMBERS).reset_index()
        means["se"] = [fit.se[-1] if fit.se else np.nan for fit in made]
        flags = [" ".join(fit.flags) for fit in made]
        self._means = means.assign(horizon=plan.horizon, scored=shared(means), flags=flags)
        self._scored = self._means[self._means["scored"]]
        paths = self.forecast_table[np.repeat(self._means["scored"].to_numpy(), plan.horizon)]
        self._scored_paths = paths.sort_values("horizon", kind="stable")
        ran = self._scored["forecaster"].unique().tolist()
        self.baseline: str = plan.baseline if plan.baseline in ran or not ran else ran[0]

    def __repr__(self) -> str:
        return f"<Backtest of {self.plan.series}, {self.scores['n'].max()} vintages scored>"

    def _repr_html_(self) -> str:
        caption = f"Errors in the mean over the horizon. The baseline is {self.baseline}."
        return display(repr(self)[1:-1], {caption: self.scores}, self.notes)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, under the name of its file."""
        return {name: getattr(self, name) for name in TABLES}

    @property
    def record(self) -> dict[str, object]:
        """The request, and what was read."""
        return {**asdict(self.plan), "data": asdict(self.sources), "notes": self.notes}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Accuracy for the mean over the horizon, with a row for every method."""
        every = pd.DataFrame({"method": list(self.plan.methods)})
        return every.merge(self._score(self._scored), "left").fillna({"n": 0}).astype({"n": int})

    @cached_property
    def by_period(self) -> pd.DataFrame:
        """`scores` within each named period. One that was chosen by its outcome has no test."""
        scores = self._score(self.plan.by_period(self._scored), "period")
        scores.loc[scores["period"].isin(self.plan.untested), ["dm", "p_value"]] = np.nan
        return scores

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """Accuracy for the single period that lies `horizon` periods ahead."""
        return self._score(self._scored_paths, "horizon")

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """How often intervals held the outcome. The `target` is "mean", "month 1", "month 2"..."""
        paths = self._scored_paths
        paths = paths.assign(target=f"{self.plan.frequency} " + paths["horizon"].astype(str))
        targets = pd.concat([self._scored.assign(target="mean"), paths])
        return _published(evaluation.coverage(targets, ["target"]))

    @cached_property
    def cumulative_loss(self) -> pd.DataFrame:
        """The running sum of squared errors less the baseline's. It falls while a method wins."""
        rows = _published(self._scored).reset_index(drop=True)
        baseline = rows[rows["method"] == self.baseline].set_index("vintage")["error"]
        loss = rows["error"] ** 2 - rows["vintage"].map(baseline).astype(float) ** 2
        return rows[["method", "vintage"]].assign(loss=loss.groupby(rows["method"]).cumsum())

    @cached_property
    def means(self) -> pd.DataFrame:
        """The mean over the horizon, for each method and vintage."""
        return _published(self._means[[*_FIT, *_NUMBERS, "scored", "flags"]])

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each period of each path."""
        paths = self.forecast_table[[*_FIT, "horizon", "period", *_NUMBERS]]
        return _published(paths).rename(columns={"period": self.plan.frequency})

    @cached_property
    def details(self) -> pd.DataFrame:
        """Each fit's parameters and choices, such as the episodes that `analogue` used."""
        return self.means[["method", "vintage"]].join(pd.DataFrame([f.details for f in self._made]))

    @cached_property
    def problems(self) -> pd.DataFrame:
        """Why each `failed` fit could not run, and what is doubtful in each `flagged` one."""
        rows = [(f.method, f.vintage, "failed", f.failure) for f in self._fits if f.failure]
        rows += [(f.method, f.vintage, "flagged", flag) for f in self._made for flag in f.flags]
        return pd.DataFrame(rows, columns=["method", "vintage", "kind", "reason"])

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Each method's vintages: `failed`, with `incomplete` outcomes, `dropped` because another
        method failed, or `scored`. `flagged` fits are scored like the rest."""
        rows, asked = [], len(self.plan.vintages)
        for method in self.plan.methods:
            own = self.means[self.means["method"] == method]
            incomplete, scored = int(own["outcome"].isna().sum()), int(own["scored"].sum())
            dropped, flagged = len(own) - incomplete - scored, int((own["flags"] != "").sum())
            rows.append((method, asked, asked - len(own), incomplete, dropped, scored, flagged))
        columns = ["method", "vintages", "failed", "incomplete", "dropped", "scored", "flagged"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the scores."""
        return [
            *notes.on_data(
                self.sources,
                self.means,
                set(self._scored_paths["period"]),
                PANDAS_FREQUENCY[self.plan.frequency],
            ),
            *notes.on_failures(self.problems, int(self.counts["dropped"].max())),
            *notes.on_methods(self.plan, _published(self._scored), self.baseline),
        ]

    def _score(self, table: pd.DataFrame, *by: str) -> pd.DataFrame:
        overlaps = {ahead: self.plan.overlap(ahead) for ahead in table["horizon"].unique()}
        table = table.assign(overlap=table["horizon"].map(overlaps))
        return _published(evaluation.score(table, by, [self.baseline], "overlap")).drop(
            columns="wins"
        )


def _forecast_table(plan: Plan, fits: Sequence[Fit]) -> pd.DataFrame:
    rows = []
    for fit in fits:
        origin, se = pd.Period(fit.origin), fit.se or [np.nan] * plan.horizon
        for ahead, value in enumerate(fit.path, 1):
            place = fit.method, plan.series, fit.vintage, str(origin + ahead), ahead
            rows.append((*place, value, se[ahead - 1], fit.origin))
    table = pd.DataFrame(rows, columns=[*FORECAST_COLUMNS, "se", "origin"])
    return table.astype({"horizon": int, "value": float, "se": float})


def _published(table: pd.DataFrame) -> pd.DataFrame:
    """With the names that a backtest's files give to the forecast table's columns."""
    return table.rename(columns={"forecaster": "method", "value": "forecast"})
