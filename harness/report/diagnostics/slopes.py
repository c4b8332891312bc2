"""Slopes on the surprises in words, a table and a figure, for forecasts and recall alike."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.inference.leakage import (
    FOLLOWS,
    NO_SIGN,
    RULED_OUT,
    SMALLEST_SLOPE,
    findings,
    slope_points,
)
from analysis.inference.welch import CANNOT_TELL
from harness.report import statements, style
from harness.report.cells import number
from harness.report.document import Bullets, Figure, Panel, Table
from harness.report.prose import estimate, left_out, listed, sentences
from harness.report.view import INTERVAL, MAX_PANELS, View, rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PERFECT = style.Key("Perfect foresight", style.GREY, line="--")
_FITTED = style.Key("Fitted slope", style.INK)
_POINT = style.Key("", style.GREY, "o", line="", hollow=True)


def nothing_to_score(view: View) -> str:
    """Why there is no slope at all."""
    if view.run.outcomes.empty:
        return "Cannot tell: the run has no outcomes."
    asked = f"{view.words.period} that was asked"
    return f"Cannot tell: no {asked} has both an outcome and an ARMA forecast."


def bullets(slopes: pd.DataFrame, noun: str, *, named: bool) -> Bullets:
    """One for each model and variant, which `named` puts in its lead."""
    items = []
    for found in rows(findings(slopes)):
        own = slopes[(slopes["model"] == found["model"]) & (slopes["variant"] == found["variant"])]
        text = _verdict(own, "mean", found["leakage"], f"the {noun} follow")
        if found["leakage"] == FOLLOWS and (own["series"] == "persona").sum() > 2:
            text += f" {'Every' if found['common'] == FOLLOWS else 'Not every'} persona shows this."
        if own.loc[own["series"] == "gap", "p"].notna().any():
            specific = ""
            if found["specific"] == FOLLOWS:
                specific = ", as it would under persona-specific leakage"
            text = sentences(
                text, _verdict(own, "gap", found["specific"], "the gap follows", specific)
            )
        lead = f"{found['model']}, {found['variant']}." if named else f"{found['model']}."
        items.append((lead, text))
    return Bullets(items)


def _verdict(own: pd.DataFrame, series: str, finding: str, claim: str, meaning: str = "") -> str:
    said = {
        FOLLOWS: claim.capitalize(),
        NO_SIGN: f"There is no sign that {claim}",
        CANNOT_TELL: f"This run cannot tell whether {claim}",
    }
    slopes = own[own["series"] == series]
    sizes = [
        f"{estimate(row, 'slope')} across {row['units']} {row['scale']}"
        for row in rows(slopes.dropna(subset="p"))
    ]
    unknown = [f", but unknown across {scale}" for scale in slopes["scale"][slopes["p"].isna()]]
    detail = f": the slope is {listed(sizes)}{''.join(unknown)}" if sizes else ""
    reason = "" if finding == FOLLOWS else despite_intervals(slopes)
    return sentences(f"{said[finding]} the surprises{meaning}{detail}.", reason)


def despite_intervals(slopes: pd.DataFrame) -> str:
    """Why slopes whose intervals exclude zero do not count as following the surprises."""
    reasons = []
    for row in rows(slopes[slopes["finding"] != FOLLOWS]):
        if not (side := statements.side_of_zero(row)):
            continue
        if side < 0 and row["series"] != "gap":
            reasons.append("A slope below zero is no sign of memory.")
        elif abs(row["slope"]) < SMALLEST_SLOPE:
            reasons.append(f"A slope under {SMALLEST_SLOPE} is too small to matter.")
        else:
            reasons.append(f"The slope of {number(row['slope'])} {statements.unclear(row)}.")
    return sentences(*dict.fromkeys(reasons))


def table(view: View, name: str, noun: str, slopes: pd.DataFrame) -> Table:
    """Every slope, with its interval and finding."""
    columns = {
        **{"series": "Series", "persona": "Persona", "scale": "Across", "units": "Units"},
        **{"slope": "Slope", **INTERVAL, "p_holm": "p", "finding": "Finding"},
    }
    note = (
        "p has Holm’s correction across models and the two scales. “Follows” takes a slope of at "
        f"least {SMALLEST_SLOPE}, and “no sign” an interval that stays under {RULED_OUT}."
    )
    caption = f"Slopes of the {noun} on the surprises."
    if not view.words.has_personas:
        slopes = slopes[slopes["series"] == "mean"]
    digits = dict.fromkeys(["slope", *INTERVAL], 2)
    return view.table(name, caption, slopes, columns, note, digits=digits, folded=True)


def scatter(view: View, name: str, noun: str, paths: pd.DataFrame) -> list[Figure]:
    """A panel for each slope of the personas' mean, with the very points that it is fitted to."""
    fits = slope_points(paths, view.diagnostics.surprises).query("series == 'mean'")
    named = fits["variant"].nunique() > 1

    def title(fit: pd.Series) -> str:
        whose = f"{fit['model']}, {fit['variant']}" if named else fit["model"]
        return f"{style.shorten(whose, 20)}, {fit['scale']}: slope {number(fit['estimate'])}"

    labels = [view.words.difference_axis(it) for it in ("Surprise in", f"{noun.capitalize()} of")]
    panels = [Panel(partial(_draw, fit), title(fit), *labels) for fit in rows(fits)]
    shown = panels[:MAX_PANELS]
    caption = f"The {noun} against the surprises, both net of the estimate’s controls."
    point = replace(_POINT, label=f"One {view.words.period} of a vintage, or one episode")
    note = left_out(panels=(shown, panels))
    return [Figure(name, caption, shown, [point, _FITTED, _PERFECT], note=note)] if shown else []


def _draw(fit: pd.Series, axes: "Axes") -> None:
    x, y = fit["points"]
    ends = np.array([x.min(), x.max()])
    axes.plot(x, y, **_POINT.style)
    axes.plot(ends, ends, **_PERFECT.style)
    axes.plot(ends, fit["estimate"] * ends, **_FITTED.style)
