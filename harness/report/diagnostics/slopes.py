"""Slopes on the surprises in words, a table and a figure, for forecasts and recall alike."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.inference.gap_tests import CANNOT_TELL
from analysis.inference.leakage import FOLLOWS, NO_SIGN, findings
from harness.report import style
from harness.report.document import Bullets, Figure, Panel, Table
from harness.report.prose import estimate, left_out, listed
from harness.report.view import INTERVAL, MAX_PANELS, View, rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PERFECT = style.Key("Perfect foresight", style.GREY, line="--")


def nothing_to_score(view: View) -> str:
    if view.run.outcomes.empty:
        return "Cannot tell: the run has no outcomes."
    return "Cannot tell: no forecast month has both an outcome and an ARMA forecast."


def followers(slopes: pd.DataFrame, series: str) -> list[str]:
    """The models whose `series` follows the surprises on some scale."""
    own = slopes[(slopes["series"] == series) & (slopes["finding"] == FOLLOWS)]
    return list(own["model"].unique())


def bullets(slopes: pd.DataFrame, noun: str, *, named: bool) -> Bullets:
    """One for each model and variant, which `named` puts in its lead."""
    items = []
    for found in rows(findings(slopes)):
        own = slopes[(slopes["model"] == found["model"]) & (slopes["variant"] == found["variant"])]
        monthly = own.loc[own["scale"] == "episodes", "p"].isna().all()
        surprises = "the month-to-month surprises" if monthly else "the surprises"
        text = {
            FOLLOWS: f"The {noun} follow {surprises}",
            NO_SIGN: f"No clear sign that the {noun} follow {surprises}",
            CANNOT_TELL: "Cannot tell",
        }[found["leakage"]] + f"{_sizes(own, 'mean')}."
        if found["leakage"] == FOLLOWS and (own["series"] == "persona").sum() > 2:
            text += f" {'Every' if found['common'] == FOLLOWS else 'Not every'} persona shows this."
        if found["specific"] == FOLLOWS:
            text += (
                f" The gap follows {surprises}{_sizes(own, 'gap')}, as it would under "
                "persona-specific leakage."
            )
        elif found["specific"] == NO_SIGN:
            text += f" The gap shows no clear sign of following them{_sizes(own, 'gap')}."
        lead = f"{found['model']}, {found['variant']}." if named else f"{found['model']}."
        items.append((lead, text))
    return Bullets(items)


def _sizes(own: pd.DataFrame, series: str) -> str:
    parts = [
        f"{estimate(row, 'slope')} across {row['units']} {row['scale']}"
        for row in rows(own[own["series"] == series].dropna(subset="p"))
    ]
    return f", with a slope of {listed(parts)}" if parts else ""


def table(view: View, name: str, noun: str, slopes: pd.DataFrame) -> Table:
    columns = {
        **{"series": "Series", "persona": "Persona", "scale": "Across", "units": "Units"},
        **{"slope": "Slope", **INTERVAL, "p_holm": "p", "finding": "Finding"},
    }
    note = "p has Holm’s correction across models and the two scales."
    caption = f"Slopes of the {noun} on the surprises."
    return view.table(name, caption, slopes, columns, note, folded=True)


def scatter(
    view: View,
    name: str,
    caption: str,
    paths: pd.DataFrame,
    unit: list[str],
    looks: list[style.Key],
    y_label: str,
) -> Figure:
    """A panel for each model, with a point for each persona and `unit` of `paths`."""
    paths = paths.merge(view.diagnostics.surprises, on=["vintage", "month"])
    points = paths.assign(x=paths["surprise"], y=paths["value"] - paths["benchmark"])
    means = points.groupby(["model", "persona", *unit])[["x", "y"]].mean().reset_index()
    keys = [replace(key, line="") for key in looks]
    panels = [
        Panel(partial(_draw, own, keys), str(model), "Outcome less ARMA", y_label)
        for model, own in means.groupby("model")
    ]
    shown = panels[:MAX_PANELS]
    return Figure(name, caption, shown, [*keys, _PERFECT], note=left_out(models=(shown, panels)))


def _draw(points: pd.DataFrame, keys: list[style.Key], axes: Axes) -> None:
    ends = [points["x"].min(), points["x"].max()]
    axes.plot(ends, ends, **_PERFECT.style)
    for key in keys:
        own = points[points["persona"] == key.label]
        axes.plot(own["x"], own["y"], **key.style)
