"""Whether forecasts follow the surprises, and what the model recalls when asked outright."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.gap import POOLED
from analysis.inference import CANNOT_TELL
from analysis.leakage import FOLLOWS, NO_SIGN, findings
from harness.diagnostics import Diagnostics
from harness.report import style
from harness.report.cells import number
from harness.report.diagnostics.parts import (
    INTERVAL,
    MAX_PANELS,
    counted,
    estimate,
    listed,
    rows,
    table,
)
from harness.report.document import Block, Bullets, Figure, Panel, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Do forecasts follow the surprises?"
_PERFECT = style.Key("Perfect foresight", style.GREY, line="--")
_METHOD = (
    "A surprise is the outcome less an ARMA forecast from the same vintage. A slope of 0 means no "
    "foresight, and 1 perfect foresight. Across months, it asks whether a path bends with the "
    "surprises, net of its own level and trend. Across episodes, it asks whether a persona's "
    "forecasts were higher when inflation turned out higher than expected. A constant gap moves "
    "neither. Real skill beyond the ARMA forecast looks like leakage, mainly across episodes."
)


def section(diagnostics: Diagnostics) -> Section | None:
    if not diagnostics.variants:
        return None
    slopes = diagnostics.leakage
    if slopes.empty:
        return Section(TITLE, [_nothing_to_score(diagnostics)])
    variants = diagnostics.variants
    # Wordings would repeat one another; a dated and a blind variant are read side by side.
    described = variants if len(variants) == 2 else variants[:1]
    own = slopes[slopes["variant"].isin(described)]
    blocks: list[Block] = [
        " ".join([_direction(diagnostics.surprises), *_blind_spots(own)]),
        Bullets(_findings(own, "forecasts", named=len(variants) > 1)),
        _METHOD,
    ]
    if own.loc[own["scale"] == "episodes", "p"].notna().any():
        blocks.append(_episodes_figure(diagnostics, variants[0]))
    return Section(TITLE, [*blocks, _slopes_table("leakage", "forecasts", slopes)])


def recall_section(diagnostics: Diagnostics) -> Section | None:
    title = "What the model recalls"
    if all(variant.task != "recall" for variant in diagnostics.run.study.variants.values()):
        return None
    if diagnostics.run.recalls.empty:
        return Section(title, ["No request for the outcomes has a valid answer."])
    scores, slopes = diagnostics.recall, diagnostics.recall_slopes
    if scores.empty:
        return Section(title, [_nothing_to_score(diagnostics)])
    columns = {
        **{"variant": "Variant", "model": "Model", "vintage": "Vintage", "recalled": "Recalled"},
        **{"outcome": "Outcome", "surprise": "Surprise", "rmse": "RMSE"},
        **{"benchmark_rmse": "ARMA RMSE", "remembered": "Remembered"},
    }
    note = "Remembered is the share of the ARMA forecast's squared error that recall removes."
    return Section(
        title,
        [
            " ".join(_remembered(row) for row in rows(scores[scores["vintage"] == POOLED])),
            Bullets(_findings(slopes, "recalled values", named=scores["variant"].nunique() > 1)),
            "Recall shows what could leak, not that it does. Poor recall does not clear a model, "
            "which may know an episode's story without its monthly figures.",
            _recall_figure(diagnostics),
            table("recall_scores", "Recalled inflation against outcomes.", scores, columns, note),
            _slopes_table("recall_slopes", "recalled values", slopes),
        ],
    )


def _nothing_to_score(diagnostics: Diagnostics) -> str:
    if diagnostics.run.outcomes.empty:
        return "Cannot tell: the run has no outcomes."
    return "Cannot tell: no forecast month has both an outcome and an ARMA forecast."


def _direction(surprises: pd.DataFrame) -> str:
    means = surprises.groupby("vintage")["surprise"].mean()
    up, down = int((means > 0).sum()), int((means < 0).sum())
    return (
        f"Inflation came in above the ARMA forecast after {counted(up, 'vintage')}, and "
        f"below it after {down or 'none'}."
    )


def _findings(slopes: pd.DataFrame, noun: str, *, named: bool) -> list[str]:
    sentences = []
    for found in rows(findings(slopes)):
        own = slopes[(slopes["model"] == found["model"]) & (slopes["variant"] == found["variant"])]
        text = f"{found['model']}, {found['variant']}: " if named else f"{found['model']}: "
        monthly = own.loc[own["scale"] == "episodes", "p"].isna().all()
        surprises = "the month-to-month surprises" if monthly else "the surprises"
        text += {
            FOLLOWS: f"the {noun} follow {surprises}",
            NO_SIGN: f"no sign that the {noun} follow {surprises}",
            CANNOT_TELL: "cannot tell",
        }[found["leakage"]] + f"{_slopes(own, 'mean')}."
        if found["leakage"] == FOLLOWS and (own["series"] == "persona").sum() > 2:
            text += f" {'Every' if found['common'] == FOLLOWS else 'Not every'} persona shows this."
        if found["specific"] == FOLLOWS:
            text += (
                f" The gap follows {surprises}{_slopes(own, 'gap')}, as it would under "
                "persona-specific leakage."
            )
        elif found["specific"] == NO_SIGN:
            text += f" The gap shows no sign of following them{_slopes(own, 'gap')}."
        sentences.append(text)
    return sentences


def _slopes(own: pd.DataFrame, series: str) -> str:
    parts = [
        f"{estimate(row, 'slope')} across {row['units']} {row['scale']}"
        for row in rows(own[own["series"] == series].dropna(subset="p"))
    ]
    return f", with a slope of {listed(parts)}" if parts else ""


def _blind_spots(slopes: pd.DataFrame) -> list[str]:
    means = slopes[slopes["series"] == "mean"]
    unseen = {
        "months": "whether paths bend with the monthly surprises",
        "episodes": "whether the level of the forecasts, or of the gap, comes from hindsight",
    }
    return [
        f"This design cannot tell {unseen[str(scale)]}: {own['reason'].iloc[0]}."
        for scale, own in means.groupby("scale", sort=False)
        if own["p"].isna().all()
    ]


def _remembered(row: pd.Series) -> str:
    share = row["remembered"]
    verdict = f"remembers {share:.0%} of the surprise" if share >= 0.005 else "does no better"
    return (
        f"Asked outright, {row['model']} misses monthly inflation by {number(row['rmse'])} (RMSE) "
        f"where an ARMA forecast from each vintage misses by {number(row['benchmark_rmse'])}, "
        f"so it {verdict}."
    )


def _slopes_table(name: str, noun: str, slopes: pd.DataFrame) -> Table:
    columns = {
        **{"variant": "Variant", "model": "Model", "series": "Series", "persona": "Persona"},
        **{"scale": "Across", "units": "Units", "slope": "Slope", **INTERVAL},
        **{"p_holm": "p", "finding": "Finding"},
    }
    note = "p has Holm's correction across models and the two scales."
    return table(
        name, f"Slopes of the {noun} on the surprises.", slopes, columns, note, folded=True
    )


def _episodes_figure(diagnostics: Diagnostics, variant: str) -> Figure:
    run = diagnostics.run
    personas = list(run.study.gap or run.personas)[:MAX_PANELS]
    paths = run.forecasts.loc[lambda t: (t["variant"] == variant) & t["persona"].isin(personas)]
    paths = paths.merge(diagnostics.surprises, on=["vintage", "month"])
    points = paths.assign(x=paths["surprise"], y=paths["value"] - paths["benchmark"])
    means = points.groupby(["model", "persona", "vintage"])[["x", "y"]].mean().reset_index()
    keys = style.persona_keys(run.personas)
    caption = "Each vintage's mean forecast against its mean surprise, in points."
    return _scatter(
        "leakage", caption, means, [keys[name] for name in personas], "Forecast less ARMA"
    )


def _recall_figure(diagnostics: Diagnostics) -> Figure:
    paths = diagnostics.run.recalls.merge(diagnostics.surprises, on=["vintage", "month"])
    points = paths.assign(x=paths["surprise"], y=paths["value"] - paths["benchmark"])
    means = points.groupby(["model", "vintage", "month"])[["x", "y"]].mean().reset_index()
    key = style.Key("One month of one vintage", style.BLUE, "o", hollow=True)
    caption = "Mean recalled inflation against the surprise, in points."
    return _scatter("recall", caption, means.assign(persona=key.label), [key], "Recalled less ARMA")


def _scatter(
    name: str, caption: str, points: pd.DataFrame, looks: list[style.Key], y_label: str
) -> Figure:
    keys = [replace(key, line="") for key in looks]
    panels = [
        Panel(partial(_draw, own, keys), str(model), "Surprise", y_label)
        for model, own in points.groupby("model")
    ]
    return Figure(name, caption, panels[:MAX_PANELS], [*keys, _PERFECT])


def _draw(points: pd.DataFrame, keys: list[style.Key], axes: Axes) -> None:
    ends = [points["x"].min(), points["x"].max()]
    axes.plot(ends, ends, **_PERFECT.style)
    for key in keys:
        own = points[points["persona"] == key.label]
        axes.plot(own["x"], own["y"], **key.style)
