"""The report's section on Δ, beside the Malmendier-Nagel gap and the paper's."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.gap import POOLED, SMALLEST_BENCHMARK_GAP
from analysis.methods.learning import LEARNERS, THETA
from harness.report import style
from harness.report.diagnostics.parts import gap_panel
from harness.report.document import Block, Figure, Notice, Section, Table
from harness.report.panels import FEW_VINTAGES, LEARNING, Line, line_limits, lines_with_intervals
from harness.report.prose import left_out, sentences, span
from harness.report.published import paper_gaps
from harness.report.view import INTERVAL, MAX_PANELS, View
from harness.results.benchmark import has_dated_pair

_PAPER = style.Key("Stevanovic (2026)", style.INK, "D", line="", hollow=True)
_PAPER_NOTE = (
    "The paper used its own prompts and models, and prints no gap for July 2021. "
    "Its gap over forecast months is its Δ, rescaled to those months."
)
_HEADINGS = ("From birth", "From career start", "Career, evenly", "From birth, quarterly")
_COUNTED_FROM = dict(zip(LEARNERS, _HEADINGS, strict=True))


def section(view: View) -> Section | None:
    """For a run that has a gap."""
    if view.run.gaps.empty:
        return None
    notes = map(Notice, view.gap_notes)
    blocks: list[Block] = [gap_figure(view), *notes, _gap_table(view), *_benchmark(view)]
    return Section("The persona gap", blocks)


def gap_figure(view: View) -> Figure:
    """Δ by vintage, with a panel for each variant and for each of the two measures."""
    gaps = view.run.gaps
    variants = [name for name in view.distinct_variants if name in set(gaps["variant"].unique())]
    measures = {"gap": "Δ, calendar year", "gap_ahead": "Gap over forecast months only"}
    if not view.run.asked.is_calendar_year:
        measures = {"gap": f"Δ, {view.words.headline}" if view.run.asked.series else "Δ"}
    facets = [(variant, measure) for variant in variants for measure in measures]
    keys = {POOLED: view.model_keys[view.models[0]]}
    if len(view.models) > 1:
        keys = view.model_keys | {POOLED: style.Key("All models", style.INK, "o")}

    panels = []
    for variant, measure in facets[: MAX_PANELS * len(measures)]:
        lines = list(_references(view, variant, measure))
        prefix = "ahead_" if measure == "gap_ahead" else ""
        for model, key in keys.items():
            own = view.rows(gaps, model, variant).set_index("vintage")
            lines.append(Line(key, own[measure], (own[f"{prefix}ci_low"], own[f"{prefix}ci_high"])))
        title = measures[measure]
        if len(view.variants) > 1:
            title += f", “{variant}”"
        panels.append((title, lines))
    every_line = [line for _, lines in panels for line in lines]
    vintages, y_range = sorted(view.run.means["vintage"].unique()), line_limits(every_line, 0)
    references = [key for key in (LEARNING, _PAPER) if any(line.key == key for line in every_line)]
    high, low = view.study.pair
    omitted = left_out(panels=(panels, facets), models=(view.model_keys, view.models))
    return Figure(
        "gap",
        f"The gap, {high} less {low}{lines_with_intervals(every_line)}.",
        [gap_panel(view, title, lines, vintages, y_range) for title, lines in panels],
        [*keys.values(), *references],
        wide=len(vintages) > FEW_VINTAGES,
        note=sentences(_PAPER_NOTE if _PAPER in references else "", omitted),
    )


def _references(view: View, variant: str, measure: str) -> Iterator[Line]:
    vintages = view.rows(view.run.gaps, variant=variant)["vintage"]
    published = paper_gaps() if view.asks_the_papers_question(variant) else {}
    for key, gaps in ((LEARNING, _mn_gaps(view)), (_PAPER, pd.Series(published, dtype=float))):
        gaps = gaps.reindex(vintages).dropna()
        if measure == "gap_ahead":
            # Published months add nothing to a gap, so this rescaling is exact.
            records = (view.run.periods(vintage) for vintage in gaps.index)
            gaps = gaps / [1 - len(r.published) / len(r.averaged) for r in records]
        if len(gaps):
            yield Line(key, gaps)


def _mn_gaps(view: View) -> pd.Series:
    if not has_dated_pair(view.study):
        return pd.Series(dtype=float)
    table = view.run.benchmark
    table = table[table["learning"] == LEARNERS[0]].drop_duplicates("vintage")
    return table.set_index("vintage")["mn_gap"].dropna()


def _gap_table(view: View) -> Table:
    gaps = view.run.gaps
    columns = {"gap": "Δ", **INTERVAL}
    if view.run.asked.is_calendar_year:
        columns["gap_ahead"] = "Δ ahead"
        columns |= {f"ahead_{name}": heading for name, heading in INTERVAL.items()}
    high, low = view.study.pair
    columns["gap_median"] = "Of medians"
    columns |= {"n_high": f"n, {style.shorten(high, 16)}", "n_low": f"n, {style.shorten(low, 16)}"}
    note = sentences(
        "Δ ahead leaves out the published months." if view.run.asked.is_calendar_year else "",
        f"Intervals are those of a t test over {view.run.unit}s."
        if view.run.respondents.meets
        else "Intervals are Welch’s or, where repetitions do not differ, rest on their number.",
        "One stray answer can move Δ, but hardly the gap of medians.",
    )
    units = ", in percentage points" if view.words.is_percent else view.words.in_units
    caption = f"The gap, {high} less {low}{units}."
    return view.table("persona_gaps", caption, gaps, columns, note)


def _benchmark(view: View) -> Iterator[Block]:
    table = view.rows(view.run.benchmark).dropna(subset="gap")
    yield from filter(None, table["note"].unique())
    if _mn_gaps(view).empty or table.empty:
        return
    birth = table[table["learning"] == LEARNERS[0]].set_index("vintage")
    frame = table.pivot(index="vintage", columns="learning", values="mn_gap")[list(LEARNERS)]
    frame = frame.join(birth[["gap", "phi"]]).reset_index().rename_axis(columns=None)
    if birth["mn_gap"].notna().any():
        phi, career = birth["phi"].dropna(), frame["career"].dropna()
        undated = [name for name in view.study.pair if not view.run.personas[name].career_start]
        careers = f"Learning from the start of their careers, they would differ by {span(career)}."
        yield sentences(
            "Two forecasters of these ages who learn from the inflation they have seen since "
            f"birth, as in Malmendier and Nagel (2016), would differ by {span(birth['mn_gap'])} "
            "points on the same data.",
            f"The ratio φ of Δ to that gap is {span(phi)}." if len(phi) else "",
            careers if len(career) else "",
            *(f"Having no dates, {name} weights the whole sample evenly." for name in undated),
            view.scope if len(phi) else "",
        )
    # On quarterly data, every learner is a quarterly one.
    shown = {k: v for k, v in _COUNTED_FROM.items() if k != f"{view.words.period}ly"}
    yield Table(
        "mn_benchmark",
        "The Malmendier-Nagel gap, by where experience is counted from.",
        frame,
        {"vintage": "Vintage", **shown, "gap": "Δ", "phi": "φ"},
        note=sentences(
            f"The gain is θ over periods of experience, with θ = {THETA}, or 1 for even weights.",
            "φ is Δ over the gap from birth, and is left out where that is under "
            f"{SMALLEST_BENCHMARK_GAP}.",
            view.scope,
        ),
        folded=True,
    )
