"""Run folders that commit 009a536 wrote. Their answers are simulated. See make_format2.py."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.server import Call
from tests.studies import log_of, write

FIXTURES = Path(__file__).with_name("format2")
FINISHED = ["arms", "shuffled", "scored", "live"]
# A batch is priced when it is collected, from a list that changes.
AT_TODAYS_PRICES = ["cost"]


@pytest.fixture
def old(server, workspace):
    """The folders and their studies, as if they had been bought from this server."""
    shutil.copytree(FIXTURES, workspace, dirs_exist_ok=True)
    held = json.loads(Path("server.json").read_text("utf-8"))
    for path in Path("runs").glob("*/*.jsonl"):
        path.write_bytes(path.read_bytes().replace(held["url"].encode(), server.url.encode()))
    server.files, server.batches = held["files"], held["batches"]
    return server


def released(name, table):
    return pd.read_csv(FIXTURES / f"{name}-results" / f"{table}.csv")


def written(folder, table):
    return pd.read_csv(Path(folder, "results", f"{table}.csv"))


def assert_whole(folder, name, ignoring=()):
    """Every table that the release wrote is there, and the same in the columns that it had."""
    tables = [path.stem for path in (FIXTURES / f"{name}-results").glob("*.csv")]
    assert {"answers", "responses", "cells"} <= set(tables)
    for table in sorted(tables):
        then = released(name, table).drop(columns=list(ignoring), errors="ignore")
        is_blank = then.empty or (table == "errors" and then["outcome"].isna().all())
        if is_blank and not Path(folder, "results", f"{table}.csv").exists():
            continue  # An analysis that does not apply has no file now.
        now = written(folder, table)
        if "learning_rate" in then and len(then):
            # The release's rate was the difference of the two slopes, and is now their ratio.
            then = then.drop(columns=then.filter(like="learning_rate_").columns)
            now["learning_rate"] = now["control_slope"] - now["slope"]
        if (name, table) == ("shuffled", "summary"):
            # In two rows, a side that hardly varies now borrows the pooled variance.
            widened = now["gap_se"] > then["gap_se"] + 1e-9
            assert widened.sum() == 2 and (now["gap_se"] / then["gap_se"]).max() < 1.01
            tests = ["gap_se", "gap_ci_low", "gap_ci_high", "gap_p"]
            then.loc[widened, tests] = now.loc[widened, tests]
        now = now[then.columns]
        if "forecaster" in then:
            # The ARMA is fitted anew, by a search whose last digits differ between processors.
            pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=1e-5, obj=table)
            then = then.query("forecaster != 'arma'").drop(columns="relative_rmse", errors="ignore")
            now = now.loc[then.index, then.columns]
        pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=1e-9, obj=table)


def assert_answers_stand(name):
    """The released answers are among those of a folder that has grown."""
    # A larger sample may weight its people differently.
    then = released(name, "responses").drop(columns="weight")
    now = written(f"runs/{name}", "responses")[then.columns]
    pd.testing.assert_frame_equal(then.merge(now), then, check_dtype=False)


def edit(path, before, after):
    text = Path(path).read_text("utf-8")
    assert before in text
    write(path, text.replace(before, after))


@pytest.mark.parametrize("name", [*FINISHED, "batch"])
def test_it_opens_whole_from_the_folder_alone(old, name, block_sockets):
    block_sockets()
    for path in [*Path().glob("*.csv"), *Path().glob("*.toml")]:
        path.unlink()
    run = harness.open_run(f"runs/{name}")
    assert run.complete == (name in FINISHED)
    assert run.report().is_file()
    assert_whole(run.path, name)


@pytest.mark.parametrize("name", FINISHED)
def test_it_replays(old, name, block_sockets):
    block_sockets()
    assert harness.run_study(replay=f"runs/{name}", out="copy", report=False).complete
    assert_whole("copy", name)


def test_a_folder_with_open_batches_replays_once_they_are_collected(old, block_sockets):
    harness.run_study("batch.toml", report=False)
    block_sockets()
    assert harness.run_study(replay="runs/batch", out="copy", report=False).complete
    assert_whole("copy", "batch-collected", ignoring=AT_TODAYS_PRICES)


@pytest.mark.parametrize("name", FINISHED)
def test_it_resumes_without_buying_anything_again(old, cli, name):
    log = Path(f"runs/{name}/calls.jsonl").read_bytes()
    # The second run reads what the first has made of the folder.
    for _ in range(2):
        status, _, err = cli(f"run --study {name}.toml --no-report")
        assert (status, old.count) == (0, 0), err
        assert Path(f"runs/{name}/calls.jsonl").read_bytes() == log
        assert_whole(f"runs/{name}", name)


@pytest.mark.parametrize("batch", [False, True])
def test_the_open_batches_of_a_second_turn_are_collected(old, batch):
    assert "still out" in " ".join(harness.open_run("runs/batch").problems)
    assert harness.run_study("batch.toml", batch=batch, report=False).complete
    assert (old.count, len(old.batches)) == (0, 4)
    assert_whole("runs/batch", "batch-collected", ignoring=AT_TODAYS_PRICES)


def apart_from_caching(body):
    """Where a text is divided and marked for the cache changes nothing that the model reads."""
    kept = {key: value for key, value in body.items() if not key.startswith("prompt_cache")}
    kept.pop("system", None)
    return json.dumps(kept | {"messages": Call(0, "", body).messages})


def test_more_repetitions_of_shuffled_choices_send_the_requests_that_it_began_with(old):
    assert harness.run_study("shuffled.toml", reps=2, report=False).complete
    then = json.loads(Path("shuffled-requests.json").read_text("utf-8"))
    now = [call.body for call in old.calls]
    assert sorted(map(apart_from_caching, now)) == sorted(map(apart_from_caching, then))
    orders = {tuple(call.schema["properties"]["expected"]["enum"]) for call in old.calls}
    assert len(orders) > 1
    assert set(Counter(line["key"] for line in log_of("runs/shuffled")).values()) == {2}
    assert_answers_stand("shuffled")


def test_a_larger_sample_keeps_its_people_and_their_arms(old):
    edit("arms.toml", "sample = 8", "sample = 12")
    run = harness.run_study("arms.toml", report=False)
    assert (run.complete, old.count) == (True, 4 * 2)
    arms = run.responses.groupby("persona")["variant"].nunique()
    assert arms.tolist() == [1] * 12
    assert_answers_stand("arms")


def test_a_live_studys_revised_month_outlasts_edits(old):
    edit("live.toml", "horizons = [0, 1]", "horizons = [0, 1]\nbounds = [-50, 50]")
    harness.run_study("live.toml", report=False)
    assert_answers_stand("live")
    edit("live.toml", "personas = []", 'personas = ["neutral"]')
    assert set(harness.run_study("live.toml", report=False).answers["persona"]) == {"neutral"}
    edit("live.toml", 'personas = ["neutral"]', "personas = []")
    harness.run_study("live.toml", report=False)
    assert_answers_stand("live")
    assert old.count == 2


def test_a_live_month_stays_even_if_its_prompts_do_not_give_its_data_back(old):
    manifest = json.loads(Path("runs/live/manifest.json").read_text("utf-8"))
    manifest["definitions"]["vintage 2024-04"] = "another layout"
    write("runs/live/manifest.json", json.dumps(manifest))
    for _ in range(2):
        harness.run_study("live.toml", report=False)
        assert_answers_stand("live")


def test_a_live_study_adds_a_month_and_keeps_the_data_of_the_earlier_ones(old):
    prices = Path("live-prices.csv").read_text("utf-8")
    last = float(prices.rsplit(",", 1)[1])
    write("live-prices.csv", f"{prices}2024-05,{last * 1.002:.3f}\n")
    run = harness.run_study("live.toml", report=False)
    assert (run.complete, old.count) == (True, 2)
    assert set(run.answers["vintage"]) == {"2024-04", "2024-05", "2024-06"}
    assert_answers_stand("live")
    april, may, june = (run.history(f"2024-0{n}").inflation["2023-06"] for n in (4, 5, 6))
    assert april < may == pytest.approx(june)
