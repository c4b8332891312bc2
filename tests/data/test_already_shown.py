"""What a prompt shows of the periods that it asks for, and of the quarter that the SPF forecast."""

from pathlib import Path

import pandas as pd
import pytest

import harness
from harness._util.files import write_atomically
from harness.results.score_notes import on_timing
from tests.data.samples import fred_md, workbook
from tests.scoring.test_spf import write_survey

MONTHS = pd.period_range("2018-01", "2021-12", freq="M")
LEVELS = pd.Series(range(200, 248), MONTHS, name="x").rename_axis("date")
RUC = 'series = "RUC", transform = "level"'


@pytest.fixture(autouse=True)
def data(workspace):
    """The Philadelphia Fed's edition of 2021Q1 has January, which FRED-MD's of January lacks."""
    folder = write_survey(Path("vintages"), "CPI", lambda *_: 2.5, ["2020Q3", "2020Q4", "2021Q1"])
    for name in ("RUC", "PCPI"):
        rows = [["DATE", f"{name}20Q4", f"{name}21Q1"]]
        for month, level in LEVELS[:"2021-01"].items():
            rows.append([month.strftime("%Y:%m"), level if level < 234 else "#N/A", level])
        write_atomically(folder.file("real-time", f"{name}QvMd"), workbook({name: rows}))
    for month in ("2021-01", "2021-02", "2021-03"):
        write_atomically(folder.file("fred-md", month), fred_md(month))
    LEVELS.to_csv("x.csv")


def write_study(vintage, *lines):
    top = f'vintages = ["{vintage}"]\nmodels = ["openai:gpt-6.2-sol"]\npersonas = []\nreps = 1\n'
    Path("study.toml").write_text(top + "\n".join(lines), encoding="utf-8")


def asking(settings):
    return f"question.q = {{ {settings} }}"


def column(series):
    return f'data.columns = [{{ series = "{series}", name = "c", label = "c", unit = "level" }}]'


AT_ONCE = 'data.own.x = { path = "x.csv", lag = 0 }'
SHOWN = {
    "a quarter's edition": ("2021Q1", "2021-01", asking(RUC)),
    "under another name": (
        "2021Q1",
        "2021-01",
        asking(RUC.replace("RUC", "UNRATE")),
        column("RUC"),
    ),
    "the paper's question": ("2021Q1", "2021-01", column("PCPI")),
    "no lag": ("2021-04", "2021-04", asking('series = "x"'), AT_ONCE),
    "a quarter": ("2021-03", "2021Q1", asking('series = "x", frequency = "quarter"'), AT_ONCE),
    "a year": ("2020-12", "2020", asking('series = "x", frequency = "year"'), AT_ONCE),
    "a year's end": ("2020-12", "2020-12", asking('series = "x", year_end = true'), AT_ONCE),
    "one file twice": (
        *("2021-04", "2021-04", asking('series = "y"'), column("x"), AT_ONCE),
        'data.own.y = { path = "x.csv" }',
    ),
}


@pytest.mark.parametrize("case", SHOWN)
def test_a_horizon_that_the_prompt_shows_is_refused_before_any_call(cli, case):
    vintage, period, *lines = SHOWN[case]
    write_study(vintage, *lines)
    result = cli("run --study study.toml --dry-run")
    assert result.status == 2
    assert f"asks for {period} at horizon 0, but the prompt" in " ".join(result.err.split())


@pytest.mark.parametrize(
    "lines",
    [
        [asking(f"{RUC}, horizons = [-1, 1]")],
        [asking(f'{RUC}, frequency = "quarter"')],
        [asking(RUC), "data.months = 0"],
        [asking(RUC), 'variants.blind.hide = ["data"]'],
        [asking('series = "CPIAUCSL"'), column("RUC")],
    ],
)
def test_the_past_and_what_is_not_shown_can_be_asked(cli, lines):
    write_study("2021Q1", *lines)
    assert cli("run --study study.toml --dry-run").status == 0


@pytest.mark.parametrize(
    ("series", "vintage", "said"),
    [
        ("CPIAUCSL", "2021Q1", "the prompt shows none for q. That favours the SPF"),
        ("PCPI", "2021Q1", "The prompt shows the quarter's first month for q."),
        ("PCPI", "2021-03", "The prompt shows the quarter's first month for q."),
        ("CPIAUCSL", "2021-03", "The prompt shows the quarter's second month for q,"),
    ],
)
def test_the_note_on_the_spf_follows_the_data_shown(cli, server, series, vintage, said):
    write_study(vintage, asking(f'series = "{series}", frequency = "quarter"'))
    assert cli("run --study study.toml --out out --no-report").status == 0
    run = harness.open_run("out")
    run.score(["spf"])
    board, records = run.scoreboard.board, run.manifest.vintages
    (note,) = on_timing(board, records)
    assert said in note
    assert note in run.scoreboard.notes

    # A folder of an earlier release knows only where its tables end.
    periods = {"q": records[vintage].periods["q"].model_copy(update={"shown_to": None})}
    older = {vintage: records[vintage].model_copy(update={"periods": periods})}
    (note,) = on_timing(board, older)
    assert ("favours the SPF" in note) == ("favours the SPF" in said)
