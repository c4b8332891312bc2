"""Forecasts by the start of the career, against the Malmendier-Nagel curve."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.welch import ALPHA
from harness.diagnostics import Diagnostics
from harness.report import style
from harness.report.cells import number
from harness.report.diagnostics.parts import (
    INTERVAL,
    MAX_PANELS,
    error_bars,
    estimate,
    pooled,
    pooled_note,
    rows,
    table,
)
from harness.report.document import Bullets, Figure, Panel, Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Cohorts"
_BENCHMARK = style.Key("Malmendier-Nagel", style.INK, line="--")


def section(diagnostics: Diagnostics) -> Section | None:
    if not diagnostics.run.study.cohorts:
        return None
    curves, slopes = diagnostics.cohort_curves, diagnostics.cohort_slopes
    if slopes.empty:
        return Section(TITLE, ["No model has answered as two cohorts at one vintage."])
    variant = next(name for name in diagnostics.variants if name in set(slopes["variant"]))
    shown = pooled(slopes[slopes["variant"] == variant]).head(MAX_PANELS)
    scope = f" This is variant {variant}." if len(diagnostics.variants) > 1 else ""
    labels = {"variant": "Variant", "model": "Model", "vintage": "Vintage"}
    slope_columns = {
        **{**labels, "per_decade": "A decade later", **INTERVAL, "p_holm": "p"},
        **{"mn_per_decade": "MN", "phi": "φ", "phi_ci_low": "95% from", "phi_ci_high": "to"},
    }
    curve_columns = {**labels, "persona": "Cohort", "headline": "Forecast", **INTERVAL, "mn": "MN"}
    return Section(
        TITLE,
        [
            Bullets([_sentence(row) for row in rows(shown)]),
            "φ is the slope of the forecasts on the Malmendier-Nagel (MN) forecasts: 1 if cohorts "
            "differ as that model says, and 0 if unrelated to it. Any steady effect of age gives "
            f"a φ other than 0, so compare the shapes too.{pooled_note(slopes)}{scope}",
            _figure(curves[curves["variant"] == variant], list(shown["vintage"])),
            table("cohort_slopes", "Slopes across cohorts.", slopes, slope_columns),
            table("cohort_curves", "Each cohort's mean.", curves, curve_columns, folded=True),
        ],
    )


def _sentence(row: pd.Series) -> str:
    text = (
        f"At {row['vintage']}, a career that starts ten years later changes the forecast by "
        f"{estimate(row, 'per_decade')}"
    )
    if row["p_holm"] >= ALPHA:
        text += ", which is within noise"
    if pd.notna(row["mn_per_decade"]):
        text += f"; the MN forecast changes by {number(row['mn_per_decade'])}"
    phi = "undefined" if pd.isna(row["phi"]) else estimate(row, "phi", "phi_")
    return f"{text}. φ is {phi}."


def _figure(curves: pd.DataFrame, vintages: list[str]) -> Figure:
    keys = style.series_keys(curves["model"])
    panels = [
        Panel(partial(_draw, curves[curves["vintage"] == v], keys), v, "Career start", "Percent")
        for v in vintages
    ]
    caption = "Mean forecast by career start, with 95% intervals, and the MN forecast."
    return Figure("cohorts", caption, panels, [*keys.values(), _BENCHMARK])


def _draw(curves: pd.DataFrame, keys: dict[str, style.Key], axes: Axes) -> None:
    for model, own in curves.groupby("model"):
        error_bars(axes, style.years(own["career_start"]), own, "headline", keys[str(model)])
    benchmark = curves.drop_duplicates("persona").sort_values("career_start")
    axes.plot(style.years(benchmark["career_start"]), benchmark["mn"], **_BENCHMARK.style)
    axes.locator_params(axis="x", integer=True)
