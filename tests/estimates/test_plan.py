"""`harness plan`, on runs of each kind of design."""

import io
import json
import random
import re
import shutil
import zlib
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness._util.errors import InputError
from tests.estimates import designs
from tests.estimates.designs import IN_WORDS, PEOPLE, arms
from tests.experiment.test_expected_cost import PROSE, Billing
from tests.report.simulated import simulate
from tests.server import Say
from tests.studies import CLAUDE, GPT, write

pytestmark = pytest.mark.usefixtures("no_results")
FIRST = ["estimate", "question", "se", "unit", "have", "need", "cost", "batch_cost"]


def noisy(person, arm, call):
    return 5 + random.Random(zlib.crc32(f"{person} {arm}".encode())).gauss(0, 1)


def grown(edit=("", ""), **options):
    write("s.toml", Path("s.toml").read_text("utf-8").replace(*edit))
    return harness.run_study("s.toml", report=False, max_cost=1000, **options)


def test_repetitions_are_priced_as_they_then_cost(server, cli):
    run = designs.run(server, "a few personas", noisy, IN_WORDS, arms("only"), top="")
    [se] = designs.rows(run, estimate="gap")["se"]
    out = cli(f"plan {run.path} --detect {1.8 * se} --format csv").out
    [row] = (table := pd.read_csv(io.StringIO(out))).itertuples()
    assert list(table)[:8] == FIRST
    assert (row.estimate, row.unit, row.have, row.se) == ("gap", "repetition", 4, pytest.approx(se))
    assert row.need_low < row.need < row.need_high and 11 <= row.need <= 13
    assert f"--reps {row.need}" in row.advice
    full = grown(reps=row.need)
    assert server.count == 12 + row.calls
    assert row.cost == pytest.approx(full.spent - run.spent, rel=0.1)
    assert row.cost / 2 <= row.batch_cost < 0.6 * row.cost  # A batch may miss the cache.
    enough = run.plan(detect=10 * se).iloc[0]
    assert (enough["need"], enough["cost"], enough["batch_cost"]) == (3, 0, 0)


def test_a_sample_grows_within_its_file(server, monkeypatch):
    top, population = designs.DESIGNS["random arms"]
    monkeypatch.setitem(designs.DESIGNS, "sample", (top, f"{population}sample = 12"))
    run = designs.run(server, "sample", noisy, IN_WORDS, arms("control", "a", "b"))
    se = designs.rows(run, estimate="a")["se"].item()
    row = run.plan(2.7 * se).set_index("estimate").loc["a"]
    assert (row["unit"], row["have"], row["tests"]) == ("respondent", 12, 2)
    assert 12 < row["need"] <= PEOPLE and row["need"] < row["need_adjusted"]
    assert f"sample = {row['need']}" in row["advice"]
    assert f"has only {PEOPLE}" in run.plan(se)["advice"].iloc[0]

    shutil.copytree(run.path, "copy")
    full = grown(("sample = 12", f"sample = {row['need']}"))
    assert server.count == row["need"] == 12 + row["calls"]
    assert row["cost"] == pytest.approx(full.spent - run.spent, rel=0.1)

    Path("people.csv").unlink()
    alone = harness.open_run("copy").plan(2.7 * se).set_index("estimate").loc["a"]
    assert alone.drop("advice").equals(row.drop("advice"))
    assert "Check that people.csv" in alone["advice"]


LONG_QUESTION = f'[question.q]\ntext = "{PROSE * 200}How high?'
SAMPLE = '[population]\nfile = "people.csv"\nid = "id"\ntext = "You are {{ id }}."\nsample = 12\n'
GROWING = {
    "reps = 4": f'{designs.DESIGNS["a few personas"][0]}\n{LONG_QUESTION}"',
    "sample = 12": f'reps = 1\nassign = "random"\ncontrol = "a"\n{SAMPLE}{arms("a", "b")}'
    + LONG_QUESTION
    + ' {{ values.news }}"',
}


@pytest.mark.parametrize("size", GROWING)
def test_further_calls_are_priced_as_readers_of_the_cache(server, size):
    billing = Billing()

    def respond(call):
        usage = billing(call).fields["usage"] | {"output_tokens": 15, "output_tokens_details": {}}
        answer = call.answer(noisy(call.serial, "", call))
        return Say(json.dumps(answer), fields={"usage": usage})

    server.respond = respond
    write("people.csv", "id\n" + "".join(f"{n}\n" for n in range(200)))
    write("s.toml", f'models = ["{CLAUDE}"]\nvintages = ["2021-04"]\n{GROWING[size]}')
    run = grown()
    row = run.plan(1.5 * run.plan(1)["se"].item()).iloc[0]
    billing.cache.clear()  # Its entries last for minutes.
    full = grown((size, f"{size.split()[0]} = {row['need']}"))
    assert row["cost"] == pytest.approx(full.spent - run.spent, rel=0.1)


def test_a_model_without_batches_is_no_cheaper_in_one(server):
    own = (
        f'[model."{GPT}"]\nprovider = "openai-compatible"\nid = "m"\nbase_url = "{server.url}/v1"\n'
    )
    price = "price = { input = 2, output = 10 }"
    run = designs.run(server, "a few personas", noisy, IN_WORDS, arms("only"), own + price, top="")
    [row] = run.plan(0.02).itertuples()
    assert row.batch_cost == row.cost > 0
    with pytest.raises(InputError, match="has no batch API"):
        harness.estimate("s.toml", reps=5, batch=True)


def test_vintages_that_a_stopped_run_has_yet_to_ask_count(server):
    def rule(call):
        return call.answer(noisy(call.prompt, "", call))

    server.respond = rule
    head = f'models = ["{GPT}"]\nvintages = ["2015-01..2019-12"]\nreps = 1\n'
    personas = designs.DESIGNS["a few personas"][0].replace("reps = 4", "")
    write("s.toml", f'{head}{personas}\nquestion.q.text = "How high?"')
    run = harness.run_study("s.toml", report=False, max_cost=0.55, concurrency=1)
    se, bought = run.plan(1)["se"].item(), server.count
    [row] = run.plan(2.4 * se).itertuples()
    assert row.have < row.need < 60 and row.advice.startswith("Finish the run")
    assert row.calls == 3 * row.need - bought
    [row] = run.plan(se).itertuples()
    assert f"Add {row.need - 60} to the study's `vintages`" in row.advice
    assert row.calls == 3 * row.need - bought


def test_factors_and_contrasts_each_have_a_row(server):
    tables = """
        [question.q]
        text = "How high? {{ values.tone }}"
        [factor.tone]
        levels = { calm = "News of calm.", loud = "News of loud." }
        [contrasts.by-owner]
        levels = { tone = ["loud", "calm"], owner = [1, 0] }
    """
    run = designs.run(server, "population", noisy, tables, top="")
    table = run.plan(0.3).set_index("estimate")
    assert table.index[:2].tolist() == ["by-owner", "tone"]
    assert set(table["unit"]) == {"respondent"} and set(table["have"]) == {PEOPLE}
    for name, row in table.iloc[:2].iterrows():
        assert row["se"] == designs.rows(run, estimate=name)["se"].item()
        assert row["need"] == pytest.approx(PEOPLE * (2.8 * row["se"] / 0.3) ** 2, rel=0.05)
        assert row["calls"] == 2 * (row["need"] - PEOPLE)


def test_a_turn_before_the_factor_needs_no_plan(server):
    tables = """
        [question.q]
        text = "How high?"
        [[turn]]
        name = "prior"
        ask = ["q"]
        [[turn]]
        name = "posterior"
        text = "{{ values.tone }}"
        ask = ["q"]
        [factor.tone]
        levels = { calm = "News of calm.", loud = "News of loud." }
    """
    table = designs.run(server, "population", noisy, tables, top="").plan(0.3)
    assert table.query("estimate == 'tone'")["turn"].tolist() == ["posterior"]


def test_with_one_repetition_the_unit_is_the_vintage(server):
    months = [str(month) for month in pd.period_range("2020-01", periods=14, freq="M")]
    study = f'extends = "pilot"\nmodels = ["{GPT}"]\nreps = 1\nvintages = {months}\nhorizon = 1'
    run = harness.run_study(write("s.toml", study), report=False, max_cost=1000)
    [row] = run.plan(0.5).itertuples()
    assert (row.unit, row.have) == ("vintage", 14)
    assert row.calls == 3 * (row.need - 14) > 0
    assert "the data have only" in run.plan(0.02)["advice"].item()

    run.score(["no-change"])
    accuracy = run.plan(0.1).set_index("estimate").loc["accuracy"]
    assert (accuracy["unit"], accuracy["have"]) == ("vintage", 14)
    assert accuracy["need"] > 14 * (2.8 * accuracy["se"] / 0.1) ** 2


def test_answers_without_tokens_are_not_free(cli):
    [row] = harness.open_run("pilot").plan(0.01).itertuples()
    assert row.need > row.have and pd.isna(row.cost) and pd.isna(row.batch_cost)
    assert "unknown" in cli("plan pilot --detect 0.01").out


@pytest.mark.parametrize("size", ["0", "-1", "nan", "inf"])
def test_a_size_must_be_positive(cli, size):
    status, _, err = cli(f"plan pilot --detect {size}")
    assert status == 2 and "positive number" in err


@pytest.mark.parametrize(
    ("design", "rule", "reps", "message"),
    [
        ("one persona", noisy, 2, "compares no answers. First run"),
        ("a few personas", noisy, 1, "too few answers.*--reps 10"),
        ("a few personas", lambda person, arm, call: call.answer(3), 4, "same in every"),
        ("a few personas", lambda person, arm, call: call.answer(person), 4, "same in every"),
    ],
)
def test_a_run_that_shows_no_noise_says_what_to_run_first(server, design, rule, reps, message):
    run = designs.run(server, design, rule, IN_WORDS, arms("only"), top="", reps=reps)
    with pytest.raises(InputError, match=message):
        run.plan(0.5)


def test_a_group_that_happened_to_differ_is_not_planned_for(workspace):
    run = harness.run_study(replay="information-local", report=False)
    assert len(run.estimator.groups)
    table = run.plan(0.5)
    assert set(table["estimate"]) == {"target", "recent"}


def test_a_recording_is_not_told_to_ask_for_more(workspace):
    [advice] = harness.run_study("pilot", report=False).plan(0.02)["advice"]
    assert "a recording" in advice and "--reps" not in advice


def test_pasted_answers_grow_by_pasting(tmp_path):
    [advice] = simulate(tmp_path, vintages=["2021-04"]).plan(0.05)["advice"]
    assert re.search(r"`harness export --reps \d+ --model one`", advice)
