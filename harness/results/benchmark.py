"""The Malmendier-Nagel benchmark for a run's personas."""

import math
from collections.abc import Iterable, Mapping

import pandas as pd

from analysis.inference.gap import POOLED, loading
from analysis.inflation import headline
from analysis.methods.base import CannotForecastError
from analysis.methods.learning import LEARNERS, experience_start, learn
from harness.store.manifest import Manifest


def learned_headline(manifest: Manifest, inflation: pd.Series, vintage: str, name: str) -> float:
    """The benchmark for the cohort `name`. NaN where the data cannot tell the cohorts apart."""
    cohorts = manifest.study.cohorts
    if cohorts and _why_no_gap(manifest, inflation, cohorts.names):
        return math.nan
    return _headline(manifest, inflation, vintage, name, "birth")


def _why_no_gap(manifest: Manifest, inflation: pd.Series, names: Iterable[str]) -> str:
    """Empty unless all were born before the data, when a gap would reflect their gains alone."""
    personas = (manifest.study.persona[name] for name in names)
    births = (experience_start(each.career_start, each.born, "birth") for each in personas)
    begins = inflation.index[0]
    if any(birth is None or birth > begins.asfreq("M") for birth in births):
        return ""
    return (
        f"There is no Malmendier-Nagel gap: the personas were born before the data begin in "
        f"{begins}, so the data do not show how their experience differs. Use a longer series."
    )


def _headline(
    manifest: Manifest, inflation: pd.Series, vintage: str, name: str, learning: str
) -> float:
    persona = manifest.study.persona[name]
    try:
        path = learn(
            inflation,
            len(manifest.vintages[vintage].forecast_months),
            career_start=persona.career_start,
            born=persona.born,
            variant=learning,
        ).path
        return headline(inflation, path, vintage, manifest.study.horizon)
    except CannotForecastError:
        return math.nan


def benchmark_frame(
    manifest: Manifest, inflation: Mapping[str, pd.Series], gaps: pd.DataFrame
) -> pd.DataFrame:
    """`model, vintage, learning, mn_high, mn_low, mn_gap, gap, phi, variant, note`.

    `learning` is where experience is counted from; "birth" is the headline. A vintage without
    answers still has its benchmark, under the pooled model. `note` says why there is no gap.
    """
    study = manifest.study
    rows = []
    if study.gap and all(name in study.persona for name in study.gap):
        for vintage in manifest.vintages:
            note = _why_no_gap(manifest, inflation[vintage], study.gap)
            for learning in LEARNERS:
                high, low = (
                    _headline(manifest, inflation[vintage], vintage, name, learning)
                    for name in study.gap
                )
                rows.append((vintage, learning, high, low, math.nan if note else high - low, note))
    numbers = ["mn_high", "mn_low", "mn_gap"]
    table = pd.DataFrame(rows, columns=["vintage", "learning", *numbers, "note"])
    table = table.astype({"vintage": str} | dict.fromkeys(numbers, float))
    llm = gaps[["model", "vintage", "gap", "variant"]].astype({"vintage": str, "gap": float})
    table = table.merge(llm, on="vintage", how="left")
    table = table.fillna({"model": POOLED, "variant": next(iter(study.variants))})
    table["phi"] = loading(table["gap"], table["mn_gap"])
    return table[["model", "vintage", "learning", *numbers, "gap", "phi", "variant", "note"]]
