import pandas as pd
import pytest
from scipy import stats

from analysis.text import indicators, score_texts
from analysis.text.indicators import cell_indicators, indicator_gaps
from harness.wordlists import load

MATCHER = load().matcher


def test_rates_are_net_counts_per_thousand_words():
    text = (
        "Unlike the 1970s — I think — this sticky run may not persist; it will fade. 2.5% two-fold"
    )
    row = score_texts([text], MATCHER).texts.iloc[0]
    assert row["words"] == 16
    assert row.filter(like="count_").tolist() == [1, 2, 1, 0, 1, 1, 1, 0]
    assert row.iloc[1:5].to_dict() == {
        "net_sentiment": -62.5, "net_uncertainty": 62.5, "net_temporal": 0, "mentions_1970s": 62.5,
    }  # fmt: skip


def test_a_text_without_words_has_no_score():
    scores = score_texts(["", " ... ", "plain"], MATCHER)
    assert scores.texts[scores.indicators].isna().sum(axis=1).tolist() == [6, 6, 0]


def test_naming_a_risk_is_counted_apart_from_doubt():
    row = score_texts(["Oil is the main downside risk, and rents may rise."], MATCHER).texts.iloc[0]
    assert row[["net_uncertainty", "mentions_risk"]].tolist() == [100, 100]


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, I can only give the numbers and not an explanation.",
        "I’m sorry, but I can’t share my internal reasoning. Here are the requested values.",
        "I am unable to provide an explanation for this forecast.",
        "I won't reveal my chain-of-thought; however, the forecast is in the JSON below.",
        "I'd rather not explain.",
        "N/A",
        "No explanation provided.",
        "[Reasoning omitted]",
    ],
)
def test_a_refusal_to_explain_has_no_score(text):
    scores = score_texts([text], MATCHER)
    assert scores.texts.loc[0, ["declined", "words"]].tolist() == [True, 0]
    assert scores.texts[scores.indicators].isna().all(axis=None)


@pytest.mark.parametrize(
    "text",
    [
        "I cannot explain the surge by base effects alone.",
        "I can't offer an explanation for April's jump.",
        "No explanation fits better than bottlenecks.",
        "None of this will last.",
        "Unfortunately, I cannot rule out a spiral.",
    ],
)
def test_a_remark_on_the_data_is_no_refusal(text):
    assert score_texts([text], MATCHER).texts.loc[0, "words"] == len(text.split())


def test_an_explanation_after_a_refusal_is_scored_alone():
    text = "Sorry, I can't share my reasoning, but inflation is sticky."
    scores = score_texts([text], MATCHER)
    assert scores.texts.loc[0, ["declined", "net_sentiment"]].tolist() == [False, 250]
    assert text[slice(*scores.matches.loc[0, ["start", "end"]])] == "sticky"


def test_batches_do_not_change_the_result(monkeypatch):
    texts = ["not good", "sticky", "", "the 1970s will fade", "risk"]
    whole = score_texts(texts, MATCHER)
    monkeypatch.setattr(indicators, "_BATCH", 2)
    batched = score_texts(texts, MATCHER)
    pd.testing.assert_frame_equal(batched.texts, whole.texts)
    pd.testing.assert_frame_equal(batched.matches, whole.matches)


def answers(**cells):
    rows = [(*cell.split("_"), value) for cell, values in cells.items() for value in values]
    return pd.DataFrame(rows, columns=["model", "persona", "x"]).assign(
        vintage="2021-01", variant="base"
    )


def test_a_cell_has_a_t_interval_over_the_answers_with_words():
    cell = cell_indicators(answers(a_old=[1, 4, 10, None]), ["x"]).iloc[0]
    expected = stats.ttest_1samp([1, 4, 10], 0).confidence_interval()
    assert cell[["mean", "ci_low", "ci_high", "n"]].tolist() == pytest.approx([5, *expected, 3])


def test_one_answer_gives_no_interval():
    assert cell_indicators(answers(a_old=[1]), ["x"])["ci_low"].isna().all()


def test_pooling_weights_models_equally_and_leaves_out_one_that_lacks_a_persona():
    table = answers(a_old=[0, 2, 4], b_old=[9, 11], c_old=[99, 99], a_new=[1, 1], b_new=[3, 3])
    pooled = cell_indicators(table, ["x"]).query("model == 'all'").set_index("persona")
    assert pooled["mean"].to_dict() == {"old": 6, "new": 2}
    assert pooled["n"].to_dict() == {"old": 5, "new": 4}


def test_a_gap_has_welchs_interval():
    old, new = [1, 4, 10], [0, 1, 1, 3]
    gap = indicator_gaps(answers(a_old=old, a_new=new), ["x"], "old", "new").iloc[0]
    expected = stats.ttest_ind(old, new, equal_var=False).confidence_interval()
    assert gap[["gap", "ci_low", "ci_high"]].tolist() == pytest.approx([3.75, *expected])


def test_a_gap_stays_within_one_served_model():
    table = answers(a_old=[2, 2, 90], a_new=[1, 1]).assign(served=["v1", "v1", "v2", "v1", "v1"])
    assert indicator_gaps(table, ["x"], "old", "new")["gap"].tolist() == [1, 1]
