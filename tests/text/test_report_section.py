"""The section on small runs of simulated answers."""

from types import SimpleNamespace

import pandas as pd
import pytest

from harness.errors import InputError
from harness.indicators import text_indicators
from harness.report.document import Bullets, Document, Figure
from harness.report.text import section
from harness.report.write import write_document
from tests.text.test_wordlists import write

HOT, MILD = "Sticky, as in 1974.", "It is not STICKY."


def run_of(path, texts, gap=("old", "new"), variants=("base",), vintages=("2021-01",)):
    rows = [
        ("m", persona, vintage, variant, rep, text)
        for variant in variants
        for vintage in vintages
        for persona, reasonings in texts.items()
        for rep, text in enumerate(reasonings, start=1)
    ]
    columns = ["model", "persona", "vintage", "variant", "rep", "reasoning"]
    return SimpleNamespace(
        path=path,
        answers=pd.DataFrame(rows, columns=columns, index=range(7, 7 + len(rows))),
        personas=dict.fromkeys(texts),
        study=SimpleNamespace(gap=gap, variants=dict.fromkeys(variants)),
    )


def blocks(run, kind):
    return [block for block in section(run).blocks if isinstance(block, kind)]


def test_every_count_is_traced_to_its_words(tmp_path):
    text = text_indicators(run_of(tmp_path, {"old": [HOT, HOT.upper()], "new": [MILD]}))
    assert text.answers["net_sentiment"].tolist() == [250, 250, -250]
    sticky = text.phrases[text.phrases["phrase"] == "sticky"]
    assert sticky[["persona", "side", "negated", "count"]].to_numpy().tolist() == [
        ["old", "hawkish", False, 2],
        ["new", "dovish", True, 1],
    ]
    assert text.matches.iloc[-1][["answer", "start", "phrase"]].tolist() == [2, 10, "STICKY"]
    assert text.phrases["count"].sum() == text.answers.filter(like="count_").sum().sum()


def test_a_run_is_scored_with_its_own_lists_and_names_them(tmp_path, monkeypatch):
    run = run_of(tmp_path / "run", {"old": ["Oil is scorching"]})
    write(run.path / "data", "hawkish.extra.txt", "scorching")
    write(tmp_path, "hawkish.extra.txt", "edited since")
    write(run.path, "energy.txt", "oil")
    monkeypatch.chdir(tmp_path)

    text = text_indicators(run)
    assert text.answers.loc[0, ["count_hawkish", "count_energy"]].tolist() == [1, 1]
    assert text.wordlists.query("not built_in")["wordlist"].tolist() == ["hawkish", "energy"]
    assert text_indicators(run, tmp_path).answers.loc[0, "count_hawkish"] == 0
    with pytest.raises(InputError, match="no wordlists/"):
        text_indicators(run, tmp_path / "elsewhere")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ([HOT], [MILD], "higher for old than for new, with a difference of +500.0. There are too"),
        ([MILD] * 2, [HOT] * 2, "lower for old than for new, with a difference of −500.0."),
        ([HOT] * 2, [MILD] * 2, "The 95% interval excludes zero."),
        ([HOT, MILD], [MILD] * 2, "+250.0. The 95% interval includes zero."),
        ([HOT], [HOT], "the same for old and new."),
    ],
)
def test_findings_follow_the_data(tmp_path, old, new, said):
    [bullets] = blocks(run_of(tmp_path, {"old": old, "new": new}), Bullets)
    assert said in bullets.items[0]


def test_a_crowded_figure_keeps_the_pair_and_says_what_it_left_out(tmp_path):
    texts = {f"p{n}": [HOT] for n in range(20)}
    [figure] = blocks(run_of(tmp_path, texts, gap=("p19", "p18")), Figure)
    assert [key.label for key in figure.legend] == ["p0", "p1", "p2", "p3", "p18", "p19"]
    assert "6 of 20 personas" in figure.note


@pytest.mark.parametrize("texts", [{}, {"old": [""], "new": [" "]}])
def test_a_run_without_reasoning_says_so(tmp_path, texts):
    assert section(run_of(tmp_path, texts)).blocks == ["No answer has any reasoning to score."]


@pytest.mark.parametrize("gap", [None, ("<script>x", "missing")])
def test_an_odd_design_is_written(tmp_path, gap):
    texts = {"<script>x": ["Plain words.", ""], "=1+1": ["More words."]}
    run = run_of(tmp_path, texts, gap, ("first", "base"), ("2008-07", "2021-01"))
    page = write_document(Document("Run", [section(run)]), tmp_path).read_text(encoding="utf-8")
    assert "for the variant “first”" in page
    assert "having no reasoning: 4." in page
    assert "<script>x" not in page
