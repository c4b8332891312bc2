"""Whether two personas converge from one vintage to the next."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.inference.differences import Estimates
from analysis.inference.gap import CELL, MEASURES, POOLED, compared, gap_estimates, stack_pooled
from analysis.inference.periods import month_numbers
from analysis.inference.welch import ALPHA, CANNOT_TELL, average, holm, with_intervals

SHARED = "gap_shared"
NO_TREND, NOT_COMPARABLE = "no clear trend", "not comparable"

Forecasts = pd.DataFrame | Iterable[pd.DataFrame]
"""One table, or parts that each hold whole answers."""


def narrowing(
    answers: pd.DataFrame, forecasts: Forecasts, high: str, low: str, *, by_year: bool = True
) -> pd.DataFrame:
    """The least-squares trend of the gap across vintages, in points a month.

    Later vintages of a year forecast fewer periods. That shrinks `gap` by construction, and
    `gap_ahead` too if the gap grows with the horizon. So only `gap_shared`, over the first
    `horizons` that every vintage forecasts, can show convergence. Its `finding` is "narrows",
    "widens", "changes sign", "no clear trend" or "cannot tell". `forecasts` has the periods that
    each answer forecast, in order, and no published ones.

    With `by_year`, each year's vintages are one `period`, and `p_holm` corrects across periods.
    `first` and `last` are the ends of the trend line.
    """
    by = ["model", "variant", "measure", "period"]
    pair = shared_horizons(answers, forecasts, high, low, by_year=by_year)
    measures = MEASURES | {SHARED: "shared"}
    lines = pd.concat(
        [
            _trends(gap_estimates(pair, high, low, value), by_year).assign(measure=name)
            for name, value in measures.items()
        ],
        ignore_index=True,
    ).sort_values(by, ignore_index=True)
    for name, time in {"first": "start", "last": "end"}.items():
        lines[name] = lines["level"] + lines["estimate"] * (lines[time] - lines["mid"])
    pooled = average(lines, by[1:]).join(lines.groupby(by[1:])[["first", "last"]].mean(), on=by[1:])
    table = with_intervals(stack_pooled(lines, pooled, ["period", "measure"]))
    table["p_holm"] = holm(table, by[:3])
    lengths = pair.groupby(["variant", "period"])["length"].agg(horizons="min", longest="max")
    table = table.join(lengths, on=["variant", "period"])

    first, last = table["first"].abs(), table["last"].abs()
    findings = {
        NOT_COMPARABLE: (table["measure"] != SHARED) & (table["horizons"] < table["longest"]),
        CANNOT_TELL: table["p"].isna(),
        NO_TREND: table["p_holm"] >= ALPHA,
        # A line that ends just past zero has narrowed; one that ends well past it has not.
        "changes sign": (table["first"] * table["last"] < 0) & (last / first).between(0.5, 2),
        "narrows": last < first,
    }
    table["finding"] = np.select(list(findings.values()), list(findings), "widens")
    columns = "measure first last slope ci_low ci_high p p_holm finding variant horizons"
    return table.rename(columns={"estimate": "slope"})[["model", "period", *columns.split()]]


def _trends(each: Estimates, by_year: bool) -> pd.DataFrame:
    """As sums of the gaps, whose errors a memory carries from one vintage to the next."""
    by, gaps = ["model", "variant", "period"], each.places.assign(estimate=each.values)
    gaps = gaps.assign(period=_periods(gaps, by_year), time=month_numbers(gaps["vintage"]))
    spans = gaps.groupby(by).agg(
        level=("estimate", "mean"), start=("time", "min"), mid=("time", "mean"), end=("time", "max")
    )
    centred = gaps["time"] - gaps.groupby(by)["time"].transform("mean")
    squares = (centred**2).groupby([gaps[key] for key in by]).transform("sum")
    weights = (centred / squares).fillna(1).to_numpy(float)
    lines = each.summed(gaps[by], weights).errors().join(spans, on=by)
    return lines[lines["end"] > lines["start"]]


def shared_horizons(
    answers: pd.DataFrame, forecasts: Forecasts, high: str, low: str, *, by_year: bool = True
) -> pd.DataFrame:
    """The pair's answers with `shared`, their mean over the horizons that a period's all have."""
    trial = [*CELL, "rep"]
    dated = answers.assign(period=_periods(answers, by_year))
    pair = compared(dated, high, low, within=["model", "variant", "period"])
    parts = [forecasts] if isinstance(forecasts, pd.DataFrame) else forecasts
    running = pd.concat(_running_means(part, trial) for part in parts)
    running = running.join(pair.set_index(trial)["period"], how="inner")
    steps = running.groupby(["variant", "period"])["length"].transform("min").to_numpy()
    means = running.drop(columns=["length", "period"]).to_numpy(float)
    shared = running[["length"]].assign(shared=means[np.arange(len(means)), steps - 1])
    return pair.join(shared[["shared", "length"]], on=trial)


def _running_means(forecasts: pd.DataFrame, trial: list[str]) -> pd.DataFrame:
    """For each answer, its `length`, and in column k its mean over the first k + 1 periods."""
    each = forecasts.groupby(trial, observed=True)["value"]
    lengths = each.size()
    values = np.full((len(lengths), max(lengths, default=0)), np.nan)
    values[each.ngroup(), each.cumcount()] = forecasts["value"]
    with np.errstate(invalid="ignore"):
        means = np.nancumsum(values, axis=1) / np.isfinite(values).cumsum(axis=1)
    return pd.DataFrame(means, lengths.index).assign(length=lengths)


def _periods(table: pd.DataFrame, by_year: bool) -> "pd.Series | str":
    return table["vintage"].astype(str).str[:4] if by_year else POOLED
