"""Forecasts against the start of a career: the LLM's curve and the Malmendier-Nagel curve."""

import pandas as pd

from analysis.inference.gap import CELL, COMPARISON, SMALLEST_BENCHMARK_GAP, compared, with_pooled
from analysis.inference.periods import month_numbers
from analysis.inference.unvarying import FEWEST_UNITS
from analysis.inference.welch import ROUNDING, holm, sample_means, trend, with_intervals


def cohort_curves(answers: pd.DataFrame, cohorts: pd.DataFrame) -> pd.DataFrame:
    """Each cohort's mean `headline`, its interval, and the benchmark `mn`, for each model.

    `cohorts` has `persona, vintage, career_start, mn`. Other personas are left out.
    """
    answers = compared(answers, *cohorts["persona"].unique())
    cells = with_intervals(sample_means(answers, CELL, "headline"))
    curves = cells.rename(columns={"estimate": "headline"}).merge(cohorts)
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
    cells["decade"] = month_numbers(cells["career_start"]) / 120
    # Where no repetition differs, the noise is what dealing the answers at random would give.
    groups = cells.assign(is_same=(cells["se"] < ROUNDING) & (cells["df"] + 1 >= FEWEST_UNITS))
    each = groups.groupby(COMPARISON)
    dealt = each["estimate"].transform("std") / (cells["df"] + 1) ** 0.5
    cells["se"] = cells["se"].mask(each["is_same"].transform("all"), dealt)
    learned = cells.dropna(subset="mn")
    spread = learned.groupby(COMPARISON)["mn"].transform(lambda mn: mn.max() - mn.min())

    def slopes(terms: pd.DataFrame, x: str) -> pd.DataFrame:
        table = with_intervals(with_pooled(trend(terms, COMPARISON, terms[x]), ["vintage"]))
        return table.set_index(COMPARISON)

    phi = slopes(learned[spread >= SMALLEST_BENCHMARK_GAP - ROUNDING], "mn")
    table = slopes(cells, "decade").rename(columns={"estimate": "per_decade"})
    table["mn_per_decade"] = slopes(learned.assign(estimate=learned["mn"]), "decade")["estimate"]
    table = table.join(phi.add_prefix("phi_").rename(columns={"phi_estimate": "phi"})).reset_index()
    columns = "per_decade ci_low ci_high p p_holm mn_per_decade phi phi_ci_low phi_ci_high variant"
    table["p_holm"] = holm(table, ["model", "variant"])
    return table[["model", "vintage", *columns.split()]]
