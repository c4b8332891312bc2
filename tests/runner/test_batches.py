import json
import time
from pathlib import Path

import pytest

import harness
from harness.providers import get_provider
from tests.server import DROP, EXPIRE, Say, error
from tests.studies import CLAUDE, GPT, log_of, small_study, start

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
both = pytest.mark.parametrize("model", [CLAUDE, GPT])


@pytest.mark.parametrize("model", [CLAUDE, GPT, "openai-responses:gpt-6.2-sol"])
def test_shuffled_results_land_on_their_trials_and_only_failures_go_again(cli, server, model):
    faults = {2: error(500), 5: EXPIRE, 7: Say("{", "cut_off")}

    def respond(call):
        value = len(call.prompt) / 1000
        answer = call.answer(value, reasoning="A line\u2028separator.")
        return faults.get(call.serial) or Say(json.dumps(answer, ensure_ascii=False))

    server.respond = respond
    small_study(models=[model], reps=3, vintages=["2021-04", "2021-07"])
    assert cli(f"{RUN} --batch").status == 0
    assert [len(batch["requests"]) for batch in server.batches.values()] == [18, 3]
    run = harness.open_run("runs/s")
    lengths = [len(run.prompt(digest)) / 1000 for digest in run.answers["prompt"]]
    assert run.answers["ahead"].tolist() == pytest.approx(lengths)
    assert (cli(RUN).status, server.count) == (0, 21)


@both
def test_a_batch_costs_half(server, model):
    study = small_study(models=[model])
    live, batch = (
        harness.run_study(study, batch=b, out=str(b), report=False) for b in (False, True)
    )
    assert batch.spent == pytest.approx(live.spent / 2)
    assert live.spent > 0


@pytest.mark.parametrize(("limits", "sizes"), [((4, 10**9), [2, 4]), ((100, 10_000), [2, 2, 2])])
def test_batches_are_split_at_the_limits(cli, server, monkeypatch, limits, sizes):
    monkeypatch.setattr(get_provider("openai"), "batch_limits", limits)
    small_study()
    assert cli(f"{RUN} --batch").status == 0
    assert sorted(len(batch["requests"]) for batch in server.batches.values()) == sizes


def test_a_full_queue_makes_batches_smaller(cli, server):
    server.on_submit = lambda batch: len(batch["requests"]) > 4 and "token_limit_exceeded"
    small_study(reps=10)
    assert (cli(f"{RUN} --batch").status, server.count) == (0, 30)


@pytest.mark.with_results
@both
@pytest.mark.parametrize("id_arrived", [True, False])
def test_a_restart_collects_the_batch_and_submits_nothing(cli, server, model, id_arrived):
    small_study(models=[model])
    server.hold_batches = True
    process, ledger = start(f"{RUN} --batch"), Path("runs/s/ledger.jsonl")
    while not (ledger.exists() and b"submitted" in ledger.read_bytes()):
        assert process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.communicate()
    if not id_arrived:
        ledger.write_bytes(ledger.read_bytes().splitlines(keepends=True)[0])
    status = " ".join(cli("status runs/s").out.split())
    assert "a batch of 6 is still out" in status
    assert "spent at most" in status
    server.hold_batches = False
    # Someone else's batches of the same size, newer than ours and a page long.
    for number in range(2):
        cli(f"{RUN} --batch --out other{number}")
    assert (cli(RUN).status, len(server.batches), server.count) == (0, 3, 18)
    assert {line["via"] for line in log_of()} == {"batch"}
    assert harness.open_run("runs/s").spent == pytest.approx(harness.open_run("other0").spent)


@both
@pytest.mark.parametrize("fault", [DROP, error(500), error(429, headers={"retry-after": "0"})])
def test_a_submission_that_fails_leaves_exactly_one_batch(cli, server, model, fault):
    faults = iter([fault])
    server.on_submit = lambda batch: next(faults, None)
    small_study(models=[model])
    assert (cli(f"{RUN} --batch").status, len(server.batches), server.count) == (0, 1, 6)


@both
def test_a_refused_submission_reserves_nothing(cli, server, model):
    server.on_submit = lambda batch: error(401)
    small_study(models=[model])
    assert cli(f"{RUN} --batch").status == 1
    assert harness.open_run("runs/s").spent == 0


@both
def test_rejected_requests_are_not_submitted_again(cli, server, model):
    server.respond = lambda call: error(400, "No such parameter")
    small_study(models=[model])
    assert "No such parameter" in cli(f"{RUN} --batch").err
    assert len(server.batches) == 1


def leave_a_batch_out(cli, server, monkeypatch, flags=""):
    """Submit, and lose the connection to the provider."""

    def unreachable(text):
        return "{"

    with monkeypatch.context() as patch:
        patch.setattr(server, "on_download", unreachable)
        patch.setattr("harness.experiment.runner.retry._TRIES_PROVEN", 2)
        status, _, err = cli(f"{RUN} --batch {flags}")
    assert status == 1
    assert "You can leave with Ctrl-C" in err
    assert "still out" in err


@both
@pytest.mark.parametrize("cut", [lambda text: text[:-50], lambda text: text.split("\n")[0]])
def test_results_that_arrive_in_part_are_fetched_again_not_bought_again(cli, server, model, cut):
    cuts = iter([cut])
    server.on_download = lambda text: next(cuts, str)(text)
    small_study(models=[model])
    assert (cli(f"{RUN} --batch").status, server.count, len(log_of())) == (0, 6, 6)


@both
def test_a_batch_that_shows_up_late_is_not_submitted_again(cli, server, monkeypatch, model):
    monkeypatch.setattr("harness.experiment.runner.batches.FIRST_POLL_SECONDS", 0.05)

    def accept_late(batch):
        server.on_submit = lambda batch: None
        server._process(batch)
        server._loop.call_later(0.3, server.batches.setdefault, batch["id"], batch)
        return error(504)

    server.on_submit = accept_late
    small_study(models=[model])
    assert (cli(f"{RUN} --batch").status, server.count) == (0, 6)


@pytest.mark.with_results
@both
def test_a_cancelled_batch_is_not_bought_again_unasked(cli, server, model):
    server.on_submit = lambda batch: batch.update(cancelled=True)
    server.respond = lambda call: call.serial in (1, 2) and EXPIRE
    small_study(models=[model])
    assert "was cancelled" in cli(f"{RUN} --batch").err
    assert len(server.batches) == 1
    assert sorted(line["cost"] > 0 for line in log_of()) == [False] * 2 + [True] * 4
    assert (cli(RUN).status, server.count) == (0, 8)


@pytest.mark.parametrize(
    "refusal",
    [error(413), error(400, details={"error_code": "request_json_values_limit_exceeded"})],
)
def test_a_submission_that_is_too_large_is_split(cli, server, refusal):
    server.on_submit = lambda batch: len(batch["requests"]) > 2 and refusal
    small_study(models=[CLAUDE], reps=10)
    assert (cli(f"{RUN} --batch").status, server.count) == (0, 30)


def test_one_models_open_batch_does_not_stop_another_at_the_cap(cli, server, monkeypatch):
    small_study(models=(CLAUDE, GPT), reps=4)
    leave_a_batch_out(cli, server, monkeypatch, f"--model {GPT} --max-cost 0.6")
    assert harness.open_run("runs/s").spent > 0.52
    assert harness.estimate("s.toml", batch=True)["calls"].tolist() == [12, 0]
    assert (cli(f"{RUN} --batch --max-cost 0.6").status, server.count) == (0, 24)


def test_a_batch_for_prompts_edited_since_is_logged_and_stops_nothing(cli, server, monkeypatch):
    small_study()
    leave_a_batch_out(cli, server, monkeypatch)
    small_study("[data]", "months = 3")
    assert (cli(f"{RUN} --yes").status, server.count, len(log_of())) == (0, 12, 12)


@pytest.mark.with_results
@pytest.mark.parametrize(
    "edit",
    [
        lambda: small_study(f'[model."{GPT}"]', "max_tokens = 900"),
        lambda: small_study(models=[CLAUDE]),
    ],
)
def test_a_batch_is_collected_after_its_model_is_edited_or_removed(server, monkeypatch, edit):
    with monkeypatch.context() as patch:
        patch.setattr("harness.experiment.runner.batches.Batches._wait_for", None)
        assert not harness.run_study(small_study(), batch=True, report=False).complete
    assert server.count == 6
    edit()
    run = harness.run_study("s.toml", report=False, yes=True)
    assert sum(line["via"] == "batch" for line in log_of()) == 6
    assert run.spent == pytest.approx(sum(line["cost"] for line in log_of()))
    assert (harness.run_study(small_study(), report=False).complete, server.count) == (True, 12)
