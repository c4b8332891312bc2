"""From answers with a planted truth to what Chromium and Firefox show of them at 1280 by 800."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

import pandas as pd
import pytest

import harness
from harness.data import DataFolder
from tests.inference.simulate import CASES, PAIR
from tests.inference.studies import MODEL, simulated_run
from tests.report.programs import chromium, firefox
from tests.report.simulated import simulate
from tests.studies import GPT, write

WIDTH, HEIGHT = 1280, 800
READ = """() => {
  const points = [...document.querySelectorAll("header .points li")];
  const limit = points.find(point => point.textContent.startsWith("The main limit."));
  const cells = row => [...row.cells].map(cell => cell.textContent.trim());
  return {
    points: points.map(point => point.textContent.replace(/\\s+/g, " ")),
    rows: [...document.querySelectorAll("header tbody tr")].map(cells),
    text: document.querySelector("main").textContent.replace(/\\s+/g, " "),
    bottom: limit.getBoundingClientRect().bottom,
    size: [innerWidth, innerHeight],
  };
}"""


class Shown(NamedTuple):
    question: str
    finding: str
    limit: str
    rows: list
    """Of the first screen's table."""
    below: str


@pytest.fixture(scope="module")
def in_chromium():
    """Playwright keeps an event loop running, so it gets a thread apart from the server's setup."""
    stack = ExitStack()

    def read(address):
        page, errors = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.append(str(message)))
        with page:
            page.goto(address)
            page.wait_for_selector("article")
            return page.evaluate(READ), errors

    with ThreadPoolExecutor(1) as thread:
        browser = thread.submit(stack.enter_context, chromium()).result()
        yield lambda address: thread.submit(read, address).result()
        thread.submit(stack.close).result()


@pytest.fixture(scope="module")
def in_firefox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("downloads")) as driver:
        errors, size = [], {"width": WIDTH, "height": HEIGHT}
        driver.implicitly_wait(20)
        driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
        driver.script.add_javascript_error_handler(errors.append)

        def read(address):
            errors.clear()
            driver.get(address)
            driver.find_element("css selector", "article")
            return driver.execute_script(f"return ({READ})()"), errors

        yield read


@pytest.fixture
def show(in_chromium, in_firefox, no_figures):
    """What both browsers show of a run. Its first screen must fit, and no script may fail."""

    def read(run):
        address, pages = run.report().resolve().as_uri(), []
        for browser in in_chromium, in_firefox:
            page, errors = browser(address)
            assert errors == []
            assert page.pop("size") == [WIDTH, HEIGHT]
            assert 0 < page.pop("bottom") < HEIGHT
            pages.append(page)
        assert pages[0] == pages[1]
        question, *found, limit = page["points"]
        assert not re.search(r"\bnan\b|\bNone\b", " ".join(page["points"]))
        return Shown(question, " ".join(found), limit, page["rows"], page["text"])

    return read


def number(text):
    return float(text.replace("−", "-"))


def test_a_failing_script_is_noticed(in_chromium, in_firefox, tmp_path):
    body = "<header><ul class=points><li>The main limit.</ul></header><main><article>Text"
    path = write(tmp_path / "page.html", f"{body}<script>absent()</script>")
    for browser in in_chromium, in_firefox:
        assert len(browser(path.as_uri())[1]) == 1


def test_a_model_that_recalls(server, show):
    run = simulated_run(server, "recall", CASES["common leakage"], reps=1, personas=list(PAIR))
    page = show(run)
    assert "remember the outcomes" in page.question
    assert f"{MODEL} can recall some of the outcomes" in page.finding
    assert "surprises, a sign of leakage" in page.finding
    [[_, error, constant, slope, *_]] = page.rows
    # The responder knows four fifths of each surprise.
    assert number(slope) == pytest.approx(0.8, abs=0.05)
    assert number(error) < number(constant) / 3


def test_a_gap_that_depends_on_dates(tmp_path, show):
    def level(cell):
        if cell.form.task == "date":
            month = pd.Period(cell.vintage) - 1 if cell.model == "sharp" else "2021-03"
            return json.dumps({"reasoning": "Simulated.", "month": str(month)})
        return 3 + (cell.persona == PAIR[0]) * (1 if cell.variant == "dated" else 0.25)

    design = {"variants": harness.load_study("blind").variants, "horizon": 12}
    page = show(simulate(tmp_path, level, models=["sharp", "dull"], personas=list(PAIR), **design))
    assert "when the dates are hidden?" in page.question
    assert "is 1.00 with dates and 0.25 without" in page.finding
    assert "Δ depends on the dates" in page.finding
    assert [row[1:4] for row in page.rows] == [["1.00", "0.25", "−0.75"]] * 5
    assert "The guesses of sharp follow the tables’ dates: 100%" in page.finding
    assert re.search("cannot tell whether dull can date a table: 75% .* 75%", page.finding)


def test_missing_answers(tmp_path, show):
    def level(cell):
        if cell.vintage < "2021-07":
            return 3 + (cell.persona == PAIR[0])
        # Set against the other persona's earlier answers, these would give a gap of 6.
        return 9 if cell.persona == PAIR[0] else None

    page = show(simulate(tmp_path, level, personas=list(PAIR), horizon=12))
    assert "Only 18 of the 24 answers are in" in page.limit
    assert "higher forecasts at both vintages that have a gap" in page.finding
    assert "is 1.00 percentage points" in page.finding
    assert "It cannot be computed for July 2021 and October 2021" in page.below


def test_several_models_whose_gaps_cancel(tmp_path, show):
    gaps = {"hawk": 1, "dove": -1, "deaf": 0}

    def level(cell):
        return 3 + gaps[cell.model] * (cell.persona == PAIR[0])

    page = show(simulate(tmp_path, level, models=list(gaps), personas=list(PAIR), horizon=12))
    assert "On average, the difference" in page.finding
    for size, model in ("1.00", "hawk"), ("−1.00", "dove"), ("0.00", "deaf"):
        assert re.search(rf" {size} \([^)]*\) for {model}", page.finding)


def scored(server, answer, more):
    """Yearly inflation in each quarter from 2010 to 2016. `answer` is given the outcome."""
    prices = DataFolder(offline=True).latest("bls").series("CUSR0000SA0").dropna()
    prices = prices.groupby(prices.index.asfreq("Q")).mean()
    outcomes = 100 * (prices / prices.shift(4) - 1)

    def respond(call):
        [quarter] = call.schema["properties"]["cpi"]["properties"]
        return call.answer(answer(quarter, outcomes[quarter]))

    server.respond = respond
    text = f"""models = ["{GPT}"]
personas = []
vintages = ["2010Q1..2016Q4"]
reps = 1
outcomes = "latest"
data = {{ source = "bls", months = 0 }}

[question.cpi]
series = "CUSR0000SA0"
transform = "yearly"
frequency = "quarter"
horizons = [0]
{more}"""
    run = harness.run_study(write("s.toml", text), report=False)
    run.score("last-year")
    return run


def test_quantiles_that_miss_half_of_the_outcomes(server, show):
    """The server's quantiles lie within 0.9 of their median."""

    def median(quarter, outcome):
        return outcome + {"1": 0.1, "2": 2, "3": -0.1, "4": -2}[quarter[-1]]

    page = show(scored(server, median, 'answer = "quantiles"'))
    assert re.search("not calibrated.* too narrow.* 90% held 50%", page.finding)
    assert page.rows[0][2:4] == ["90", "50"]


def test_a_model_that_is_exact_only_before_its_cutoff(server, show):
    def forecast(quarter, outcome):
        return outcome + (quarter >= "2013Q1") * (5 + int(quarter[-1]) / 4)

    page = show(scored(server, forecast, f'[model."{GPT}"]\ncutoff = "2012-12"'))
    assert "clearly less accurate" in page.finding
    assert "2012-12" in page.rows[0][0]
    assert number(page.rows[0][2]) > 2


def test_waves_split_by_a_group(server, show):
    """The news moves owners alone, down by 2 in February and up by 2 in October."""
    rows = [f"{n},{wave},{n % 2}\n" for n in range(24) for wave in (202102, 202110)]
    write("panel.csv", "id,wave,owner\n" + "".join(rows))
    text = f"""models = ["{GPT}"]
vintages = ["2021-02", "2021-10"]
reps = 1
control = "control"
question.expected.text = "What inflation do you expect, in percent? {{{{ values.news }}}}"
variants.control.values.news = ""
variants.news.values.news = "Prices are in the news."

[population]
file = "panel.csv"
id = "id"
vintages = "wave"
by = ["owner"]
labels.owner = {{ 0 = "rent", 1 = "own" }}
text = "You are number {{{{ id }}}}, and {{{{ owner }}}} your home. It is wave {{{{ wave }}}}."
"""

    def respond(call):
        told = str(call.messages)
        effect = ("in the news" in told and "own your" in told) * (2 if "202110" in told else -2)
        return call.answer(4 + effect + random.Random(told).gauss(0, 0.001))

    server.respond = respond
    page = show(harness.run_study(write("s.toml", text), report=False))
    assert {row[2] for row in page.rows} == {"Prices are in the news."}
    waves = [[row[1], number(row[3]), row[-1]] for row in page.rows]
    assert waves == [["February 2021", -1, "clearly lower"], ["October 2021", 1, "clearly higher"]]
    assert "lower for “owner: own” than for “rent” in February 2021" in page.below
    assert "higher for “owner: own” than for “rent” in October 2021" in page.below
