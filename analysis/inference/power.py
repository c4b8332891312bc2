"""The repetitions that it takes to detect a gap."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtri, stdtrit

from analysis.inference.gap import CELL, COMPARISON, POOLED, as_gaps, compared
from analysis.inference.welch import ALPHA, ROUNDING

FEWEST = 3
"""With two repetitions Welch's test has far less power than the formula says."""


def repetitions(variances: Sequence[float], gap: float, power: float = 0.8) -> int:
    """The fewest repetitions with which a two-sided 5% Welch test finds `gap` with `power`.

    `variances` are each cell's contribution to the variance of the gap at one repetition. With
    n repetitions the statistic is noncentral t, with noncentrality gap / √(Σ v / n) and
    (n − 1)(Σ v)² / Σ v² degrees of freedom.
    """
    if not (abs(gap) > 0 and ALPHA < power < 1):
        raise ValueError("The gap must differ from zero, and the power lie between 0.05 and 1.")
    total, squares = sum(variances), sum(v**2 for v in variances)
    # The normal approximation is a few repetitions short, so the search starts there.
    n = max(FEWEST, int((ndtri(1 - ALPHA / 2) + ndtri(power)) ** 2 * total / gap**2))
    while True:
        df = (n - 1) * total**2 / squares
        miss = nctdtr(df, abs(gap) / np.sqrt(total / n), stdtrit(df, 1 - ALPHA / 2))
        # Far in the tail, where a miss is out of the question, scipy may give NaN.
        if not miss > 1 - power:
            return n
        n += 1


def repetitions_needed(
    answers: pd.DataFrame, high: str, low: str, gaps: Sequence[float], power: float = 0.8
) -> pd.DataFrame:
    """`model, gap, reps, sd, vintage, variant`: what detects each of `gaps` at every vintage.

    One number of repetitions serves a whole study, so each model is planned on its noisiest
    `vintage` and `variant`. `sd` is that of Δ from one repetition there. A model whose
    repetitions never vary, or that has only one, gets no row.
    """
    answers = as_gaps(compared(answers, high, low), high, low)
    variance = answers["headline"].astype(float).groupby([answers[key] for key in CELL]).var()
    cells = variance.rename("variance").reset_index().dropna()
    cells = cells[cells.duplicated(COMPARISON, keep=False)]
    models = cells.groupby(COMPARISON[1:])["model"].transform("nunique")
    pooled = cells.assign(model=POOLED, variance=cells["variance"] / models**2)
    rows = []
    for model, own in pd.concat([cells, pooled]).groupby("model", sort=False):
        totals = own.groupby(COMPARISON[1:])["variance"].transform("sum")
        worst = own.iloc[int(totals.argmax())]
        vintage, variant, sd = worst["vintage"], worst["variant"], totals.max() ** 0.5
        parts = own.loc[(own["vintage"] == vintage) & (own["variant"] == variant), "variance"]
        if sd > ROUNDING:
            rows += [
                (model, gap, repetitions(parts.tolist(), gap, power), sd, vintage, variant)
                for gap in gaps
            ]
    return pd.DataFrame(rows, columns=["model", "gap", "reps", "sd", "vintage", "variant"])
