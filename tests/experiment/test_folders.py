"""One run folder through edits, renames, replays and moves."""

import hashlib
import json
import random
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness._util.files import BUILTIN
from harness.store.folder import RunFolder
from harness.store.format import parse_manifest
from harness.store.log import LineWriter
from tests.server import Server
from tests.studies import GPT, csv_files, log_of, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"


def own_prices(path, growth):
    rows = [f"{2015 + i // 12}-{i % 12 + 1:02d},{100 * growth**i}" for i in range(90)]
    return write(path, "\n".join(["month,P", *rows]))


def marked(body):
    """A number that only this prompt and these parameters give."""
    return int(hashlib.sha256(json.dumps(body).encode()).hexdigest()[:6], 16) / 2**20


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_edits_buys_twice_or_pools_unlike_answers(server, seed):
    server.respond = lambda call: call.answer(marked([call.prompt, call.body.get("seed")]))
    pick = random.Random(seed).choice
    for _ in range(12):
        write("prompts/persona.j2", pick(["A", "A", "B"]) + " {{ persona }}")
        names = pick([["old", "new"], ["new", "old"], ["old", "renamed"]])
        texts = {names[0]: pick(["Old.", "Older."]), names[1]: "New."}
        parameter = pick([1, 1, 2])
        study = harness.load_study(
            "pilot",
            personas=names,
            gap=names,
            persona={name: {"text": text} for name, text in texts.items()},
            models=[GPT],
            model={GPT: {"params": {"seed": parameter}}},
            data={"months": pick([3, 3, 4])},
        )
        vintage = pick(["2021-10", "2021-11"])
        run = harness.run_study(study, vintages=vintage, reps=pick([1, 2]), report=False, yes=True)
        assert run.complete
        for row in run.answers.itertuples():
            prompt = harness.render_prompt(run.study, row.vintage, row.persona)
            assert row.ahead == pytest.approx(marked([prompt, parameter]), abs=1e-9)
    trials = [(line["key"], line["rep"]) for line in log_of("runs/pilot")]
    assert len(set(trials)) == len(trials) == server.count


def test_a_rename_costs_nothing_and_is_told(cli, server):
    small_study()
    cli(f"{RUN} --persona neutral")
    shutil.copy(BUILTIN / "personas/neutral.toml", write("personas/plain.toml", ""))
    assert "'neutral' is now 'plain'" in cli(f"{RUN} --persona plain").err
    assert server.count == 2
    assert harness.open_run("runs/s").answers["persona"].tolist() == ["plain"] * 2


@pytest.mark.parametrize("edit", ['path = "b.csv"', 'path = "a.csv", lag = 2'])
def test_another_file_or_lag_for_a_series_takes_other_vintages_out(cli, server, edit):
    def study(series):
        data = '[data]\nsource = "own"\ntarget = "p"\ntarget_label = "rents"\n'
        write("s.toml", f'vintages = "2021-04"\nmodels = "{GPT}"\n{data}own.p = {{ {series} }}')

    own_prices("a.csv", 1.002)
    own_prices("b.csv", 1.005)
    study('path = "a.csv"')
    cli(f"{RUN} --reps 1")
    study(edit)
    assert "series p" in cli(f"{RUN} --reps 1 --vintage 2021-07").err
    assert set(harness.open_run("runs/s").answers["vintage"]) == {"2021-07"}


def test_replays_from_two_hosts_are_not_pooled(cli, server, monkeypatch):
    small_study(reps=1)
    cli(f"{RUN} --out a --persona experienced")
    with Server() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.env["OPENAI_BASE_URL"])
        cli(f"{RUN} --out b --persona young")
    assert cli("run --replay a --no-report").status == 0
    status, _, err = cli("run --replay b --no-report")
    assert status == 2
    assert "two hosts" in err
    assert harness.open_run("runs/s").gaps.empty


def test_a_live_run_after_a_replay_says_whose_answers_it_has(cli, server):
    small_study()
    cli(f"{RUN} --out theirs")
    cli("run --replay theirs --no-report")
    assert "6 answers in runs/s come from a replay" in cli(RUN).err.replace("\\", "/")
    assert server.count == 6


def test_a_replay_stays_out_of_a_folder_whose_calls_are_still_out(cli, server):
    small_study()
    cli(f"{RUN} --out theirs")
    write("runs/s/ledger.jsonl", '{"event": "sent", "id": "a", "worst_case": 0.1}\n')
    cli("run --replay theirs --no-report")
    assert len(log_of("runs/s-replay")) == 6


def test_undoing_an_edit_does_not_pool_two_hosts(cli, server, monkeypatch):
    small_study(reps=1)
    cli(f"{RUN} --persona young")
    edited = write("personas/young.toml", 'text = "Edited."')
    with Server() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.env["OPENAI_BASE_URL"])
        assert cli(f"{RUN} --yes").status == 0
    edited.unlink()
    assert "two hosts" in cli(RUN).err


@pytest.mark.with_results
@pytest.mark.parametrize("name", ["report.html", "results/gaps.csv", "data/outcomes.csv"])
def test_a_folder_of_the_users_own_files_is_left_as_it_is(cli, name):
    mine = write(f"paper/{name}", "mine")
    for command in ("run --no-report", "export"):
        status, _, err = cli(f"{command} --study pilot --out paper")
        assert status == 2
        assert name.split("/")[0] in err
    assert [path for path in Path("paper").rglob("*") if path.is_file()] == [mine]
    assert mine.read_text("utf-8") == "mine"


@pytest.mark.with_results
def test_a_lost_manifest_is_rebuilt_at_no_cost(cli, server):
    small_study()
    cli(RUN)
    Path("runs/s/manifest.json").unlink()
    assert (cli(RUN).status, server.count) == (0, 6)


@pytest.mark.with_results
def test_a_moved_folder_with_windows_line_ends_resumes_and_replays(cli, server):
    small_study()
    cli(RUN)
    results = csv_files("runs/s")
    for path in Path(shutil.move("runs/s", "moved é")).rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("run --replay 'moved é' --out copy --no-report").status == 0
    assert (cli(f"{RUN} --out 'moved é'").status, server.count) == (0, 6)
    assert csv_files("copy") == csv_files("moved é") == results


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A copy of a recorded run, the lines of its log, and its forecasts."""
    path = shutil.copytree(BUILTIN / "runs/recorded/pilot", tmp_path_factory.mktemp("log") / "run")
    lines = (path / "calls.jsonl").read_bytes().splitlines(keepends=True)
    return path, lines, forecasts_in(path)


def forecasts_in(path):
    return set(harness.open_run(path).answers[["persona", "rep", "ahead"]].itertuples(index=False))


@given(st.data())
def test_a_log_cut_anywhere_keeps_its_whole_lines(recording, data):
    path, lines, forecasts = recording
    whole = data.draw(st.integers(0, len(lines) - 1))
    torn = lines[whole][: data.draw(st.integers(0, len(lines[whole]) - 2))]
    (path / "calls.jsonl").write_bytes(b"".join(lines[:whole]) + torn)
    assert forecasts_in(path) <= forecasts
    assert harness.open_run(path).usage["calls"].sum() == whole
    LineWriter(path / "calls.jsonl").close()
    assert (path / "calls.jsonl").read_bytes() == b"".join(lines[:whole])


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["choices", "input"]), inner),
    max_leaves=3,
)


@given(st.data())
def test_a_damaged_field_gives_a_cause_or_no_new_number(recording, data):
    path, lines, forecasts = recording
    record = json.loads(lines[0])
    record[data.draw(st.sampled_from(sorted(record)))] = data.draw(ANY_JSON)
    (path / "calls.jsonl").write_bytes(json.dumps(record).encode() + b"\n" + b"".join(lines[1:]))
    try:
        run = harness.open_run(path)
    except harness.InputError as error:
        assert "line 1" in str(error) or "provider" in str(error)
    else:
        assert set(run.answers["ahead"]) <= {forecast.ahead for forecast in forecasts}
        assert (run.cells["pending"] >= 0).all()
        assert run.usage["calls"].sum() >= len(lines) - 1


def test_a_resumed_run_parses_its_manifest_once_and_an_open_folder_sees_the_change(server):
    harness.run_study(small_study(), report=False)
    folder = RunFolder("runs/s")
    assert folder.read_manifest().study.reps == 2
    with patch("harness.store.folder.parse_manifest", wraps=parse_manifest) as parse:
        harness.run_study("s.toml", reps=3, report=False)
    assert parse.call_count == 1
    assert folder.read_manifest().study.reps == 3
