"""Every command and its Python call, on an input of the usual size and one ten times as large.

    HARNESS_DATA=FOLDER python benchmarks/commands.py [GROUP]...

The groups are paper, questions, populations, designs and data. The folder holds every FRED-MD
vintage, and what `harness data fetch spf worldbank` gets. Times are CPU seconds on one core. A
command is a fresh process, imports included. A Python call is made in this process, after the
imports. Each column starts with an empty cache. Models are simulated on a loopback server, whose
own time is left out.
"""

import contextlib
import io
import json
import os
import random
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness
from harness.backtest import backtest, backtest_panel
from harness.compare import compare
from harness.data import DataFolder, OwnSeries, store
from harness.data.reader import read_series
from harness.replicate import replicate
from tests.server import Server

DATA = Path(os.environ["HARNESS_DATA"]).resolve()
REASONING = harness.open_run("runs/recorded/pilot").answers["reasoning"].tolist()
SERVER = Server(
    # No two texts are alike, or most would take no time to score or code.
    lambda call: call.answer(reasoning=f"{call.serial}. {REASONING[call.serial % 60]}"),
    keep_calls=False,
)
ONE_MODEL = 'models = ["openai:gpt-6.2-sol"]'
COUNTRIES = [
    *("AUT", "BEL", "CAN", "CHE", "DEU", "DNK", "ESP", "FIN", "FRA", "GBR"),
    *("GRC", "IRL", "ITA", "JPN", "KOR", "NLD", "NOR", "PRT", "SWE", "USA"),
]
NEWS = f"""
{ONE_MODEL}
vintages = ["2021-02..2022-01"]
personas = []
reps = 1
documents = {{ path = "news.csv", each = true }}
[question.direction]
text = "After this news, will inflation go up or down?"
answer = "choice"
choices = ["up", "down", "unsure"]
"""
CODING = """
[coding.reason]
model = "openai:gpt-6-luna"
codes = { supply = "Firms' costs change.", demand = "People spend more or less." }
"""
CASES = """
shuffle = ["oil", "rate"]
turn = [
    { name = "baseline", ask = ["expected"] },
    { name = "oil", text = "Suppose that the price of oil doubles.", ask = ["expected"] },
    { name = "rate", text = "Suppose that interest rates rise.", ask = ["expected"] },
]
contrasts.oil = { turns = ["oil", "baseline"] }
contrasts.oil-by-sex = { turns = ["oil", "baseline"], levels = { female = [1, 0] } }
"""

Step = tuple[str, str, Callable[[], object]]


def paper_steps(scale: int) -> Iterator[Step]:
    """What is timed, its command line and its Python call. Later steps use earlier ones' files."""
    vintages = [str(month) for month in pd.period_range("2013-02", periods=4 * scale, freq="M")]
    study = Path("s.toml")
    study.write_text(f'extends = "paper"\nvintages = {json.dumps(vintages)}\n', encoding="utf-8")
    long = Path("long.toml")
    long.write_text(f'extends = "s.toml"\ndata.months = {24 * scale}\n', encoding="utf-8")
    yield "`init --study`", "init --study shocks", lambda: harness.init_study(study="shocks")
    yield "`prompt`, 24 months", f"prompt --study {long}", lambda: harness.render_prompt(long)
    yield "`run --dry-run`", f"run --study {study} --dry-run", lambda: harness.estimate(study)
    yield (
        "`run --no-report`, 120 calls",
        f"run --study {study} --no-report --max-cost 99",
        lambda: harness.run_study(study, report=False, max_cost=99),
    )
    yield (
        "`run --batch --no-report`",
        f"run --study {study} --no-report --max-cost 999 --batch --out b",
        lambda: harness.run_study(study, report=False, max_cost=999, batch=True, out="b"),
    )
    yield (
        "`run --replay --no-report`",
        "run --replay runs/s --no-report",
        lambda: harness.run_study(replay="runs/s", report=False),
    )
    yield "`status`", "status runs/s", lambda: harness.open_run("runs/s").cells
    yield "`plan`", "plan runs/s --detect 0.1", lambda: harness.open_run("runs/s").plan(0.1)
    yield "`report`", "report runs/s", lambda: harness.open_run("runs/s").report()
    yield (
        "`report --export`",
        "report runs/s --export",
        lambda: harness.open_run("runs/s").report(export=True),
    )
    yield (
        "`export`, 60 prompts",
        f"export --study {study} --out c",
        lambda: harness.export_prompts(study, out="c"),
    )
    for number, path in enumerate(Path("c/pasted/chat/answers").iterdir()):
        months = pd.period_range(path.name[:7], f"{path.name[:4]}-12", freq="M")
        table = "".join(f"| {month} | {number % 7}.5% |\n" for month in months)
        path.write_text(f"{number}. {REASONING[number % 60]}\n\n{table}", encoding="utf-8")
    yield (
        "`import --no-report`",
        f"import --study {study} --out c --no-report",
        lambda: harness.import_answers(study=study, out="c", report=False),
    )
    yield (
        "`compare`, 12 months",
        f"compare --vintage 2017-05 --horizon {12 * scale}",
        lambda: compare("2017-05", horizon=12 * scale),
    )
    last = str(pd.Period("1999-10", "M") + 30 * scale - 1)
    yield (
        "`backtest --no-report`, 30 vintages",
        f"backtest --from 1999-10 --to {last} --no-report",
        lambda: backtest("1999-10", last),
    )
    files = [DATA / "fred-md" / f"{vintage}.csv" for vintage in vintages]
    yield (
        "`data add`, 4 vintages",
        f"data add {shlex.join(map(str, files))} --data-dir d",
        lambda: [list(store.add(DataFolder("d"), file, None, None)) for file in files],
    )
    if scale == 1:
        yield "`replicate --ml none`", "replicate --ml none", lambda: replicate("r", ml="none")


def run_step(name: str, study: str, *lines: str) -> Step:
    """A study's run, with its report."""
    Path(file := f"{study}.toml").write_text("\n".join(lines), encoding="utf-8")
    return (
        f"`run`, {name}",
        f"run --study {file} --max-cost 9999 --concurrency 64",
        lambda: harness.run_study(file, max_cost=9999, concurrency=64),
    )


def based_on(example: str) -> str:
    """The lines that start a study from a built-in one or an example."""
    return f'extends = "{harness.init_study(example, example).as_posix()}"\n{ONE_MODEL}'


def people(count: int, waves: int = 1) -> str:
    """The line that names a made-up survey's file. One person in five has a real answer."""
    months = pd.period_range(end="2021-04", periods=waves, freq="M").strftime("%Y%m")
    rows = (
        f"r{i},{month},{1 + i % 5},{18 + i % 70},{i % 2},{1 + i % 4},{i // 7 % 2},"
        f"{(i + at) % 11},{i % 9 if random.Random(i).random() < 0.2 else ''}\n"
        for at, month in enumerate(months)
        for i in range(count)
    )
    header = "id,wid,weight,age,female,educ,owner,inflation,real\n"
    Path("people.csv").write_text(header + "".join(rows), encoding="utf-8")
    return 'population.file = "people.csv"'


def opened(study: str) -> harness.Run:
    return harness.open_run(Path("runs", study))


def question_steps(scale: int) -> Iterator[Step]:
    vintages = f'vintages = ["2005Q2..{pd.Period("2005Q2") + 8 * scale - 1}"]'
    yield run_step("the SPF's questions at 8 surveys", "q", based_on("spf"), vintages)
    yield "`score` of that", "score runs/q", lambda: opened("q").score()
    yield run_step("bins, 51 calls", "bins", based_on("spf-bins"), f"reps = {scale}")
    yield "`score` of that", "score runs/bins", lambda: opened("bins").score()
    days = pd.date_range("2021-01-01", "2021-12-31", periods=100 * scale)
    texts = [f"{number}. {REASONING[number % 60]}" for number in range(len(days))]
    pd.DataFrame({"date": days.date, "text": texts}).to_csv("news.csv", index=False)
    yield run_step("a choice on 100 news items", "n", NEWS)


def population_steps(scale: int) -> Iterator[Step]:
    households, sample = based_on("households"), people(200 * scale)
    yield run_step("200 respondents", "h", households, sample)
    yield run_step("the same with a coding", "c", households, sample, CODING)
    real = 'question.expected = { text = "What inflation do you expect?", human = "real" }'
    yield run_step("the same beside 40 real answers", "r", households, sample, real)
    yield run_step("200 in three arms", "i", based_on("information"), sample)
    yield (
        "`run --dry-run` of that",
        "run --study i.toml --dry-run --out new",
        lambda: harness.estimate("i.toml", out="new"),
    )
    yield "`plan` of that", "plan runs/i --detect 0.1", lambda: opened("i").plan(0.1)
    yield (
        "`report --export` of that",
        "report runs/i --export",
        lambda: opened("i").report(export=True),
    )
    waves = 'vintages = ["2021-03", "2021-04"]', 'population.id = "id"'
    panel = people(100 * scale, waves=100), f"population.sample = {100 * scale}"
    name = "two waves of a panel with 10,000 rows"
    yield run_step(name, "p", based_on("few-real-answers"), *waves, *panel)


def design_steps(scale: int) -> Iterator[Step]:
    sample = people(100 * scale)
    yield run_step("100 in three shuffled turns", "t", based_on("households"), sample, CASES)
    yield run_step("50 under three factors", "f", based_on("conjoint"), people(50 * scale))
    vintages = f'vintages = ["2002-01..{2001 + scale}-12"]'
    yield run_step("a memory over 12 vintages", "m", based_on("memory-panel"), vintages)
    yield run_step("30 meetings of five", "g", based_on("committee"), f"reps = {15 * scale}")


def data_steps(scale: int) -> Iterator[Step]:
    months = pd.period_range("1990-01", periods=400, freq="M")
    rows = (
        f"C{country},{month},{100 * 1.002**at + at % 5 / 10:.2f}\n"
        for country in range(20 * scale)
        for at, month in enumerate(months)
    )
    Path("long.csv").write_text("country,month,value\n" + "".join(rows), encoding="utf-8")
    own = OwnSeries(path="long.csv", where={"country": "C7"})
    yield (
        "`data show`, one of 20 series in a long table",
        "data show long.csv --set where.country=C7",
        lambda: read_series(Path("long.csv").read_bytes(), "long.csv", own),
    )
    last = str(pd.Period("2000Q1") + 8 * scale - 1)
    gdp = {"series": "ROUTPUT", "transform": "growth", "outcomes": "first-release"}
    flags = " ".join(f"--{name} {value}" for name, value in gdp.items())
    yield (
        "`backtest`, real-time GDP at 8 vintages",
        f"backtest --from 2000Q1 --to {last} {flags} --out g --no-report",
        lambda: backtest("2000Q1", last, **gdp),
    )
    countries = COUNTRIES[: 2 * scale]
    flags = " ".join(f"--series {country}" for country in countries)
    flags += " --from 2010-01 --to 2019-01 --every 12 --jobs 1"
    yield (
        "`backtest --panel`, 2 countries at 10 vintages",
        f"backtest --panel worldbank {flags} --out p --no-report",
        lambda: backtest_panel(
            "worldbank", "2010-01", "2019-01", series=countries, every=12, jobs=1
        ),
    )


GROUPS = {
    "paper": paper_steps,
    "questions": question_steps,
    "populations": population_steps,
    "designs": design_steps,
    "data": data_steps,
}


def cpu_seconds() -> float:
    """Of this process and its children, without the server's thread."""
    server = time.clock_gettime(time.pthread_getcpuclockid(SERVER._thread.ident))
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() - server + children.ru_utime + children.ru_stime


def timed(group: str, scale: int, by_command: bool) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["HARNESS_CACHE"] = str(Path(folder, "cache"))
        for name, arguments, call in GROUPS[group](scale):
            started = cpu_seconds()
            if by_command:
                command = [sys.executable, "-m", "harness", *shlex.split(arguments)]
                done = subprocess.run(command, check=False, capture_output=True, text=True)
                if done.returncode:
                    sys.exit(f"{arguments}\n{done.stderr}")
            else:
                with contextlib.redirect_stderr(io.StringIO()):
                    call()
            yield name, f"{cpu_seconds() - started:.2f}"


def main(groups: Iterable[str]) -> None:
    print("| CPU seconds | Command | Command, ×10 | Python | Python, ×10 |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with SERVER:
        # The time of a worker process that is still alive cannot be counted.
        os.environ.update(SERVER.env, HARNESS_DATA=str(DATA), LOKY_MAX_CPU_COUNT="1")
        for group in groups:
            # This pass does the imports.
            names = [name for name, _ in timed(group, 1, by_command=False)]
            columns = [
                [seconds for _, seconds in timed(group, scale, by_command)]
                for by_command in (True, False)
                for scale in (1, 10)
            ]
            for row in zip_longest(names, *columns, fillvalue=""):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or GROUPS)
