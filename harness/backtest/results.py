"""A backtest's forecasts beside their outcomes, and the tables that score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.methods.base import Array
from analysis.methods.sample import month_name, month_number
from analysis.scoring import evaluation
from harness.backtest.fitting import Fit
from harness.backtest.plan import Plan

TABLES = (
    *("scores", "by_period", "by_horizon", "coverage", "cumulative_loss"),
    *("counts", "problems", "means", "forecasts", "details"),
)


@dataclass(frozen=True)
class Sources:
    name: str
    outcomes: str
    """The vintage that outcomes come from."""
    revised: Mapping[str, str]
    """The provenance of each vintage that is not real-time."""
    interpolated: Sequence[str]
    """Months of the outcomes that have no published level."""
    hashes: Mapping[str, str]


class Backtest:
    """Tidy tables, in percent a year. An error is the forecast less the outcome.

    Scores use the vintages whose outcomes are complete and at which every method ran. A method
    that never ran there is left out, so that it does not take the others with it.
    """

    def __init__(
        self, plan: Plan, fits: Sequence[Fit], outcomes: pd.Series, sources: Sources, reused: int
    ) -> None:
        self.plan, self.sources, self.reused = plan, sources, reused
        place = {name: at for at, name in enumerate(plan.methods)}
        self._fits = sorted(fits, key=lambda fit: (place[fit.method], fit.vintage))
        self._made = made = [fit for fit in self._fits if not fit.failure]
        origins = np.array([month_number(fit.origin, "origin") for fit in made], dtype=np.int64)
        self._months = origins[:, None] + np.arange(1, plan.horizon + 1)
        months = pd.PeriodIndex.from_ordinals(self._months.ravel(), freq="M")
        realized = outcomes.reindex(months).to_numpy(dtype=float).reshape(-1, plan.horizon)
        # These arrays have a row for each fit, and a column for each month and then for the mean.
        self._outcome = _with_mean(realized)
        self._forecast = _with_mean(np.array([f.path for f in made]).reshape(-1, plan.horizon))
        unknown = [np.nan] * (plan.horizon + 1)
        self._se = np.array([fit.se or unknown for fit in made]).reshape(-1, len(unknown))
        self._error = self._forecast - self._outcome

        self._labels = pd.DataFrame(
            [(f.method, f.vintage, f.origin) for f in made], columns=["method", "vintage", "origin"]
        )
        rows = self._labels[np.isfinite(self._error[:, -1])].reset_index(names="row")
        grid = rows.pivot(index="vintage", columns="method", values="row")
        self._scored = grid[[name for name in place if name in grid]].dropna().astype(int)
        self.baseline = plan.baseline
        if self.baseline not in self._scored:
            self.baseline = next(iter(self._scored.columns), plan.baseline)

    def __repr__(self) -> str:
        return f"<Backtest of {self.plan.series}, {len(self._scored)} vintages scored>"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Accuracy for the mean over the horizon, with a row for every method."""
        scores = evaluation.score(self._wide(self._error), self.baseline, self.plan.horizon)
        every = scores.set_index("method").reindex(list(self.plan.methods)).reset_index()
        return every.assign(n=every["n"].fillna(0).astype(int))

    @cached_property
    def by_period(self) -> pd.DataFrame:
        """`scores` within each named period that has a scored vintage.

        A period that was chosen by its outcome has no test.
        """
        errors, tables = self._wide(self._error), {}
        for name, spans in self.plan.periods.items():
            inside = [month for month in errors.index if any(a <= month <= b for a, b in spans)]
            if inside:
                tables[name] = evaluation.score(
                    errors.loc[inside], self.baseline, self.plan.horizon
                )
                if self.plan.chosen_by_outcome(name):
                    tables[name][["dm", "p_value"]] = np.nan
        return _stacked("period", tables, evaluation.SCORE_COLUMNS)

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """Accuracy for the single month that lies `horizon` months ahead."""
        tables = {
            ahead: evaluation.score(self._wide(self._error, ahead - 1), self.baseline, ahead)
            for ahead in range(1, self.plan.horizon + 1)
        }
        return _stacked("horizon", tables, evaluation.SCORE_COLUMNS)

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """How often intervals held the outcome. The `target` is "mean", "month 1", "month 2"..."""
        targets = {"mean": -1} | {f"month {at + 1}": at for at in range(self.plan.horizon)}
        tables = {
            target: evaluation.coverage(self._wide(self._error, at), self._wide(self._se, at))
            for target, at in targets.items()
        }
        return _stacked("target", tables, evaluation.COVERAGE_COLUMNS)

    @cached_property
    def cumulative_loss(self) -> pd.DataFrame:
        """The running sum of each method's squared errors less the baseline's."""
        if self._scored.empty:
            return pd.DataFrame(columns=["method", "vintage", "loss"])
        loss = evaluation.cumulative_loss(self._wide(self._error), self.baseline).reset_index()
        return loss.melt("vintage", var_name="method", value_name="loss").iloc[:, [1, 0, 2]]

    @cached_property
    def means(self) -> pd.DataFrame:
        """The mean over the horizon, for each method and vintage."""
        scored = np.isin(np.arange(len(self._made)), self._scored.to_numpy(dtype=int))
        flags = [" ".join(fit.flags) for fit in self._made]
        values = {name: array[:, -1] for name, array in self._arrays().items()}
        return self._labels.assign(**values, scored=scored, flags=flags)

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each month of each path."""
        horizon = self.plan.horizon
        labels = self._labels.loc[self._labels.index.repeat(horizon)].reset_index(drop=True)
        return labels.assign(
            horizon=np.tile(np.arange(1, horizon + 1), len(self._made)),
            month=list(map(month_name, self._months.ravel().tolist())),
            **{name: array[:, :-1].ravel() for name, array in self._arrays().items()},
        )

    @cached_property
    def details(self) -> pd.DataFrame:
        """Each fit's parameters and choices, such as the episodes that `analogue` used."""
        rows = [{"method": f.method, "vintage": f.vintage} | f.details for f in self._made]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["method", "vintage"])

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
    def interpolated(self) -> list[str]:
        """The months without a published level on which a scored outcome rests."""
        used = self._months[self._scored.to_numpy(dtype=int).ravel()]
        numbers = {month: month_number(month, "month") for month in self.sources.interpolated}
        return [month for month, n in numbers.items() if np.isin(used, [n, n + 1]).any()]

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the scores."""
        from harness.backtest.notes import notes

        return notes(self)

    def _arrays(self) -> dict[str, Array]:
        return {
            "forecast": self._forecast,
            "se": self._se,
            "outcome": self._outcome,
            "error": self._error,
        }

    def _wide(self, array: Array, column: int = -1) -> pd.DataFrame:
        rows = self._scored
        return pd.DataFrame(array[rows.to_numpy(dtype=int), column], rows.index, rows.columns)


def _with_mean(monthly: Array) -> Array:
    return np.column_stack([monthly, monthly.mean(axis=1)])


def _stacked(
    label: str, tables: Mapping[str, pd.DataFrame] | Mapping[int, pd.DataFrame], columns: list[str]
) -> pd.DataFrame:
    rows = [(key, *row) for key, table in tables.items() for row in table.to_numpy().tolist()]
    return pd.DataFrame(rows, columns=[label, *columns])
