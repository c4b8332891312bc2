import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.inference.gap import (
    loading,
    neutral_ordering,
    persona_gaps,
    persona_means,
)
from tests.inference.simulate import PAIR, answers, covered, is_high


def table(**cells):
    """Answers from `model_persona=[headlines]`."""
    rows = [
        (*name.split("_"), "2021-04", "base", rep, value, 2 * value)
        for name, values in cells.items()
        for rep, value in enumerate(values, start=1)
    ]
    columns = ["model", "persona", "vintage", "variant", "rep", "headline", "ahead"]
    return pd.DataFrame(rows, columns=columns)


def test_interval_is_welchs():
    high, low = [4.1, 4.6, 3.9, 4.4, 5.0], [3.2, 3.3, 3.1]
    row = persona_gaps(table(a_e=high, a_y=low), "e", "y").iloc[0]
    reference = stats.ttest_ind(high, low, equal_var=False)
    assert [row.ci_low, row.ci_high] == pytest.approx(list(reference.confidence_interval()))
    assert [row.gap, row.df, row.n_high, row.n_low] == pytest.approx([1.2, reference.df, 5, 3])
    assert [row.gap_ahead, row.ahead_ci_low] == pytest.approx([2.4, 2 * row.ci_low])


def test_pooling_weights_models_equally_and_skips_one_that_lacks_a_persona():
    given = table(a_e=[1, 3] * 10, a_y=[0, 2] * 10, b_e=[4, 6], b_y=[1, 3], c_e=[50, 60])
    gaps = persona_gaps(given, "e", "y").set_index("model")
    assert gaps["gap"].to_dict() == pytest.approx({"a": 1, "b": 3, "all": 2})
    parts = np.array([1 / 19, 1 / 19, 1, 1]) / 4
    assert gaps.loc["all", "se"] == pytest.approx(parts.sum() ** 0.5)
    assert gaps.loc["all", "df"] == pytest.approx(
        parts.sum() ** 2 / (parts**2 / [19, 19, 1, 1]).sum()
    )
    means = persona_means(given).query("model == 'all'").set_index("persona")
    assert means["headline"].to_dict() == {"e": 3.5, "y": 1.5}


def test_without_a_complete_model_only_shared_personas_are_pooled():
    means = persona_means(table(a_e=[1], a_y=[2], b_e=[3], b_n=[9])).query("model == 'all'")
    assert means[["persona", "headline"]].to_numpy().tolist() == [["e", 2]]


def test_one_repetition_gives_no_interval_for_its_model_or_the_pool():
    gaps = persona_gaps(table(a_e=[2], a_y=[1, 1.5], b_e=[4, 6], b_y=[1, 3]), "e", "y")
    assert gaps["gap"].tolist() == [0.75, 3, 1.875]
    assert gaps["ci_low"].isna().tolist() == [True, False, True]


def test_two_identical_repetitions_give_no_interval():
    row = persona_gaps(table(a_e=[0.3, 0.1 + 0.2], a_y=[0.1] * 2), "e", "y").iloc[0]
    assert [row.gap, row.ci_low, row.ci_high] == pytest.approx([0.2, np.nan, np.nan], nan_ok=True)


def test_one_constant_cell_leaves_the_others_degrees_of_freedom():
    row = persona_gaps(table(a_e=[1, 2, 4], a_y=[1] * 9), "e", "y").iloc[0]
    assert row.df == pytest.approx(2)


@pytest.mark.parametrize("given", [table(), table(a_e=[1, 2], b_y=[1, 2])])
def test_nothing_to_compare_gives_an_empty_table(given):
    gaps = persona_gaps(given, "e", "y")
    assert gaps.empty
    assert list(gaps.columns[:6]) == ["model", "vintage", "gap", "gap_ahead", "ci_low", "ci_high"]


def test_intervals_cover_with_unequal_variances():
    given = answers(
        np.random.default_rng(1),
        mean=lambda t: is_high(t) * np.where(t["model"] == "a", 1.0, 2.0),
        sd=lambda t: np.where(is_high(t), 3.0, 1.0),
        models=("a", "b"),
        variants=3000,
    )
    gaps = persona_gaps(given, *PAIR)
    for model, truth in {"a": 1, "b": 2, "all": 1.5}.items():
        assert covered(gaps[gaps["model"] == model], truth) == pytest.approx(0.95, abs=0.015)


def test_neutral_ordering():
    given = table(a_e=[3], a_n=[2], a_y=[1], b_e=[3], b_n=[5], b_y=[1], c_e=[1], c_y=[0])
    ordering = neutral_ordering(persona_means(given), "e", "n", "y")
    assert ordering.set_index("model")["holds"].to_dict() == {"a": True, "b": False, "all": False}


def test_loading_is_undefined_for_a_small_benchmark_gap():
    phi = loading(pd.Series([1.0, 1.0, -1.0, 0.6]), pd.Series([0.5, -0.05, -0.5, 0.09]))
    assert phi.tolist() == pytest.approx([2, np.nan, 2, np.nan], nan_ok=True)
