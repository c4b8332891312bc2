"""The permutation test of a gap, for one model or several."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import comb, prod

import numpy as np
from numpy.typing import NDArray

from analysis.inference.welch import ROUNDING

Values = NDArray[np.float64]
Samples = tuple[Values, Values]
"""One model's answers as the high persona and as the low one."""

LONGEST_LIST = 200_000
"""The most partial sums held at once: enough for two models with ten repetitions."""
RESAMPLES, FEWEST_RESAMPLES = 9_999, 999
_SHUFFLED_ANSWERS = 1_000_000
"""Beyond this many in all, a test draws fewer resamples."""
_AT_A_TIME = 200


def permutation_test(models: Sequence[Samples]) -> tuple[float, float]:
    """The two-sided p of the pooled gap, and the smallest p that these samples could give.

    Answers are relabelled within a model, never across models. The null is that the persona
    changes nothing. Every relabelling is counted where that is quick, and a seeded random sample
    of them otherwise, so the same answers always give the same p.
    """
    unit = _unit(np.concatenate(model) for model in models)
    models = [(high / unit, low / unit) for high, low in models]
    if np.isnan(p := _exact_p(models)):
        return _sampled_p(models)
    # With equal samples, every relabelling has a mirror image that is just as extreme.
    mirrored = all(len(high) == len(low) for high, low in models)
    return p, (2 if mirrored else 1) / relabellings(models)


def sign_flip_test(models: Sequence[Values]) -> tuple[float, float]:
    """As `permutation_test`, for each model's gaps within meetings. Labels swap within those."""
    terms = np.concatenate([gaps / len(gaps) for gaps in models]) / _unit(models)
    observed = abs(terms.sum()) - ROUNDING
    if 2 ** len(terms) <= LONGEST_LIST:
        sums = _pairwise(np.array([term, -term]) for term in terms)
        return float((abs(sums) >= observed).mean()), 2 / len(sums)
    draws = int(np.clip(_SHUFFLED_ANSWERS // len(terms), FEWEST_RESAMPLES, RESAMPLES))
    sums = np.random.default_rng(0).choice([-1.0, 1.0], (draws, len(terms))) @ terms
    return float((abs(sums) >= observed).sum() + 1) / (draws + 1), 1 / (draws + 1)


def _unit(each: Iterable[Values]) -> float:
    """In this unit, rounding errors stay below `ROUNDING`, so ties among large answers count."""
    return max([1.0, *(float(np.abs(values).max(initial=0)) / 1_000 for values in each)])


def _sampled_p(models: Sequence[Samples]) -> tuple[float, float]:
    """scipy's permutation_test cannot keep each model's answers apart."""
    rng, scores = np.random.default_rng(0), [_scores(*model) for model in models]
    draws = int(np.clip(_SHUFFLED_ANSWERS // sum(map(len, scores)), FEWEST_RESAMPLES, RESAMPLES))

    def gap(dealt: Sequence[Values]) -> Values:
        highs = (own[..., : len(high)] for own, (high, _) in zip(dealt, models, strict=True))
        total: Values = np.sum([high.sum(axis=-1) for high in highs], axis=0)
        return np.abs(total)

    observed, extreme = gap(scores) - ROUNDING, 0
    for done in range(0, draws, _AT_A_TIME):
        size = min(_AT_A_TIME, draws - done)
        dealt = [rng.permuted(np.tile(values, (size, 1)), axis=-1) for values in scores]
        extreme += int((gap(dealt) >= observed).sum())
    return (extreme + 1) / (draws + 1), 1 / (draws + 1)


def relabellings(models: Sequence[Samples]) -> int:
    """The number of ways to deal each model's answers to the two personas."""
    return prod(comb(len(high) + len(low), len(high)) for high, low in models)


def _exact_p(models: Sequence[Samples]) -> float:
    """The share of all relabellings whose pooled gap is as far from zero as the observed one.

    The count meets in the middle (Horowitz and Sahni 1974): the sums of half the answers are
    listed and looked up among those of the other half. NaN if a list would exceed `LONGEST_LIST`.
    scipy's test lists every relabelling, of which 17 repetitions have over two billion.
    """
    half = len(models) // 2
    before, rest = models[:half], models[half:]
    middle, after = rest[: len(models) % 2], rest[len(models) % 2 :]
    # With an odd number of models, the middle one's answers are shared between the two halves.
    shared, chosen = (_scores(*middle[0]), len(middle[0][0])) if middle else (np.empty(0), 0)
    first, second = np.array_split(shared, 2)
    if max(relabellings(before), relabellings(after)) * 2 ** len(first) > LONGEST_LIST:
        return np.nan

    observed = abs(sum(high.mean() - low.mean() for high, low in models)) - ROUNDING
    if observed <= 0:
        return 1.0
    left, right = _all_gaps(before), _all_gaps(after)
    first_sums, second_sums = _subset_sums(first, chosen), _subset_sums(second, chosen)
    extreme = 0
    for own, other in zip(first_sums, reversed(second_sums), strict=True):
        sums, others = np.sort(_pairwise([left, own])), np.sort(_pairwise([right, other]))
        extreme += int((len(others) - np.searchsorted(others, observed - sums)).sum())
        extreme += int(np.searchsorted(others, -observed - sums, side="right").sum())
    return extreme / relabellings(models)


def _scores(high: Values, low: Values) -> Values:
    """Answers rescaled so that the sum over those labelled high is the gap."""
    values = np.concatenate([high, low])
    scores: Values = (values - values.mean()) * (1 / len(high) + 1 / len(low))
    return scores


def _subset_sums(values: Values, largest: int, smallest: int = 0) -> list[Values]:
    """The sums of all subsets, in a list by size. Sizes under `smallest` are left incomplete."""
    sums = [np.zeros(1)] + [np.empty(0)] * largest
    for position, value in enumerate(values):
        still_needed = smallest - (len(values) - position - 1)
        for size in range(min(largest, position + 1), max(still_needed, 1) - 1, -1):
            sums[size] = np.concatenate([sums[size], sums[size - 1] + value])
    return sums


def _all_gaps(models: Sequence[Samples]) -> Values:
    return _pairwise(
        _subset_sums(_scores(high, low), len(high), len(high))[-1] for high, low in models
    )


def _pairwise(lists: Iterable[Values]) -> Values:
    return reduce(lambda sums, more: np.add.outer(sums, more).ravel(), lists, np.zeros(1))
