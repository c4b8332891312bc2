"""Made-up answers in the shape of a built-in study, and the cases that are built from them."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.stats import norm

from analysis.inference.gap import CELL
from harness import load_study
from tests.verdicts.case import FEWEST_FOUND, Case

LARGE = 5
"""An effect that must be found, in true standard errors."""
RHO = 0.8
RARE = 0.15
KINDS = ("noisy", "skewed", "nearly constant")
study = cache(load_study)


def noise(rng, kind, shape):
    """With a mean of 0 and a variance of 1. Persistence runs along the last axis."""
    normal = rng.standard_normal(shape)
    if kind == "skewed":  # Log-normal, with a skewness of 3.3.
        spread = np.exp(0.75**2)
        return (np.exp(0.75 * normal) - spread**0.5) / (spread * (spread - 1)) ** 0.5
    if kind == "nearly constant":
        return ((normal > norm.isf(RARE)) - RARE) / (RARE * (1 - RARE)) ** 0.5
    if kind == "persistent":
        for step in range(1, normal.shape[-1]):
            normal[..., step] = (
                RHO * normal[..., step - 1] + (1 - RHO**2) ** 0.5 * normal[..., step]
            )
    return normal


def persistence(length):
    """The correlations of a persistent series."""
    steps = np.arange(length)
    return RHO ** np.abs(steps[:, None] - steps)


def cells(name, variants, personas=None):
    """A row for each answer. Most tests keep variants apart, so those can stand for runs."""
    design = study(name)
    personas = personas or design.gap
    levels = [design.models, personas, design.vintages, variants, range(1, design.reps + 1)]
    return pd.MultiIndex.from_product(levels, names=[*CELL, "rep"]).to_frame(index=False)


def run_names(runs):
    return [f"run {number}" for number in range(runs)]


def spreads(kind, is_high):
    """Noisy answers are twice as noisy for one persona. The two variances always average 1."""
    if kind == "noisy":
        return np.where(is_high, 1.6, 0.4) ** 0.5
    return np.ones(len(is_high))


def answered(rng, kind, rows, mean):
    values = mean + spreads(kind, rows["persona"] == "experienced") * noise(rng, kind, len(rows))
    return rows.assign(headline=values, ahead=values)


def gap_error(name, *, vintages=1):
    """The true standard error of a gap that pools the models and so many vintages."""
    return (2 / (study(name).reps * len(study(name).models) * vintages)) ** 0.5


def both(verdict, design, rate, kinds=KINDS, quick=0, fewest_found=FEWEST_FOUND):
    """For each kind of answers: `rate(kind, effect, rng, runs)` with no effect and a large one.

    CI tries the last kind.
    """
    return [
        Case(
            verdict,
            design,
            kind,
            bool(effect),
            partial(rate, kind, effect),
            quick if kind == kinds[-1] else 0,
            fewest_found,
        )
        for kind in kinds
        for effect in (0, LARGE)
    ]
