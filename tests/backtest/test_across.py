import numpy as np
import pandas as pd
import pytest

from analysis.scoring.across import score_across


def panels(draws, scale=1.0, countries=8, n=112, overlap=4):
    """Errors of two methods in which the same shocks hit every country, each at its own size."""
    rng = np.random.default_rng(5)
    shocks = rng.normal(size=(draws, 2, 1, n + overlap - 1))
    shocks = shocks + 0.3 * rng.normal(size=(draws, 2, countries, n + overlap - 1))
    errors = np.lib.stride_tricks.sliding_window_view(shocks, overlap, axis=-1).sum(axis=-1)
    errors = errors * np.arange(1, countries + 1)[:, None] * np.array([1, scale])[:, None, None]
    index = pd.MultiIndex.from_product(
        [range(draws), ["arma", "rival"], [f"c{at}" for at in range(countries)], range(n)],
        names=["draw", "forecaster", "question", "vintage"],
    )
    return pd.DataFrame({"error": errors.ravel()}, index).reset_index()


def overall(table):
    scores = score_across(table, "arma", 4, ["draw"])
    return scores.query("question == 'all' and forecaster == 'rival'")


def test_shocks_that_all_countries_share_do_not_pass_for_skill():
    assert (overall(panels(150, countries=4))["p_value"] < 0.05).mean() <= 0.08


def test_a_real_difference_is_found_in_its_direction():
    rows = overall(panels(20, 0.5, countries=4))
    assert ((rows["p_value"] < 0.05) & (rows["dm"] < 0)).mean() >= 0.7


def test_copies_of_one_country_are_no_more_evidence_than_it_is():
    one = panels(1, 0.8, countries=1)
    copies = pd.concat(one.assign(question=f"c{k}", error=k * one["error"]) for k in (1, 10, 100))
    scores = score_across(copies, "arma", 4).query("forecaster == 'rival'")
    assert scores["dm"].tolist() == pytest.approx([scores["dm"].iloc[-1]] * 4)


def test_the_overall_row_is_the_mean_over_series_whatever_their_length():
    errors = {
        ("long", "arma"): [2, -2, 2],
        ("long", "rival"): [1, 1, -1],
        ("short", "arma"): [10],
        ("short", "rival"): [20],
        ("lone", "rival"): [3],
    }
    rows = [(*key, at, error) for key, each in errors.items() for at, error in enumerate(each)]
    table = pd.DataFrame(rows, columns=["question", "forecaster", "vintage", "error"])
    assert score_across(panels(1), "arma", 4)["better"][0] == 0
    row = score_across(table, "arma", 1).set_index(["question", "forecaster"]).loc["all", "rival"]
    assert row[["n", "relative_rmse", "compared", "better"]].tolist() == [5, 1.25, 2, 1]
