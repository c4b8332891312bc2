"""Answers given as quantiles or as probabilities over bins, drawn as distributions."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from harness.report import style
from harness.report.document import Block, Figure, Panel
from harness.report.panels import OUTCOME
from harness.report.prose import in_words, left_out, listed, sentences
from harness.report.view import View, spread
from harness.results.distributions import mean_distributions

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def blocks(view: View) -> list[Block]:
    """A figure and a table. Other answers have neither."""
    if view.run.asked.answer not in ("bins", "quantiles"):
        return []
    table = mean_distributions(view.run)
    own = view.rows(table, view.model)
    own = own[own["persona"].isin(view.featured)]
    columns = {"period": "Period"} if view.run.asked.series else {}
    if view.run.asked.answer == "bins":
        figure, caption = _bins(view, own), "The mean probability of each bin."
        columns |= {"low": "From", "high": "To below", "value": "Probability"}
        digits = {"value": 3}
    else:
        figure, caption = _quantiles(view, own), f"The mean quantiles{view.words.in_units}."
        columns |= {"level": "Quantile", "value": "Value"}
        digits = {"level": 3}
    numbers = view.table("distributions", caption, table, columns, digits=digits, folded=True)
    return [figure, numbers]


def _figure(
    view: View, caption: str, panels: list[Panel], shown: pd.DataFrame, more: str
) -> Figure:
    has_outcome = shown["period"].isin(view.run.outcomes.dropna().index.astype(str)).any()
    legend = [view.keys[name] for name in view.featured]
    if has_outcome:
        legend.append(OUTCOME)
    note = sentences(view.scope, more, left_out(personas=(view.featured, view.personas)))
    return Figure("distributions", caption, panels, legend, note=note)


def _bins(view: View, means: pd.DataFrame) -> Figure:
    groups = dict(list(means.groupby(["vintage", "period"])))
    shown, edges = spread(list(groups), view.max_panels), view.run.asked.bins
    outcomes = view.run.outcomes.rename(str)

    def draw(own: pd.DataFrame, axes: "Axes") -> None:
        for name, rows in own.groupby("persona"):
            axes.plot(rows["part"], 100 * rows["value"], **view.keys[str(name)].style)
        outcome = outcomes.get(own["period"].iloc[0], np.nan)
        if not np.isnan(outcome):
            axes.axvline(_place(outcome, edges), **OUTCOME.style)
        step = -(-len(edges) // 10)
        labels = [f"{edge:g}".replace("-", "−") for edge in edges]
        axes.set_xticks(np.arange(0, len(edges), step) + 0.5, labels[::step])
        axes.set(xlim=(-0.5, len(edges) + 0.5), ylim=(0, 108 * means["value"].max()))

    def title(vintage: str, period: str) -> str:
        if period:
            return f"Vintage {in_words(vintage)}, for {in_words(period)}"
        return f"Vintage {in_words(vintage)}"

    panels = [
        Panel(
            partial(draw, groups[vintage, period]),
            title(str(vintage), str(period)),
            view.words.axis,
            "Probability, percent",
        )
        for vintage, period in shown
    ]
    caption = "The mean probability of each bin. The first and the last bin are open-ended."
    drawn = pd.concat([groups[key] for key in shown])
    return _figure(view, caption, panels, drawn, left_out(distributions=(shown, groups)))


def _place(value: float, edges: Sequence[float]) -> float:
    """On an axis that gives every bin the same width. An open bin has its values at its middle."""
    return float(np.interp(value, edges, np.arange(len(edges)) + 0.5, left=0, right=len(edges)))


def _quantiles(view: View, means: pd.DataFrame) -> Figure:
    vintages, outcomes = spread(view.vintages, view.max_panels), view.run.outcomes.rename(str)
    width = 0.6 / len(view.featured)

    def draw(vintage: str, axes: "Axes") -> None:
        own, periods = means[means["vintage"] == vintage], view.periods_asked(vintage) or [""]
        places = np.arange(len(periods))
        for name, rows in own.groupby("persona"):
            x = places + width * (view.featured.index(str(name)) + 0.5) - 0.3
            _draw_ranges(view.keys[str(name)], x, rows.pivot(index="level", columns="period"), axes)
        known = outcomes.reindex(periods).to_numpy()
        axes.hlines(known, places - 0.4, places + 0.4, OUTCOME.colour, "dashed", linewidth=1.1)
        step = -(-len(periods) // 5)
        axes.set_xticks(places[::step], periods[::step])
        axes.set_xlim(-0.6, len(periods) - 0.4)

    labels = "Period asked" if view.run.asked.series else "", view.words.axis
    panels = [Panel(partial(draw, v), f"Vintage {in_words(v)}", *labels) for v in vintages]
    levels = listed((f"{100 * level:g}%" for level in sorted(set(means["level"]))), 12)
    caption = f"The mean quantiles at {levels}. Bars thicken toward the median, which is marked."
    drawn = means[means["vintage"].isin(vintages)]
    return _figure(view, caption, panels, drawn, left_out(vintages=(vintages, view.vintages)))


def _draw_ranges(key: style.Key, x: np.ndarray, table: pd.DataFrame, axes: "Axes") -> None:
    """`table` has a row for each quantile, and a column of `value` for each period."""
    levels, values = table.index.to_numpy(float), table["value"].to_numpy()
    for ends, (low, high) in zip(pairwise(levels), pairwise(values), strict=True):
        thickness = 1 + 10 * min(ends[0], 1 - ends[1], 0.3)
        axes.vlines(x, low, high, color=key.colour, linewidth=thickness, alpha=0.6)
    medians = [np.interp(0.5, levels, column) for column in values.T]
    axes.plot(x, medians, **key.styled(linestyle="none"))
