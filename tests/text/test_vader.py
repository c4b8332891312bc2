import csv
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vaderSentiment.vaderSentiment import SPECIAL_CASES, SentimentIntensityAnalyzer

from analysis.text import sentences
from analysis.text.corpus import Corpus
from analysis.text.vader import vader_scores

PACKAGE = SentimentIntensityAnalyzer()
# Something for each of the package's rules.
RULE_WORDS = (
    "good GOOD bad great, crisis risk no NO not isn't isn’t never so this without doubt least at "
    "very VERY hardly kind of sort just enough or nor but But BUT, CPI rate ! ? ?? good! bad. U.S. "
    ":) :( 😁 up💘good \n \t 5% - ok, no,"
)
WORDS = [*RULE_WORDS.split(" "), *SPECIAL_CASES]


def assert_as_the_package(texts):
    by_text = [
        [PACKAGE.polarity_scores(s.replace("’", "'"))["compound"] for s in sentences(text)]
        for text in texts
    ]
    expected = [sum(scores) / len(scores) if scores else np.nan for scores in by_text]
    assert vader_scores(Corpus(texts)) == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_every_rule_gives_the_packages_score():
    draw = random.Random(0)
    assert_as_the_package([" ".join(draw.choices(WORDS, k=n % 25)) for n in range(5000)])


def test_a_valence_that_equals_an_earlier_scaled_one_is_treated_as_the_package_does():
    by_valence = {valence: word for word, valence in PACKAGE.lexicon.items() if word.isalpha()}
    words = [by_valence[valence] for valence in (0.5, 1.0, 1.5, 2.0, 3.0, -1.0, -2.0)] + ["but"]
    draw = random.Random(0)
    assert_as_the_package([" ".join(draw.choices(words, k=6)) for _ in range(500)])


def test_the_pilots_sentences_get_the_packages_score():
    with Path(__file__).with_name("model_labels.csv").open(encoding="utf-8", newline="") as file:
        assert_as_the_package([row["text"] for row in csv.DictReader(file)])


@given(st.lists(st.text(), max_size=4))
def test_any_text_gets_the_packages_score(texts):
    assert_as_the_package(texts)


def test_the_score_does_not_grow_with_length():
    once = "VADER is smart, handsome, and funny. "
    assert vader_scores(Corpus([once, once * 50])) == pytest.approx([0.8316, 0.8316])


def test_sentences():
    text = "U.S. CPI rose 5.4% vs. 2%. Is it “over?” No\n\n- Rents, e.g. in Jan. 2021"
    assert sentences(text) == [
        "U.S. CPI rose 5.4% vs. 2%.", "Is it “over?”", "No", "- Rents, e.g. in Jan. 2021",
    ]  # fmt: skip
