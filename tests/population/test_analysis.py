import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.population import comparisons, describe, effects
from analysis.population.groups import AGE_BANDS, grouped
from tests.population.intervals import effect_rates, estimated, everyone, experiments

CELL = {"model": "m", "vintage": "2021-10", "question": "q", "variant": "base", "turn": "t"}


def people(values, weights=1.0, **columns):
    table = pd.DataFrame({**CELL, "value": values, "weight": weights, "rep": 1, **columns})
    return table if "persona" in table else table.assign(persona=range(len(table)))


def summary(answers):
    return describe.summary(answers, everyone(answers)).iloc[0]


def by_age(answers):
    return grouped(answers.groupby("persona")["age"].first(), AGE_BANDS).to_frame()


def wide(answers):
    keys = ["persona", "variant", "rep", "weight"]
    table = answers.pivot(index=keys, columns="turn", values="value").reset_index()
    return table.assign(change=table["after"] - table["prior"], arm=table["variant"] == "news")


@pytest.mark.parametrize("crossed", [True, False])
def test_effects_are_recovered_and_their_intervals_cover(crossed):
    rates = effect_rates(experiments(600, 200, crossed=crossed), "normal")
    assert abs(rates["effect bias"]) < 0.03 and abs(rates["rate bias"]) < 0.01
    assert 0.93 <= rates["effect"] <= 0.97 and 0.93 <= rates["rate"] <= 0.97


def test_effects_are_those_of_weighted_regressions_left_one_respondent_out():
    answers = experiments(1, 12, reps=2, priors="skewed")
    answers["value"] += np.random.default_rng(0).normal(size=len(answers))
    found, table = estimated(answers).iloc[0], wide(answers)

    def fitted(rows):
        change = smf.wls("change ~ arm", rows, weights=rows["weight"]).fit()
        slopes = smf.wls("after ~ arm * prior", rows, weights=rows["weight"]).fit()
        return np.array([change.params["arm[T.True]"], -slopes.params["arm[T.True]:prior"]])

    shifts = np.array([fitted(table[table["persona"] != one]) for one in range(12)]) - fitted(table)
    assert found[["effect", "learning_rate"]].tolist() == pytest.approx(fitted(table))
    errors = np.sqrt(11 / 12 * (shifts**2).sum(axis=0))
    assert found[["se", "learning_rate_se"]].tolist() == pytest.approx(errors)
    assert found["n"] == 12


def test_equal_weights_give_the_paired_test_and_welchs_error():
    answers = experiments(1, 3).assign(weight=1.0)
    changes = dict(list(wide(answers).groupby("variant")["change"]))
    paired = stats.ttest_rel(changes["news"], changes["control"])
    found = estimated(answers).iloc[0]
    assert found[["ci_low", "ci_high", "p"]].tolist() == pytest.approx(
        [*paired.confidence_interval(), paired.pvalue]
    )
    answers = experiments(1, 15, crossed=False).assign(weight=1.0)
    welch = np.sqrt((wide(answers).groupby("variant")["change"].sem() ** 2).sum())
    assert estimated(answers)["se"].item() == pytest.approx(welch)


def test_repetitions_are_not_more_people():
    once = people([1.0, 2, 4, 9, 3, 7], [1, 2, 1, 3, 1, 1])
    often = pd.concat([once, once.assign(rep=2), once.iloc[:1].assign(rep=3)])
    columns = ["n", "mean", "se", "ci_low", "median", "sd", "iqr"]
    assert summary(often)[columns].tolist() == pytest.approx(summary(once)[columns].tolist())


@pytest.mark.parametrize("answers", [people([1.0, 2, 4], persona="a"), people([3.0] * 40)])
def test_one_respondent_or_one_answer_gives_no_interval_for_the_mean(answers):
    assert summary(answers)[["ci_low", "ci_high", "iqr_ci_low"]].isna().all()


def test_an_arm_of_one_has_an_effect_and_no_error():
    found = estimated(experiments(1, 3, crossed=False)).iloc[0]
    assert np.isfinite(found["effect"]) and found[["se", "ci_low", "learning_rate"]].isna().all()


def test_constant_priors_give_no_learning_rate():
    answers = experiments(1, 30)
    answers.loc[answers["turn"] == "prior", "value"] = 0.1 + 0.2
    found = estimated(answers).iloc[0]
    assert found["se"] > 0 and found[["learning_rate", "learning_rate_se"]].isna().all()


def test_a_rate_that_rests_on_one_prior_has_no_error():
    answers = experiments(1, 30)
    answers.loc[(answers["turn"] == "prior") & (answers["persona"] > 0), "value"] = 3
    assert np.isnan(estimated(answers)["learning_rate_se"].item())


def test_without_a_prior_the_effect_is_the_difference_in_means():
    answers = people([1.0, 3, 5, 9], [1, 3, 1, 1], variant=["c", "c", "a", "a"])
    found = effects.effects(effects.paired(answers, ("q", "t"), None), everyone(answers), "c")
    assert found["effect"].tolist() == [4.5] and found["learning_rate"].isna().all()


def test_a_conversation_without_its_posterior_is_left_out_whole():
    answers = experiments(1, 20)
    lost = (answers["persona"] < 5) & (answers["variant"] == "news")
    found = estimated(answers[~(lost & (answers["turn"] == "after"))])
    pd.testing.assert_frame_equal(found, estimated(answers[~lost]))
    assert found["n"].item() == 15


def test_pooled_models_share_their_respondents():
    one = experiments(1, 20)
    other = one.assign(model="outside", value=-one["value"])
    found = estimated(pd.concat([one, one.assign(model="twin"), other]), pool=["m", "twin"])
    found = found.set_index("model")[["effect", "se", "learning_rate_se", "n"]]
    assert found.loc["all"].tolist() == pytest.approx(found.loc["m"].tolist())


def test_effects_by_group_recover_each_groups_rate_and_their_gap():
    prior, ages = np.tile([2.0, 4, 6, 12], 2), [30] * 4 + [70] * 4
    after = prior + np.repeat([0.5, 0.25], 4) * (2 - prior)
    parts = [("control", "prior", prior), ("control", "after", prior), ("news", "prior", prior)]
    answers = pd.concat(
        people(values, variant=variant, turn=turn, age=ages)
        for variant, turn, values in [*parts, ("news", "after", after)]
    )
    pairs = effects.paired(answers, ("q", "after"), ("q", "prior"))
    found = effects.effects(pairs, by_age(answers), "control")
    assert found["group"].tolist() == ["all", "under 40", "60 or more"]
    assert found["learning_rate"].tolist() == pytest.approx([0.375, 0.5, 0.25])
    assert found["gap"].tolist() == pytest.approx([np.nan, np.nan, 1], nan_ok=True)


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
