"""Δ in each variant of the prompt, the differences between variants, and named contrasts."""

from collections.abc import Iterator

import pandas as pd

from analysis.gap import POOLED
from analysis.welch import ALPHA
from harness.diagnostics import GAP, Diagnostics
from harness.report import style
from harness.report.diagnostics.parts import (
    INTERVAL,
    estimate,
    interval_panel,
    listed,
    pooled,
    pooled_note,
    rows,
    table,
)
from harness.report.document import Block, Bullets, Figure, Section

TITLE = "Contrasts"
MAX_SENTENCES = 12
_PLACEBOS = ("keywords-only", "experience-only")
_SERIES = ["contrast", "high", "low", "variant"]


def section(diagnostics: Diagnostics) -> Section | None:
    if len(diagnostics.variants) < 2 and not diagnostics.run.study.contrasts:
        return None
    contrasts = diagnostics.contrasts
    if contrasts.empty:
        return Section(TITLE, ["No contrast has answers in all of its cells."])
    several = len(diagnostics.variants) > 1
    series = {
        _label(own, several): own for _, own in pooled(contrasts).groupby(_SERIES, sort=False)
    }
    sentences = [_sentence(label, own) for label, own in series.items()]
    if len(sentences) > MAX_SENTENCES:
        sentences[MAX_SENTENCES:] = [f"The table has {len(series) - MAX_SENTENCES} more."]
    if missing := diagnostics.run.study.contrasts.keys() - set(contrasts["contrast"]):
        sentences.append(f"Cannot tell for {listed(sorted(missing))}: a cell has no answers.")
    columns = {
        **{"contrast": "Contrast", "variant": "Variant", "model": "Model", "vintage": "Vintage"},
        **{"gap": "Gap", **INTERVAL, "p_holm": "p", "gap_ahead": "Forecast months"},
    }
    note = (
        "Vintage “all” is the mean over vintages. p has Holm's correction across the vintages and "
        f"their mean.{pooled_note(contrasts)}"
    )
    blocks: list[Block] = [
        *_placebo(diagnostics),
        Bullets(sentences),
        _figure(dict(list(series.items())[:MAX_SENTENCES])),
        table("contrasts", "Contrasts by model and vintage.", contrasts, columns, note),
    ]
    return Section(TITLE, blocks)


def differs(own: pd.DataFrame) -> bool | None:
    """Whether one contrast differs from zero anywhere. None if nothing could be tested."""
    return None if own["p_holm"].isna().all() else bool((own["p_holm"] < ALPHA).any())


def overall(own: pd.DataFrame) -> pd.Series:
    return rows(own[own["vintage"] == POOLED])[0]


def _label(own: pd.DataFrame, several: bool) -> str:
    first = own.iloc[0]
    name = (
        "Δ" + first["contrast"][len(GAP) :]
        if first["contrast"].split()[0] == GAP
        else first["contrast"]
    )
    return f"{name}, {first['variant']}" if several else str(name)


def _sentence(label: str, own: pd.DataFrame) -> str:
    mean, vintages = overall(own), own[own["vintage"] != POOLED]
    start = f"{label} ({mean['high']} less {mean['low']}) averages {estimate(mean, 'gap')}"
    if differs(own) is None:
        return f"{start}. It cannot be tested without repetitions that vary."
    found = vintages.loc[vintages["p_holm"] < ALPHA, "vintage"]
    if len(found):
        where = "every vintage" if len(found) == len(vintages) > 1 else listed(found)
        return f"{start}, and differs from zero at {where}."
    if differs(own):
        return f"{start}. The mean differs from zero, though no single vintage does."
    return f"{start}, and is within noise of zero after Holm's correction."


def _placebo(diagnostics: Diagnostics) -> Iterator[str]:
    """The reading of the two built-in placebo personas, where both are set against the same one."""
    contrasts = pooled(diagnostics.contrasts)
    low = (diagnostics.run.study.gap or ("", ""))[1]
    level = contrasts[(contrasts["variant"] == diagnostics.variants[0]) & (contrasts["low"] == low)]
    keywords, experience = (differs(level[level["high"] == name]) for name in _PLACEBOS)
    if keywords is None or experience is None:
        return
    yield {
        (True, True): "Both the keywords and the experience move the forecast on their own.",
        (True, False): "The keywords move the forecast without the experience, and the experience "
        "shows no effect without them. That points to priming or persona-specific leakage.",
        (False, True): "The experience moves the forecast without the keywords, and the keywords "
        "show no effect alone. That points to the biography rather than its words.",
        (False, False): "Neither the keywords nor the experience shows an effect on its own.",
    }[keywords, experience] + (
        " A placebo cannot rule out that the model recognises the 1970s from their description."
    )


def _figure(series: dict[str, pd.DataFrame]) -> Figure:
    looks = style.series_keys(series)
    keys = {label: style.Key(label, key.colour, key.marker, "") for label, key in looks.items()}
    kinds: dict[str, list[tuple[style.Key, pd.DataFrame]]] = {}
    for label, own in series.items():
        is_difference = own["between_variants"].iloc[0] or " − " in own["contrast"].iloc[0]
        kinds.setdefault("Differences in gaps" if is_difference else "Gaps", []).append(
            (keys[label], own)
        )
    panels = [interval_panel(title, own, "Percentage points") for title, own in kinds.items()]
    caption = "Contrasts by vintage, with 95% intervals."
    return Figure("contrasts", caption, panels, list(keys.values()))
