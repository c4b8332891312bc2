"""The Malmendier-Nagel benchmark for a run's personas."""

import math
from collections.abc import Mapping

import pandas as pd

from analysis.inference.gap import POOLED, loading
from analysis.inflation import headline
from analysis.learning import VARIANTS, learn
from analysis.methods.base import CannotForecastError
from harness.store.manifest import Manifest


def learned_headline(
    manifest: Manifest, inflation: pd.Series, vintage: str, name: str, learning: str = "birth"
) -> float:
    """The benchmark for the persona `name`, or NaN where it cannot be computed."""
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
    """`model, vintage, learning, mn_high, mn_low, mn_gap, gap, phi, variant`.

    `learning` is where experience is counted from; "birth" is the headline. A vintage without
    answers still has its benchmark, under the pooled model.
    """
    study = manifest.study
    rows = []
    if study.gap and all(name in study.persona for name in study.gap):
        for vintage in manifest.vintages:
            for learning in VARIANTS:
                high, low = (
                    learned_headline(manifest, inflation[vintage], vintage, name, learning)
                    for name in study.gap
                )
                rows.append((vintage, learning, high, low, high - low))
    numbers = ["mn_high", "mn_low", "mn_gap"]
    table = pd.DataFrame(rows, columns=["vintage", "learning", *numbers])
    table = table.astype({"vintage": str} | dict.fromkeys(numbers, float))
    llm = gaps[["model", "vintage", "gap", "variant"]].astype({"vintage": str, "gap": float})
    table = table.merge(llm, on="vintage", how="left")
    table = table.fillna({"model": POOLED, "variant": next(iter(study.variants))})
    table["phi"] = loading(table["gap"], table["mn_gap"])
    return table[["model", "vintage", "learning", *numbers, "gap", "phi", "variant"]]
