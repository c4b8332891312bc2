"""The report's section on the forecasts: means by vintage, and monthly paths."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL, POOLED
from harness._util.periods import month_in_words
from harness.report import style
from harness.report.document import Figure, Panel, Section, Table
from harness.report.panels import (
    FEW_VINTAGES,
    OUTCOME,
    Line,
    dots_height,
    draw_by_vintage,
    draw_dots,
    limits,
    line_limits,
)
from harness.report.prose import left_out, sentences
from harness.report.view import MAX_PANELS, MAX_PERSONAS, View, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 40
MAX_SINGLE_RUNS = 30
MONTHS_OF_HISTORY = 3
_MEANS = "Mean forecast of each persona, by the vintage of data that it was shown."
_Y_LABEL = "Inflation, annualized %"
_PUBLISHED = style.Key("Published by then", style.GREY, "o", hollow=True)


def section(view: View) -> Section:
    means = _many_personas(view) if len(view.personas) > MAX_PERSONAS else means_figure(view)
    return Section("Forecasts", [means, _means_table(view), _paths_figure(view)])


def _facets(view: View) -> list[tuple[str, str, str, str]]:
    """The title, variant, model and column of each panel of means."""
    if len(variants := view.distinct_variants) > 1:
        return [(f"Variant “{name}”", name, view.model, "headline") for name in variants]
    titles = {"headline": "Calendar year", "ahead": "Forecast months only"}
    if not view.to_december:
        titles = {"headline": view.headline.capitalize()}
    if len(view.models) == 1:
        return [(title, view.variant, POOLED, column) for column, title in titles.items()]
    pooled = [(f"{t}, all models", view.variant, POOLED, column) for column, t in titles.items()]
    each = [(f"{titles['headline']}, {m}", view.variant, m, "headline") for m in view.models]
    return pooled + each if view.model == POOLED else each


def means_figure(view: View) -> Figure:
    facets = _facets(view)
    means = view.run.means
    present = [name for name in view.keys if name in set(means["persona"].unique())]
    personas = spread(present, 2 * MAX_PERSONAS)
    vintages = sorted(means["vintage"].unique())
    panels = []
    for title, variant, model, measure in facets[:MAX_PANELS]:
        own = view.rows(means, model, variant).set_index("vintage")
        lines = [
            Line(view.keys[name], own.loc[own["persona"] == name, measure]) for name in personas
        ]
        panels.append(
            (title, measure, [Line(OUTCOME, view.outcomes.loc[vintages, measure]), *lines])
        )
    wide = len(vintages) > FEW_VINTAGES

    def scale(measure: str) -> tuple[float, float]:
        """Side by side, panels share a scale. Stacked, a volatile one need not flatten the rest."""
        alike = (lines for _, other, lines in panels if other == measure or not wide)
        return line_limits([line for lines in alike for line in lines])

    known = view.outcomes.loc[vintages].notna().any(axis=None)
    return Figure(
        "means",
        _MEANS,
        [
            Panel(
                partial(draw_by_vintage, lines, vintages, scale(measure)),
                title,
                "Vintage",
                _Y_LABEL,
            )
            for title, measure, lines in panels
        ],
        [view.keys[name] for name in personas] + [OUTCOME] * bool(known),
        wide=wide,
        note=sentences(
            f"Each is the {view.headline}. {view.pooling}".strip()
            if len(view.distinct_variants) > 1
            else view.scope * (view.model == POOLED),
            left_out(personas=(personas, present), panels=(panels, facets)),
        ),
    )


def _many_personas(view: View) -> Figure:
    """Lines for this many would be a tangle, so each persona has a row."""
    personas, vintages = spread(view.personas, MAX_ROWS), spread(view.vintages, MAX_PANELS)
    means = view.means.pivot(index="persona", columns="vintage", values="headline")
    means, outcomes = means.loc[personas, vintages], view.outcomes.loc[vintages, "headline"]
    x_range = limits(*(means[vintage] for vintage in vintages), outcomes)
    panels = []
    for vintage in vintages:
        dots = [(name, view.keys[name], means[vintage][name]) for name in personas]
        draw = partial(draw_dots, dots, outcomes[vintage], x_range)
        panels.append(Panel(draw, f"Vintage {month_in_words(vintage)}", "Headline, percent"))
    shown = left_out(personas=(personas, view.personas), vintages=(vintages, view.vintages))
    return Figure(
        "means",
        _MEANS,
        panels,
        [OUTCOME] if outcomes.count() else [],
        height=dots_height(len(personas)),
        note=sentences(view.scope, shown),
    )


def _means_table(view: View) -> Table:
    frame = view.run.means.merge(view.run.errors, on=CELL, how="left")
    rank = frame["persona"].map({name: n for n, name in enumerate(view.keys)})
    frame = frame.assign(rank=rank).sort_values(["variant", "model", "vintage", "rank"])
    columns = {
        **{"n": "Answers", "headline": "Headline", "sd": "S.d."},
        **({"ahead": "Forecast months"} if view.to_december else {}),
        **{"outcome": "Outcome", "error": "Error"},
    }
    note = "S.d. is that of the headline over repetitions. Error is the headline less the outcome."
    caption = "Mean forecasts and their errors, in percent."
    frame = frame.drop(columns="rank")
    return view.table("persona_means", caption, frame, columns, note, folded=True)


def _paths_figure(view: View) -> Figure:
    vintages = spread(view.vintages, MAX_PANELS)

    def shown(frame: pd.DataFrame) -> pd.DataFrame:
        chosen = frame["vintage"].isin(vintages) & frame["persona"].isin(view.featured)
        return frame[chosen & ~frame["observed"]]

    forecasts = view.rows(view.run.forecasts, None if view.model == POOLED else view.model)
    means, every_run = shown(view.rows(view.run.paths, view.model)), shown(forecasts)
    # Taking runs in the order of their repetitions gives each model its share.
    cells = every_run.sort_values("rep", kind="stable").groupby(["vintage", "persona", "month"])
    runs = every_run[cells.cumcount().sort_index() < MAX_SINGLE_RUNS]
    published = {vintage: _published(view, vintage) for vintage in vintages}
    outcomes = {}
    for vintage in vintages:
        months = view.run.manifest.vintages[vintage].forecast_months
        outcomes[vintage] = view.run.outcomes.rename(str).reindex(months).dropna()
    y_range = limits(means["value"], runs["value"], *published.values(), *outcomes.values())

    def draw(vintage: str, axes: Axes) -> None:
        record = view.run.manifest.vintages[vintage]
        for name in view.featured:
            mean, own = (
                f[(f["vintage"] == vintage) & (f["persona"] == name)] for f in (means, runs)
            )
            _draw_paths(view.keys[name], mean, own, axes)
        for key, values in ((_PUBLISHED, published[vintage]), (OUTCOME, outcomes[vintage])):
            look = key.styled(linewidth=1.1, markersize=3)
            if len(values) == 1 and not key.marker:
                look = key.styled(marker="_", markersize=12)
            axes.plot(style.years(values.index), values, **look)
        first, last = style.years([published[vintage].index[0], record.forecast_months[-1]])
        axes.set_xlim(first - 0.04, last + 0.04)
        if vintages[0][:4] == vintages[-1][:4]:
            axes.set_ylim(y_range)
        style.month_axis(axes)

    known = any(len(values) for values in outcomes.values())
    return Figure(
        "paths",
        "Monthly paths: each persona’s mean in bold, and its single runs faint.",
        [
            Panel(partial(draw, v), f"Vintage {month_in_words(v)}", y_label=_Y_LABEL)
            for v in vintages
        ],
        [*(view.keys[name] for name in view.featured), _PUBLISHED, *[OUTCOME] * known],
        height=2.9,
        note=sentences(
            view.scope,
            left_out(vintages=(vintages, view.vintages), personas=(view.featured, view.personas)),
            f"At most {MAX_SINGLE_RUNS} runs are drawn for a persona; its mean is of all."
            if len(runs) < len(every_run)
            else "",
        ),
    )


def _published(view: View, vintage: str) -> pd.Series:
    """The last months that the vintage showed, from just before the headline's first."""
    history = view.run.history(vintage).inflation
    first = pd.Period(view.run.manifest.vintages[vintage].headline_months[0], "M")
    start = min(first - MONTHS_OF_HISTORY, history.index[-1])
    return history[history.index >= start].rename(str)


def _draw_paths(key: style.Key, mean: pd.DataFrame, runs: pd.DataFrame, axes: Axes) -> None:
    if not runs.empty:
        table = runs.pivot(index=["model", "rep"], columns="month", values="value")
        # One line with a break after each run is much quicker to draw than a line for each.
        x = np.tile(np.append(style.years(table.columns), np.nan), len(table))
        y = np.column_stack([table.to_numpy(), np.full(len(table), np.nan)]).ravel()
        marker = "_" if len(table.columns) == 1 else "none"
        axes.plot(x, y, color=key.colour, alpha=0.55, linewidth=0.45, marker=marker, markersize=9)
    look = key.styled(markersize=3.2, markevery=len(mean) // 16 + 1, zorder=3)
    axes.plot(style.years(mean["month"]), mean["value"], **look)
