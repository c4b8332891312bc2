import math

import pytest

from analysis.text.vader import sentences, vader_score


def test_the_score_is_the_packages_and_does_not_grow_with_length():
    # The example and its score are from the package's own README.
    once = "VADER is smart, handsome, and funny. "
    assert [vader_score(once), vader_score(once * 50)] == pytest.approx([0.8316, 0.8316])
    assert vader_score(f"{once} Prices rose.") == pytest.approx(0.8316 / 2)
    assert math.isnan(vader_score(" \n"))


def test_a_curly_apostrophe_negates():
    assert vader_score("It isn’t good.") == vader_score("It isn't good.") < 0


def test_sentences():
    text = "U.S. CPI rose 5.4% vs. 2%. Is it “over?” No\n\n- Rents, e.g. in Jan. 2021"
    assert sentences(text) == [
        "U.S. CPI rose 5.4% vs. 2%.", "Is it “over?”", "No", "- Rents, e.g. in Jan. 2021",
    ]  # fmt: skip


def test_a_sentence_that_never_ends_is_cut():
    assert [len(part.split()) for part in sentences("good " * 450)] == [200, 200, 50]
