"""The section on small runs of simulated answers."""

import pytest

from harness._util.errors import InputError
from harness.indicators import text_indicators
from harness.report import text as text_section
from harness.report.document import Bullets, Document, Figure, Table
from harness.report.view import View
from harness.report.write import write_document
from tests.report.simulated import simulate
from tests.text.test_wordlists import write

HOT, MILD = "Sticky, as in 1974.", "It is not STICKY."


FRENCH = (
    "L'inflation restera élevée, comme dans les années 1970, car les salaires et les loyers "
    "continuent de monter plus vite que la productivité."
)
GERMAN = (
    "Die Inflation war hoch, und man will das Risiko nicht eingehen, dass die Preise im kommenden "
    "Jahr noch schneller steigen als bisher."
)
CHINESE = "通货膨胀将持续上升，就像1970年代一样。"


def run_of(path, texts, gap=("old", "new"), **design):
    """Each persona gives its `texts` in turn, and over again if another has more."""

    def reasoning(trial):
        own = texts[trial.cell.persona]
        return own[(trial.rep - 1) % len(own)]

    return simulate(
        path,
        reasoning=reasoning,
        personas=list(texts),
        persona={name: {"text": f"You are {name}."} for name in texts},
        gap=gap if set(gap or ()) <= set(texts) else None,
        reps=max(map(len, texts.values())),
        **{"vintages": ["2021-01"]} | design,
    )


def section(run):
    return text_section.section(View(run), text_indicators(run))


def blocks(run, kind):
    return [block for block in section(run).blocks if isinstance(block, kind)]


def test_every_count_is_traced_to_its_words(tmp_path):
    run = run_of(tmp_path, {"old": [HOT, HOT.upper()], "new": [MILD, "Plain."]})
    text = text_indicators(run)
    scores = dict(zip(run.answers["reasoning"], text.answers["net_sentiment"], strict=True))
    assert scores == {HOT: 250, HOT.upper(): 250, MILD: -250, "Plain.": 0}
    sticky = text.phrases[text.phrases["phrase"] == "sticky"]
    assert sticky[["persona", "side", "negated", "count"]].to_numpy().tolist() == [
        ["old", "hawkish", False, 2],
        ["new", "dovish", True, 1],
    ]
    [(answer, start, phrase)] = text.matches.query("negated")[["answer", "start", "phrase"]].values
    assert (run.answers["reasoning"].iloc[answer], start, phrase) == (MILD, 10, "STICKY")
    assert text.phrases["count"].sum() == text.answers.filter(like="count_").sum().sum()


def test_lists_in_the_home_folder(tmp_path, home):
    write(home, "energy.txt", "oil")
    run = run_of(tmp_path / "run", {"old": ["Oil is scorching"]})
    assert text_indicators(run, "~").answers.loc[0, "count_energy"] == 1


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
        ([HOT], [MILD], "without repetitions that differ. The difference is +500.0."),
        ([MILD] * 2, [HOT] * 2, "without repetitions that differ. The difference is −500.0."),
        ([HOT] * 4 + [f"{HOT} Yes."], [MILD], ": higher for old than for new."),
        ([MILD], [HOT] * 4 + [f"{HOT} Yes."], ": lower for old than for new."),
        ([HOT, MILD], [MILD] * 2, "no clear difference between old and new"),
        # Alone, this one has p = 0.025.
        ([HOT] * 4 + [MILD] * 2, [MILD], "no clear difference between old and new"),
        ([HOT], [HOT], "the same for old and new."),
    ],
)
def test_findings_follow_the_data(tmp_path, old, new, said):
    [bullets] = blocks(run_of(tmp_path, {"old": old, "new": new}), Bullets)
    assert said in bullets.items[0]


def test_a_crowded_figure_keeps_the_pair_and_says_what_it_left_out(tmp_path):
    texts = {f"p{n}": [HOT] for n in range(20)}
    [figure] = blocks(run_of(tmp_path, texts, gap=("p19", "p18")), Figure)
    assert [key.label for key in figure.legend] == ["p0", "p6", "p11", "p17", "p18", "p19"]
    assert "6 of 20 personas" in figure.note


@pytest.mark.parametrize("text", ["...", FRENCH, GERMAN, CHINESE])
def test_a_run_without_english_reasoning_has_no_scores(tmp_path, text):
    run = run_of(tmp_path, {"old": [text], "new": [text]})
    [said] = section(run).blocks
    assert said.startswith("No answer has any reasoning in English to score. Answers left out")


def test_a_refusal_or_a_wordless_explanation_keeps_its_numbers_and_is_not_scored(tmp_path):
    refusal = "Sorry, I can only give the numbers and not an explanation."
    run = run_of(tmp_path, {"old": [HOT, refusal, "-"], "new": [refusal]})
    assert run.means.query("model == 'one'")["n"].tolist() == [3, 3]
    cells = text_indicators(run).cells.query("model == 'one' and indicator == 'net_sentiment'")
    assert cells[["persona", "mean", "n"]].to_numpy().tolist() == [["old", 250, 1]]
    said = section(run).blocks[0]
    assert "declining to explain: 4. Answers left out for having no reasoning: 1." in said


def test_other_languages_are_scored_only_by_ones_own_lists(tmp_path):
    run = run_of(tmp_path, {"old": [FRENCH], "new": [HOT]})
    write(run.path, "hawkish.extra.txt", "élevée")
    french = text_indicators(run).answers.query("persona == 'old'").iloc[0]
    assert french["net_sentiment"] == pytest.approx(1000 / 22)
    assert french[["net_uncertainty", "net_temporal", "mentions_1970s", "vader"]].isna().all()
    assert "for not being in English: 1." in section(run).blocks[0]


@pytest.mark.parametrize(("design", "shown"), [({}, True), ({"horizon": 12}, False)])
def test_the_papers_indicators_are_shown_only_for_its_own_question(tmp_path, design, shown):
    tables = blocks(simulate(tmp_path, vintages=["2021-01"], **design), Table)
    assert ("text_paper" in [table.name for table in tables]) == shown


@pytest.mark.parametrize("gap", [None, ("<script>x", "=1+1")])
def test_an_odd_design_is_written(tmp_path, gap):
    texts = {"<script>x": ["Plain words.", "..."], "=1+1": ["More words."]}
    variants = {"first": {}, "base": {"hide_dates": True}}
    design = {"variants": variants, "vintages": ["2008-07", "2021-01"], "horizon": 12}
    run = run_of(tmp_path, texts, gap, **design)
    page = write_document(Document("Run", [section(run)]), tmp_path).read_text(encoding="utf-8")
    assert "This is variant “first”" in page
    assert "having no reasoning: 2." in page
    assert "<script>x" not in page
