"""Tests of the persona gap at each vintage."""

from collections import defaultdict

import numpy as np
import pandas as pd

from analysis.inference.gap import COMPARISON, POOLED, compared, tested_gaps, within_meetings
from analysis.inference.permutation import Samples, permutation_test, sign_flip_test
from analysis.inference.welch import holm

_Results = dict[tuple[object, ...], tuple[float, float]]


def gap_tests(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    """Two-sided tests of Δ = 0 for each model and vintage, and pooled.

    `p` is Welch's and `p_exact` the permutation test's, each with Holm's correction across one
    model's vintages in `p_holm` and `p_exact_holm`. `p_exact_floor` is the smallest p that so
    few answers allow. One test serves both gaps, which differ by a factor at any one vintage.
    """
    tests = welch_tests(answers, high, low)
    met = within_meetings(compared(answers, high, low), high, low)
    results = _relabelled(answers, high, low) if met is None else _swapped(met)
    keys = tests[COMPARISON].itertuples(index=False, name=None)
    rows = [results.get(key, (np.nan, np.nan)) for key in keys]
    tests[["p_exact", "p_exact_floor"]] = np.reshape(rows, (-1, 2))
    tests["p_exact_holm"] = holm(tests, ["model", "variant"], "p_exact")
    columns = "model vintage gap ci_low ci_high p p_holm p_exact p_exact_holm p_exact_floor variant"
    return tests[columns.split()]


def welch_tests(answers: pd.DataFrame, high: str, low: str) -> pd.DataFrame:
    """`gap_tests` without the permutation test, which takes most of its time."""
    tests = tested_gaps(answers, high, low)
    return tests.assign(p_holm=holm(tests, ["model", "variant"]))


def _relabelled(answers: pd.DataFrame, high: str, low: str) -> _Results:
    results: _Results = {}
    for (vintage, variant), models in _samples(answers, high, low).items():
        for model, samples in models.items():
            results[model, vintage, variant] = result = permutation_test([samples])
        pooled = permutation_test(list(models.values())) if len(models) > 1 else result
        results[POOLED, vintage, variant] = pooled
    return results


def _swapped(met: pd.DataFrame) -> _Results:
    results: _Results = {}
    for place, rows in met.groupby(COMPARISON[1:], observed=True):
        models = {model: own.to_numpy(float) for model, own in rows.groupby("model")["headline"]}
        for model, gaps in models.items():
            results[model, *place] = sign_flip_test([gaps])
        results[POOLED, *place] = sign_flip_test(list(models.values()))
    return results


def _samples(
    answers: pd.DataFrame, high: str, low: str
) -> dict[tuple[str, str], dict[str, Samples]]:
    """The answers behind each gap, by vintage and variant, and then by model."""
    pair = compared(answers, high, low)
    values, is_high = pair["headline"].to_numpy(float), (pair["persona"] == high).to_numpy()
    rows = defaultdict(list)
    for row, key in enumerate(pair[COMPARISON].itertuples(index=False, name=None)):
        rows[key].append(row)
    samples: dict[tuple[str, str], dict[str, Samples]] = defaultdict(dict)
    for (model, vintage, variant), own in sorted(rows.items()):
        if 0 < is_high[own].sum() < len(own):
            samples[vintage, variant][model] = values[own][is_high[own]], values[own][~is_high[own]]
    return samples
