"""Shares of the variance, for answers that follow known rules."""

import numpy as np
import pandas as pd
import pytest

from analysis.inference.variance import variance_shares

SOURCES = ["tone", "size", "model"]
TRUE = {"tone": 1, "size": 2 / 3, "model": 0.25, "respondent": 1, "other": 4}


def answers(rng, people=200, reps=1, drawn=(), missing=0.0, weights=0.0, noise=2.0):
    sizes = {"unit": people, "tone": 2, "size": 3, "model": 2, "rep": reps}
    ranges = [range(1 if name in drawn else size) for name, size in sizes.items()]
    rows = pd.MultiIndex.from_product(ranges, names=list(sizes)).to_frame(index=False)
    for name in drawn:
        rows[name] = (rng.permutation(people) % sizes[name])[rows["unit"]]
    weight, own = rng.lognormal(0, weights, people), rng.normal(size=people)
    own -= np.average(own, weights=weight)
    own /= np.average(own**2, weights=weight) ** 0.5
    value = 2 * rows["tone"] + rows["size"] + rows["model"] + own[rows["unit"]]
    rows = rows.assign(value=value + rng.normal(0, noise, len(rows)), weight=weight[rows["unit"]])
    return rows[rng.random(len(rows)) >= missing * rows["tone"]]


def shares(parts):
    return pytest.approx(
        {name: part / sum(parts.values()) for name, part in parts.items()}, abs=0.015
    )


def on_average(make, runs=12):
    rng = np.random.default_rng(0)
    found = pd.DataFrame([variance_shares(make(rng), SOURCES) for _ in range(runs)])
    assert np.allclose(found.sum(axis=1), 1)
    return found.mean().to_dict()


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"drawn": ["size", "tone"], "people": 600},
        {"drawn": ["size"], "reps": 2, "weights": 0.6},
        {"missing": 0.5, "weights": 0.6},
        {"people": 3, "reps": 30, "missing": 0.3},
    ],
    ids=str,
)
def test_the_true_shares_are_found(design):
    assert on_average(lambda rng: answers(rng, **design)) == shares(TRUE)


@pytest.mark.parametrize("drawn", [(), ("tone", "size")])
def test_an_interaction_is_neither_a_factors_nor_the_respondents(drawn):
    def make(rng):
        rows = answers(rng, 600, drawn=drawn, noise=0)
        return rows.assign(value=rows["value"] + 3 * (2 * rows["tone"] - 1) * (rows["size"] - 1))

    assert on_average(make, 6) == shares(TRUE | {"other": 6})


def test_a_drawn_factor_without_an_effect_takes_nothing_from_the_respondents():
    def make(rng):
        rows = answers(rng, noise=0)
        return rows.assign(value=rows["value"] - rows["size"], size=rows["unit"] % 40)

    found = on_average(make)
    assert found["size"] < 0.02 and found["respondent"] == pytest.approx(1 / 2.25, abs=0.02)


def test_random_arms_count_as_other():
    rows = answers(np.random.default_rng(0), 2000, noise=0)
    rows = rows.assign(arm=rows["unit"] % 2, value=rows["value"] + 4 * (rows["unit"] % 2))
    assert variance_shares(rows, SOURCES, ["arm"]).to_dict() == shares(TRUE)


def test_one_answer_each_leaves_the_respondent_in_the_rest():
    found = on_average(lambda rng: answers(rng, 2000, drawn=SOURCES))
    assert np.isnan(found.pop("respondent"))
    assert found == shares({name: TRUE[name] for name in SOURCES} | {"other": 5})


def test_a_level_that_only_one_persona_has_cannot_be_told_from_that_persona():
    found = variance_shares(answers(np.random.default_rng(0), 2, 5, ["tone"]), SOURCES)
    assert list(found.index[found.isna()]) == ["tone", "respondent"]
    assert found.sum() == pytest.approx(1)


def test_one_persona_has_no_share_and_answers_that_never_vary_have_none_at_all():
    rows = answers(np.random.default_rng(0), 2, noise=0).query("unit == 0")
    assert variance_shares(rows, SOURCES).to_dict() == shares(TRUE | {"respondent": 0, "other": 0})
    assert variance_shares(rows.assign(value=3.0), SOURCES).isna().all()
