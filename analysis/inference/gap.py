"""Persona means and the persona gap Δ (Stevanovic 2026), for each model and pooled.

`answers` has a row for each forecast: `model, persona, vintage, variant, headline, ahead`, and
perhaps `served`, the name that the server gave for the model.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED as POOLED
from analysis.inference.differences import Estimates, differences
from analysis.inference.numbering import distinct_within, group_numbers, joint
from analysis.inference.served import one_served
from analysis.inference.welch import ROUNDING, average, with_intervals

CELL = ["model", "persona", "vintage", "variant"]
COMPARISON = ["model", "vintage", "variant"]
MEASURES = {"gap": "headline", "gap_ahead": "ahead"}
"""The column of the answers behind each gap."""
SMALLEST_BENCHMARK_GAP = 0.1


def persona_means(answers: pd.DataFrame) -> pd.DataFrame:
    """`model, persona, vintage, headline, ahead, sd, n, models, variant` for each cell.

    `sd` is that of the headline over repetitions. Pooled rows, which have none, weight models
    equally, and at one vintage they rest on the same models for every persona.
    """
    means = cell_means(answers, [], "headline", ahead="mean")
    return means[[*CELL[:3], "headline", "ahead", "sd", "n", "models", "variant"]]


def monthly_paths(forecasts: pd.DataFrame) -> pd.DataFrame:
    """`model, persona, vintage, month, value, sd, n, observed, variant`, pooled as the means."""
    paths = cell_means(forecasts, ["month"], "value", observed="all")
    return paths[[*CELL[:3], "month", "value", "sd", "n", "observed", "variant"]]


def compared(answers: pd.DataFrame, *personas: str, within: list[str] = COMPARISON) -> pd.DataFrame:
    """The answers behind a gap between the personas: theirs, from one served model."""
    return one_served(answers[answers["persona"].isin(personas)], within, CELL)


def within_meetings(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame | None:
    """If the two personas meet, a row for each meeting, whose `headline` is the gap in it."""
    if "cluster" not in answers:
        return None
    meeting = [*COMPARISON, "first_prompt", "rep"]
    highs, lows = (answers[answers["persona"] == name] for name in (high, low))
    pairs = highs.merge(lows[[*meeting, "headline"]], on=meeting, suffixes=("", "_low"))
    return pairs.assign(headline=pairs["headline"] - pairs["headline_low"]) if len(pairs) else None


def as_gaps(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    """With each meeting's noise all on one side, so that the two sides' variances add up."""
    if (met := within_meetings(answers, high, low)) is None:
        return answers
    return pd.concat([met, met.assign(persona=low, headline=0.0)], ignore_index=True)


def model_gaps(answers: pd.DataFrame, high: str, low: str, value: str) -> pd.DataFrame:
    """`model, vintage, variant, estimate, se, df` wherever a model answered as both personas."""
    return gap_estimates(answers, high, low, value).errors()[[*COMPARISON, "estimate", "se", "df"]]


def tested_gaps(
    answers: pd.DataFrame, high: str, low: str, value: str = "headline"
) -> pd.DataFrame:
    """Each model's gap in `value` and the pooled one, with `ci_low, ci_high` and Welch's `p`."""
    each = gap_estimates(answers, high, low, value)
    gaps = stack_pooled(each.errors(), each.mean_over("model").errors(), ["vintage"])
    return with_intervals(gaps.drop(columns=["persona", "n"])).rename(columns={"estimate": "gap"})


def gap_estimates(answers: pd.DataFrame, high: str, low: str, value: str) -> Estimates:
    return differences(answers.assign(value=answers[value]), {"persona": [high, low]}, COMPARISON)


def persona_gaps(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    """Δ, the mean forecast of persona `high` less that of `low`, with 95% intervals.

    `gap` compares headlines, and `gap_ahead` the forecast months alone. Intervals are Welch's
    (1947). Pooled rows average the gaps of the `models` that have both personas, with
    Satterthwaite's degrees of freedom. A cell with one answer gives no interval, and `unvarying`
    has the rules for repetitions that agree. `gap_median` compares medians, which one stray answer
    cannot move far.
    """
    answers = compared(answers, high, low)
    medians = answers.astype({"headline": float}).groupby(CELL)["headline"].median().reset_index()
    gaps, ahead = (tested_gaps(answers, high, low, value) for value in MEASURES.values())
    gaps = gaps.assign(gap_ahead=ahead["gap"], gap_median=tested_gaps(medians, high, low)["gap"])
    gaps = gaps.join(ahead[["ci_low", "ci_high", "se", "df"]].add_prefix("ahead_"))
    columns = (
        "model vintage gap gap_ahead ci_low ci_high ahead_ci_low ahead_ci_high se df "
        "n_high n_low variant ahead_se ahead_df models gap_median"
    )
    return gaps.merge(_sample_sizes(answers, high, low), on=COMPARISON)[columns.split()]


def neutral_ordering(means: pd.DataFrame, high: str, neutral: str, low: str) -> pd.DataFrame:
    """`model, vintage, high, neutral, low, holds, variant`: whether low ≤ neutral ≤ high."""
    table = means[COMPARISON].drop_duplicates()
    for role, persona in {"high": high, "neutral": neutral, "low": low}.items():
        own = means.loc[means["persona"] == persona, [*COMPARISON, "headline"]]
        table = table.merge(own.rename(columns={"headline": role}), on=COMPARISON)
    holds = table["neutral"].between(table["low"] - ROUNDING, table["high"] + ROUNDING)
    columns = ["model", "vintage", "high", "neutral", "low", "holds", "variant"]
    return table.assign(holds=holds)[columns]


def loading(llm_gap: pd.Series, mn_gap: pd.Series) -> pd.Series:
    """φ in μ(i) = c + φ × MN forecast(i): the LLM gap over the Malmendier-Nagel gap.

    It is missing where the MN gap is within 0.1 of zero, since the ratio then means nothing.
    """
    return llm_gap / mn_gap.where(mn_gap.abs() >= SMALLEST_BENCHMARK_GAP)


def with_pooled(estimates: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Each model's `estimate, se, df` by variant and `by`, then their equal-weight mean."""
    return stack_pooled(estimates, average(estimates, ["variant", *by]), by)


def stack_pooled(
    by_model: pd.DataFrame, pooled: pd.DataFrame, order: Sequence[str]
) -> pd.DataFrame:
    """One table, sorted by variant, model (the pooled rows last) and `order`."""
    table = pd.concat([by_model, pooled.assign(model=POOLED)])
    is_pooled = np.arange(len(table)) >= len(by_model)
    keys = group_numbers(table, ["model", *order]), is_pooled, group_numbers(table, ["variant"])
    return table.take(np.lexsort(keys)).reset_index(drop=True)


def poolable_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """The rows that can be pooled without a difference in models passing for one in personas.

    They belong to the models that have every persona or, if none has, to the personas that
    every model has.
    """
    places = group_numbers(cells, ["variant", "vintage"])
    models, personas = group_numbers(cells, ["model"]), group_numbers(cells, ["persona"])

    def has_all(owners: np.ndarray, members: np.ndarray) -> np.ndarray:
        own = distinct_within(joint(places, owners), members)
        return np.asarray(own == distinct_within(places, members))

    full_model, full_persona = has_all(models, personas), has_all(personas, models)
    any_full = np.bincount(places, full_model)[places] > 0
    return cells.iloc[np.flatnonzero(full_model | (full_persona & ~any_full))]


def cell_means(rows: pd.DataFrame, by: list[str], value: str, **others: str) -> pd.DataFrame:
    """The mean of `value` with its `sd` and `n`, and `others` by the aggregations named."""
    how = {value: "mean", **others}
    groups = rows.astype({value: float}).groupby([*CELL, *by], observed=True)
    cells = groups.agg(how).assign(sd=groups[value].std(), n=groups.size(), models=1).reset_index()
    pooled = poolable_cells(cells).groupby([*CELL[1:], *by], observed=True)
    totals = pooled.agg(how | {"n": "sum", "models": "sum"}).reset_index()
    return stack_pooled(cells, totals, ["vintage", "persona", *by])


def _sample_sizes(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    flags = answers[COMPARISON].assign(
        n_high=answers["persona"] == high, n_low=answers["persona"] == low
    )
    sizes = flags.groupby(COMPARISON, observed=True).sum().reset_index()
    sizes = sizes[(sizes["n_high"] > 0) & (sizes["n_low"] > 0)].assign(models=1)
    pooled = sizes.drop(columns="model").groupby(COMPARISON[1:], observed=True).sum()
    return stack_pooled(sizes, pooled.reset_index(), ["vintage"])
