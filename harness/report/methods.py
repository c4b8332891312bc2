"""The report's section on the statistical methods, run on the data that the personas saw."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.methods import DEFAULT_METHODS
from analysis.methods.base import CannotForecastError
from analysis.methods.learning import learn
from harness.compare import Comparison, compare_history
from harness.data import DEFAULT_STATE
from harness.report import style
from harness.report.document import Block, Figure, Panel, Section, Table
from harness.report.panels import OUTCOME, dots_height, draw_dots, limits
from harness.report.prose import in_words, left_out, listed_months, sentences
from harness.report.view import View, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_VINTAGES = 4
# The learning benchmark depends on the persona, and has its place beside Δ.
METHODS = tuple(name for name in DEFAULT_METHODS if name != "mn")
GREAT_INFLATION = ("1973-01", "1980-12")
_GUIDE = (
    "The baseline, arma, is an ARMA(1,1) on the long history. Two methods add its errors of the "
    "1970s (ic, robust-ic), and similarity estimates it on those years alone: an episode picked "
    "with hindsight. The kernel method weights past months by how alike their state was; ms-ar and "
    "tvp-ar let the parameters change; last-year repeats the mean of the last twelve months. The "
    "models were given only what their prompt showed."
)
_METHOD = style.Key("Statistical method", style.GREY, "D", line="")
_DOUBTFUL = style.Key("Method, with a doubt noted below", style.GREY, "D", line="", hollow=True)


def section(view: View) -> Section | None:
    """The personas beside the methods, and the weight that each method gives to the past.

    These are the paper's methods for the paper's question. Others have the scoreboard.
    """
    asked = view.run.asked
    if not asked.follows_data:
        return None
    comparisons = {
        vintage: compare_history(view.run.history(vintage), vintage, asked.months, METHODS)
        for vintage in spread(view.vintages, MAX_VINTAGES)
    }
    rows = []
    for vintage, found in comparisons.items():
        notes = {**found.not_run, **{name: " ".join(flags) for name, flags in found.flags.items()}}
        means = found.means
        rows += [(vintage, name, means.get(name, np.nan), notes.get(name)) for name in METHODS]
    frame = pd.DataFrame(rows, columns=["vintage", "method", "headline", "note"])
    blocks: list[Block] = [
        _GUIDE,
        _figure(view, frame),
        _table(view, frame),
        *_weights(view, next(iter(comparisons.values()))),
    ]
    return Section("Beside the statistical methods", blocks)


def _state(view: View) -> str:
    data = view.study.data
    if data.state.upper() == DEFAULT_STATE.upper():
        return f"The kernel’s state is the growth of the oil price ({DEFAULT_STATE})."
    labels = [c.label for c in data.columns if c.label and c.series.upper() == data.state.upper()]
    name = f"“{labels[0]}” ({data.state})" if labels else data.state
    return f"The kernel’s state here comes from {name}, where the paper’s is the oil price."


def _figure(view: View, frame: pd.DataFrame) -> Figure:
    vintages = list(frame["vintage"].unique())
    ran = frame.dropna(subset="headline")
    methods = [name for name in METHODS if name in set(ran["method"])]
    means = view.means
    means = means[means["vintage"].isin(vintages) & means["persona"].isin(view.featured)]
    outcomes = view.outcomes.loc[vintages, "headline"]
    x_range = limits(ran["headline"], means["headline"], outcomes)

    def panel(vintage: str) -> Panel:
        personas = means[means["vintage"] == vintage].set_index("persona")["headline"]
        own = ran[ran["vintage"] == vintage].set_index("method").reindex(methods)
        dots = [(view.keys[n].label, view.keys[n], personas.get(n, np.nan)) for n in view.featured]
        keys = [_METHOD if sound else _DOUBTFUL for sound in own["note"].isna()]
        dots += zip(methods, keys, own["headline"], strict=True)
        draw = partial(draw_dots, dots, outcomes[vintage], x_range)
        return Panel(draw, f"Vintage {in_words(vintage)}", view.words.axis)

    legend = {_METHOD: len(ran), _DOUBTFUL: ran["note"].count(), OUTCOME: outcomes.count()}
    return Figure(
        "methods",
        "Personas beside statistical methods, each estimated on the vintage that the personas saw.",
        [panel(vintage) for vintage in vintages],
        [key for key, count in legend.items() if count],
        height=dots_height(len(view.featured) + len(methods)),
        note=sentences(
            f"Each is the {view.words.headline}.",
            _notes(frame),
            _state(view) if "kernel" in methods else "",
            view.scope,
            left_out(vintages=(vintages, view.vintages), personas=(view.featured, view.personas)),
        ),
    )


def _notes(frame: pd.DataFrame) -> str:
    noted = frame.dropna(subset="note").assign(ran=lambda rows: rows["headline"].notna())
    said = []
    for (method, ran, note), rows in noted.groupby(["method", "ran", "note"], sort=False):
        everywhere = len(rows) == frame["vintage"].nunique()
        where = "" if everywhere else f" in {listed_months(rows['vintage'])}"
        said.append(f"{method} {'is in doubt' if ran else 'was not run'}{where}: {note}")
    return " ".join(said)


def _table(view: View, frame: pd.DataFrame) -> Table:
    wide = frame.pivot(index="method", columns="vintage", values="headline").reindex(METHODS)
    notes = frame.dropna(subset="note")
    texts = (notes["vintage"] + ": " + notes["note"].astype(str)).groupby(notes["method"])
    columns = {"method": "Method"} | {vintage: vintage for vintage in wide.columns}
    table = wide.assign(notes=texts.agg(" ".join)).reset_index().rename_axis(columns=None)
    caption = f"The methods’ forecasts by vintage: {view.words.headline}, in percent."
    return Table("methods", caption, table, columns, note=_notes(frame), folded=True)


def _weights(view: View, comparison: Comparison) -> Iterator[Block]:
    given = comparison.weights
    weights = {
        style.Key(name.capitalize(), style.GREY): given[name]
        for name in ("similarity", "kernel")
        if name in given
    }
    dated = [name for name in view.featured if view.run.personas[name].career_start]
    pair = [name for name in dated if name in (view.study.gap or ())]
    for name in pair or spread(dated, 2):
        persona = view.run.personas[name]
        with suppress(CannotForecastError):
            learned = learn(
                comparison.history.inflation,
                1,
                career_start=persona.career_start,
                born=persona.born,
            )
            if learned.weights is not None:
                key = style.Key(f"Malmendier-Nagel, {name}", view.keys[name].colour)
                weights[key] = learned.weights.reindex(given.index, fill_value=0.0)
    if not weights:
        return
    yield Figure(
        "weights",
        f"The weight given to each past month, at the vintage of {in_words(comparison.vintage)}.",
        [
            Panel(partial(_draw_weights, key, values), key.label, "Past month", "Weight, percent")
            for key, values in weights.items()
        ],
        [style.Key("1973 to 1980", style.LIGHT, line="")] if _covers_era(given.index) else [],
        height=1.9,
        note=sentences(
            "These methods fit nearly the same equation, and differ in which months count. Each "
            "panel’s weights sum to 100, on a scale of its own. Experience is counted from birth.",
            _state(view) if "kernel" in given else "",
        ),
    )
    yield _decades({key.label: values for key, values in weights.items()})


def _covers_era(months: pd.Index) -> bool:
    return str(months[0]) <= GREAT_INFLATION[1]


def _era_share(weights: pd.Series) -> float:
    first, last = GREAT_INFLATION
    return float(weights[(weights.index >= first) & (weights.index <= last)].sum())


def _draw_weights(key: style.Key, weights: pd.Series, axes: Axes) -> None:
    x = style.years(weights.index)
    if _covers_era(weights.index):
        start, end = style.years(GREAT_INFLATION)
        axes.axvspan(start, end + 1 / 12, ymax=0.82, color=style.LIGHT, linewidth=0)
        share = f"1973 to 1980: {_era_share(weights):.0%} of the weight"
        axes.text(0.02, 1, share, transform=axes.transAxes, va="top", size=8)
    axes.fill_between(x, 100 * weights, color=key.colour, linewidth=0.4)
    axes.set(xlim=(x[0], x[-1] + 0.5), ylim=(0, 130 * weights.max()))
    style.month_axis(axes)


def _decades(weights: Mapping[str, pd.Series]) -> Table:
    table = 100 * pd.DataFrame(weights)
    decades = [f"{str(month)[:3]}0s" for month in table.index]
    shares = table.groupby(np.array(decades)).sum().rename_axis("Decade").reset_index()
    return Table("weights", "Those weights by decade, in percent.", shares, digits=1, folded=True)
