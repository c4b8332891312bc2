"""The manual's examples, run in order in an empty folder against a loopback server."""

import gzip
import io
import json
import math
import random
import re
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.manual import blocks, commands, prose
from tests.studies import write

EXAMPLE_ADDRESSES = r"https://(llm\.example\.edu|your-resource\.openai\.azure\.com)"


@pytest.fixture
def follow(cli, server, monkeypatch):
    """Does what a page says, and checks the output and the files that it promises."""

    # Figures would take most of the time, and tests/report checks how they are drawn.
    monkeypatch.setattr("harness.report.drawing.panel_svgs", lambda figure, width: [])
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda figure, stamp: {".pdf": b""})

    def run(page, reports=(), adapt=lambda line: line):
        """Drawing a report is slow, so only the commands in `reports` do."""
        page, names, printed = f"docs/{page}", {}, ""
        for language, title, text in blocks(page):
            if title:
                write(title, re.sub(EXAMPLE_ADDRESSES, server.url, text))
            elif language == "python":
                with redirect_stdout(io.StringIO()) as output:
                    exec(text, names)
                printed = output.getvalue()
            elif language == "bash":
                for line in map(adapt, commands(text)):
                    is_brief = line.startswith(("run", "import")) and line not in reports
                    status, printed, err = cli(line + " --no-report" * is_brief)
                    assert status == 0, (line, err)
            elif language == "text":
                assert text.strip("\n") in printed
        for path in re.findall(r"`(runs/[a-z-]+/\S+\.csv)`", prose(page)):
            assert len(pd.read_csv(path)), path
        for path in re.findall(r"`(runs/[a-z-]+/\S+\.tex)`", prose(page)):
            assert Path(path).exists(), path
        return printed

    return run


@pytest.fixture
def publishers(shared_data, all_vintages_and_more, server, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(all_vintages_and_more))


def made_up_index(periods, per_year):
    """About 2% a year, with seasons."""
    noise = random.Random(1)
    trend = [(0.02 * i + noise.gauss(0, 0.004)) / per_year for i in range(periods)]
    return [100 * math.exp(t + 0.004 * (i % per_year == 1)) for i, t in enumerate(trend)]


def test_first_steps(follow, server):
    follow("tutorial.md")
    assert server.count == 30
    assert harness.open_run("runs/check").gaps.equals(harness.open_run("runs/my-study").gaps)


def test_python(follow, server):
    follow("reference/python.md")
    assert server.count == 10


def test_repeat_the_paper(follow, server, publishers):
    follow("personas.md")
    assert server.count == 120 + 20


def test_whether_a_gap_is_real(follow, server, publishers):
    follow("robustness.md")
    assert Path("runs/blind/results/tables/date_scores.tex").exists()


def test_a_variant_reuses_the_answers_already_bought(follow, server):
    follow("variants.md")
    assert server.count == 9 + 9 + 40 + 40
    assert sum("You distrust" in call.prompt for call in server.calls) == 9
    assert sum("change in prices" in call.prompt for call in server.calls) == 40
    assert len(harness.open_run("runs/tone").answers) == 18
    assert "distrust" in set(harness.open_run("runs/tone").estimates["estimate"])
    assert len(harness.open_run("runs/households").answers) == 80


def test_compare_statistical_forecasts(follow, publishers):
    follow("statistics/compare.md")


def test_survey_a_population(follow, server):
    rows = [
        f"{i},{month},{1 + i % 3},{20 + i % 60}.0,{i % 2},{1 + i % 4},{owner},{i % 9},secret"
        for i in range(150)
        for month, owner in ((202109, i % 2), (202110, ""))
    ]
    header = "userid,wid,weight,age,female,educ,owner,inflation,address"
    table = "\n".join([header, *rows, "150,202110,1,,0,1,1,2,secret"])
    Path("sce_panel.csv.gz").write_bytes(gzip.compress(table.encode()))
    assert "years old." in follow("survey.md")
    assert server.count == 100
    assert {"age", "educ", "inflation"} <= set(harness.open_run("runs/sce").responses)
    assert not [p for p in Path("runs").rglob("*") if p.is_file() and b"secret" in p.read_bytes()]


def test_run_an_information_experiment(follow, server):
    follow("experiments.md")
    assert server.count == 120 + 80


def test_say_what_you_test(follow, server):
    follow("contrasts.md")
    assert server.count == 40 * 3


def test_start_from_a_published_design(follow, server, publishers):
    def one_vintage(line):
        return line + " --vintage 2021Q2" * (line == "run --study dated-forecasts")

    follow("designs.md", adapt=one_vintage)
    assert server.count == 5


def test_use_your_countrys_data(follow, server):
    months = pd.period_range("1997-01", "2022-12", freq="M")
    head = ["Frequency", "Reference area", "Unit of measure", "Time Period", *map(str, months)]
    rows = [
        ["M:Monthly", f"{code}:Made up", "628:Index, 2010 = 100", f"M:{code}:628", *values]
        for code, values in dict.fromkeys(("JP", "XM"), made_up_index(len(months), 12)).items()
    ]
    bis = pd.DataFrame(rows, columns=head).round(2).to_csv(index=False)
    write("vintages/international/WS_LONG_CPI_csv_col.csv", bis)
    quarters = pd.date_range("1990-03-01", periods=132, freq="3MS")
    index = pd.DataFrame({"Series ID": quarters, "A2325846C": made_up_index(132, 4), "Other": 5.0})
    index.to_excel("australia.xlsx", index=False)
    follow("country.md", reports=["run --study euro.toml"])
    assert server.count == 18 + 12
    assert not [call for call in server.calls if "U.S." in call.prompt]
    assert "seasonally adjusted by the STL method" in server.calls[0].prompt
    assert "euro area" in Path("runs/euro/report.html").read_text("utf-8")
    assert pd.read_csv("runs/australia/results/scores.csv")["n"].eq(4).all()


def test_use_another_model(follow, server, monkeypatch):
    for service in ("GEMINI", "OPENROUTER", "OLLAMA"):
        monkeypatch.setenv(f"{service}_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT", raising=False)
    follow("models.md")
    assert server.count == 6 * 3
    assert sum("Bearer your-key" in call.headers.values() for call in server.calls) == 5 * 3


def test_questions(follow):
    assert "expects the rise" in follow("reference/questions.md")


def test_running_a_study(follow, server, publishers):
    def paste_answers(line):
        if line.startswith("import"):
            forecast = {f"2021-{month:02d}": 3 for month in range(4, 13)}
            for path in Path("runs/paper/pasted/chatgpt/answers").iterdir():
                write(path, json.dumps({"explanation": path.stem, "forecast": forecast}))
        return line

    harness.run_study("paper", vintages="2021-04", reps=1, report=False)
    follow("reference/running.md", adapt=paste_answers)
    assert server.count == 6
    assert len(harness.open_run("runs/paper").answers) == 6 + 3


def test_series_in_python(publishers):
    [example] = [
        text for language, _, text in blocks("docs/reference/series.md") if language == "python"
    ]
    assert "assert" in example
    exec(example, {})


def test_beat_the_spf_and_forecast_live(follow, server, publishers):
    def two_vintages(line):
        return line + " --vintage 2021Q1 --vintage 2022Q1" * line.startswith("run --study spf")

    assert "my-forecasts" in follow("scoring.md", adapt=two_vintages)
    follow("live.md")
    assert server.count == 12 + 5
    assert set(pd.read_csv("runs/spf/results/scores_by_cutoff.csv")["sample"]) == {
        "before",
        "after",
    }
    assert (harness.run_study("live.toml", report=False).complete, server.count) == (True, 17)


def test_write_it_up(follow):
    follow("writing-up.md")
    paper = Path("paper.tex").read_text("utf-8")
    parts = [Path(name) for name in re.findall(r"\{(runs/\S+)\}", paper)]
    assert len(parts) == 5
    assert all(list(part.parent.glob(f"{part.name}.*")) for part in parts)
    assert "headline" in pd.read_stata("runs/pilot/results/answers.dta")
