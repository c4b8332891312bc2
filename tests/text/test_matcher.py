import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.text.matcher import Match, Matcher, Opposites
from harness.wordlists import load

BUILT_IN = load().matcher


def found(text, *sides, matcher=BUILT_IN):
    matches = matcher.find(text)
    return [(text[m.start : m.end], m.side) for m in matches if not sides or m.side in sides]


def phrases(entries, text):
    return [phrase for phrase, _ in found(text, matcher=Matcher({"own": entries}))]


def test_a_match_names_its_span_list_side_and_line():
    assert BUILT_IN.find("It is not transitory.") == [
        Match(10, 20, "dovish", "hawkish", True, "transitory/transient")
    ]


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("It is transitory.", ["dovish"]),
        ("It isn't transitory.", ["hawkish"]),
        ("It isn’t transitory.", ["hawkish"]),
        ("IT IS **NOT** TRANSITORY", ["hawkish"]),
        ("It is anything but transitory.", ["hawkish"]),
        ("It is non-transitory.", ["hawkish"]),
        ("It is unlikely to persist.", ["dovish"]),
        ("It is not unlikely to persist.", ["hawkish"]),
        ("I do not expect it to be persistent.", ["dovish"]),
        ("It is persistent rather than transitory.", ["hawkish", "hawkish"]),
        ("It is neither entrenched nor sticky.", ["dovish", "dovish"]),
        ("It is not temporary nor transitory.", ["hawkish", "hawkish"]),
        ("Inflation won’t fall.", ["hawkish"]),
        ("A wage–price spiral is unlikely.", ["dovish"]),
        ("The surge is unlikely to fade.", ["hawkish", "hawkish"]),
        ("It is not only persistent.", ["hawkish"]),
        ("No doubt it is persistent.", ["hawkish"]),
        ("I cannot rule out a spiral.", ["hawkish"]),
        ("It is not new, just persistent.", ["hawkish"]),
        ("It is not new—it is persistent.", ["hawkish"]),
        ("It is not new - it is persistent.", ["hawkish"]),
        ("It is not new but persistent.", ["hawkish"]),
        ("It is not new\nPersistent it is", ["hawkish"]),
        ("No one who looks at these data calls it transitory.", ["dovish"]),
        ("U.S. inflation is not the U.S. spiral of old.", ["dovish"]),
    ],
)
def test_negation(text, sides):
    assert [side for _, side in found(text, "hawkish", "dovish")] == sides


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("I am not sure.", ["uncertain"]),
        ("It is not certain.", ["uncertain"]),
        ("There is no doubt.", ["certain"]),
        ("I do not think that rents could fall.", ["uncertain"]),
        ("The main downside risk is oil, and risks lean upward.", []),
        ("Certain goods rose in May.", []),
        ("May's figure may be high.", ["uncertain"]),
        ("It cannot be ruled out.", ["uncertain"]),
    ],
)
def test_doubt_and_conviction(text, sides):
    assert [side for _, side in found(text, "uncertain", "certain")] == sides


ERA = (
    "1970s 1970's 1970’s 1970S '70s ’70s ‘70s 70s 70's Seventies nineteen-seventies 1973 '73 ’79 "
    "1973-74 1973–74 1973‑74 1973—74 1973--74 1973/74 1973-1974 '73-'74 1979-82 1965-1982 1978-02 "
    "Volcker Volcker’s stagflationary"
)


@pytest.mark.parametrize("name", [*ERA.split(), "Great Inflation", "Arthur Burns", "oil embargo"])
def test_each_name_of_the_era_counts_once(name):
    assert found(f"This is not the ({name}).", "1970s") == [(name, "1970s")]


@pytest.mark.parametrize(
    "text",
    ["mid-1970s", "a 1970s-style shock", "the 1960s-70s", "1974Q1", "the 1970s dollar crisis",
     "1974 job losses", "my 70s experience"],
)  # fmt: skip
def test_the_era_inside_longer_words(text):
    assert len(found(text, "1970s")) == 1


@pytest.mark.parametrize(
    "text",
    ["$1,970", "$1970", "1,970", "70 percent", "‘70 percent’", "70%", "1975%", "1975.5", "0.1975",
     "19750", "1975bn", "1970 points", "oil in the $70s", "oil in the low 70s", "in their 70s",
     "170s", "1870s", "1982-84=100", "the 1960-2020 sample", "1970-2020", "2021-07", "it burns"],
)  # fmt: skip
def test_numbers_that_are_not_the_era(text):
    assert found(text, "1970s") == []


def test_inflections_and_whole_words():
    text = "Eases, eased, easing; disease, easel. Dropped, drops. Rose, risen. Worries. Noted."
    assert phrases(["ease", "drop", "rise", "worry", "not"], text) == [
        "Eases", "eased", "easing", "Dropped", "drops", "Rose", "risen", "Worries",
    ]  # fmt: skip


def test_hyphens_and_spaces_are_alike_but_punctuation_ends_a_phrase():
    text = "Pent-up, pent\u00a0up, pent  up, pent–up, pent, up, pent\nup"
    assert phrases(["pent-up"], text) == ["Pent-up", "pent\u00a0up", "pent  up", "pent–up"]


def test_choices_prefixes_gaps_and_exclusions():
    assert phrases(["oil/natural-gas price"], "oil prices, natural gas price, gas price") == [
        "oil prices", "natural gas price",
    ]  # fmt: skip
    assert phrases(["tight*"], "tightness airtight tight") == ["tightness", "tight"]
    text = "rents rise. rents a b c rise. rents a b c d rise. rents, rise"
    assert phrases(["rent ... rise"], text) == ["rents rise", "rents a b c rise"]
    assert phrases(["ease", "!quantitative easing"], "quantitative easing eased") == ["eased"]
    assert phrases(["years 2007-2009"], "2006, 2008-09, '08, 2010") == ["2008-09", "'08"]


def test_words_count_once_in_a_pair_and_again_in_other_lists():
    lists = {"up": ["bottleneck", "firm"], "down": ["bottleneck ease", "firm"], "own": ["ease"]}
    matcher = Matcher(lists, [Opposites("up", "down")])
    assert found("bottlenecks ease", matcher=matcher) == [
        ("bottlenecks ease", "down"), ("ease", "own"),
    ]  # fmt: skip
    assert found("firm", matcher=matcher) == [("firm", "up"), ("firm", "down")]


def test_positions_count_characters_whatever_the_script():
    assert found("İß 📈 ﬁ  \ud800 naïve\ttransitory") == [("transitory", "dovish")]


WORDS = ["not", "pent", "up", "inflation", "fall", "1973", "is", "unlikely", ".", "’", " ", "\n"]


@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join), max_size=5))
def test_texts_searched_together_do_not_affect_each_other(texts):
    together = list(BUILT_IN.find_all(texts).itertuples(index=False, name=None))
    assert together == [(i, *m) for i, text in enumerate(texts) for m in BUILT_IN.find(text)]
    assert all(0 <= start < end <= len(texts[i]) for i, start, end, *_ in together)
