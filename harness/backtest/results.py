"""A backtest's forecasts beside their outcomes, and the tables that score them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.scoring import evaluation
from analysis.scoring.across import COUNTS, TESTS, is_overall, score_across
from analysis.transforms import PANDAS_FREQUENCY
from harness._util.errors import InputError
from harness._util.notebook import display
from harness.backtest import notes
from harness.backtest.paths import mean_table, period_table
from harness.backtest.plan import Plan
from harness.backtest.reading import Sources
from harness.fitting.task import Fit

SERIES_TABLES = (
    *("scores", "by_period", "by_horizon", "coverage", "cumulative_loss"),
    *("counts", "problems", "means", "forecasts", "details"),
)
PANEL_TABLES = ("scores", "overall", "by_period", "left_out", "counts", "problems", "means")
_NAMES = {"question": "series", "forecaster": "method", "value": "forecast"}


class Backtest:
    """Tidy tables, in the target's units. An error is the forecast less the outcome.

    Each series is scored on the vintages whose outcomes are complete and at which every method
    ran. A method that never ran there is left out, so that it does not take the others with it.
    One series is a panel of one, whose tables leave out the column `series`.
    """

    def __init__(
        self, plan: Plan, fits: Sequence[Fit], outcomes: pd.DataFrame, sources: Sources, reused: int
    ) -> None:
        """`outcomes` has a row for each period and a column for each series."""
        self.plan, self.sources, self.reused = plan, sources, reused
        self._outcomes, self._asked = outcomes, list(map(str, outcomes))
        series = {name: at for at, name in enumerate(self._asked)}
        methods = {name: at for at, name in enumerate(plan.methods)}
        fits = sorted(fits, key=lambda fit: (series[fit.series], methods[fit.method], fit.vintage))
        self._failed = [fit for fit in fits if fit.failure]
        self._made = [fit for fit in fits if not fit.failure]
        self._means = mean_table(plan, self._made, outcomes)
        self._scored = self._means[self._means["scored"]]
        ran = self._scored["forecaster"].unique().tolist()
        self.baseline: str = plan.baseline if plan.baseline in ran or not ran else ran[0]

    def __repr__(self) -> str:
        scored = f"{self._scored['vintage'].nunique()} vintages"
        if self.plan.is_panel:
            scored = f"{len(self.series)} series and {scored}"
        return f"<Backtest of {self.plan.series}, {scored} scored>"

    def _repr_html_(self) -> str:
        caption = f"Errors in the mean over the horizon. The baseline is {self.baseline}."
        return display(repr(self)[1:-1], {caption: self.overall}, self.notes)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that are written to the backtest's folder, under the names of their files."""
        names = PANEL_TABLES if self.plan.is_panel else SERIES_TABLES
        return {name: getattr(self, name) for name in names}

    @property
    def record(self) -> dict[str, object]:
        """The request, and what was read."""
        data = {**asdict(self.sources), "series": self._asked}
        return {**asdict(self.plan), "data": data, "notes": self.notes}

    @cached_property
    def series(self) -> list[str]:
        """The series that have a score."""
        return list(self._scored["question"].unique())

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Accuracy for the mean over the horizon. A panel's rows "all" are means over series."""
        return self._scores if self.plan.is_panel else self.overall

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The scores over all series, with a row for every method."""
        every = pd.DataFrame({"method": list(self.plan.methods)})
        table = every.merge(self._over_all_series(self._scores), "left")
        counts = [name for name in ("n", *COUNTS) if name in table]
        return table.fillna(dict.fromkeys(counts, 0)).astype(dict.fromkeys(counts, int))

    @cached_property
    def by_period(self) -> pd.DataFrame:
        """`scores` within each named period. One that was chosen by its outcome has no test."""
        scores = self._score(self.plan.by_period(self._scored), "period")
        scores.loc[scores["period"].isin(self.plan.untested), TESTS] = np.nan
        return scores

    @cached_property
    def overall_by_period(self) -> pd.DataFrame:
        """`overall` within each named period."""
        return self._over_all_series(self.by_period)

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """Accuracy for the single period that lies `horizon` periods after the vintage's own."""
        paths = self._scored_paths
        overlaps = {step: self.plan.overlap(step) for step in paths["step"].unique()}
        paths = paths.assign(overlap=paths["step"].map(overlaps))
        scores = evaluation.score(paths, ["horizon"], [self.baseline], "overlap")
        return self._published(scores.drop(columns="wins"))

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """How often intervals held the outcome. The `target` is "mean", "month 0", "month 1"..."""
        paths = self._scored_paths
        paths = paths.assign(target=f"{self.plan.frequency} " + paths["horizon"].astype(str))
        targets = pd.concat([self._scored.assign(target="mean"), paths])
        return self._published(evaluation.coverage(targets, ["target"]))

    @cached_property
    def cumulative_loss(self) -> pd.DataFrame:
        """The running sum of squared errors less the baseline's. It falls while a method wins."""
        place = ["question", "vintage"]
        baseline = self._scored.loc[self._scored["forecaster"] == self.baseline, [*place, "error"]]
        rows = self._scored.merge(baseline, "left", place, suffixes=("", "_baseline"))
        rows["loss"] = rows["error"] ** 2 - rows["error_baseline"] ** 2
        rows["loss"] = rows.groupby(["question", "forecaster"])["loss"].cumsum()
        return self._published(rows[["question", "forecaster", "vintage", "loss"]])

    @cached_property
    def means(self) -> pd.DataFrame:
        """The mean over the horizon, for each series, method and vintage."""
        return self._published(self._means)

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each period of each path."""
        paths = self._paths.drop(columns=["scored", "step"])
        return self._published(paths).rename(columns={"period": self.plan.frequency})

    @cached_property
    def details(self) -> pd.DataFrame:
        """Each fit's parameters and choices, such as the episodes that `analogue` used."""
        fits = self._published(self._means[["question", "forecaster", "vintage"]])
        return fits.join(pd.DataFrame([fit.details for fit in self._made]))

    @cached_property
    def problems(self) -> pd.DataFrame:
        """Why each `failed` fit could not run, and what is doubtful in each `flagged` one."""
        found = [(fit, "failed", fit.failure) for fit in self._failed]
        found += [(fit, "flagged", flag) for fit in self._made for flag in fit.flags]
        rows = [(fit.series, fit.method, fit.vintage, kind, why) for fit, kind, why in found]
        columns = ["series", "method", "vintage", "kind", "reason"]
        return self._published(pd.DataFrame(rows, columns=columns))

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Each method's vintages, summed over series: `failed`, with `incomplete` outcomes,
        `dropped` because another method failed, or `scored`. `flagged` fits are scored too."""
        rows, asked = [], len(self.plan.vintages) * len(self._asked)
        for method in self.plan.methods:
            own = self.means[self.means["method"] == method]
            incomplete, scored = int(own["outcome"].isna().sum()), int(own["scored"].sum())
            dropped, flagged = len(own) - incomplete - scored, int((own["flags"] != "").sum())
            rows.append((method, asked, asked - len(own), incomplete, dropped, scored, flagged))
        columns = ["method", "vintages", "failed", "incomplete", "dropped", "scored", "flagged"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """Each series that has no score, and why."""
        reasons = dict(self.sources.refused)
        for name in self._asked:
            if name not in self.series:
                reasons[name] = f"{name} has no vintage with both forecasts and their outcomes."
        return pd.DataFrame(reasons.items(), columns=["series", "reason"])

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the scores."""
        scored, said = self._published(self._scored), list(self.sources.notes)
        if self.plan.is_panel:
            # A note for each vintage that fails would be hundreds, so a panel counts its series.
            said += notes.on_panel(self.plan, scored, self.problems)
        else:
            periods = set(self._scored_paths["period"])
            frequency = PANDAS_FREQUENCY[self.plan.frequency]
            said += notes.on_data(self.sources, self.means, periods, frequency)
            said += notes.on_failures(self.problems, int(self.counts["dropped"].max()))
        return [*said, *notes.on_methods(self.plan, scored, self.baseline)]

    @cached_property
    def _paths(self) -> pd.DataFrame:
        if self.plan.is_panel:
            raise InputError(
                "A panel is scored only on the mean over the horizon, because its outcomes may "
                "keep their seasons. For single periods, run a backtest of one series."
            )
        return period_table(self.plan, self._made, self._means, self._outcomes)

    @cached_property
    def _scored_paths(self) -> pd.DataFrame:
        return self._paths[self._paths["scored"]].sort_values("horizon", kind="stable")

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return self._score(self._scored)

    def _score(self, table: pd.DataFrame, *by: str) -> pd.DataFrame:
        scores = score_across(table, self.baseline, self.plan.overlap(self.plan.horizon), by)
        if not self.plan.is_panel:  # The mean over one series would repeat it.
            scores = scores[~is_overall(scores)].drop(columns=COUNTS).reset_index(drop=True)
        return self._published(scores.drop(columns="wins"))

    def _over_all_series(self, scores: pd.DataFrame) -> pd.DataFrame:
        if self.plan.is_panel:
            return scores[is_overall(scores)].drop(columns="series")
        return scores

    def _published(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the columns that a backtest's files have, in place of the forecast table's."""
        table = table.rename(columns=_NAMES)
        return table if self.plan.is_panel else table.drop(columns="series", errors="ignore")
