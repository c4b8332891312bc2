"""Forecasts against the start of a career: the LLM's curve and the Malmendier-Nagel curve."""

import pandas as pd

from analysis.inference.gap import CELL, COMPARISON, SMALLEST_BENCHMARK_GAP, compared, with_pooled
from analysis.inference.gap_tests import month_numbers
from analysis.inference.welch import ROUNDING, holm, sample_means, trend, with_intervals


def cohort_curves(answers: pd.DataFrame, cohorts: pd.DataFrame) -> pd.DataFrame:
    """Each cohort's mean `headline`, its interval, and the benchmark `mn`, for each model.

    `cohorts` has `persona, vintage, career_start, mn`. Other personas are left out.
    """
    answers = compared(answers, *cohorts["persona"].unique())
    cells = with_intervals(sample_means(answers, CELL, "headline"))
    curves = cells.merge(cohorts, on=["persona", "vintage"]).rename(
        columns={"estimate": "headline"}
    )
    columns = "model vintage persona career_start headline ci_low ci_high mn se df variant"
    order = ["variant", "model", "vintage", "career_start"]
    return curves.sort_values(order, ignore_index=True)[columns.split()]


def cohort_slopes(curves: pd.DataFrame) -> pd.DataFrame:
    """Least-squares slopes across cohorts, for each model and vintage, and pooled.

    `per_decade` is the change in the forecast for a career that starts ten years later, and
    `mn_per_decade` the benchmark's. `phi` is φ in μ(i) = c + φ × MN forecast(i), missing where
    the MN forecasts span less than 0.1. Intervals reflect repetitions, for these cohorts.
    `p_holm` tests `per_decade` across vintages.
    """
    cells = curves.rename(columns={"headline": "estimate"})
    decades = month_numbers(cells["career_start"]) / 120
    known = cells["mn"].notna()
    benchmark = cells[known].groupby(COMPARISON, observed=True)["mn"]
    spread = benchmark.transform("max") - benchmark.transform("min")
    comparable = cells[known][spread >= SMALLEST_BENCHMARK_GAP - ROUNDING]

    def slopes(terms: pd.DataFrame, x: pd.Series) -> pd.DataFrame:
        table = with_intervals(with_pooled(trend(terms, COMPARISON, x), ["vintage"]))
        return table.set_index(COMPARISON)

    phi = slopes(comparable, comparable["mn"])
    table = slopes(cells, decades).assign(
        mn_per_decade=slopes(cells.assign(estimate=cells["mn"])[known], decades[known])["estimate"],
        phi=phi["estimate"],
        phi_ci_low=phi["ci_low"],
        phi_ci_high=phi["ci_high"],
    )
    table = table.reset_index().rename(columns={"estimate": "per_decade"})
    columns = "per_decade ci_low ci_high p p_holm mn_per_decade phi phi_ci_low phi_ci_high variant"
    table["p_holm"] = holm(table, ["model", "variant"])
    return table[["model", "vintage", *columns.split()]]
