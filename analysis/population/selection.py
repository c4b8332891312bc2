"""Whether those with a real answer are spread over the groups as a random part would be."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import gammaln

from analysis.population.groups import BLANK, CELL, splits


def uneven_groups(rows: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """For each cell, the column in which a group's share of `is_real` people stands out most.

    `random_groups_p` is that of Fisher's exact test, with Bonferroni's correction for all groups.
    """
    found = []
    for cell, own in rows[rows["weight"] > 0].groupby(CELL, observed=True):
        tests = list(_tests(own[["is_real", *own.filter(["persona", "member", "unit"])]], groups))
        p, name = min(tests, default=(math.nan, ""))
        found.append((*cell, min(p * len(tests), 1), name))
    return pd.DataFrame(found, columns=[*CELL, "random_groups_p", "uneven_by"])


def _tests(rows: pd.DataFrame, groups: pd.DataFrame) -> Iterator[tuple[float, str]]:
    for by, _, split in splits(rows, groups):
        # A column may be blank only because it was asked together with the real answers.
        people = split[split["group"] != BLANK].drop_duplicates(["unit", "group"])
        counts = people.groupby("group", observed=True)["is_real"].agg(["sum", "size"]).to_numpy()
        # Of two groups, either one's share settles the other's.
        for real, size in counts if len(counts) > 2 else counts[1:]:
            yield _exact_p(real, size, *counts.sum(axis=0)), by


def _exact_p(real: int, size: int, all_real: int, everyone: int) -> float:
    """The chance of a count that is as unlikely as `real`, in a random group of this size.

    >>> round(_exact_p(3, 3, 3, 6), 3)
    0.1
    """
    rest = everyone - size
    counts = np.arange(max(all_real - rest, 0), min(size, all_real) + 1)
    cells = np.array([counts, size - counts, all_real - counts, rest - all_real + counts])
    logs = -gammaln(cells + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return float(chances[logs <= logs[real - counts[0]] + 1e-7].sum() / chances.sum())
