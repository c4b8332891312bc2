"""A study of the size that a small trial run asks for finds the effect about four times in five.

Each simulated study is a model of its own, so that one call of the estimator serves them all.
"""

import numpy as np
import pandas as pd
import pytest

from analysis.inference.differences import differences, pooled
from analysis.inference.power import Noise
from analysis.population.effects import Experiment

STUDIES = 1500


def people(rng, sizes):
    """They have unequal weights, and a lasting belief."""
    count = sizes.sum()
    table = pd.DataFrame({"model": np.arange(len(sizes)).repeat(sizes), "vintage": "2021-04"})
    return table.assign(
        unit=np.arange(count), weight=rng.lognormal(0, 0.3, count), belief=rng.normal(0, 2, count)
    )


def crossed(table, **levels):
    for name, own in levels.items():
        table = table.merge(pd.DataFrame({name: own}), "cross")
    return table


def estimated(rows, between):
    return pooled(differences(rows, between, ["model", "vintage"]), least=STUDIES + 1)


def gap(rng, sizes, effect):
    rows = crossed(people(rng, sizes)[["model", "vintage"]], persona=[1, 0])
    value = rng.normal(effect * rows["persona"], 1 + 0.3 * rows["persona"])
    return estimated(rows.assign(value=value), {"persona": [1, 0]})


def arm(rng, sizes, effect):
    """Drawn at random among three, with an allowance for the prior."""
    rows = people(rng, sizes)
    rows["variant"] = np.array(["control", "told", "other"])[rows["unit"] % 3]
    rows["prior"] = rng.normal(rows["belief"], 0.7)
    rows["value"] = rng.normal(rows["belief"] + effect * (rows["variant"] == "told"), 0.7)
    table = Experiment("control", adjusted=True, in_full=False).effects(rows, ["model", "vintage"])
    return table[(table["variant"] == "told") & (table["model"] != "all")]


def factor(rng, sizes, effect):
    """Its level is drawn, and a second factor is crossed."""
    rows = crossed(people(rng, sizes), source=[0, 1])
    rows["tone"] = rows["unit"] % 2
    value = rng.normal(rows["belief"] / 2 + effect * rows["tone"] + rows["source"], 1)
    return estimated(rows.assign(value=value), {"tone": [1, 0]})


def within_person(rng, sizes, effect):
    rows = crossed(people(rng, sizes), turn=[1, 0])
    value = rng.normal(rows["belief"] + effect * rows["turn"], 1)
    return estimated(rows.assign(value=value), {"turn": [1, 0]})


DESIGNS = {gap: (15, 0.6), arm: (60, 0.55), factor: (40, 0.65), within_person: (30, 0.45)}
"""The repetitions or respondents of the trial run, and the true effect."""


def rates(design, trial, effect, seed=0, studies=STUDIES):
    """The share of studies that find it, and of intervals that hold the typical need."""
    rng = np.random.default_rng(seed)
    small = design(rng, np.full(studies, trial), effect)
    noises = [Noise(row.se, row.df, trial, row.over) for row in small.itertuples()]
    needs = np.array([noise.need(effect) for noise in noises])
    full = design(rng, needs, effect)
    assert len(full) == studies
    ends = np.array([noise.interval(effect) for noise in noises[:300]])
    covered = (ends[:, 0] <= needs.mean()) & (needs.mean() <= ends[:, 1])
    return (full["ci_low"] > 0).mean(), covered.mean()


@pytest.mark.parametrize("design", DESIGNS)
def test_the_planned_size_has_its_power(design):
    found, covered = rates(design, *DESIGNS[design])
    assert 0.75 <= found <= 0.88
    assert 0.90 <= covered <= 0.99


def test_the_need_is_the_fewest_units_of_a_paired_test():
    from statsmodels.stats.power import TTestPower

    for size in 0.05, 0.4, 1.0:
        need = Noise(se=20**-0.5, df=19, have=20, over="sample").need(size)
        assert need == np.ceil(TTestPower().solve_power(size, None, 0.05, 0.8))
