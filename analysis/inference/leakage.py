"""Training leakage: how far forecasts follow what their vintage could not predict."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from analysis.inference.periods import MONTHS_IN, month_numbers, period_name
from analysis.inference.served import one_served
from analysis.inference.surprise_slopes import (
    EPISODES,
    Paths,
    Slope,
    across_episodes,
    across_months,
    episodes,
)
from analysis.inference.welch import ALPHA, CANNOT_TELL, holm, with_intervals
from analysis.methods.base import Forecast

FOLLOWS, NO_SIGN = "follows", "no sign"
SMALLEST_SLOPE = 0.05
"""A smaller slope does not matter: even 2021's surprise would move a forecast by only 0.2."""
RULED_OUT = 0.2
"""An interval that reaches this slope cannot clear a model."""


def surprises(benchmarks: Mapping[str, Forecast], outcomes: pd.Series) -> pd.DataFrame:
    """`vintage, month, benchmark, outcome, surprise, carry` for the months with an outcome.

    `benchmarks` holds each vintage's real-time statistical forecast. `carry` is the share of
    one month's surprise that the benchmark expects to last into the next.
    """
    known = dict(zip(map(str, outcomes.index), outcomes, strict=True))
    rows = []
    for vintage, forecast in sorted(benchmarks.items()):
        carry = 0.0
        if forecast.error_covariance is not None and len(forecast.path) > 1:
            own, following = forecast.error_covariance.to_numpy()[0, :2]
            carry = following / own if own > 0 else 0.0
        for month, value in zip(map(str, forecast.path.index), forecast.path, strict=True):
            if np.isfinite(outcome := known.get(month, np.nan)):
                rows.append((vintage, month, value, outcome, outcome - value, carry))
    columns = ["vintage", "month", "benchmark", "outcome", "surprise", "carry"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[2:], float))


def following(
    forecasts: pd.DataFrame, surprises: pd.DataFrame, pair: tuple[str, str] | None = None
) -> pd.DataFrame:
    """The slope of each model's forecasts on the surprises: 0 without foresight, 1 with all.

    `series` is "mean" (of the personas), "gap" (the `pair`'s difference, whose slope
    is persona-specific leakage) or "persona". Each is measured on two scales, "months" (or
    "quarters" or "years") and "episodes", from that many `units`. `p_holm` corrects across models
    and scales. `finding` is "follows", "no sign", or "cannot tell" with a `reason`. To follow, a
    slope must be significant and at least `SMALLEST_SLOPE`; for "no sign", its interval must stay
    under `RULED_OUT`. A gap can follow in either direction, and a forecast only upward.
    """
    table = with_intervals(_slopes(forecasts, surprises, pair))
    # An exact fit has no t statistic, but with surprises as the sample it is no accident.
    table["p"] = table["p"].mask(table["se"] == 0, (table["estimate"] == 0).astype(float))
    table["p_holm"] = holm(table, ["variant", "series", "persona"])
    gap, slope = table["series"] == "gap", table["estimate"]
    upper = table["ci_high"].fillna(slope)
    size, reach = slope.mask(gap, slope.abs()), upper.mask(gap, upper - slope + slope.abs())
    found = (table["p_holm"] < ALPHA) & (size >= SMALLEST_SLOPE)
    table["finding"] = np.select([found, reach < RULED_OUT], [FOLLOWS, NO_SIGN], CANNOT_TELL)
    vague = (table["finding"] == CANNOT_TELL) & slope.notna()
    table["reason"] = table["reason"].mask(vague, "the interval is too wide")
    columns = (
        "model series persona scale slope ci_low ci_high units p p_holm finding reason variant"
    )
    return table.rename(columns={"estimate": "slope"})[columns.split()]


def slope_points(
    forecasts: pd.DataFrame, surprises: pd.DataFrame, pair: tuple[str, str] | None = None
) -> pd.DataFrame:
    """Each slope of `following` as `estimate`, with `points`: the x and y that it is fitted to."""
    return _slopes(forecasts, surprises, pair).dropna(subset="estimate")


def findings(slopes: pd.DataFrame) -> pd.DataFrame:
    """`model, variant, leakage, common, specific`: the findings of `following`, over both scales.

    `leakage` is the mean of the personas, `specific` the gap, and `common` every persona at once.
    Each scale sees a kind of leakage that the other misses, so "no sign" takes both.
    """
    verdicts = pd.CategoricalDtype([NO_SIGN, CANNOT_TELL, FOLLOWS], ordered=True)
    keys = ["model", "variant", "series", "persona"]
    either_scale = slopes.astype({"finding": verdicts}).groupby(keys)["finding"].max()
    weakest = either_scale.groupby(keys[:3]).min().astype(object).unstack()
    names = {"mean": "leakage", "persona": "common", "gap": "specific"}
    table = weakest.reindex(columns=list(names)).astype(object).fillna(CANNOT_TELL)
    return table.rename(columns=names).rename_axis(columns=None).reset_index()


def _slopes(
    forecasts: pd.DataFrame, surprises: pd.DataFrame, pair: tuple[str, str] | None
) -> pd.DataFrame:
    forecasts = one_served(forecasts, ["model", "variant"], CELL)
    rows = [
        {**labels, "scale": scale, **vars(measure(paths))}
        for labels, paths in _series(forecasts, surprises, pair)
        for scale, measure in {f"{paths.period}s": across_months, EPISODES: across_episodes}.items()
    ]
    names = ["model", "series", "persona", "scale", "variant", *vars(Slope(0))]
    return pd.DataFrame(rows, columns=names).astype({"estimate": float})


def _series(
    forecasts: pd.DataFrame, surprises: pd.DataFrame, pair: tuple[str, str] | None
) -> Iterator[tuple[dict[str, str], Paths]]:
    """Each persona's mean paths, their mean and their gap, for each model and variant."""
    keys = ["variant", "model", "vintage", "month", "persona"]
    means = forecasts.groupby(keys, observed=True)["value"].mean().reset_index()
    means = means.merge(surprises, on=["vintage", "month"])
    means["excess"] = means["value"] - means["benchmark"]
    facts = surprises.assign(
        vintage_number=month_numbers(surprises["vintage"]),
        month_number=month_numbers(surprises["month"]),
    ).set_index(["vintage", "month"])
    for (variant, model), own in means.groupby(keys[:2], observed=True):
        wide = own.pivot(index=["vintage", "month"], columns="persona", values="excess")
        shared = facts.loc[wide.index]
        vintage, month = shared[["vintage_number", "month_number"]].to_numpy(np.intp).T
        period = period_name(wide.index[0][1])
        month = month // MONTHS_IN[period]
        # Episodes may share one month, but a quarter or a year is too much to share.
        starts = vintage // MONTHS_IN[period] + (period == "month")
        columns = shared[["benchmark", "surprise", "carry"]].to_numpy(float)
        # Only complete rows: a persona that drops out would otherwise move the mean.
        series = {("mean", ""): wide.mean(axis=1, skipna=False)}
        if pair and set(pair) <= set(wide.columns):
            series["gap", ""] = wide[pair[0]] - wide[pair[1]]
        series |= {("persona", str(name)): wide[name] for name in wide.columns}
        for (kind, persona), values in series.items():
            rows = values.notna().to_numpy()
            labels = (
                vintage[rows],
                month[rows],
                episodes(vintage[rows], month[rows], starts[rows]),
            )
            paths = Paths(*labels, values.to_numpy(float)[rows], *columns[rows].T)
            paths = replace(paths, period=period)
            names = {"model": str(model), "variant": str(variant)}
            yield {**names, "series": kind, "persona": persona}, paths
