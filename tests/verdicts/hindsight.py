"""The verdicts on whether forecasts and recalled values follow the surprises.

Where HARNESS_DATA holds every FRED-MD vintage, forecasters that cannot leak also meet real ones.
"""

import os
from functools import cache, partial
from pathlib import Path

import numpy as np

from analysis.inference.leakage import FOLLOWS, NO_SIGN, RULED_OUT, findings, following, surprises
from analysis.methods import get_method
from harness.data import DataFolder
from tests.inference import simulate
from tests.inference.simulate import PAIR, PAPER_VINTAGES, is_high
from tests.verdicts import made
from tests.verdicts.case import Case
from tests.verdicts.made import both, noise

KINDS = ("noisy", "skewed", "persistent")
RUNS_PER_ECONOMY = 50
RUNS_FOR_AN_ERROR = 20
DATA = os.environ.get("HARNESS_DATA", "")
YEARS = range(2000, 2025)


def mean_paths(name, facts, kind, rng, runs, spread=1.0):
    """Each persona's mean over repetitions, with a true gap. Averaging leaves this noise whole."""
    rows = made.cells(name, made.run_names(runs)).query("rep == 1").reset_index(drop=True)
    errors = spread * made.spreads(kind, is_high(rows))[:, None] * noise(rng, kind, (len(rows), 12))
    paths = rows.reset_index(names="row").merge(
        facts.assign(step=facts.groupby("vintage").cumcount())
    )
    gap = is_high(paths) * (0.3 + 0.05 * paths["step"])
    return paths.assign(value=paths["benchmark"] + gap + errors[paths["row"], paths["step"]])


def slopes_of(paths, facts, leak=0.0):
    given = paths.assign(value=paths["value"] + leak).drop(columns=facts.columns[2:])
    return following(given, facts, PAIR).query("series != 'persona'")


def economies(name, rng, runs):
    design = made.study(name)
    for start in range(0, runs, RUNS_PER_ECONOMY):
        facts = simulate.economy(rng, design.vintages, design.horizon)
        yield facts, min(RUNS_PER_ECONOMY, runs - start)


def follows(name, series, scale, kind, effect, rng, runs):
    """Both models leak, on one scale. The standard error is the slope's spread without leakage."""
    found = []
    for facts, count in economies(name, rng, runs):
        paths = mean_paths(name, facts, kind, rng, count)
        # A gap must not seem to follow surprises that both personas know.
        leak = 0.4 * paths["surprise"] * (series == "gap")
        if effect:
            clean = slopes_of(mean_paths(name, facts, kind, rng, RUNS_FOR_AN_ERROR), facts)
            error = clean.loc[
                (clean["series"] == series) & (clean["scale"] == scale), "slope"
            ].std()
            known = paths["surprise"]
            if scale == "episodes":  # It knows no month's figure, but the level of each vintage.
                known = known.groupby(paths["vintage"]).transform("mean")
            leak += np.nan_to_num(effect * error) * known * (is_high(paths) | (series == "mean"))
        slopes = slopes_of(paths, facts, leak).query(f"series == '{series}'")
        found += list((slopes["finding"] == FOLLOWS).groupby(slopes["variant"]).any())
    return np.mean(found)


def no_sign(kind, effect, rng, runs):
    """It is true without leakage, and false for a memory of each level that just matters."""
    found = []
    for facts, count in economies("recall", rng, runs):
        paths = mean_paths("recall", facts, kind, rng, count, spread=0.1)
        leak = 0.0 if effect else RULED_OUT * paths.groupby("vintage")["surprise"].transform("mean")
        found += list(findings(slopes_of(paths, facts, leak))["leakage"] == NO_SIGN)
    return np.mean(found)


@cache
def real_surprises(method):
    folder = DataFolder(DATA, offline=True)

    def history(month):
        return folder.vintage(month, series=["CPIAUCSL"]).history("CPIAUCSL", None)

    histories = {m: history(m) for m in (f"{y}{v[4:]}" for y in YEARS for v in PAPER_VINTAGES)}
    forecast = get_method(method)
    paths = {month: forecast(h, 12 - h.origin.month % 12) for month, h in histories.items()}
    return surprises(paths, history("2026-02").inflation)


def honest(series, years, rng, runs):
    """A method's own forecasts, with noise and a true gap, at four vintages of random years."""
    found = []
    for method in rng.choice(["last-year", "mn", "similarity", "tvp-ar"], runs):
        own = real_surprises(str(method))
        asked = own[
            own["vintage"].str[:4].astype(int).isin(rng.choice(YEARS, years, replace=False))
        ]
        given = simulate.forecasts(rng, simulate.CASES["true gap"], asked)
        slopes = following(given, real_surprises("arma"), PAIR)
        found.append((slopes.loc[slopes["series"] == series, "finding"] == FOLLOWS).any())
    return np.mean(found)


SUBJECTS = {"mean": "Forecasts or recalled values follow", "gap": "The gap follows"}
CASES = []
for series, subject in SUBJECTS.items():
    monthly, levels = f"{subject} the monthly surprises", f"{subject} the episodes’ surprises"
    CASES += both(monthly, "paper", partial(follows, "paper", series, "months"), KINDS, quick=10)
    CASES += both(
        levels, "recall", partial(follows, "recall", series, "episodes"), KINDS, fewest_found=0.85
    )
    if Path(DATA, "fred-md", f"{YEARS[0]}-01.csv").exists():
        CASES += [
            Case(f"{subject} real surprises", design, "noisy", False, partial(honest, series, n), 0)
            for design, n in {"one year": 1, "ten years": 10}.items()
        ]
CASES += both("There is no sign that they do", "recall", no_sign, KINDS, quick=5)
