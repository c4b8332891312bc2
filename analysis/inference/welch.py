"""Weighted sums of independent estimates, with Welch-Satterthwaite intervals and tests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.inference.numbering import group_numbers

ALPHA = 0.05
SECOND_CHANCE = 0.02
"""The level for the parts of a whole that is not clear. At 5% each, false alarms would add up."""
ROUNDING = 1e-9
"""Differences smaller than this are floating-point noise, not data."""
CANNOT_TELL = "cannot tell"
"""The verdict where a design, or its noise, leaves the question open."""


def sample_means(table: pd.DataFrame, by: Sequence[str], value: str) -> pd.DataFrame:
    """`estimate, se, df` of the mean of `value` in each group. One observation gives no `se`."""
    groups = table[value].astype(float).groupby([table[key] for key in by], observed=True)
    count = groups.count()
    estimates = {"estimate": groups.mean(), "se": groups.std() / count**0.5, "df": count - 1.0}
    return pd.DataFrame(estimates).reset_index()


def combine(terms: pd.DataFrame, by: Sequence[str], weight: "pd.Series | float") -> pd.DataFrame:
    """`estimate, se, df` of Σ w × estimate over each group's rows, which are independent.

    With v = (w × se)², the variance is Σ v and df = (Σ v)² / Σ (v² / df) (Satterthwaite 1946).
    Combining in stages gives the same result as combining at once. A term without a standard
    error leaves the sum without one.
    """
    variance = (weight * terms["se"]) ** 2
    parts = pd.DataFrame(
        {
            "estimate": weight * terms["estimate"],
            "variance": variance,
            "spread": (variance**2 / terms["df"]).where(variance > 0, 0.0),
            "unknown": variance.isna(),
        }
    )
    sums = parts.groupby([terms[key] for key in by], observed=True).sum()
    se = (sums["variance"] ** 0.5).where(sums["unknown"] == 0)
    se = se.mask(se < ROUNDING, 0.0)
    df = (sums["variance"] ** 2 / sums["spread"]).where(se > 0)
    return pd.DataFrame({"estimate": sums["estimate"], "se": se, "df": df}).reset_index()


def average(terms: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """`combine` with equal weights in each group."""
    size = terms.groupby(list(by), observed=True)["estimate"].transform("size")
    return combine(terms, by, 1 / size)


def with_intervals(estimates: pd.DataFrame) -> pd.DataFrame:
    """Add the 95% interval `ci_low, ci_high` and the two-sided `p` of a t test against zero.

    An error of zero gives neither, since repetitions that happen to agree do not prove certainty.
    """
    from scipy.special import stdtr, stdtrit  # It takes longer to import than a dry run takes.

    estimate, se, df = (estimates[name].to_numpy(float) for name in ("estimate", "se", "df"))
    half_width = np.where(se > 0, stdtrit(df, 1 - ALPHA / 2) * se, np.nan)
    t = estimate / np.where(se > 0, se, np.nan)
    return estimates.assign(
        ci_low=estimate - half_width, ci_high=estimate + half_width, p=2 * stdtr(df, -np.abs(t))
    )


def trend(terms: pd.DataFrame, by: Sequence[str], x: pd.Series) -> pd.DataFrame:
    """`combine` for the least-squares slope of the estimates on `x`, in groups where x varies."""
    keys = [terms[key] for key in by]
    centred = x - x.groupby(keys, observed=True).transform("mean")
    squares = (centred**2).groupby(keys, observed=True).transform("sum")
    varies = squares > ROUNDING
    return combine(terms[varies], by, (centred / squares)[varies])


def holm(table: pd.DataFrame, family: Sequence[str], column: str = "p") -> pd.Series:
    """Holm's (1979) adjusted p-values in each family of rows. A missing p is not a test.

    The k-th smallest of m is the largest of min(1, (m − j + 1) × p(j)) over j ≤ k.
    """
    p, families = table[column].to_numpy(float, na_value=np.nan), group_numbers(table, family)
    order = np.lexsort((p, families))
    p, families = p[order], families[order]
    smaller = np.arange(len(p)) - np.searchsorted(families, families)
    scaled = p * (np.bincount(families, ~np.isnan(p))[families] - smaller)
    adjusted = np.empty(len(p))
    adjusted[order] = pd.Series(scaled).groupby(families).cummax()
    return pd.Series(np.minimum(adjusted, 1), table.index)
