import errno
import json
import os
import random
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import harness
from harness.store.folder import RunFolder
from harness.store.log import LineWriter
from tests.server import DROP, Say, error
from tests.studies import CLAUDE, GPT, log_of, small_study, start

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
LOG = Path("runs/s/calls.jsonl")


def wait_for_calls(server, count, process):
    while server.count < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


def test_2400_trials_through_faults_and_three_kills_are_each_answered_once(cli, server):
    dice, given_out = random.Random(1), set()

    def respond(call):
        roll = dice.random()
        if roll < 0.20:
            return error(429, headers={"retry-after-ms": "5"})
        if roll < 0.25:
            return error(dice.choice([500, 503, 529]), headers={"retry-after-ms": "5"})
        if roll < 0.30:
            return Say(json.dumps(call.answer()), "cut_off")
        if roll < 0.32:
            return DROP
        given_out.add(call.serial)
        return None

    server.respond = respond
    small_study(
        models=(CLAUDE, GPT), reps=100, vintages=["2021-01", "2021-04", "2021-07", "2021-10"]
    )
    command = f"{RUN} --concurrency 32 --max-cost 500"
    for calls in (700, 1500, 2300):
        process = start(command)
        wait_for_calls(server, calls, process)
        process.kill()
        process.communicate()
    # One trial in 8,000 is cut off three times running, and then waits for the next run.
    cli(command)
    assert cli(command).status == 0

    run, log = harness.open_run("runs/s"), log_of()
    assert run.answers["reasoning"].nunique() == len(run.answers) == 2400
    endings = ('"end_turn"', '"stop"')
    valid = [line for line in log if any(word in json.dumps(line["response"]) for word in endings)]
    assert Counter(Counter((line["key"], line["rep"]) for line in valid).values()) == {1: 2400}
    assert len(given_out) - 2400 <= 3 * 2 * 32
    lost = run.spent - sum(line["cost"] for line in log)
    assert lost >= 0.08 * (len(given_out) - 2400) - 1e-9


@pytest.mark.parametrize("model", [CLAUDE, GPT])
@pytest.mark.parametrize("ending", ["cut_off", "refused"])
def test_a_kill_just_after_a_failed_response_needs_no_consent(cli, server, model, ending):
    small_study(models=(model,), reps=1)
    server.respond = lambda call: Say("", ending)
    cli(f"{RUN} --concurrency 1")
    # The two files as they stood when the first response had just reached the log.
    for path in (LOG, LOG.with_name("ledger.jsonl")):
        path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])
    server.respond = lambda call: None
    status, _, err = cli(RUN)
    assert status == 0, err
    assert (len(harness.open_run("runs/s").answers), len(log_of())) == (3, 4)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("names", ["SIGINT", "SIGHUP SIGTERM"])
def test_a_signal_to_stop_keeps_the_calls_in_flight(cli, server, names):
    server.latency = 0.5
    small_study(reps=20)
    numbers = [getattr(signal, name) for name in names.split()]
    process = start(RUN, preexec_fn=lambda: [signal.signal(n, signal.SIG_DFL) for n in numbers])
    wait_for_calls(server, 5, process)
    for number in numbers:
        process.send_signal(number)
    _, err = process.communicate()
    assert process.returncode == 1
    assert "Run again to resume" in err
    assert "Traceback" not in err
    assert len(log_of()) == server.count < 60
    server.latency = 0
    assert (cli(RUN).status, server.count) == (0, 60)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_spending_when_it_also_ends_the_reader_of_a_pipe(server):
    server.latency = 0.2
    small_study(reps=20)
    with start(RUN, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for_calls(server, 5, process)
        process.stderr.close()
        process.send_signal(signal.SIGINT)
        process.stdout.read()
    assert len(log_of()) == server.count < 60


def test_a_second_process_is_turned_away(cli, server):
    small_study()
    with RunFolder("runs/s").locked():
        process = start(RUN)
        assert "Another process" in process.communicate()[1]
    assert (process.returncode, server.count) == (2, 0)


@pytest.mark.parametrize(("bytes_lost", "bought_again"), [(1, 0), (200, 1)])
def test_a_torn_last_line_costs_at_most_its_own_call(cli, server, bytes_lost, bought_again):
    small_study()
    cli(RUN)
    LOG.write_bytes(LOG.read_bytes()[:-bytes_lost])
    assert len(harness.open_run("runs/s").answers) == 6 - bought_again
    assert (cli(f"{RUN} --reps 3").status, server.count) == (0, 9 + bought_again)
    assert len(log_of()) == 9


@pytest.mark.with_results
def test_damage_in_the_middle_is_reported_with_its_line(cli, server):
    small_study()
    cli(RUN)
    lines = LOG.read_bytes().splitlines(keepends=True)
    LOG.write_bytes(damaged := b"".join([*lines[:2], lines[2][:99], *lines[3:]]))
    for command in (RUN, "status runs/s", "report runs/s"):
        status, _, err = cli(command)
        assert status == 2
        assert "calls.jsonl is damaged at line 3" in err
    assert (server.count, LOG.read_bytes()) == (6, damaged)


def test_a_full_disk_stops_the_spending_and_resumes(cli, server, monkeypatch):
    class FillingUp:
        def __init__(self, file):
            self.file, self.room = file, 10_000

        def write(self, content):
            if not self.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = self.file.write(content[: self.room])
            self.room -= written
            return written

        def __getattr__(self, name):
            return getattr(self.file, name)

    small_study(reps=30)
    with monkeypatch.context() as patch:
        append = LineWriter.append

        def append_until_full(writer, record):
            real = writer._file
            writer._file = writer.__dict__.setdefault("disk", FillingUp(real))
            try:
                append(writer, record)
            finally:
                writer._file = real

        patch.setattr(LineWriter, "append", append_until_full)
        status, _, err = cli(RUN)
    assert status == 1
    assert "No space left" in err
    kept, bought = len(log_of()), server.count
    assert bought <= kept + 8
    assert (cli(RUN).status, server.count) == (0, bought + 90 - kept)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_log_with_a_piece_replaced_gives_true_answers_or_an_error(workspace, data):
    log, whole = Path("runs/pilot/calls.jsonl"), Path("whole")
    if not whole.exists():
        harness.run_study("pilot", vintages=["2021-10"], reps=2, report=False)
        whole.write_bytes(log.read_bytes())
    log.write_bytes(content := whole.read_bytes())
    truth = harness.open_run("runs/pilot").answers.set_index(["persona", "rep"])["headline"]
    begin = data.draw(st.integers(0, len(content)) | st.integers(len(content) - 90, len(content)))
    junk = data.draw(st.sampled_from([b"\0" * 9, b"\xff", b"\n", b'"', b"[" * 5000]))
    log.write_bytes(content[:begin] + junk + content[begin + data.draw(st.integers(0, 3000)) :])
    try:
        found = harness.open_run("runs/pilot").answers.set_index(["persona", "rep"])["headline"]
    except harness.InputError as damage:
        assert "at line" in str(damage)
    else:
        assert found.equals(truth[found.index])
