"""The report's section on the forecasts: means by vintage, and paths."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL, POOLED
from analysis.transforms import PER_YEAR
from harness.report import distributions, panels, style
from harness.report.document import Figure, Panel, Section, Table
from harness.report.panels import OUTCOME, Line
from harness.report.prose import in_words, left_out, sentences
from harness.report.view import MAX_PANELS, MAX_PERSONAS, View, in_order, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 40
MAX_SINGLE_RUNS = 30
_PUBLISHED = style.Key("Data up to the vintage", style.GREY, "o", hollow=True)


def section(view: View) -> Section:
    """A figure and a table of means, any distributions, and a figure of paths."""
    means = _many_personas(view) if len(view.personas) > MAX_PERSONAS else means_figure(view)
    asked = view.run.asked
    paths = [_paths_figure(view)] if asked.has_path or asked.follows_data else []
    blocks = [means, _means_table(view), *distributions.blocks(view), *paths]
    return Section(f"{view.words.noun.capitalize()}s", blocks)


def _caption(view: View) -> str:
    whose = " of each persona" if view.words.has_personas else ""
    return f"Mean {view.words.noun}{whose}, by vintage."


def _facets(view: View) -> list[tuple[str, str, str, str]]:
    """The title, variant, model and column of each panel of means."""
    if len(variants := view.distinct_variants) > 1:
        return [(f"Variant “{name}”", name, view.model, "headline") for name in variants]
    titles = view.measures
    if len(view.models) == 1:
        return [(title, view.variant, POOLED, column) for column, title in titles.items()]
    pooled = [(f"{t}, all models", view.variant, POOLED, column) for column, t in titles.items()]
    each = [(f"{titles['headline']}, {m}", view.variant, m, "headline") for m in view.models]
    if view.model != POOLED:
        return each
    # A page of several questions has no room for each model's panel, which the table makes up for.
    return pooled + each if view.is_alone else pooled


def means_figure(view: View) -> Figure:
    """A line for each persona across the vintages, in a panel for each variant or model."""
    facets, means = _facets(view), view.run.means
    present = in_order(view.keys, means["persona"])
    keys = {name: view.keys[name] for name in spread(present, 2 * MAX_PERSONAS)}
    vintages = sorted(means["vintage"].unique())
    outcomes, wide = view.outcomes.loc[vintages], len(vintages) > panels.FEW_VINTAGES
    drawn = []
    for title, variant, model, measure in facets[:MAX_PANELS]:
        own = view.rows(means, model, variant).set_index("vintage")
        if len(view.keys) == 1 and model != POOLED:
            # With nobody else to tell it from, the line is the model's.
            looks = dict.fromkeys(keys, view.looks.of("model", [model])[model])
        else:
            looks = keys
        lines = [Line(key, own.loc[own["persona"] == n, measure]) for n, key in looks.items()]
        drawn.append((title, measure, [Line(OUTCOME, outcomes[measure]), *lines]))

    def panel(title: str, measure: str, lines: list[Line]) -> Panel:
        # Side by side, panels share a scale. Stacked, a volatile one need not flatten the rest.
        alike = [line for _, other, some in drawn if other == measure or not wide for line in some]
        draw = partial(panels.draw_by_vintage, lines, vintages, panels.line_limits(alike))
        return Panel(draw, title, "Vintage", view.words.axis)

    scope = view.scope if view.model == POOLED else ""
    if len(view.distinct_variants) > 1:
        each = f"Each is the {view.words.headline}." if view.run.asked.series else ""
        scope = sentences(each, view.pooling)
    note = sentences(scope, left_out(personas=(keys, present), panels=(drawn, facets)))
    legend = list(dict.fromkeys(line.key for *_, lines in drawn for line in lines[1:]))
    if outcomes.notna().any(axis=None):
        legend.append(OUTCOME)
    return Figure(
        "means", _caption(view), [panel(*facet) for facet in drawn], legend, wide=wide, note=note
    )


def _many_personas(view: View) -> Figure:
    """Lines for this many would be a tangle, so each persona has a row."""
    personas, vintages = spread(view.personas, MAX_ROWS), spread(view.vintages, view.max_panels)
    means = view.means.pivot(index="persona", columns="vintage", values="headline")
    means, outcomes = means.loc[personas, vintages], view.outcomes.loc[vintages, "headline"]
    x_range = panels.limits(means.to_numpy().ravel().tolist(), outcomes)

    def panel(vintage: str) -> Panel:
        dots = [(name, view.keys[name], means[vintage][name]) for name in personas]
        draw = partial(panels.draw_dots, dots, outcomes[vintage], x_range)
        return Panel(draw, f"Vintage {in_words(vintage)}", view.words.axis)

    shown = left_out(personas=(personas, view.personas), vintages=(vintages, view.vintages))
    legend, note = [OUTCOME] if outcomes.count() else [], sentences(view.scope, shown)
    if view.run.asked.series:
        note = sentences(f"Each is the {view.words.headline}.", note)
    height = panels.dots_height(len(personas))
    return Figure("means", _caption(view), list(map(panel, vintages)), legend, height, note=note)


def _means_table(view: View) -> Table:
    frame = view.run.means.merge(view.run.errors, on=CELL, how="left")
    rank = frame["persona"].map({name: n for n, name in enumerate(view.keys)})
    frame = frame.assign(rank=rank).sort_values(["variant", "model", "vintage", "rank"])
    noun, has_outcome = view.words.noun, bool(view.run.asked.series)
    columns = {
        **{"n": "Answers", "headline": noun.capitalize(), "sd": "S.d."},
        **({"ahead": "Forecast months"} if view.run.asked.is_calendar_year else {}),
        **({"outcome": "Outcome", "error": "Error"} if has_outcome else {}),
    }
    note = f"S.d. is that of the {noun} over repetitions."
    subject = f"Mean {noun}s"
    if has_outcome:
        note += f" Error is the {noun} less the outcome."
        subject += " and their errors"
    caption = f"{subject}{view.words.in_units}."
    frame = frame.drop(columns="rank")
    return view.table("persona_means", caption, frame, columns, note, folded=True)


def _paths_figure(view: View) -> Figure:
    vintages = spread(view.vintages, view.max_panels)

    def shown(frame: pd.DataFrame) -> pd.DataFrame:
        chosen = frame["vintage"].isin(vintages) & frame["persona"].isin(view.featured)
        return frame[chosen & ~frame["observed"]]

    forecasts = view.rows(view.run.forecasts, None if view.model == POOLED else view.model)
    means, every_run = shown(view.rows(view.run.paths, view.model)), shown(forecasts)
    # Taking runs in the order of their repetitions gives each model its share.
    cells = every_run.sort_values("rep", kind="stable").groupby(["vintage", "persona", "month"])
    runs = every_run[cells.cumcount().sort_index() < MAX_SINGLE_RUNS]
    published = {vintage: view.published(vintage) for vintage in vintages}
    known = view.run.outcomes.rename(str)
    outcomes = {v: known.reindex(view.periods_asked(v)).dropna() for v in vintages}
    y_range = panels.limits(means["value"], runs["value"], *published.values(), *outcomes.values())

    def draw(vintage: str, axes: "Axes") -> None:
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
        first, last = style.years([published[vintage].index[0], view.periods_asked(vintage)[-1]])
        margin = 0.48 / PER_YEAR[view.words.period]
        axes.set_xlim(first - margin, last + margin)
        if vintages[0][:4] == vintages[-1][:4]:
            axes.set_ylim(y_range)
        style.month_axis(axes, period=view.words.period)

    note = sentences(
        view.scope,
        left_out(vintages=(vintages, view.vintages), personas=(view.featured, view.personas)),
    )
    if len(runs) < len(every_run):
        note += f" At most {MAX_SINGLE_RUNS} runs are drawn for a persona; its mean is of all."
    legend = [*(view.keys[name] for name in view.featured), _PUBLISHED]
    if any(map(len, outcomes.values())):
        legend.append(OUTCOME)
    whose = "each persona’s" if view.words.has_personas else "the"
    labels = view.words.period.capitalize(), view.words.axis
    return Figure(
        "paths",
        f"{view.words.period.capitalize()}ly paths: {whose} mean in bold, its single runs faint.",
        [Panel(partial(draw, v), f"Vintage {in_words(v)}", *labels) for v in vintages],
        legend,
        height=2.9,
        note=note.strip(),
    )


def _draw_paths(key: style.Key, mean: pd.DataFrame, runs: pd.DataFrame, axes: "Axes") -> None:
    if not runs.empty:
        table = runs.pivot(index=["model", "rep"], columns="month", values="value")
        # One line with a break after each run is much quicker to draw than a line for each.
        x = np.tile(np.append(style.years(table.columns), np.nan), len(table))
        y = np.column_stack([table.to_numpy(), np.full(len(table), np.nan)]).ravel()
        marker = "_" if len(table.columns) == 1 else "none"
        axes.plot(x, y, color=key.colour, alpha=0.55, linewidth=0.45, marker=marker, markersize=9)
    look = key.styled(markersize=3.2, markevery=len(mean) // 16 + 1, zorder=3)
    axes.plot(style.years(mean["month"]), mean["value"], **look)
