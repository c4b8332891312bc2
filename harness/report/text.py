"""The report's section on what the reasoning says."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.gap import POOLED
from analysis.text.indicators import MENTIONS, NET_INDICATORS, VADER
from harness.indicators import TextIndicators, text_indicators
from harness.report import style
from harness.report.cells import number
from harness.report.document import Block, Bullets, Figure, Panel, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from harness.run import Run

TITLE = "What the reasoning says"
MAX_PERSONAS = 6
MAX_PANELS = 10
_MAX_MARKED_VINTAGES = 8

_ERA = MENTIONS + "1970s"
_TITLES = {
    "net_sentiment": "Net sentiment",
    "net_uncertainty": "Net uncertainty",
    "net_temporal": "Net temporal orientation",
    _ERA: "References to the 1970s",
    VADER: "VADER score",
}
_PAPER_PAIR = ("experienced", "young")
_PAPER_VINTAGES = ["2021-01", "2021-04", "2021-07", "2021-10"]
# Stevanovic (2026), as its text gives them: experienced, young.
_PAPER = {
    "net_sentiment": ("−2.8 in January to +4.7 in July", "−10 to −4"),
    "net_uncertainty": ("16 to 17", "about 22 in April and July"),
    "net_temporal": ("+19 falling to +14", "20 to 23"),
    _ERA: ("2 to 3 times the young persona's", None),
}
_INTERVAL = {"ci_low": "95% from", "ci_high": "to"}


def section(run: Run, indicators: TextIndicators | None = None) -> Section:
    """Pass `indicators` if they are already computed."""
    text = indicators or text_indicators(run)
    if text.cells.empty:
        return Section(TITLE, ["No answer has any reasoning to score."])
    variants = list(text.cells["variant"].unique())
    variant = next((name for name in run.study.variants if name in variants), variants[0])
    cells = text.cells[text.cells["variant"] == variant]
    pooled = cells[cells["model"] == POOLED]

    blocks: list[Block] = [_introduction(text, variant if len(variants) > 1 else None)]
    if run.study.gap and text.gaps is not None:
        gaps = text.gaps[(text.gaps["variant"] == variant) & (text.gaps["model"] == POOLED)]
        if not gaps.empty:
            blocks.append(Bullets(list(_findings(gaps, *run.study.gap))))
    if not pooled.empty:
        blocks.append(_figure(run, pooled, text.names))
    return Section(TITLE, [*blocks, *_beside_the_paper(pooled), *_tables(text, len(variants) > 1)])


def _title(indicator: str) -> str:
    return _TITLES.get(indicator) or f"Mentions of {indicator.removeprefix(MENTIONS)}"


def _defined(indicator: str) -> str:
    sides = NET_INDICATORS.get(indicator)
    return _title(indicator) + (f" ({sides[0]} less {sides[1]})" if sides else "")


def _digits(indicator: str) -> int:
    return 2 if indicator == VADER else 1


def _introduction(text: TextIndicators, variant: str | None) -> str:
    words = text.answers["words"]
    scored = words[words > 0]
    said = (
        f"Phrases from word lists are counted per thousand words, in {len(scored):,} "
        f"{'answer' if len(scored) == 1 else 'answers'} of {scored.mean():,.0f} words on average. "
        "A negated phrase, such as “not transitory”, counts for the opposite side. VADER is a "
        "general score of tone from −1 to 1, averaged over sentences; it does not measure "
        "hawkishness."
    )
    if silent := len(words) - len(scored):
        said += f" Answers left out for having no reasoning: {silent:,}."
    if variant:
        said += f" The findings and the figure are for the variant “{variant}”."
    return said


def _findings(gaps: pd.DataFrame, high: str, low: str) -> Iterator[str]:
    for indicator, rows in gaps.groupby("indicator", sort=False):
        name, total = str(indicator), len(rows)
        gap = rows["gap"].round(9)
        higher, lower = int((gap > 0).sum()), int((gap < 0).sum())
        if not higher and not lower:
            yield f"{_defined(name)}: the same for {high} and {low}."
            continue
        direction, count = ("higher", higher) if higher >= lower else ("lower", lower)
        where = f" at {count} of {total} vintages" if total > 1 else ""
        size = _range(gap, _digits(name), signed=True)
        yield (
            f"{_defined(name)}: {direction} for {high} than for {low}{where}, "
            f"with a difference of {size}. {_evidence(rows)}"
        )


def _evidence(gaps: pd.DataFrame) -> str:
    tested = int(gaps["ci_low"].notna().sum())
    if not tested:
        return "There are too few repetitions for an interval."
    above, below = int((gaps["ci_low"] > 0).sum()), int((gaps["ci_high"] < 0).sum())
    if len(gaps) == 1:
        return f"The 95% interval {'excludes' if above or below else 'includes'} zero."
    sides = [f"{side} zero at {n}" for side, n in (("above", above), ("below", below)) if n]
    if not sides:
        return "Every 95% interval includes zero."
    return f"The 95% interval lies {' and '.join(sides)} of {tested}."


def _range(values: pd.Series, digits: int, *, signed: bool = False) -> str:
    ends = (number(value, digits, signed=signed) for value in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def _figure(run: Run, pooled: pd.DataFrame, indicators: list[str]) -> Figure:
    present = list(pooled["persona"].unique())
    looks = style.persona_keys([*run.personas, *present])
    ranked = [name for name in dict.fromkeys([*(run.study.gap or ()), *looks]) if name in present]
    keys = [key for name, key in looks.items() if name in ranked[:MAX_PERSONAS]]
    panels = [
        Panel(
            partial(_draw, pooled[pooled["indicator"] == name], keys),
            title=_title(name),
            x_label="Vintage",
            y_label="Mean over sentences" if name == VADER else "Per thousand words",
        )
        for name in indicators[:MAX_PANELS]
    ]
    note = "Intervals describe the sampling noise of these models on this prompt, and no more."
    if len(keys) < len(present) or len(panels) < len(indicators):
        note += (
            f" Shown: {len(keys)} of {len(present)} personas and {len(panels)} of "
            f"{len(indicators)} indicators. results/text_cells.csv has them all."
        )
    caption = "Text indicators by persona: means with 95% intervals, models weighted equally."
    return Figure("text_indicators", caption, panels, keys, height=2.2, note=note)


def _draw(cells: pd.DataFrame, keys: list[style.Key], axes: Axes) -> None:
    vintages = sorted(cells["vintage"].unique())
    places = style.years(vintages)
    spacing = np.diff(places).min() if len(places) > 1 else 1 / 4
    for n, key in enumerate(keys):
        rows = cells[cells["persona"] == key.label].set_index("vintage").reindex(vintages)
        if len(vintages) > _MAX_MARKED_VINTAGES:
            axes.fill_between(
                places, rows["ci_low"], rows["ci_high"], color=key.colour, alpha=0.15, linewidth=0
            )
            axes.plot(places, rows["mean"], **key.style, linewidth=1, markersize=2)
            continue
        # Personas stand a little apart, so that their intervals do not hide each other.
        x = places + (n - (len(keys) - 1) / 2) * 0.07 * spacing
        axes.vlines(x, rows["ci_low"], rows["ci_high"], color=key.colour, linewidth=0.9)
        axes.plot(x, rows["mean"], **key.style)
    axes.axhline(0, color=style.GREY, linewidth=0.6, zorder=1)
    axes.set_xlim(places[0] - spacing / 2.5, places[-1] + spacing / 2.5)
    style.month_axis(axes, vintages)


def _beside_the_paper(pooled: pd.DataFrame) -> list[Table]:
    shared = pooled[pooled["vintage"].isin(_PAPER_VINTAGES)]
    if not set(_PAPER_PAIR) <= set(shared["persona"]):
        return []
    means = shared.groupby(["indicator", "persona"])["mean"]
    rows = [
        (_title(name), persona, _range(means.get_group((name, persona)), 1), published)
        for name, figures in _PAPER.items()
        for persona, published in zip(_PAPER_PAIR, figures, strict=True)
    ]
    table = Table(
        "text_paper",
        "Text indicators beside those of Stevanovic (2026), per thousand words.",
        pd.DataFrame(rows, columns=["indicator", "persona", "this_run", "paper"]),
        {"indicator": "Indicator", "persona": "Persona", "this_run": "This run", "paper": "Paper"},
        note=(
            f"This run's lowest and highest mean over {', '.join(sorted(set(shared['vintage'])))}. "
            "The word lists are not the paper's, so compare the order of personas, not the levels."
        ),
    )
    return [table]


def _tables(text: TextIndicators, with_variant: bool) -> Iterator[Table]:
    def table(name: str, caption: str, frame: pd.DataFrame, shown: str, **more: str) -> Table:
        names = (["variant"] if with_variant and "variant" in frame else []) + shown.split()
        columns = {column: column.replace("_", " ").capitalize() for column in names} | more
        return Table(f"text_{name}", caption, frame, columns, folded=True)

    yield table(
        "cells", "Text indicators for each cell.", text.cells,
        "model indicator vintage persona n mean", **_INTERVAL,
    )  # fmt: skip
    if text.gaps is not None and not text.gaps.empty:
        caption = "Differences in text indicators between the two personas of Δ."
        yield table("gaps", caption, text.gaps, "model indicator vintage gap", **_INTERVAL)
    titles = {name: _title(name) for name in text.names[:MAX_PANELS]}
    caption = "Text indicators for each answer."
    yield table("answers", caption, text.answers, "model persona vintage rep words", **titles)
    caption = "The phrases behind the counts, and the side that each counted for."
    yield table("phrases", caption, text.phrases, "persona side phrase negated count")
    caption = "The word lists used, with the hash of their entries."
    yield table("wordlists", caption, text.wordlists, "wordlist entries built_in", sha256="SHA-256")
