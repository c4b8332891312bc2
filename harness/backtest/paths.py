"""A backtest's fits as forecast tables, in the layout of `analysis.scoring.table`.

`outcomes` has a row for each period and a column for each series.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.methods.base import Array
from analysis.scoring.table import shared
from analysis.transforms import PANDAS_FREQUENCY
from harness.backtest.plan import Plan
from harness.data.names import vintage_month
from harness.fitting.task import Fit

_FIT = ["question", "forecaster", "vintage", "origin"]


def mean_table(plan: Plan, fits: Sequence[Fit], outcomes: pd.DataFrame) -> pd.DataFrame:
    """A row for each fit, with its mean over the path. A path with a gap has no outcome."""
    table = pd.DataFrame([(f.series, f.method, f.vintage, f.origin) for f in fits], columns=_FIT)
    table["value"] = _values(plan, fits).mean(axis=1)
    table["se"] = np.array([fit.se[-1] if fit.se else np.nan for fit in fits])
    table["outcome"] = _outcomes(plan, table, outcomes).mean(axis=1)
    table["error"] = table["value"] - table["outcome"]
    return table.assign(scored=shared(table), flags=[" ".join(fit.flags) for fit in fits])


def period_table(
    plan: Plan, fits: Sequence[Fit], means: pd.DataFrame, outcomes: pd.DataFrame
) -> pd.DataFrame:
    """Each row of `mean_table` period by period.

    `horizon` counts from the vintage's own period, as it does in a run. `step` counts from the
    origin, so a path starts at step 1 however late its data were published.
    """
    frequency = PANDAS_FREQUENCY[plan.frequency]
    periods = _periods(plan, means)
    own = _ordinals(means["vintage"].map(vintage_month), frequency)
    se = np.full(periods.shape, np.nan)
    for row, fit in enumerate(fits):
        if fit.se:
            se[row] = fit.se[:-1]
    table = means.loc[means.index.repeat(plan.horizon), [*_FIT, "scored"]].reset_index(drop=True)
    table = table.assign(
        step=np.tile(np.arange(1, plan.horizon + 1), len(means)),
        horizon=(periods - own[:, None]).ravel(),
        period=pd.PeriodIndex.from_ordinals(periods.ravel(), freq=frequency).astype(str),
        value=_values(plan, fits).ravel(),
        se=se.ravel(),
        outcome=_outcomes(plan, means, outcomes).ravel(),
    )
    return table.assign(error=table["value"] - table["outcome"])


def _values(plan: Plan, fits: Sequence[Fit]) -> Array:
    return np.array([fit.path for fit in fits], dtype=float).reshape(-1, plan.horizon)


def _periods(plan: Plan, table: pd.DataFrame) -> np.ndarray:
    """The ordinals of the periods that each row's path covers."""
    origins = _ordinals(table["origin"], PANDAS_FREQUENCY[plan.frequency])
    periods: np.ndarray = origins[:, None] + np.arange(1, plan.horizon + 1)
    return periods


def _outcomes(plan: Plan, table: pd.DataFrame, outcomes: pd.DataFrame) -> Array:
    """How each of those periods turned out."""
    periods = _periods(plan, table)
    known = outcomes.set_axis([period.ordinal for period in outcomes.index])
    found = np.full(periods.shape, np.nan)
    for series, rows in table.groupby("question").indices.items():
        values = known[series].reindex(periods[rows].ravel()).to_numpy(dtype=float)
        found[rows] = values.reshape(-1, plan.horizon)
    return found


def _ordinals(names: pd.Series, frequency: str) -> np.ndarray:
    ordinals = {name: pd.Period(name, frequency).ordinal for name in names.unique()}
    return names.map(ordinals).to_numpy(dtype=int)
