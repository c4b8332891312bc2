"""Differences between answers that never or hardly vary."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.inference.cohorts import cohort_curves, cohort_slopes
from analysis.inference.differences import differences, means, pooled
from analysis.inference.welch import with_intervals
from analysis.inference.wording import variance_split
from harness.report.statements import why_untested
from tests.inference import simulate


def sides(high, low):
    return pd.DataFrame({"side": [1] * len(high) + [0] * len(low), "value": [*high, *low]})


def compared(rows, within=(), **further):
    return with_intervals(differences(rows, {"side": [1, 0], **further}, within).errors())


@pytest.mark.parametrize("are_people", [False, True])
@pytest.mark.parametrize("n", [3, 5, 12, 40])
def test_all_yes_against_all_no_is_fishers_exact_test(n, are_people):
    rows = sides([1.0] * n, [0.0] * n)
    [p] = compared(rows.assign(unit=rows.index) if are_people else rows)["p"]
    assert p == pytest.approx(stats.fisher_exact([[n, 0], [0, n]]).pvalue, rel=1e-6)


def test_the_same_change_for_everyone_is_the_sign_test():
    priors = np.arange(9.0)
    [p] = compared(sides(priors + 0.5, priors).assign(unit=[*range(9)] * 2))["p"]
    assert p == pytest.approx(stats.binomtest(9, 9).pvalue)


@pytest.mark.parametrize(
    ("high", "low", "why"),
    [
        ([4.0], [3.0] * 10, "too few"),
        ([4.0] * 2, [3.0] * 2, "3 or more"),
        ([4.0] * 2, [3.0] * 10, "3 or more"),
        ([4.0] * 10, [4.0] * 10, "neither vary nor differ"),
    ],
)
def test_too_few_answers_or_equal_ones_have_no_test(high, low, why):
    row = compared(sides(high, low)).rename(columns={"estimate": "value"}).iloc[0]
    assert np.isnan(row["p"]) and why in why_untested(row)


def test_a_mean_that_never_varies_still_has_no_interval():
    assert means(sides([4.0] * 10, []), ["side"]).errors()["se"].tolist() == [0]


def test_a_small_change_in_a_large_constant_gap_is_found():
    gaps = [sides([gap] * 10, [0.0] * 10).assign(arm=arm) for arm, gap in enumerate([5.0, 5.1])]
    [p] = compared(pd.concat(gaps), arm=[1, 0])["p"]
    assert p == pytest.approx(stats.fisher_exact([[10, 0], [0, 10]]).pvalue)


@pytest.mark.parametrize(("gap", "is_found"), [(1.0, True), (0.0, False)])
def test_one_gap_at_every_vintage_is_found_without_repetitions(gap, is_found):
    dated = [sides([3 + gap], [3.0]).assign(vintage=str(year)) for year in range(2000, 2012)]
    found = pooled(
        differences(pd.concat(dated).assign(model="m"), {"side": [1, 0]}, ["model", "vintage"])
    )
    assert (found["p"] < 0.05).tolist() == [False] * 12 + [is_found]


@pytest.mark.parametrize(("m", "n"), [(5, 5), (12, 12), (3, 10), (10, 30), (10, 90)])
def test_yes_or_no_answers_keep_to_the_limit_whatever_their_chance(m, n):
    """Every outcome is listed, so these rates are exact."""
    counts = np.array(list(product(range(m + 1), range(n + 1))))
    values = np.hstack([np.arange(m) < counts[:, :1], np.arange(n) < counts[:, 1:]])
    rows = pd.DataFrame(
        {
            "outcome": np.arange(len(counts)).repeat(m + n),
            "side": np.tile([1] * m + [0] * n, len(counts)),
            "value": values.ravel(),
        }
    )
    high, low = counts[compared(rows, ["outcome"])["p"] < 0.05].T
    chances = np.linspace(0.02, 0.5, 25)[:, None]
    rates = (stats.binom.pmf(high, m, chances) * stats.binom.pmf(low, n, chances)).sum(axis=1)
    assert 0.01 < rates.max() < 0.07


@pytest.mark.parametrize(("reps", "is_found"), [(2, False), (5, True)])
def test_cohorts_whose_repetitions_agree_can_show_a_trend(reps, is_found):
    years = ["1965", "1985", "2005"]
    given = simulate.answers(
        np.random.default_rng(0), lambda t: t["persona"].astype(int) / 100, 0, reps, personas=years
    )
    starts = pd.DataFrame(
        {"persona": years, "career_start": years, "vintage": "2021-01", "mn": 2.0}
    )
    assert set(cohort_slopes(cohort_curves(given, starts))["p_holm"] < 0.05) == {is_found}


def test_repetitions_that_agree_leave_all_the_variance_to_the_wordings():
    def mean(table):
        return simulate.is_high(table) * table["variant"].map({"v0": 1, "v1": 2, "v2": 3})

    given = simulate.answers(np.random.default_rng(0), mean, 0, variants=3)
    split = variance_split(given, *simulate.PAIR).iloc[0]
    assert [split["repetition"], split["wording"]] == pytest.approx([0, 1])
