"""Simulated economies and responders with planted truth. Nothing here is a finding."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from analysis.inference.leakage import surprises
from analysis.methods.arma.model import Arma
from analysis.methods.base import Forecast

PAIR = ("experienced", "young")
PAPER_VINTAGES = ("2021-01", "2021-04", "2021-07", "2021-10")
YEARLY_VINTAGES = tuple(f"{year}-01" for year in range(2010, 2020))
ECONOMY = Arma(0.47, (0.87,), -0.46, variance=7.0)
MONTHS = pd.period_range("2005-01", "2023-12", freq="M")


@dataclass(frozen=True)
class Responder:
    """Forecast = benchmark + experience effect + leakage × surprise + noise."""

    gap: float = 0.0
    """What lived experience adds. It grows with the horizon, as belief in persistence would."""
    common: float = 0.0
    specific: float = 0.0
    """Leakage that only the 1970s keywords set off."""

    def path(self, rng, persona, benchmark, outcome, *, dated=True, reps=1):
        steps = len(benchmark)
        lived = persona in ("experienced", "experience-only")
        keywords = persona in ("experienced", "keywords-only")
        leakage = dated * (self.common + keywords * self.specific)
        mean = benchmark + lived * self.gap * np.linspace(0.5, 1.5, steps)
        level = rng.normal(0, 0.25 if lived else 0.12, (reps, 1))
        return mean + leakage * (outcome - benchmark) + level + rng.normal(0, 0.3, (reps, steps))

    def recall(self, rng, benchmark, outcome, reps=1):
        memory = Responder(common=0.8 if self.common or self.specific else 0.0)
        return memory.path(rng, "neutral", benchmark, outcome, reps=reps)


CASES = {
    "no gap": Responder(),
    "true gap": Responder(gap=0.6),
    "common leakage": Responder(common=0.4),
    "persona-specific leakage": Responder(specific=0.4),
}


def economy(rng, vintages, horizon=None, drift=0.0):
    """The surprises of an ARMA economy. `drift` is added to every outcome, unforeseen."""
    loadings = replace(ECONOMY, intercept=0.0).error_loadings(len(MONTHS))
    inflation = ECONOMY.mean + loadings @ rng.standard_normal(len(MONTHS))
    benchmarks = {}
    for vintage in vintages:
        known = MONTHS.get_loc(vintage)
        steps = horizon or 13 - int(vintage[5:])
        path = pd.Series(ECONOMY.forecast(inflation[:known], steps), MONTHS[known : known + steps])
        errors = loadings[:steps, :steps]
        benchmarks[vintage] = Forecast(path, error_covariance=pd.DataFrame(errors @ errors.T))
    return surprises(benchmarks, pd.Series(inflation + drift, MONTHS))


def forecasts(rng, responder, facts, personas=PAIR, variants=("base",), models=("m",), reps=5):
    """A row for each forecast month. Variant "blind" hides the dates; "recall" asks outright."""
    parts = []
    for vintage, own in facts.groupby("vintage"):
        benchmark, outcome = own[["benchmark", "outcome"]].to_numpy().T
        months = own["month"].tolist()
        for model, persona, variant in product(models, personas, variants):
            if variant == "recall":
                paths = responder.recall(rng, benchmark, outcome, reps)
            else:
                dated = variant != "blind"
                paths = responder.path(rng, persona, benchmark, outcome, dated=dated, reps=reps)
            for rep, path in enumerate(paths, start=1):
                cell = (model, persona, vintage, variant, rep)
                parts += [(*cell, month, value) for month, value in zip(months, path, strict=True)]
    return pd.DataFrame(parts, columns=[*CELL, "rep", "month", "value"])


def paths(rng, gap, sd=0.2, variants=1, reps=5):
    """Forecasts to December at the paper's vintages, with `gap(vintage, horizon)` as the truth."""
    steps = [(v, h) for v in PAPER_VINTAGES for h in range(1, 14 - int(v[5:]))]
    truth = pd.DataFrame(
        [(v, h, gap(PAPER_VINTAGES.index(v), h)) for v, h in steps], columns=["vintage", "h", "gap"]
    )
    table = answers(rng, sd=sd, reps=reps, vintages=PAPER_VINTAGES, variants=variants).merge(truth)
    return table.assign(value=table["ahead"] + is_high(table) * table["gap"])


def calendar_answers(paths):
    """Published months are zero for both personas."""
    means = paths.groupby([*CELL, "rep"])["value"].agg(ahead="mean", headline="sum").reset_index()
    return means.assign(headline=means["headline"] / 12)


def answers_of(forecasts):
    ahead = forecasts.groupby([*CELL, "rep"])["value"].mean().rename("ahead").reset_index()
    return ahead.assign(headline=ahead["ahead"])


def answers(
    rng, mean=0.0, sd=1.0, reps=5, models=("m",), personas=PAIR, vintages=("2021-01",), variants=1
):
    """Normal answers. `mean` and `sd` may be functions of the table; `variants` may be a count.

    A function that works within variants sees many variants as so many independent experiments.
    """
    if isinstance(variants, int):
        variants = [f"v{n}" for n in range(variants)]
    levels = [models, personas, vintages, variants, range(1, reps + 1)]
    table = pd.MultiIndex.from_product(levels, names=[*CELL, "rep"]).to_frame(index=False)
    mean, sd = (value(table) if callable(value) else value for value in (mean, sd))
    values = mean + sd * rng.standard_normal(len(table))
    return table.assign(headline=values, ahead=values)


def is_high(table):
    return table["persona"] == PAIR[0]


def month_names(count):
    return [f"{1000 + n // 12}-{n % 12 + 1:02d}" for n in range(count)]


def covered(table, truth):
    return ((table["ci_low"] <= truth) & (truth <= table["ci_high"])).mean()
