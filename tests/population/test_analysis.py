import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.population import comparisons, describe
from analysis.population.groups import AGE_BANDS, grouped
from tests.population.intervals import everyone

CELL = {"model": "m", "vintage": "2021-10", "question": "q", "variant": "base", "turn": "t"}


def people(values, weights=1.0, **columns):
    table = pd.DataFrame({**CELL, "value": values, "weight": weights, "rep": 1, **columns})
    return table if "persona" in table else table.assign(persona=range(len(table)))


def summary(answers):
    return describe.summary(answers, everyone(answers)).iloc[0]


def by_age(answers):
    return grouped(answers.groupby("persona")["age"].first(), AGE_BANDS).to_frame()


def test_repetitions_are_not_more_people():
    once = people([1.0, 2, 4, 9, 3, 7], [1, 2, 1, 3, 1, 1])
    often = pd.concat([once, once.assign(rep=2), once.iloc[:1].assign(rep=3)])
    columns = ["n", "mean", "se", "ci_low", "median", "sd", "iqr"]
    assert summary(often)[columns].tolist() == pytest.approx(summary(once)[columns].tolist())


@pytest.mark.parametrize("answers", [people([1.0, 2, 4], persona="a"), people([3.0] * 40)])
def test_one_respondent_or_one_answer_gives_no_interval_for_the_mean(answers):
    assert summary(answers)[["ci_low", "ci_high", "iqr_ci_low"]].isna().all()


def test_weights_count_as_copies_and_zero_as_absent():
    found = summary(people([1.0, 2, 3, 10, 99], [0.1, 0.2, 0.1, 0.2, 0]))
    copies = [1, 2, 2, 3, 10, 10]
    expected = [4, np.mean(copies), 2.5, np.std(copies) * (4 / 3) ** 0.5, 2, 10]
    assert found[["n", "mean", "median", "sd", "q25", "q75"]].tolist() == pytest.approx(expected)


def test_a_medians_interval_is_near_the_order_statistics():
    found = summary(people(np.arange(1.0, 101)))
    assert found[["median_ci_low", "median", "median_ci_high"]].tolist() == [41, 50.5, 60]


@pytest.mark.parametrize(("month", "medians"), [("Feb", [4, 4, 5]), ("Oct", [5, 6, 8])])
def test_the_households_medians_by_age(shared_data, month, medians):
    survey = pd.read_csv(shared_data / "households" / f"SCE-{month}-2021.csv", sep=";")
    answers = people(0.0, survey["weight"], age=survey["age"], human=survey["inflation"])
    found = comparisons.beside_humans(answers, by_age(answers)).set_index("group")
    assert found.loc[["under 40", "40 to 59", "60 or more"], "human_median"].tolist() == medians


@pytest.mark.parametrize(
    ("values", "options", "names"),
    [
        (
            [60, 39, None, 40],
            {"cuts": AGE_BANDS},
            ["60 or more", "under 40", "(blank)", "40 to 59"],
        ),
        ([1.5, 0.2], {"cuts": [1, 2]}, ["1 to under 2", "under 1"]),
        ([2.0, 1, 3, 10], {"labels": {"1": "low", "2": "low"}}, ["low", "low", "3", "10"]),
        (["18-24", "65+"], {"cuts": AGE_BANDS}, ["18-24", "65+"]),
        (["NA", None], {}, ["NA", "(blank)"]),
        ([None, None], {"cuts": AGE_BANDS}, ["(blank)", "(blank)"]),
    ],
)
def test_groups_are_named_in_words(values, options, names):
    assert grouped(pd.Series(values), **options).tolist() == names


def test_numbers_with_many_values_are_cut_at_their_quartiles():
    assert grouped(pd.Series(range(100))).value_counts().tolist() == [25] * 4


def test_balance_and_shares_count_the_unsure():
    texts = {"text": ["up", "down", "unsure", "up"], "human_text": ["down", None, "down", "up"]}
    answers = people(np.nan, [4, 1, 3, 2], period="", **texts)
    found = describe.balance(answers, everyone(answers), {"q": ("up", "down")}).iloc[0]
    assert found[["up", "down", "balance"]].tolist() == pytest.approx([0.6, 0.1, 0.5])
    shares = describe.shares(answers, everyone(answers), {"q": ["up", "down", "same"]})
    assert shares["share"].tolist() == pytest.approx([0.6, 0.1, 0])
    assert shares["human_share"].tolist() == pytest.approx([2 / 9, 7 / 9, 0])
    assert shares["ci_low"].iloc[2] == 0 and 0.5 < shares["ci_high"].iloc[2] < 1


def test_nonresponse_is_weighted_and_set_against_the_control():
    cells = people(0, [1, 3, 1, 3], persona=[0, 1, 0, 1], variant=["c", "c", "a", "a"], asked=2)
    cells = cells.assign(answered=[1, 2, 2, 0], failed=[1, 0, 0, 1], pending=[0, 0, 0, 1])
    found = describe.nonresponse(cells, everyone(cells), "c").set_index("variant")
    assert found.loc["a", ["asked", "failed", "missing", "excess"]].tolist() == [4, 1, 0.75, 0.625]
    assert np.isnan(found.loc["c", "excess"])


def test_correlations_are_pearsons_and_spearmans_over_those_with_both_answers():
    model, human = np.random.default_rng(1).integers(0, 6, (2, 50)).astype(float)
    answers = people([*model, 99], human=[*(human + model), np.nan])
    found = comparisons.beside_humans(answers, everyone(answers)).iloc[0]
    assert found["correlation"] == pytest.approx(stats.pearsonr(model, human + model)[0])
    assert found["rank_correlation"] == pytest.approx(stats.spearmanr(model, human + model)[0])
    assert found["difference"] == pytest.approx(-human.mean())


@pytest.mark.parametrize(("spread", "phi"), [(1, 0.7), (0.05, np.nan)])
def test_phi_needs_forecasts_that_differ(spread, phi):
    mn = np.linspace(3, 3 + spread, 20)
    answers = people(1 + 0.7 * mn, mn=mn, human=np.nan)
    found = comparisons.experience_slopes(answers, everyone(answers))
    assert found["phi"].item() == pytest.approx(phi, nan_ok=True)


def test_gaps_are_not_measured_from_a_tiny_group():
    answers = people([9.0] + [1, 3] * 5 + [4, 6] * 5, age=[20] + [50] * 10 + [70] * 10)
    found = describe.summary(answers, by_age(answers)).iloc[1:]
    assert set(found["base"]) == {"40 to 59"}
    assert found["gap"].tolist() == pytest.approx([7, np.nan, 3], nan_ok=True)
