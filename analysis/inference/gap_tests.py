"""Tests of the persona gap at each vintage, and of its narrowing across vintages."""

from collections import defaultdict

import numpy as np
import pandas as pd

from analysis.inference.gap import (
    COMPARISON,
    MEASURES,
    POOLED,
    model_gaps,
    stack_pooled,
    with_pooled,
)
from analysis.inference.permutation import Samples, permutation_p, relabellings
from analysis.inference.welch import ALPHA, average, holm, trend, with_intervals

CANNOT_TELL, NO_TREND = "cannot tell", "no clear trend"


def gap_tests(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    """Two-sided tests of Δ = 0 for each model and vintage, and pooled.

    `p` is Welch's and `p_exact` the permutation test's, each with Holm's correction across one
    model's vintages in `p_holm` and `p_exact_holm`. `p_exact_floor` is the smallest p that so
    few answers allow. One test serves both gaps, which differ by a factor at any one vintage.
    """
    tests = with_intervals(with_pooled(model_gaps(answers, high, low, "headline"), ["vintage"]))
    samples = _samples(answers, high, low)
    compared = [samples[key] for key in tests[COMPARISON].itertuples(index=False, name=None)]
    tests["p_exact"] = [permutation_p(models) for models in compared]
    tests["p_exact_floor"] = [_smallest_p(models) for models in compared]
    tests["p_holm"] = holm(tests, ["model", "variant"])
    tests["p_exact_holm"] = holm(tests, ["model", "variant"], "p_exact")
    columns = "model vintage gap ci_low ci_high p p_holm p_exact p_exact_holm p_exact_floor variant"
    return tests.rename(columns={"estimate": "gap"})[columns.split()]


def narrowing(answers: pd.DataFrame, high: str, low: str, *, by_year: bool = True) -> pd.DataFrame:
    """The least-squares trend of `gap` and of `gap_ahead` across vintages, in points a month.

    `gap` shrinks by construction as a calendar year fills in, so only `gap_ahead` can show that
    personas converge. With `by_year`, each year's vintages are one `period`, since they forecast
    the same thing, and `p_holm` corrects across periods. `first` and `last` are the trend line's
    ends, and `finding` is "narrows", "widens", "changes sign", "no clear trend" or
    "cannot tell".
    """
    by = ["model", "variant", "measure", "period"]
    gaps = pd.concat(
        [model_gaps(answers, high, low, v).assign(measure=name) for name, v in MEASURES.items()],
        ignore_index=True,
    )
    gaps["period"] = gaps["vintage"].astype(str).str[:4] if by_year else POOLED
    gaps["time"] = month_numbers(gaps["vintage"])
    spans = gaps.groupby(by, observed=True).agg(
        level=("estimate", "mean"), start=("time", "min"), mid=("time", "mean"), end=("time", "max")
    )
    lines = trend(gaps, by, gaps["time"]).join(spans, on=by)
    for name, time in {"first": "start", "last": "end"}.items():
        lines[name] = lines["level"] + lines["estimate"] * (lines[time] - lines["mid"])
    ends = lines.groupby(by[1:], observed=True)[["first", "last"]].mean()
    pooled = average(lines, by[1:]).join(ends, on=by[1:])
    table = with_intervals(stack_pooled(lines, pooled, ["period", "measure"]))
    table["p_holm"] = holm(table, by[:3])

    first, last = table["first"].abs(), table["last"].abs()
    # A line that ends just past zero has narrowed; one that ends well past it has not.
    reverses = (table["first"] * table["last"] < 0) & (last / first).between(0.5, 2)
    table["finding"] = np.select(
        [table["p"].isna(), table["p_holm"] >= ALPHA, reverses, last < first],
        [CANNOT_TELL, NO_TREND, "changes sign", "narrows"],
        "widens",
    )
    columns = "model period measure first last slope ci_low ci_high p p_holm finding variant"
    return table.rename(columns={"estimate": "slope"})[columns.split()]


def month_numbers(months: pd.Series) -> pd.Series:
    """YYYY-MM as a count of months, for subtraction."""
    numbers = {text: 12 * int(text[:4]) + int(text[5:7]) - 1 for text in months.unique()}
    return months.map(numbers).astype(int)


def _samples(answers: pd.DataFrame, high: str, low: str) -> dict[tuple[str, ...], list[Samples]]:
    """The answers behind each row of the gap table."""
    pair = answers[answers["persona"].isin([high, low])]
    values, is_high = pair["headline"].to_numpy(float), (pair["persona"] == high).to_numpy()
    rows = defaultdict(list)
    for row, key in enumerate(pair[COMPARISON].itertuples(index=False, name=None)):
        rows[key].append(row)
    samples: dict[tuple[str, ...], list[Samples]] = defaultdict(list)
    for (model, *rest), own in sorted(rows.items()):
        first, second = values[own][is_high[own]], values[own][~is_high[own]]
        if len(first) and len(second):
            samples[model, *rest].append((first, second))
            samples[POOLED, *rest].append((first, second))
    return samples


def _smallest_p(models: list[Samples]) -> float:
    """With equal samples, every relabelling has a mirror image that is just as extreme."""
    mirrored = all(len(high) == len(low) for high, low in models)
    return (2 if mirrored else 1) / relabellings(models)
