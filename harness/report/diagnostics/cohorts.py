"""Forecasts by the start of the career, against the Malmendier-Nagel curve."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.inference.welch import ALPHA
from harness.report import statements, style
from harness.report.cells import number
from harness.report.diagnostics.parts import Diagnostic, allowing_for_tests, exhibit
from harness.report.document import Block, Bullets, Figure, Panel
from harness.report.finding import Lead, Rank
from harness.report.panels import LEARNING, with_intervals
from harness.report.prose import (
    estimate,
    in_words,
    left_out,
    listed,
    listed_months,
    sentences,
    share,
    span,
)
from harness.report.view import INTERVAL, MAX_PANELS, View, rows, spread
from harness.results.benchmark import applies

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Cohorts"
_MOST_SPELLED_OUT = 2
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
    noun, learns = view.words.noun, bool(curves["mn"].count())
    slope_columns = {"per_decade": "A decade later", **INTERVAL, "p_holm": "p"}
    curve_columns = {"headline": noun.capitalize(), **INTERVAL}
    if learns:
        slope_columns |= {"mn_per_decade": "MN", "phi": "φ"}
        slope_columns |= {f"phi_{name}": heading for name, heading in INTERVAL.items()}
        curve_columns["mn"] = "MN"
    drawn = view.rows(curves, None)
    drawn = drawn[drawn["vintage"].isin([row["vintage"] for row in shown])]
    intervals = with_intervals(drawn["headline"], drawn["ci_low"], drawn["ci_high"])
    caption = f"Mean {noun} by career start{intervals}"
    legend = list(view.model_keys.values())
    if learns:
        caption += ", and the Malmendier-Nagel forecast"
        legend.append(LEARNING)
    figure = Figure(
        "cohorts",
        f"{caption}.",
        [_panel(view, row["vintage"]) for row in shown],
        legend,
        note=left_out(vintages=(shown, own), models=(view.model_keys, view.models)),
    )
    blocks: list[Block] = [
        Bullets([_sentence(view, row) for row in shown]),
        sentences(_PHI if learns else "", view.scope),
        figure,
        view.table("cohort_slopes", "Slopes across cohorts.", slopes, slope_columns),
        view.table("cohort_curves", "Each cohort’s mean.", curves, curve_columns, folded=True),
    ]
    if set(view.study.cohorts.names) == set(view.study.pair):
        return Diagnostic(TITLE, blocks)  # The slope between two cohorts is their gap.
    finding = _finding(view, own)
    return Diagnostic(TITLE, blocks, finding, _lead(view, own, finding))


def _lead(view: View, slopes: pd.DataFrame, finding: str) -> Lead:
    noun, digits = view.words.noun, view.digits
    sizes = f"{span(slopes['per_decade'], digits)}, depending on the vintage"
    if len(slopes) <= _MOST_SPELLED_OUT:
        sizes = listed(
            f"{estimate(row, 'per_decade', digits=digits)} in {in_words(row['vintage'])}"
            for row in rows(slopes)
        )
    size = f"In {view.words.points}, a career that starts ten years later changes the {noun} by"
    starts = view.diagnostics.cohort_curves["career_start"].str[:4]
    columns = {"vintage": "Vintage", "per_decade": "Ten years later", **INTERVAL}
    learning = ""
    if len(learned := slopes["mn_per_decade"].dropna()):
        columns["mn_per_decade"] = "Malmendier-Nagel"
        learning = (
            "In Malmendier and Nagel’s model, where people learn from the inflation that they "
            f"have lived through, the change is {span(learned, digits)}."
        )
    return Lead(
        Rank.CHECKS,
        f"Does a language model’s {noun} depend on its persona’s cohort, which is the year from "
        f"{starts.min()} to {starts.max()} in which its career began?",
        sentences(finding, f"{size} {sizes}.", learning, view.scope if view.variants[1:] else ""),
        exhibit(
            view,
            "cohorts_in_short",
            f"The change in the {noun} for a later career, in {view.words.points}.",
            slopes,
            columns,
        ),
        [f"cohort_slopes{view.suffix}"],
        "A straight line across cohorts can miss a step or a hump.",
    )


def _finding(view: View, slopes: pd.DataFrame) -> str:
    if slopes["p_holm"].isna().all():
        return "Without repetitions that differ, a trend across cohorts has no test."
    clear = slopes[slopes["p_holm"] < ALPHA]
    if clear.empty:
        reason = allowing_for_tests(slopes)
        return f"{view.words.noun.capitalize()}s show no clear trend across cohorts{reason}."
    moves, what = [], "inflation" if applies(view.run.manifest, view.run.name) else "values"
    for lower, own in clear.groupby(clear["per_decade"] < 0):
        where = f"at {share(len(own), len(slopes))} vintages"
        where = where if len(slopes) > 1 else f"in {listed_months(own['vintage'])}"
        moves.append(f"{'lower' if lower else 'higher'} {what} {where}")
    verb = "forecast" if view.words.noun == "forecast" else "give"
    return f"Later cohorts {verb} {' and '.join(moves)}."


def _sentence(view: View, row: pd.Series) -> str:
    text = (
        f"In {in_words(row['vintage'])}, a career that starts ten years later changes the "
        f"{view.words.noun} by {estimate(row, 'per_decade', digits=view.digits)}"
    )
    if row["p_holm"] >= ALPHA:
        text += f", which {statements.unclear(row)}"
    if not view.diagnostics.cohort_curves["mn"].count():
        return f"{text}."
    if pd.notna(row["mn_per_decade"]):
        text += f"; the MN forecast changes by {number(row['mn_per_decade'])}"
    phi = "undefined" if pd.isna(row["phi"]) else estimate(row, "phi", "phi_")
    return f"{text}. φ is {phi}."


def _panel(view: View, vintage: str) -> Panel:
    curves = view.rows(view.diagnostics.cohort_curves, None)
    draw = partial(_draw, curves[curves["vintage"] == vintage], view.model_keys)
    return Panel(draw, f"Vintage {in_words(vintage)}", "Career start", view.words.axis)


def _draw(curves: pd.DataFrame, keys: dict[str, style.Key], axes: "Axes") -> None:
    for model, key in keys.items():
        own = curves[curves["model"] == model]
        x = style.years(own["career_start"])
        axes.vlines(x, own["ci_low"], own["ci_high"], color=key.colour, linewidth=1)
        axes.plot(x, own["headline"], **key.style)
    benchmark = curves.drop_duplicates("persona").sort_values("career_start")
    axes.plot(style.years(benchmark["career_start"]), benchmark["mn"], **LEARNING.style)
    axes.locator_params(axis="x", integer=True)
