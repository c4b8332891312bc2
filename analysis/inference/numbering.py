"""Groups of rows as numbers, since `groupby` is slow on many small tables with several keys."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def group_numbers(table: pd.DataFrame, keys: Sequence[str]) -> np.ndarray:
    """The number of each row's group, from zero and in sorted order."""
    codes = np.zeros(len(table), int)
    for key in keys:
        column = table[key].array
        labels = column.codes if isinstance(column, pd.Categorical) else np.asarray(column)
        if (labels != labels[:1]).any():
            codes = joint(codes, pd.factorize(labels, sort=True, use_na_sentinel=False)[0])
    return codes


def joint(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each distinct pair of numbers from zero, in sorted order."""
    return np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]


def distinct_within(groups: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each row, how many distinct members its group has."""
    first = np.unique(joint(groups, members), return_index=True)[1]
    return np.bincount(groups[first]).take(groups)
