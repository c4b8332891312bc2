"""Whether outcomes fall in the tails of a forecaster's densities as often as it says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.scoring.accuracy import vintages_needed

TOO_SURE, TOO_UNSURE = "too sure", "too unsure"
_MOST_PERSISTENT = 0.97


def extremity(cumulative: NDArray[np.float64], passed: NDArray[np.intp]) -> pd.DataFrame:
    """How far into its density's tails each outcome fell, and the variance that this should have.

    A row of `cumulative` has the probabilities at some quantiles or edges, of which the outcome
    has `passed` so many. If the density is right, the probability U below the outcome is uniform,
    and |2U − 1| has a mean of ½. Only U's range is known, so the mean over that range stands in
    for it (as in Czado, Gneiting and Held 2009), which keeps the ½ whatever the bins are.
    """
    ends = 2 * np.pad(cumulative, ((0, 0), (1, 1)), constant_values=(0, 1)) - 1
    low, high = ends[:, :-1], ends[:, 1:]
    is_central = low * high < 0
    central = (low**2 + high**2) / np.where(is_central, high - low, 1)
    each = np.where(is_central, central, np.abs(low + high)) / 2
    variance = ((high - low) / 2 * (each - 0.5) ** 2).sum(axis=1)
    return pd.DataFrame({"extremity": each[np.arange(len(each)), passed], "variance": variance})


def calibration_test(excess: NDArray[np.float64], variance: float, overlap: float) -> float:
    """The two-sided p-value for a mean of 0 in `excess`, each vintage's `extremity` less ½.

    The `variance` is that which the densities state, so outcomes that all fall alike by chance
    do not pass for certain evidence. It is multiplied by the vintages that count as one: the
    `overlap`, or (1 + ρ) / (1 − ρ) for the autocorrelation ρ if that is more.
    """
    from scipy.special import ndtr

    n, centred = len(excess), excess - excess.mean()
    rho = centred[1:] @ centred[:-1] / (centred @ centred) if np.ptp(excess) > 1e-9 else 0.0
    # A short series understates ρ by about (1 + 4ρ) / n. Twice that covers its noise too.
    rho = np.clip(rho + 2 * (1 + 4 * rho) / n, 0, _MOST_PERSISTENT)
    as_one = min(max(overlap, (1 + rho) / (1 - rho)), n)
    return float(2 * ndtr(-abs(excess.mean()) / np.sqrt(variance * as_one / n)))


def calibration_tests(rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """One test for each group `by` of scored densities, over its horizons.

    It takes as many vintages as the test of accuracy does.
    """
    means = ["coverage", "stated_coverage", "extremity"]
    found = []
    for key, own in rows.groupby(list(by), observed=True):
        excess = own.groupby("vintage")["extremity"].mean().to_numpy() - 0.5
        variance, p_value = own["variance"].mean(), np.nan
        if len(excess) >= vintages_needed(int(own["overlap"].max())) and variance > 1e-12:
            p_value = calibration_test(excess, variance, own["overlap"].mean())
        found.append((*key, len(excess), *own[means].mean(), p_value))
    return pd.DataFrame(found, columns=[*by, "n", *means, "p_value"])
