import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from tests.population.intervals import covered, effect_rates, estimated, experiments
from tests.population.test_analysis import people


def wide(answers):
    keys = ["persona", "variant", "rep", "weight"]
    table = answers.pivot(index=keys, columns="turn", values="value").reset_index()
    return table.assign(change=table["after"] - table["prior"], arm=table["variant"] == "news")


def centred(rows):
    return rows.assign(prior=rows["prior"] - np.average(rows["prior"], weights=rows["weight"]))


def jackknifed(fitted, table):
    everyone = table["persona"].unique()
    shifts = np.array([fitted(table[table["persona"] != one]) for one in everyone]) - fitted(table)
    return np.sqrt((1 - 1 / len(everyone)) * (shifts**2).sum(axis=0))


def with_noisy_priors(answers, sd):
    """The posterior follows the belief, and the stated prior is that belief with noise."""
    noise = np.random.default_rng(1).normal(0, sd, len(answers))
    return answers.assign(value=answers["value"] + noise * (answers["turn"] == "prior"))


@pytest.mark.parametrize("crossed", [True, False])
def test_effects_are_recovered_and_their_intervals_cover(crossed):
    rates = effect_rates(experiments(600, 200, crossed=crossed), "normal")
    assert abs(rates["effect bias"]) < 0.03 and abs(rates["rate bias"]) < 0.01
    assert 0.93 <= rates["effect"] <= 0.97 and 0.93 <= rates["rate"] <= 0.97


def test_a_crossed_effect_is_that_of_a_weighted_regression_left_one_respondent_out():
    answers = experiments(1, 12, reps=2, priors="skewed")
    answers["value"] += np.random.default_rng(0).normal(size=len(answers))
    found, table = estimated(answers).iloc[0], wide(answers)

    def fitted(rows):
        return smf.wls("change ~ arm", rows, weights=rows["weight"]).fit().params["arm[T.True]"]

    assert found[["effect", "se"]].tolist() == pytest.approx(
        [fitted(table), jackknifed(fitted, table)]
    )
    assert found["n"] == 12


def test_random_arms_give_lins_effect_and_the_ratio_of_slopes():
    answers = with_noisy_priors(experiments(1, 60, crossed=False, reps=2), 0.5)
    found, table = estimated(answers).iloc[0], wide(answers)

    def fitted(rows):
        fit = smf.wls("after ~ arm * prior", centred(rows), weights=rows["weight"]).fit().params
        control, own = fit["prior"], fit["prior"] + fit["arm[T.True]:prior"]
        return np.array([fit["arm[T.True]"], 1 - own / control, own, control])

    figures = ["effect", "learning_rate", "slope", "control_slope"]
    assert found[figures].tolist() == pytest.approx(fitted(table))
    # Ours is the jackknife of the first-order terms.
    errors = jackknifed(fitted, table)[:2]
    assert found[["se", "learning_rate_se"]].tolist() == pytest.approx(errors, rel=0.05)


def test_a_third_arms_priors_count_in_the_centre():
    answers = experiments(1, 60, crossed=False)
    answers.loc[answers["persona"] % 3 == 0, "variant"] = "other"
    table = centred(wide(answers))
    fit = smf.wls("after ~ variant * prior", table, weights=table["weight"]).fit().params
    expected = [fit["variant[T.news]"], fit["variant[T.other]"]]
    assert estimated(answers)["effect"].tolist() == pytest.approx(expected)


def test_a_noisy_prior_neither_hides_the_effect_nor_halves_the_learning_rate():
    answers = with_noisy_priors(experiments(200, 1000, crossed=False).assign(weight=1.0), 2)
    found, plain = estimated(answers), estimated(answers, adjusted=False, in_full=False)
    assert found["effect"].mean() == pytest.approx(-1.2, abs=0.02)
    assert found["effect"].std() < 0.8 * plain["effect"].std()
    assert found["learning_rate"].mean() == pytest.approx(0.4, abs=0.015)
    assert (found["control_slope"] - found["slope"]).mean() == pytest.approx(0.2, abs=0.01)
    assert covered(found, "learning_rate_", 0.4) >= 0.92


@pytest.mark.parametrize(("control", "rate"), [(0.5, 0.4), (0.0, np.nan)])
def test_an_exact_control_slope_gives_a_rate_unless_it_is_zero(control, rate):
    answers = experiments(1, 20)
    prior = 5 + 2 * answers["z"]
    after = 1 + prior * np.where(answers["variant"] == "news", 0.3, control)
    found = estimated(answers.assign(value=after.where(answers["turn"] == "after", prior))).iloc[0]
    assert found[["learning_rate", "slope", "control_slope"]].tolist() == pytest.approx(
        [rate, 0.3, control], nan_ok=True
    )


def test_a_control_that_ignores_its_prior_seldom_gives_a_rate():
    answers = experiments(200, 100, crossed=False)
    noise = np.random.default_rng(2).normal(size=len(answers))
    found = estimated(
        answers.assign(value=answers["value"].where(answers["turn"] == "prior", noise))
    )
    assert found["learning_rate"].notna().mean() < 0.08 and found["control_slope"].notna().all()


@pytest.mark.parametrize(
    ("crossed", "formula"), [(True, "change ~ arm"), (False, "after ~ arm * prior")]
)
def test_hubers_estimate_is_statsmodels(crossed, formula):
    answers = experiments(1, 400, crossed=crossed).assign(weight=1.0)
    tails = np.random.default_rng(3).standard_t(2, len(answers))
    answers["value"] += tails * (answers["turn"] == "after")
    fit = smf.rlm(formula, centred(wide(answers)), M=sm.robust.norms.HuberT()).fit(tol=1e-12)
    assert estimated(answers)["huber"].item() == pytest.approx(fit.params["arm[T.True]"], abs=1e-4)


@pytest.mark.parametrize("crossed", [True, False])
@pytest.mark.parametrize("turns", [["after"], ["prior"], ["prior", "after"]])
def test_one_wild_answer_hardly_moves_hubers_estimate(crossed, turns):
    answers = experiments(1, 200, crossed=crossed).assign(weight=1.0)
    is_wild = (answers["persona"] == 1) & answers["turn"].isin(turns)
    wild = answers.assign(
        value=answers["value"].mask(is_wild & (answers["variant"] == "news"), 5e4)
    )
    clean, found = estimated(answers).iloc[0], estimated(wild).iloc[0]
    assert abs(found["huber"] - clean["huber"]) < 0.15 and found["huber_se"] < 0.3


def test_hubers_estimate_has_an_error_beside_a_control_that_never_moves():
    answers = experiments(1, 200).assign(weight=1.0)
    is_control = answers["variant"] == "control"
    found = estimated(answers.assign(value=answers["value"].mask(is_control, 5 + 2 * answers["z"])))
    assert found["huber"].item() == pytest.approx(found["effect"].item(), abs=0.2)
    assert 0.5 < (found["huber_se"] / found["se"]).item() < 2


@pytest.mark.parametrize(("control", "news"), [(0, 0.4), (0.2, 0.8)])
def test_answers_that_move_are_not_extreme_because_most_stay(control, news):
    shares, arms = np.repeat([control, news], 50), np.repeat(["control", "news"], 50)
    values = 2.0 * (np.tile(np.arange(50), 2) < 50 * shares)
    found = estimated(people(values, variant=arms, turn="after"), prior=None).iloc[0]
    assert found[["effect", "huber"]].tolist() == pytest.approx([2 * (news - control)] * 2)


def test_one_wild_answer_is_extreme_among_answers_that_agree():
    values, arms = np.repeat([3.0, 2, 5e4], [20, 19, 1]), np.repeat(["control", "news"], 20)
    found = estimated(people(values, variant=arms, turn="after"), prior=None)
    assert found["huber"].item() == pytest.approx(-1)


@pytest.mark.parametrize("flaw", ["few", "one prior apart"])
def test_a_slope_that_rests_on_too_little_leaves_the_plain_change(flaw):
    answers = experiments(1, 8 if flaw == "few" else 30, crossed=False)
    if flaw != "few":
        answers.loc[(answers["turn"] == "prior") & (answers["persona"] > 1), "value"] = 3
    found, plain = (estimated(answers, adjusted=each).iloc[0] for each in (True, False))
    assert found[["effect", "se"]].tolist() == pytest.approx(plain[["effect", "se"]].tolist())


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
    assert estimated(answers, adjusted=False)["se"].item() == pytest.approx(welch)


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
    arms = ["control", "control", "a", "a"]
    found = estimated(people([1.0, 3, 5, 9], [1, 3, 1, 1], variant=arms, turn="after"), prior=None)
    assert found["effect"].tolist() == [4.5] and found["learning_rate"].isna().all()


def test_a_conversation_without_its_posterior_is_left_out_whole():
    answers = experiments(1, 20)
    lost = (answers["persona"] < 5) & (answers["variant"] == "news")
    found = estimated(answers[~(lost & (answers["turn"] == "after"))])
    pd.testing.assert_frame_equal(found, estimated(answers[~lost]))
    assert found["n"].item() == 15


def test_details_stay_with_their_rows_across_models_and_vintages():
    answers = experiments(3, 30)
    other = answers.query("vintage > 0").assign(model="a", value=lambda t: 2 * t["value"])
    together = estimated(pd.concat([answers, other]), pool=["m", "a"]).set_index("model")
    columns = ["effect", "huber", "huber_se", "learning_rate", "control_slope"]
    for model, own in ("m", answers), ("a", other):
        expected = estimated(own)[columns].to_numpy()
        assert together.loc[model, columns].to_numpy() == pytest.approx(expected, rel=1e-4)
    assert together.loc["all", "huber"].tolist() == pytest.approx(
        (1.5 * together.loc["m", "huber"][1:]).tolist(), rel=1e-4
    )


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
    assert estimated(answers)["learning_rate"].item() == pytest.approx(0.375)
    found = estimated(answers.assign(group=answers["age"]), within=["group"], base=30)
    assert found["learning_rate"].tolist() == pytest.approx([0.5, 0.25])
    assert found["gap"].tolist() == pytest.approx([np.nan, 1], nan_ok=True)
