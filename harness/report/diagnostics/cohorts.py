"""Forecasts by the start of the career, against the Malmendier-Nagel curve."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.inference.welch import ALPHA
from harness.report import style
from harness.report.cells import number
from harness.report.diagnostics.parts import Diagnostic
from harness.report.document import Block, Bullets, Figure, Panel
from harness.report.panels import LEARNING
from harness.report.prose import estimate, in_words, left_out, listed_months, sentences, share
from harness.report.view import INTERVAL, MAX_PANELS, View, rows, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Cohorts"
_PHI = (
    "φ is the slope of the forecasts on the Malmendier-Nagel (MN) forecasts: 1 if cohorts differ "
    "as that model says, and 0 if unrelated to it. Any steady effect of age gives a φ other than "
    "0, so compare the shapes too."
)


def section(view: View) -> Diagnostic | None:
    """For a study with `[cohorts]`."""
    if not view.study.cohorts:
        return None
    curves, slopes = view.diagnostics.cohort_curves, view.diagnostics.cohort_slopes
    own = view.rows(slopes)
    if own.empty:
        return Diagnostic(TITLE, ["No model has answered as two cohorts at one vintage."])
    shown = spread(rows(own), MAX_PANELS)
    slope_columns = {
        **{"per_decade": "A decade later", **INTERVAL, "p_holm": "p", "mn_per_decade": "MN"},
        **{"phi": "φ", **{f"phi_{name}": heading for name, heading in INTERVAL.items()}},
    }
    curve_columns = {"headline": "Forecast", **INTERVAL, "mn": "MN"}
    figure = Figure(
        "cohorts",
        "Mean forecast by career start, with 95% intervals, and the MN forecast.",
        [_panel(view, row["vintage"]) for row in shown],
        [*view.model_keys.values(), LEARNING],
        note=left_out(vintages=(shown, own), models=(view.model_keys, view.models)),
    )
    blocks: list[Block] = [
        Bullets([_sentence(row) for row in shown]),
        sentences(_PHI, view.scope),
        figure,
        view.table("cohort_slopes", "Slopes across cohorts.", slopes, slope_columns),
        view.table("cohort_curves", "Each cohort’s mean.", curves, curve_columns, folded=True),
    ]
    return Diagnostic(TITLE, blocks, _finding(own))


def _finding(slopes: pd.DataFrame) -> str:
    if slopes["p_holm"].isna().all():
        return ""
    clear = slopes[slopes["p_holm"] < ALPHA]
    if clear.empty:
        return "Forecasts show no clear trend across cohorts."
    moves = []
    for lower, own in clear.groupby(clear["per_decade"] < 0):
        where = f"at {share(len(own), len(slopes))} vintages"
        where = where if len(slopes) > 1 else f"in {listed_months(own['vintage'])}"
        moves.append(f"{'lower' if lower else 'higher'} inflation {where}")
    return f"Later cohorts forecast {' and '.join(moves)}."


def _sentence(row: pd.Series) -> str:
    text = (
        f"In {in_words(row['vintage'])}, a career that starts ten years later changes the "
        f"forecast by {estimate(row, 'per_decade')}"
    )
    if row["p_holm"] >= ALPHA:
        text += ", which is within noise"
    if pd.notna(row["mn_per_decade"]):
        text += f"; the MN forecast changes by {number(row['mn_per_decade'])}"
    phi = "undefined" if pd.isna(row["phi"]) else estimate(row, "phi", "phi_")
    return f"{text}. φ is {phi}."


def _panel(view: View, vintage: str) -> Panel:
    curves = view.rows(view.diagnostics.cohort_curves, None)
    draw = partial(_draw, curves[curves["vintage"] == vintage], view.model_keys)
    return Panel(draw, f"Vintage {in_words(vintage)}", "Career start", "Forecast, percent")


def _draw(curves: pd.DataFrame, keys: dict[str, style.Key], axes: "Axes") -> None:
    for model, key in keys.items():
        own = curves[curves["model"] == model]
        x = style.years(own["career_start"])
        axes.vlines(x, own["ci_low"], own["ci_high"], color=key.colour, linewidth=1)
        axes.plot(x, own["headline"], **key.style)
    benchmark = curves.drop_duplicates("persona").sort_values("career_start")
    axes.plot(style.years(benchmark["career_start"]), benchmark["mn"], **LEARNING.style)
    axes.locator_params(axis="x", integer=True)
