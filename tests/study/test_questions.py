import math
import re
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness._util.files import BUILTIN
from harness.data import DataFolder
from harness.experiment.prepare import prepare
from harness.study.questions import PaperQuestion, Question, WrittenQuestion
from tests.studies import CLAUDE, GPT, write

pytestmark = pytest.mark.usefixtures("no_results")

HEAD = f'vintages = "2021-05"\nmodels = "{GPT}"\nreps = 2\n'
BLS = '[data]\nsource = "bls"\n'
CPI = '[question.cpi]\nseries = "CPIAUCSL"\n'


def study(text, head=HEAD):
    return write("s.toml", head + text)


@pytest.mark.parametrize(
    ("written", "vintages"),
    [
        ("2020-11..2021-02", ["2020-11", "2020-12", "2021-01", "2021-02"]),
        (["2020q4 .. 2021Q1", "2021Q1", "latest"], ["2020Q4", "2021Q1", "latest"]),
    ],
)
def test_ranges_of_vintages(written, vintages):
    assert harness.load_study("pilot", vintages=written).vintages == vintages


@pytest.mark.parametrize("written", ["2021Q1..2020Q1", "2020Q1..2021-03", "2021Q5", "2020.."])
def test_a_range_that_is_none(written):
    with pytest.raises(harness.InputError, match="vintages"):
        harness.load_study("pilot", vintages=written)


@pytest.mark.parametrize(
    ("settings", "periods", "meaning"),
    [
        (
            "horizons = [1, -1]",
            ["2021-04", "2021-06"],
            "1200 times the change from the month before",
        ),
        (
            'transform = "growth"\nfrequency = "quarter"',
            ["2021Q2"],
            "quarter's average of the seasonally adjusted series, compounded",
        ),
        (
            'transform = "change"\nfrequency = "year"\nhorizons = [1]',
            ["2022"],
            "change from the year before",
        ),
        (
            'transform = "yearly"\nfrequency = "quarter"\nyear_end = true\nhorizons = [0, 1]',
            ["2021Q4", "2022Q4"],
            "percent change from a year before",
        ),
    ],
)
def test_the_periods_asked_and_what_they_mean(server, settings, periods, meaning):
    server.respond = lambda call: call.answer(lambda index: 3 + index)
    run = harness.run_study(study(BLS + CPI + settings), personas="neutral", report=False)
    assert meaning in server.calls[0].prompt
    assert run.forecasts.query("rep == 1")[["period", "value"]].to_numpy().tolist() == [
        [period, 3 + index] for index, period in enumerate(periods)
    ]


def test_several_questions_share_a_call_and_each_has_its_gap_and_outcomes(server, block_sockets):
    def respond(call):
        shift = "1970" in call.prompt
        return call.answer(2 + shift) | {"core": call.answer(4 + 3 * shift)["core"]}

    server.respond = respond
    core = '[question.core]\nseries = "CPILFESL"\ntransform = "yearly"\nanswer = "quantiles"\n'
    text = f'{BLS}{CPI}transform = "growth"\nfrequency = "quarter"\nhorizons = [0, 1]\n{core}'
    run = harness.run_study(study(text), models=[CLAUDE, GPT], report=False)
    assert server.count == 12
    gaps = run.gaps.query("model == 'all'")
    assert dict(zip(gaps["question"], gaps["gap"], strict=True)) == {"cpi": 1, "core": 3}
    levels = pd.read_csv(BUILTIN / "vintages/bls-cpi.csv", index_col=0)["CUSR0000SA0"]
    ratio = levels["2021-04":"2021-06"].mean() / levels["2021-01":"2021-03"].mean()
    assert run.question("cpi").outcomes["2021Q2"] == pytest.approx(100 * (ratio**4 - 1))
    assert str(run.question("cpi").history("2021-05").origin) == "2021Q1"
    assert len(run.forecast_table) == 12 * 3
    one = run.densities.query(f"forecaster == '{GPT}' and persona == 'young' and rep == 1")
    assert one["level"].tolist() == [0.05, 0.25, 0.5, 0.75, 0.95]
    assert one["value"].tolist() == pytest.approx([3.1, 3.5, 4, 4.5, 4.9])
    with pytest.raises(harness.InputError, match="several questions"):
        run.history("2021-05")
    block_sockets()
    copy = harness.run_study(replay="runs/s", out="copy", report=False)
    pd.testing.assert_frame_equal(copy.errors, run.errors)


def test_a_question_in_words_needs_no_data_and_no_persona(server, workspace):
    text = 'personas = []\n[question.q]\ntext = "How high, in {{ today }}?"'
    run = harness.run_study(study(text), report=False)
    prompt = server.calls[0].prompt
    assert "How high, in May 2021?" in prompt
    assert not re.search("# Data|Who you are", prompt)
    assert run.responses[["persona", "rep", "question"]].to_numpy().tolist() == [
        ["none", 1, "q"],
        ["none", 2, "q"],
    ]
    assert not Path("vintages").exists()


def test_latest_asks_now_and_records_when(server):
    text = '[question.q]\ntext = "How high?"'
    run = harness.run_study(study(text), vintages="latest", report=False)
    assert run.study.vintages == [f"{pd.Timestamp.now():%Y-%m}"]
    age = pd.Timestamp.now("UTC") - pd.to_datetime(run.answers["asked_at"])
    assert age.dt.total_seconds().between(0, 600).all()


def test_hidden_dates_leave_no_year_in_the_prompt(workspace):
    text = (
        f'{BLS}{CPI}frequency = "quarter"\nhorizons = [0, 1]\n[variants.blind]\nhide_dates = true'
    )
    prompt = harness.render_prompt(study(text), persona="neutral")
    assert not re.search(r"20[12]\d", prompt)
    assert '"cpi": {"q09": number, "q10": number}' in prompt


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BLS + '[question.q]\nseries = "CPIAUCS"', "Unknown series 'CPIAUCS'"),
        (BLS + CPI + 'answer = "bins"\nbins = [2, 1]', "bins must rise"),
        (BLS + CPI + "quantiles = [0.5]", 'needs answer = "quantiles"'),
        ('[question.q]\ntext = "?"\nhorizons = [1]', "horizons needs a series"),
        ("[question.q]", "needs a series or a text"),
        ('[question.explanation]\ntext = "?"', "needs another name"),
        ("[question.q]\ntext = \"{{ ''.__class__.__mro__ }}\"", "unsafe"),
        (
            '[data]\nsource = "own"\nown.x.path = "x.csv"\n[question.q]\nseries = "x"',
            "looks like a rate",
        ),
    ],
)
def test_a_bad_question_is_refused_before_any_call(cli, server, text, cause):
    rows = (f"{2015 + i // 12}-{i % 12 + 1:02d},{math.sin(i / 9):.3f}" for i in range(80))
    write("x.csv", "\n".join(["month,x", *rows]))
    study(text)
    status, _, err = cli("run --study s.toml")
    assert (status, server.count) == (2, 0)
    assert cause in err
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", ["spf", "spf-bins", "approach"])
def test_a_built_in_study_fits_under_the_default_cap(workspace, all_vintages_and_more, name):
    assert harness.estimate(name, data_dir=all_vintages_and_more)["cost_high"].sum() < 20


def test_no_prompt_holds_a_figure_from_after_its_vintage(workspace, all_vintages_and_more):
    """Every cell is recomputed from that vintage's own file, with nothing but pandas."""
    spf = harness.load_study("spf", personas="neutral", models=GPT, data={"survey": "spf"})
    plan = prepare("prompt", spf, {"vintages": "2000Q1..2023Q4"}, None, all_vintages_and_more).plan
    assert len(plan.manifest.cells) == 96
    for cell in plan.manifest.cells:
        text, quarter = plan.prompts[cell.prompt], pd.Period(cell.vintage)
        month = quarter.asfreq("M", "start")
        shown = dict(re.findall(r"^(\d{4}-\d\d),[^,]*,([^,]*),", text, re.MULTILINE))
        assert max(shown) < str(month)
        assert max(re.findall(r"^(\d{4}Q\d),", text, re.MULTILINE)) < cell.vintage
        assert re.search(r"- tbill: (\d{4}Q\d): ", text)[1] == str(quarter - 1)
        path = DataFolder(all_vintages_and_more).file("fred-md", str(month))
        published = pd.read_csv(path, usecols=["UNRATE"])["UNRATE"].dropna()
        figures = [float(figure) for figure in shown.values() if figure]
        assert figures == pytest.approx(published.tail(len(figures)).tolist())
        if cell.vintage == "2009Q1":
            assert re.search(r"^2008Q4,.*,-3\.80$", text, re.MULTILINE)


EURO = """extends = "paper"
vintages = "2021-04"
[data]
source = "own"
region = "euro area"
target = "hicp"
target_label = "HICP inflation"
own.hicp.path = "hicp.csv"
"""


def test_a_study_of_another_region_inherits_nothing_american(workspace):
    rows = (f"{2015 + i // 12}-{i % 12 + 1:02d},{100 * 1.002**i}" for i in range(80))
    write("hicp.csv", "\n".join(["month,hicp", *rows]))
    write("s.toml", EURO)
    with pytest.raises(harness.InputError, match=r"'experienced' is set in .* cohort"):
        harness.render_prompt("s.toml")
    write(
        "s.toml", f'personas = ["neutral", "cohort-1970"]\ncohorts.career_starts = [1970]\n{EURO}'
    )
    loaded = harness.load_study("s.toml")
    assert (loaded.outcomes, loaded.description) == ("latest", "")
    for persona in loaded.personas:
        prompt = harness.render_prompt(loaded, persona=persona)
        assert "forecast euro area inflation" in prompt
        assert not re.search(r"U\.S\.|CPI|Federal", prompt)
    with pytest.raises(harness.InputError, match=r"still the U\.S\. CPI"):
        harness.render_prompt(harness.load_study("pilot", data={"region": "Japan"}))


def test_an_answer_to_an_earlier_question_is_never_taken_for_the_new_one(server):
    harness.run_study(study(BLS + CPI), report=False)
    edited = study(f"{BLS}{CPI}horizons = [4]\n[variants.other]")
    run = harness.run_study(edited, vintages="2021-06", report=False)
    assert set(zip(run.forecasts["vintage"], run.forecasts["period"], strict=True)) == {
        ("2021-06", "2021-10")
    }


def test_a_persona_joins_when_its_career_starts_and_knows_no_later_episode(server):
    run = harness.run_study(study(BLS + CPI), vintages=["1975Q1", "2005Q1"], reps=1, report=False)
    assert run.answers.groupby("vintage")["persona"].nunique().tolist() == [2, 3]
    assert not any("Volcker" in call.prompt for call in server.calls if "1975Q1" in call.prompt)


def test_another_regions_question_cannot_take_american_data(workspace):
    with pytest.raises(harness.InputError, match=r"CPIAUCSL from U\.S\. data"):
        harness.render_prompt(study(f'personas = []\n{BLS}region = "Japan"\n{CPI}'))


def test_outcomes_are_adjusted_as_the_current_vintages_are(cli, server):
    levels = [100 * math.exp(0.002 * i) * (0.99 if i % 12 == 6 else 1) for i in range(84)]
    write(
        "p.csv",
        "month,P\n"
        + "".join(f"{2015 + i // 12}-{i % 12 + 1:02d},{v}\n" for i, v in enumerate(levels)),
    )
    own = (
        'personas = []\n[question.p]\nseries = "p"\n[data]\nsource = "own"\nown.p.path = "p.csv"\n'
    )
    published = harness.run_study(study(own + "adjusted = true"), report=False)
    assert published.outcomes["2021-07"] == pytest.approx(-9.66, abs=0.01)
    study(own)
    assert "set adjusted = true" in cli("run --study s.toml --no-report").err
    assert harness.run_study("s.toml", report=False, yes=True).outcomes["2021-07"] == pytest.approx(
        2.4, abs=0.01
    )
    again = harness.run_study(study(own + "adjusted = true"), report=False)
    assert again.outcomes["2021-07"] == pytest.approx(-9.66, abs=0.01)


@pytest.mark.parametrize("key", sorted(Question.model_fields.keys() - WrittenQuestion.model_fields))
def test_a_table_cannot_set_what_only_a_preset_sets(key):
    question = {"series": "CPIAUCSL", key: getattr(PaperQuestion(series="CPIAUCSL"), key)}
    with pytest.raises(harness.InputError, match=f"unknown key 'question.cpi.{key}'"):
        harness.load_study("pilot").changed(question={"cpi": question})
