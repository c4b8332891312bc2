"""Δ in each variant of the prompt, the differences between variants, and named contrasts."""

from dataclasses import replace

import pandas as pd

from analysis.inference.contrasts import differs
from analysis.inference.gap import POOLED
from analysis.inference.welch import ALPHA
from harness.report import statements
from harness.report.diagnostics import placebo
from harness.report.diagnostics.parts import Diagnostic, gap_panel, overall
from harness.report.document import Block, Bullets, Figure
from harness.report.panels import Line, line_limits, lines_with_intervals
from harness.report.prose import estimate, left_out, listed_months, sentences
from harness.report.view import INTERVAL, View, pooled
from harness.results.diagnostics import GAP, MEAN
from harness.results.gap_notes import missing_contrasts
from harness.study.contrasts import is_of_personas

TITLE = "Contrasts"
MAX_SERIES = 12
_SERIES = ["contrast", "high", "low", "variant"]


def section(view: View) -> Diagnostic | None:
    """For a study with several variants, or with contrasts of its own."""
    study, planned = view.study, view.diagnostics.planned
    has_own = not study.factor and any(is_of_personas(study, c) for c in study.contrasts.values())
    if not (has_own or any(each.variants for each in planned)):
        return None
    contrasts = view.diagnostics.contrasts
    missing, placebos = list(missing_contrasts(view.diagnostics)), placebo.result(view)
    finding = sentences(placebos.finding if placebos else "", *missing)
    if contrasts.empty:
        return Diagnostic(TITLE, [finding or "No contrast has answers in all its cells."], finding)
    series = {_label(view, own): own for _, own in pooled(contrasts).groupby(_SERIES, sort=False)}
    said: list[str | tuple[str, str]] = [
        (f"{label}.", _sentence(view, own))
        for label, own in series.items()
        if not (_reworded(view, own) or _is_effect(view, own))
    ]
    if len(said) > MAX_SERIES:
        said[MAX_SERIES:] = [f"The table has {len(said) - MAX_SERIES} more."]
    said += missing
    columns = {
        "contrast": "Contrast",
        "gap": "Gap" if view.study.gap else "Difference",
        **INTERVAL,
        "p_holm": "p",
    }
    if view.run.asked.is_calendar_year:
        columns["gap_ahead"] = "Δ ahead"
    note = "Vintage “all” is the mean over vintages. p has Holm’s correction across those rows."
    blocks: list[Block] = [
        *([Bullets(said)] if said else []),
        _figure(view, series),
        view.table("contrasts", "Contrasts by model and vintage.", contrasts, columns, note),
    ]
    if placebos:
        return Diagnostic(
            TITLE, [*placebos.blocks, *blocks], finding, placebos.lead, placebos.estimate
        )
    return Diagnostic(TITLE, blocks, finding)


def _label(view: View, own: pd.DataFrame) -> str:
    first = own.iloc[0]
    name = str(first["contrast"])
    if name not in view.study.contrasts:
        name = "Mean" if name == MEAN else "Δ" + name.removeprefix(GAP)
    return f"{name}, {first['variant']}" if len(view.variants) > 1 else name


def _reworded(view: View, own: pd.DataFrame) -> bool:
    """Whether it is Δ in or between paraphrases, which the section on wordings sums up."""
    first = own.iloc[0]
    variants = set(first["variant"].split(" − "))
    wordings = view.diagnostics.wordings.values()
    return first["contrast"] == GAP and any(variants <= set(names) for names in wordings)


def _is_effect(view: View, own: pd.DataFrame) -> bool:
    """Whether it compares arms, which the section on effects tests together."""
    name = own["contrast"].iloc[0]
    return bool(view.study.control) and name == MEAN and name not in view.study.contrasts


def _sentence(view: View, own: pd.DataFrame) -> str:
    mean, vintages = overall(own).iloc[0], own[own["vintage"] != POOLED]
    gap = f"gap, {mean['high']} less {mean['low']},"
    if not mean["low"]:
        is_named = view.words.has_personas and mean["high"] != POOLED
        gap = f"{view.words.noun} of {mean['high']}" if is_named else view.words.noun
    change = "change in the " if mean["between_variants"] else ""
    start = f"The {change}{gap} averages "
    start += estimate(mean, "gap", digits=view.digits)
    if mean["contrast"] == GAP and not mean["between_variants"]:
        return f"{start}."  # Δ has its own tests.
    if differs(own) is None:
        return f"{start}. It cannot be tested without repetitions that differ."
    found = vintages.loc[vintages["p_holm"] < ALPHA, "vintage"]
    if len(found) == len(vintages) > 1:
        return f"{start}, and differs from zero at every vintage."
    if len(found):
        return f"{start}, and differs from zero in {listed_months(found)}."
    if differs(own):
        return f"{start}. The mean differs from zero, though no single vintage does."
    return f"{start}, and {statements.unclear(mean)}."


def _figure(view: View, series: dict[str, pd.DataFrame]) -> Figure:
    looks = view.looks.of("contrast", list(series)[:MAX_SERIES])
    keys = [replace(key, line="") for key in looks.values()]
    kinds: dict[str, list[Line]] = {}
    for key in keys:
        own = series[key.label].set_index("vintage").drop(POOLED)
        is_difference = own["between_variants"].iloc[0] or " − " in own["contrast"].iloc[0]
        line = Line(key, own["gap"], (own["ci_low"], own["ci_high"]))
        kind = "Differences in gaps" if is_difference else "Gaps"
        kinds.setdefault(kind if own["low"].iloc[0] else "Differences in means", []).append(line)
    vintages = sorted({v for own in series.values() for v in own["vintage"]} - {POOLED})
    panels = [
        gap_panel(view, kind, own, vintages, line_limits(own, 0)) for kind, own in kinds.items()
    ]
    intervals = lines_with_intervals(line for own in kinds.values() for line in own)
    has_gap = view.study.gap and any("Δ" in key.label for key in keys)
    gap = f"Δ is the gap, {' less '.join(view.study.pair)}." if has_gap else ""
    note = sentences(gap, left_out(contrasts=(keys, series)))
    return Figure("contrasts", f"Contrasts by vintage{intervals}.", panels, keys, note=note)
