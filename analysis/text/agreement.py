"""How far two coders of the same texts agree."""

import math

import numpy as np


def cohen_kappa(one: np.ndarray, other: np.ndarray) -> float:
    """(p − c) / (1 − c) for labels of 0 and 1, from Cohen (1960).

    p is the share of texts on which the two agree, and c the share that chance would give with
    each one's own frequencies. It is NaN if both give one and the same label to every text.

    >>> cohen_kappa(np.array([1, 1, 0, 0]), np.array([1, 0, 0, 0]))
    0.5
    """
    if not len(one):
        return math.nan
    chance = one.mean() * other.mean() + (1 - one.mean()) * (1 - other.mean())
    return float(((one == other).mean() - chance) / (1 - chance)) if chance < 1 else math.nan
