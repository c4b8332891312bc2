"""Run folders that the first release wrote. See make_format1.py."""

import json
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness.study.definitions import data_mark
from harness.study.design import Study
from tests.studies import CLAUDE, log_of, write

FIXTURES = Path(__file__).with_name("format1")
FINISHED = ["live", "variants", "cohorts", "pasted"]


@pytest.fixture
def old(server, workspace):
    """The folders and their studies, as if they had been bought from this server."""
    shutil.copytree(FIXTURES, workspace, dirs_exist_ok=True)
    held = json.loads(Path("server.json").read_text("utf-8"))
    for path in Path("runs").glob("*/*.jsonl"):
        write(path, path.read_text("utf-8").replace(held["url"], server.url))
    server.files = held["files"]
    server.batches = {name: b | {"created": time.time()} for name, b in held["batches"].items()}
    return server


def assert_whole(run, name):
    for table in ("answers", "gaps", "cells"):
        then = pd.read_csv(FIXTURES / f"{name}-results" / f"{table}.csv")
        then = then.drop(columns="odd", errors="ignore")
        now = getattr(run, table)[then.columns]
        pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize("name", FINISHED)
def test_it_opens_whole_and_replays(old, name, block_sockets):
    block_sockets()
    assert_whole(harness.open_run(f"runs/{name}"), name)
    assert_whole(harness.run_study(replay=f"runs/{name}", out="copy", report=False), name)


@pytest.mark.parametrize("name", FINISHED[:3])
def test_it_resumes_and_grows_without_buying_anything_again(old, cli, name):
    log = Path(f"runs/{name}/calls.jsonl").read_bytes()
    status, _, err = cli(f"run --study {name}.toml --no-report")
    assert (status, old.count) == (0, 0)
    assert "newer wording" in err
    assert "--out" in err
    assert Path(f"runs/{name}/calls.jsonl").read_bytes() == log
    assert_whole(run := harness.open_run(f"runs/{name}"), name)
    assert cli(f"run --study {name}.toml --reps 3 --no-report").status == 0
    assert old.count == len(run.cells)
    assert {next(iter(call.schema["properties"])) for call in old.calls} == {"reasoning"}
    assert len({line["key"] for line in log_of(f"runs/{name}")}) == len(run.cells)


def test_one_vintage_can_be_resumed_without_the_others_leaving(old):
    assert_whole(harness.run_study("live.toml", vintages="2021-04", report=False), "live")


def test_a_study_replays_it_and_goes_on_from_the_copy(old):
    harness.run_study("live.toml", replay="runs/live", out="copy", report=False)
    assert_whole(harness.run_study("live.toml", out="copy", report=False), "live")
    assert old.count == 0


def test_pasted_answers_are_not_asked_for_again(old):
    assert harness.export_prompts("pasted.toml", "chat").prompts == []
    imported = harness.import_answers((), "pasted.toml", "chat", report=False)
    assert (imported.added, imported.rejected) == (0, [])
    assert_whole(imported.run, "pasted")


def test_an_open_batch_is_collected(old):
    ledger = Path("runs/batch/ledger.jsonl")
    events = [json.loads(line) for line in ledger.read_text("utf-8").splitlines()]
    now = {"at": datetime.now(UTC).isoformat()}
    write(ledger, "".join(json.dumps(e | now if "at" in e else e) + "\n" for e in events))
    assert "still out" in " ".join(harness.open_run("runs/batch").problems)
    run = harness.run_study("batch.toml", report=False)
    assert (len(run.answers), old.count, len(old.batches)) == (12, 0, 2)


def test_it_is_found_from_another_folder_and_without_its_manifest(old, monkeypatch):
    Path("below").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("below")
        assert_whole(harness.run_study("../live.toml", report=False), "live")
    Path("runs/cohorts/manifest.json").unlink()
    assert_whole(harness.run_study("cohorts.toml", report=False), "cohorts")
    assert old.count == 0


def test_an_answer_that_a_stricter_rule_rejects_is_bought_again_only_with_consent(old, cli):
    lines = log_of("runs/live")
    line = next(line for line in reversed(lines) if line["model"] == CLAUDE)
    [block] = line["response"]["content"]
    answer = json.loads(block["text"])
    block["text"] = json.dumps(answer | {"forecast": dict.fromkeys(answer["forecast"], 265)})
    write("runs/live/calls.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert len(harness.open_run("runs/live").answers) == 23
    status, _, err = cli("run --study live.toml --no-report")
    assert (status, old.count) == (1, 0)
    assert "1 answers were paid for before" in err
    assert (cli("run --study live.toml --no-report --yes").status, old.count) == (0, 1)


def test_a_new_setting_changes_no_hash(old):
    class Later(type(harness.load_study("live.toml").data)):
        another_setting: int = 7

    study = harness.load_study("live.toml")
    study = Study.model_construct(**dict(study) | {"data": Later(**dict(study.data))})

    stored = json.loads(Path("runs/live/manifest.json").read_text("utf-8"))
    resolved = study.model_copy(update={"data": study.data.resolved()})
    assert data_mark(resolved) == stored["cells"][0]["definitions"]["data"]


@pytest.mark.usefixtures("no_figures")
def test_a_key_that_it_holds_reaches_no_new_file(old):
    key = "sk-made-up-0123456789abcdef"
    leaked = {"extra_headers": {"X-Api-Key": key}}
    manifest = json.loads(Path("runs/live/manifest.json").read_text("utf-8"))
    manifest["study"]["model"][CLAUDE]["params"] |= leaked
    write("runs/live/manifest.json", json.dumps(manifest))
    lines = [line | {"request": line["request"] | leaked} for line in log_of("runs/live")]
    lines[0]["response"]["echo"] = f"Your key is {key}."
    write("runs/live/calls.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert_whole(harness.run_study(replay="runs/live", out="copy"), "live")
    files = [path for path in Path("copy").rglob("*") if path.is_file()]
    assert [path for path in files if key.encode() in path.read_bytes()] == []
