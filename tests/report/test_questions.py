"""The terminal and the page for declared questions, with a responder that has a real gap."""

import re
import shutil
import zlib
from functools import lru_cache

import numpy as np
import pandas as pd
import pytest

from analysis.methods.learning import learn
from harness import InputError, open_run, run_study
from harness.indicators import text_indicators
from harness.report.document import Bullets, Notice, Section, Table
from harness.report.drawing import compose
from harness.report.run_report import run_document
from harness.report.terminal import results_text
from tests.report.pages import Page, points_of
from tests.studies import GPT, write

HEAD = f'models = ["{GPT}"]\n'
BLS = '[data]\nsource = "bls"\n'
CPI = """
[question.cpi]
series = "CUSR0000SA0"
transform = "growth"
frequency = "quarter"
horizons = [0, 1, 2, 3, 4]
"""
INDEX = """
[question.index]
series = "CUSR0000SA0E"
label = "energy price index"
transform = "level"
frequency = "quarter"
horizons = [0, 2]
"""
COHORTS = """
personas = []
gap = ["cohort-1985", "cohort-2018"]
cohorts = { career_starts = [1985, 2018] }
"""
OLDER = ("1970s", "1970", "1985")


def responder(levels=None, gap=1.0, date="2021-03"):
    """The older persona is higher by `gap` times a third of a question's level, by default 3."""
    seen = {}

    def respond(call):
        first = call.messages[0][1]
        is_older = any(word in first.split("\n\n")[-1] for word in OLDER)
        # Noise of +1%, 0 and −1% in turn, so that three repetitions have exact means.
        key = zlib.crc32(str(call.messages[::2]).encode())
        seen[key] = seen.get(key, -1) + 1
        share = 1 + gap * is_older / 3 + (1 - seen[key] % 3) / 100
        words = "The surge is not transitory." if is_older else "The surge is transitory."
        answer = call.answer(3 * share, words)
        for name, level in (levels or {}).items():
            if name in answer:
                value = level if isinstance(level, str) else level * share
                answer[name] = call.answer(value)[name]
        return answer | ({"month": date} if "month" in answer else {})

    return respond


def run_of(server, text, **behaviour):
    server.respond = responder(**behaviour)
    return run_study(write("s.toml", HEAD + text), report=False, max_cost=100)


def words_of(*blocks):
    """All that these blocks say, but for the values in tables."""
    said = []
    for block in blocks:
        if isinstance(block, str | Notice):
            said.append(getattr(block, "text", block))
        elif isinstance(block, Bullets):
            said += [item if isinstance(item, str) else " ".join(item) for item in block.items]
        elif isinstance(block, Section):
            said += [block.title, words_of(*block.blocks)]
        elif isinstance(block, Table):
            said += [block.caption, block.note, *(block.columns or {}).values()]
        elif hasattr(block, "panels"):
            said += [block.caption, block.note, *(key.label for key in block.legend)]
            said += [text for p in block.panels for text in (p.title, p.x_label, p.y_label)]
    return " ".join(said)


@lru_cache(maxsize=1)
def document_of(run):
    """A test often reads it several times."""
    return run_document(run)


@lru_cache(maxsize=1)
def all_words(run):
    document = document_of(run)
    said = words_of(document.title, document.subtitle, *document.opening, *document.sections)
    return " ".join([said, *results_text(run, benchmark=True).split()])


def opening_of(run):
    return points_of(document_of(run))


def named(blocks, name):
    return next(block for block in blocks if block.name == name)


def test_two_quarterly_questions_share_a_page_and_a_folder(server, cli):
    server.respond = responder({"index": 240})
    write("s.toml", f'{HEAD}vintages = ["2021Q2", "2021Q3"]\nreps = 3\n{BLS}{CPI}{INDEX}')
    done = cli("run --study s.toml")
    assert done.status == 0
    assert re.search(r"2021Q2 +4\.000 +3\.000 +3\.000 +1\.000", done.out)
    assert re.search(r"2021Q2 +320\.000 +240\.000 +240\.000 +80\.000", done.out)
    run = open_run("runs/s")
    said = opening_of(run)
    assert "its vintage: 2021Q2 and 2021Q3." in said["The question."]
    assert "higher forecasts at both vintages" in said["The gap for “cpi”."]
    assert "is 1.00 percentage points" in said["The gap for “cpi”."]
    assert "is 80.00 units" in said["The gap for “index”."]
    assert "hindsight" in said["The main limit."]

    sections = {section.title: words_of(section) for section in document_of(run).sections}
    index, cpi = (
        sections["Question “index”: U.S. energy price index"],
        next(words for title, words in sections.items() if title.startswith("Question “cpi”")),
    )
    # Trends across vintages are by the month, and levels of tests and intervals in percent.
    assert not re.search(
        "inflation|percent|Malmendier|month|%", re.sub("(5|80)%|[Aa] month", "", index)
    )
    assert "Malmendier" in cpi
    assert "Across quarters" in cpi

    for name, gap in {"cpi": 1, "index": 80}.items():
        tests = pd.read_csv(f"runs/s/results/gap_tests-{name}.csv")
        assert tests["gap"].tolist() == pytest.approx([gap] * 2)
    assert len(pd.read_csv("runs/s/results/text_answers.csv")) == 18
    page = Page(run.path / "report.html")
    assert len(page.answers) == 18
    ((_, _, lines, _),) = page.answers[0]["turns"]
    assert [(label, len(path.split(", "))) for label, path, _ in lines] == [
        ("cpi, 2021Q2 to 2022Q2", 5),
        ("index, 2021Q2", 1),
        ("index, 2021Q4", 1),
    ]
    assert "Q3" in page.figure_text
    assert not {"Apr", "Jul"} & set(page.figure_text)
    with pytest.raises(InputError, match=r"run\.question\('cpi'\)"):
        run.diagnostics  # noqa: B018
    assert run.question("index").diagnostics.repetitions()["gap"].tolist()[:3] == [10, 25, 50]


def test_the_learning_benchmark_of_quarterly_inflation(server):
    run = run_of(server, f'vintages = ["2021Q2"]\nreps = 1\n{BLS}{CPI}{INDEX}')
    past = run.question("cpi").history("2021Q2").inflation

    def by_recursion(born):
        """Malmendier and Nagel's updating, written out."""
        values = past[past.index >= pd.Period(born, "M").asfreq("Q")]
        ages = values.index.asi8[1:] - pd.Period(born, "M").asfreq("Q").ordinal
        beliefs, moments = np.zeros(2), np.eye(2)
        for age, before, now in zip(ages, values, values.iloc[1:], strict=False):
            gain, x = min(1, 3.044 / age), np.array([1, before])
            moments += gain * (np.outer(x, x) - moments)
            beliefs += gain * np.linalg.pinv(moments) @ x * (now - beliefs @ x)
        path = [values.iloc[-1]]
        for _ in range(5):
            path.append(beliefs[0] + beliefs[1] * path[-1])
        return np.mean(path[1:])

    row = run.benchmark.query("learning == 'birth'").iloc[0]
    people = [run.personas[name] for name in run.study.gap]
    born = [learn(past, 1, career_start=p.career_start, born=p.born) for p in people]
    expected = [
        by_recursion(p.born or b.details["experience_from"])
        for p, b in zip(people, born, strict=True)
    ]
    assert str(past.index[-1]) == "2021Q1"
    assert [row["mn_high"], row["mn_low"]] == pytest.approx(expected, abs=1e-4)
    assert set(run.benchmark["question"]) == {"cpi"}


def test_the_blind_placebo_and_recall_designs_in_quarters(server):
    variants = """
[variants]
dated = {}
blind = { hide_dates = true }
guess = { task = "date", hide_dates = true }
recall = { task = "recall" }
"""
    personas = 'personas = ["experienced", "young", "keywords-only", "experience-only"]\n'
    design = f'vintages = ["2021Q2"]\nreps = 3\n{personas}{BLS}{CPI}'
    said = opening_of(run_of(server, design + variants))
    assert "no clear difference to Δ, but that says little" in said["Hidden dates."]
    assert "with one table, always naming the same date would do" in said["Hidden dates."]
    assert "from the 1970s keywords, or from the experience?" in said["Contrasts."]
    assert "recall the outcomes" in said["What the model recalls."]


def test_a_gap_in_a_quarterly_level_survives_rewording(server):
    people = "".join(
        f'[persona.{name}]\ntext = "{text}"\nwordings = ["{text} Truly.", "{text} Indeed."]\n'
        for name, text in {"old": "You saw the 1970s.", "new": "You are new."}.items()
    )
    variants = "[variants]\na = {}\nb = { wording = 1 }\nc = { wording = 2 }\n"
    head = 'vintages = ["2021Q2"]\nreps = 3\npersonas = ["old", "new"]\ngap = ["old", "new"]\n'
    run = run_of(server, head + BLS + INDEX + people + variants, levels={"index": 240})
    assert opening_of(run)["Wordings."] == "Every wording gives a mean Δ of 80.00."
    assert "In squared units." in all_words(run)


def test_leakage_is_found_across_quarters(server):
    text = f'vintages = ["2005Q1..2009Q4"]\npersonas = []\nreps = 1\n{BLS}{CPI}'
    outcomes = run_of(server, text).question("cpi").outcomes.rename(str)
    server.respond = lambda call: (
        call.answer()
        | {"cpi": {q: outcomes[q] for q in call.schema["properties"]["cpi"]["properties"]}}
    )
    run = run_study("s.toml", out="seer", report=False)
    slopes = run.diagnostics.leakage.query("series == 'mean'").set_index("scale")
    assert slopes.loc["quarters", ["slope", "finding"]].tolist() == [pytest.approx(1), "follows"]
    said = all_words(run)
    assert "follow the quarterly surprises, a sign of leakage" in said
    assert "over 20 vintages" in said
    assert not re.search(r"Δ|\bgap\b|[Pp]ersonas|\bnone\b(?! set)", said)


def test_vintages_that_near_their_target_are_not_said_to_narrow(server):
    question = CPI.replace('"quarter"', '"year"').replace("[0, 1, 2, 3, 4]", "[0]")
    run = run_of(server, f'vintages = ["2021Q1", "2021Q4"]\nreps = 2\n{BLS}{question}')
    assert run.diagnostics.narrowing.empty
    assert "Later vintages are nearer to the periods asked." in all_words(run)


def test_small_units_keep_their_digits_and_cohorts_need_no_benchmark(server):
    months = pd.period_range("2000-01", "2021-12", freq="M")
    rates = 0.009 + np.random.default_rng(0).normal(0, 2e-5, len(months)).cumsum()
    pd.DataFrame({"date": months, "value": rates}).to_csv("yen.csv", index=False)
    data = '[data]\nsource = "own"\nregion = "Japanese"\nown.yen = { path = "yen.csv" }\n'
    question = '[question.yen]\nseries = "yen"\nlabel = "exchange rate"\ntransform = "level"\n'
    cohorts = COHORTS.replace("[1985, 2018]", "[1985, 2000, 2018]")
    text = f'vintages = ["2021-04"]\nreps = 3\n{cohorts}{data}{question}'
    run = run_of(server, text, levels={"yen": 0.009})
    said = all_words(run)
    assert "Δ is positive in April 2021. It is 0.00300 (95% interval 0.00280 to 0.00320)" in said
    assert "Later cohorts forecast lower values" in said
    assert not re.search(r"U\.S\.|inflation|percent|Malmendier|\bMN\b|φ", said.split("Findings")[1])


def test_past_figures_with_no_persona_and_no_data(server):
    question = CPI.replace("[0, 1, 2, 3, 4]", "[-1]") + 'text = "{{ values.rule }}"\n'
    variants = '[variants]\nplain.values.rule = ""\nasked.values.rule = "Forget it."\n'
    text = f'vintages = ["2021Q2"]\npersonas = []\nreps = 3\n{BLS}months = 0\n{question}{variants}'
    run = run_of(server, text)
    said = opening_of(run)
    assert "for the previous quarter, with no persona" in said["The question."]
    assert "no table of data" in said["The question."]
    assert "“asked” less “plain”, is 0.00" in said["The variants."]
    assert said["The answers."].startswith("The mean answer is 3.00%. The outcome was")
    assert "shows recall" in said["The main limit."]
    assert "The change in the answer averages 0.00" in all_words(run)
    assert not re.search(r"Δ|\bgap\b|forecast|Real-time data", all_words(run))


def test_distributions_are_drawn_as_such(server):
    bins = '[question.odds]\ntext = "How high?"\nanswer = "bins"\nbins = [0, 2, 4]\n'
    text = f'vintages = ["2021Q2"]\nreps = 3\n{BLS}{CPI}answer = "quantiles"\n{bins}'
    respond, shares = responder(), [0.1, 0.2, 0.3, 0.4]
    names = ["below_0", "0_to_2", "2_to_4", "4_or_more"]
    server.respond = lambda call: respond(call) | {"odds": dict(zip(names, shares, strict=True))}
    document = document_of(run_study(write("s.toml", HEAD + text), report=False))
    table = named(document.tables, "distributions-cpi").frame
    own = table.query("persona == 'experienced' and period == '2021Q3'")
    assert own["level"].tolist() == [0.05, 0.25, 0.5, 0.75, 0.95]
    assert own["value"].tolist() == pytest.approx([3.1, 3.5, 4, 4.5, 4.9])
    [axes] = compose(named(document.figures, "distributions-cpi")).axes
    assert list(axes.lines[0].get_ydata()) == pytest.approx([4] * 5)
    [axes] = compose(named(document.figures, "distributions-odds")).axes
    assert list(axes.lines[0].get_ydata()) == pytest.approx([10, 20, 30, 40])
    question = next(section for section in document.sections if "odds" in section.title)
    assert not re.search("[Oo]utcome|forecast|surprise", words_of(question))


def test_a_follow_up_in_words_leaves_the_papers_files_their_names(server):
    server.respond = responder({"approach": "I remember Volcker and the 1970s."})
    study = write("s.toml", f'extends = "approach"\n{HEAD}vintages = ["2021-04"]\n{BLS}')
    study.write_text(study.read_text() + 'target = "CUSR0000SA0"\ncolumns = []\n')
    run = run_study(study, outcomes="latest", report=False)
    document = document_of(run)
    assert {"persona_gaps", "gap_tests", "text_cells", "text_cells-approach"} <= {
        table.name for table in document.tables
    }
    assert "experienced: “I remember Volcker and the 1970s.”" in all_words(run)
    assert set(text_indicators(run.question("approach")).answers["count_1970s"]) == {2}
    assert set(text_indicators(run).answers["count_1970s"]) == {0}


def test_choices_say_what_they_count_as(server):
    question = '[question.way]\ntext = "Which way?"\nanswer = "choice"\nchoices = ["up", "down"]\n'
    server.respond = lambda call: call.answer("up" if "1970" in call.prompt else "down")
    study = write("s.toml", f'{HEAD}vintages = ["2021-04"]\nreps = 2\n{question}')
    said = all_words(run_study(study, report=False))
    assert "Choices count as numbers: “up” as 1, “down” as -1." in said
    assert "is 2.00 units" in said


def test_a_question_in_words_needs_no_data_and_has_no_outcome(server):
    question = '[question.cars]\ntext = "How many cars will you buy?"\n'
    said = all_words(run_of(server, f'vintages = ["2021-04"]\nreps = 3\n{question}'))
    assert "was asked “How many cars will you buy?”" in said
    assert (
        "gave clearly higher answers. The gap Δ, “experienced” less “young”, is 1.00 units" in said
    )
    assert "No data were used." in said
    assert not re.search("[Oo]utcome|percent|[Rr]eal-time|surprise", said)


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        (
            "eurostat_slovak_hicp.csv",
            'region = "Slovak"\ntarget = "prices"\ntarget_label = "HICP inflation"\n'
            'own.prices = { path = "eurostat_slovak_hicp.csv" }',
            "forecast Slovak HICP inflation for the calendar year",
        ),
        (
            "abs_cpi_quarterly.xlsx",
            'region = "Australian"\n'
            'own.prices = { path = "abs_cpi_quarterly.xlsx", column = "A2325846C" }\n'
            + CPI.replace('"CUSR0000SA0"', '"prices"\nlabel = "CPI inflation"'),
            "forecast Australian CPI inflation for the current quarter and the next 4",
        ),
    ],
    ids=["Slovakia", "Australia"],
)
def test_another_country_from_the_publishers_file(
    server, cli, shared_data, file, settings, expected
):
    shutil.copy(shared_data / "agencies" / file, file)
    server.respond = responder()
    design = f'vintages = ["2021-04"]\nreps = 3\n{COHORTS}[data]\nsource = "own"\n{settings}'
    write("s.toml", HEAD + design)
    done = cli("run --study s.toml")
    assert done.status == 0, done.err
    run, page = open_run("runs/s"), Page(open_run("runs/s").path / "report.html")
    assert expected in page.text
    assert "gave clearly higher forecasts" in page.text
    assert "Malmendier-Nagel" in page.text
    is_adjusted = run.question(run.name).periods("2021-04").adjustment == "stl"
    for text in (" ".join(done.out.split()), " ".join([page.text, *page.figure_text])):
        assert expected.split()[1] in text
        assert "not real-time" in text
        assert ("seasonally adjusted here, by the STL method" in text) == is_adjusted
        assert not re.search(r"U\.S\.|United States|Stevanovic|FRED|1973 to 1980|\bnan\b", text)
