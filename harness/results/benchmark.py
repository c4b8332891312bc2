"""The Malmendier-Nagel benchmark for a run's personas."""

import math
from collections.abc import Iterable, Mapping

import pandas as pd

from analysis.inference.gap import POOLED, loading
from analysis.methods.base import CannotForecastError
from analysis.methods.learning import LEARNERS, experience_start, learn
from harness.store.manifest import Manifest
from harness.study.design import Study
from harness.study.personas import Persona
from harness.study.questions import Periods


def learned_headline(
    manifest: Manifest, question: str, inflation: pd.Series, vintage: str, name: str
) -> float:
    """The benchmark for the cohort `name`. NaN where the data cannot tell the cohorts apart."""
    if not applies(manifest, question):
        return math.nan
    cohorts = manifest.study.cohorts
    if cohorts and _why_no_gap(manifest, inflation, cohorts.names):
        return math.nan
    periods = manifest.vintages[vintage].periods[question]
    return learned_mean(manifest.study.persona[name], inflation, periods)


def applies(manifest: Manifest, question: str) -> bool:
    """It is a model of coming inflation, from one month or quarter to the next."""
    asked, record = manifest.study.questions[question], next(iter(manifest.vintages.values()))
    is_growth = asked.transform in ("log-growth", "growth") and asked.frequency != "year"
    looks_ahead = bool(asked.series) and max(asked.horizons) >= 0
    return looks_ahead and is_growth and record.periods[question].is_price_index


def has_dated_pair(study: Study) -> bool:
    """Without dates, the gap's two personas learn alike by definition."""
    pair = (study.persona.get(name) for name in study.pair)
    return any(persona and persona.career_start for persona in pair)


def _why_no_gap(manifest: Manifest, inflation: pd.Series, names: Iterable[str]) -> str:
    """Empty unless all were born before the data, when a gap would reflect their gains alone."""
    personas = (manifest.study.persona[name] for name in names)
    births = (experience_start(each.career_start, each.born, "birth") for each in personas)
    begins = inflation.index[0]
    if any(birth is None or birth.asfreq(begins.freq) > begins for birth in births):
        return ""
    return (
        f"There is no Malmendier-Nagel gap: the personas were born before the data begin in "
        f"{begins}, so the data do not show how their experience differs. Use a longer series."
    )


def learned_mean(
    persona: Persona, inflation: pd.Series, periods: Periods, learning: str = "birth"
) -> float:
    """What a person of that age would forecast, summed up as an answer is. NaN if nothing."""
    averaged = pd.PeriodIndex(periods.averaged, freq=inflation.index[-1].freq)
    steps = max(averaged[-1].ordinal - inflation.index[-1].ordinal, 1)
    try:
        path = learn(
            inflation, steps, career_start=persona.career_start, born=persona.born, variant=learning
        ).path
    except CannotForecastError:
        return math.nan
    return float(pd.concat([inflation, path]).reindex(averaged).mean(skipna=False))


def benchmark_frame(
    manifest: Manifest, question: str, inflation: Mapping[str, pd.Series], gaps: pd.DataFrame
) -> pd.DataFrame:
    """`model, vintage, learning, mn_high, mn_low, mn_gap, gap, phi, variant, note`.

    `learning` is where experience is counted from; "birth" is the headline. A vintage without
    answers still has its benchmark, under the pooled model. `note` says why there is no gap.
    """
    study = manifest.study
    rows = []
    if (
        study.gap
        and applies(manifest, question)
        and all(name in study.persona for name in study.gap)
    ):
        for vintage, record in manifest.vintages.items():
            note = _why_no_gap(manifest, inflation[vintage], study.gap)
            for learning in LEARNERS:
                high, low = (
                    learned_mean(
                        study.persona[name], inflation[vintage], record.periods[question], learning
                    )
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
