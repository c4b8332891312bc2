from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower

from analysis.inference.gap import persona_gaps
from analysis.inference.gap_tests import gap_tests
from analysis.inference.narrowing import narrowing
from analysis.inference.permutation import permutation_test
from analysis.inference.power import Noise, repetitions_needed
from analysis.inference.welch import holm
from tests.inference.simulate import (
    PAIR,
    PAPER_VINTAGES,
    answers,
    calendar_answers,
    covered,
    is_high,
    paths,
)

sample = st.lists(st.integers(0, 9).map(lambda n: n / 10), min_size=1, max_size=3).map(np.array)


@given(st.lists(st.tuples(sample, sample), min_size=1, max_size=3))
def test_permutation_p_equals_listing_every_relabelling(models):
    def all_gaps(high, low):
        values = np.concatenate([high, low])
        for chosen in map(list, combinations(range(len(values)), len(high))):
            yield values[chosen].mean() - np.delete(values, chosen).mean()

    gaps = np.abs([sum(parts) for parts in product(*(all_gaps(*model) for model in models))])
    assert permutation_test(models)[0] == pytest.approx(np.mean(gaps >= gaps[0] - 1e-9))


@pytest.mark.parametrize(
    ("models", "reps", "ways"), [(1, 5, 252), (1, 15, 155_117_520), (2, 10, 184_756**2)]
)
def test_complete_separation_is_the_rarest_relabelling(models, reps, ways):
    low = np.linspace(0, 1, reps)
    assert permutation_test([(low + 2, low)] * models) == pytest.approx(
        [2 / ways] * 2, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(("models", "reps"), [("a", 30), ("abc", 20)])
def test_many_repetitions_get_a_seeded_p_close_to_welchs(models, reps):
    def mean(table):
        return 0.3 * is_high(table) + 50 * (table["model"] == "b")

    given = answers(np.random.default_rng(0), mean, reps=reps, models=list(models))
    tests = gap_tests(given, *PAIR)
    assert tests["p_exact"].tolist() == pytest.approx(tests["p"].tolist(), abs=0.02)
    assert tests.equals(gap_tests(given, *PAIR))


@pytest.mark.parametrize("p", [[0.3], [0.04, 0.01, 0.011, 0.6, 0.011, 0.0, 0.7]])
def test_holm_matches_statsmodels_and_ignores_missing_tests(p):
    table = pd.DataFrame({"p": [np.nan, *p, 0.04], "family": ["a"] * (len(p) + 1) + ["b"]})
    expected = [np.nan, *multipletests(p, method="holm")[1], 0.04]
    assert holm(table, ["family"]).tolist() == pytest.approx(expected, nan_ok=True)


def test_holm_holds_false_alarms_across_vintages():
    given = answers(np.random.default_rng(2), vintages=PAPER_VINTAGES, variants=300)
    smallest = gap_tests(given, *PAIR).query("model == 'm'").groupby("variant").min()
    assert (smallest["p"] < 0.05).mean() > 0.12
    assert (smallest[["p_holm", "p_exact_holm"]] < 0.05).mean().max() < 0.07


def trends_of(seed, gap, variants=1):
    given = paths(np.random.default_rng(seed), gap, variants=variants)
    return narrowing(calendar_answers(given), given, *PAIR)


def test_a_gap_that_only_grows_with_the_horizon_does_not_narrow():
    trends = trends_of(3, lambda vintage, horizon: 0.2 * horizon, 800)
    shared = trends["measure"] == "gap_shared"
    assert set(trends.loc[~shared, "finding"]) == {"not comparable"}
    assert (trends.loc[~shared, "slope"] < 0).all()
    assert (trends.loc[shared, "finding"] == "no clear trend").mean() == pytest.approx(
        0.95, abs=0.02
    )
    assert covered(trends[shared], 0) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("ahead", "finding"),
    [
        ([1.5, 1.0, 0.5, -0.1], "narrows"),
        ([-1.5, -1.0, -0.7, -0.3], "narrows"),
        ([0.0, -0.5, -1.0, -1.5], "widens"),
        ([1.0, 0.3, -0.3, -1.0], "changes sign"),
    ],
)
def test_narrowing_is_about_the_size_of_the_gap(ahead, finding):
    trends = trends_of(4, lambda vintage, horizon: ahead[vintage])
    assert set(trends.query("measure == 'gap_shared'")["finding"]) == {finding}


def test_narrowing_compares_vintages_of_one_year():
    given = answers(np.random.default_rng(5), vintages=("2008-07", "2021-01"))
    one_month = given.assign(value=given["ahead"])
    assert narrowing(given, one_month, *PAIR).empty
    assert len(narrowing(given, one_month, *PAIR, by_year=False)) == 6


@pytest.mark.parametrize("gap", [0.05, 0.3, 0.8, 1.5])
def test_repetitions_match_statsmodels(gap):
    need = Noise(se=(2 / 5) ** 0.5, df=8, have=5, over="repetitions").need(gap)
    assert need == np.ceil(TTestIndPower().solve_power(gap, None, 0.05, 0.8))


def test_planned_repetitions_have_their_power():
    # Variances of 9 and 1, as two repetitions would show them.
    reps = Noise(se=(10 / 2) ** 0.5, df=10**2 / 82, have=2, over="repetitions").need(3.0)
    given = answers(
        np.random.default_rng(6),
        mean=lambda t: 3.0 * is_high(t),
        sd=lambda t: np.where(is_high(t), 3.0, 1.0),
        reps=reps,
        variants=2000,
    )
    assert 0.78 < (persona_gaps(given, *PAIR)["ci_low"] > 0).mean() < 0.86


def test_the_plan_is_for_the_noisiest_vintage_and_needs_some_noise():
    given = answers(
        np.random.default_rng(7),
        sd=lambda t: np.where(t["vintage"] == "2021-04", 1.0, 0.1) * (t["model"] == "noisy"),
        reps=400,
        models=("noisy", "still"),
        vintages=PAPER_VINTAGES,
    )
    plan = repetitions_needed(given, *PAIR, gaps=[1.0]).set_index("model")
    assert plan["vintage"].to_dict() == {"noisy": "2021-04", "all": "2021-04"}
    assert plan.loc["noisy", "reps"] == pytest.approx(17, abs=2)
    assert plan.loc["all", "sd"] == pytest.approx(plan.loc["noisy", "sd"] / 2)
    assert repetitions_needed(given[given["rep"] == 1], *PAIR, gaps=[1.0]).empty


@pytest.mark.parametrize("count", [6, 24])
def test_a_permutation_test_does_not_depend_on_the_unit(count):
    rng = np.random.default_rng(1)
    for _ in range(4):
        high, low = rng.integers(1, 5, count) * 1.0, rng.integers(1, 5, count + 1) * 1.0
        assert permutation_test([(high * 1e9, low * 1e9)]) == permutation_test([(high, low)])
