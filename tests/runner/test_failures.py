import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

import harness
from harness.providers.failures import refill_wait, retry_after
from tests.server import DROP, Http, Say, error
from tests.studies import CLAUDE, GPT, log_of, small_study

RUN = "run --study s.toml --no-report"


@pytest.mark.parametrize(
    ("model", "reply", "cause"),
    [
        (GPT, error(429, type="insufficient_quota"), "out of credit"),
        (GPT, error(429, code="project_spend_limit_exceeded"), "out of credit"),
        (GPT, error(429, "Request too large for gpt"), "more than the account's rate limit"),
        (GPT, error(429, headers={"retry-after": "86400"}), "asks for a wait"),
        (GPT, error(401), "OPENAI_API_KEY"),
        (GPT, error(400, "Unsupported parameter: 'seed'"), "'seed'"),
        (CLAUDE, error(429, details={"error_code": "enforced_spend_limit_reached"}), "credit"),
        (CLAUDE, error(429, headers={"x-should-retry": "false"}), "rate limit"),
        (CLAUDE, error(402), "out of credit"),
        (CLAUDE, error(404), "unknown"),
        (CLAUDE, Http(307, "", {"location": "/v1/messages"}), "307"),
    ],
)
def test_what_cannot_succeed_stops_at_once(cli, server, model, reply, cause):
    server.respond = lambda call: reply
    small_study(models=[model], reps=20)
    status, _, err = cli(RUN)
    assert (status, server.count) == (1, 1)
    assert cause in err
    assert log_of()[0]["status"] == reply.status


@pytest.mark.parametrize("model", [CLAUDE, GPT])
@pytest.mark.parametrize("reply", [error(408), error(500), Http(502, "<html>"), DROP])
def test_what_can_succeed_is_tried_again(cli, server, model, reply):
    server.respond = lambda call: reply if call.serial in (1, 3) else None
    small_study(models=[model], reps=1)
    assert (cli(RUN).status, server.count, len(log_of())) == (0, 5, 5)


@pytest.mark.parametrize("body", ["<html>", [], {}, {"choices": []}, {"choices": [{"message": 1}]}])
def test_a_success_of_the_wrong_shape_is_logged_and_asked_again(cli, server, body):
    server.respond = lambda call: Http(200, body) if call.serial == 1 else None
    small_study(reps=1)
    assert (cli(RUN).status, server.count) == (0, 4)
    assert (log_of()[0]["response"], log_of()[0]["worst_case"]) == (body, True)


def test_an_oversized_response_is_not_kept(cli, server):
    server.respond = lambda call: Say("x" * 6_000_000) if call.serial == 1 else None
    small_study(reps=1)
    assert cli(RUN).status == 0
    assert "over the limit" in log_of()[0]["error"]


def test_a_server_that_is_down_costs_nothing_and_ends_the_run(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    small_study(models=(GPT, CLAUDE), reps=50)
    status, _, err = cli(RUN)
    assert status == 1
    assert "keeps failing" in err
    usage = harness.open_run("runs/s").usage.set_index("model")
    assert (usage.loc[GPT, "cost"], usage.loc[CLAUDE, "calls"]) == (0, 150)


def test_a_filtered_prompt_is_a_refusal_and_stops_nothing_else(cli, server):
    server.respond = lambda call: "1970" in call.prompt and error(400, code="content_filter")
    small_study(reps=1)
    cli(RUN)
    cells = harness.open_run("runs/s").cells
    assert cells[["answered", "refused"]].to_numpy().tolist() == [[0, 3], [1, 0], [1, 0]]


def test_a_model_that_never_gives_a_valid_answer_is_stopped(cli, server):
    server.respond = lambda call: Say("", "cut_off")
    small_study(reps=100)
    assert "max_tokens" in cli(RUN).err
    assert server.count < 40


def test_an_echoed_key_reaches_no_file_and_no_message(cli, server):
    def respond(call):
        key = call.headers["authorization"]
        if call.serial < 3:
            return call.answer(reasoning=f"Your key is {key}")
        return error(401, f"Incorrect key: {key}", {"request-id": key, "x-request-id": key})

    server.respond = respond
    small_study(models=(CLAUDE, GPT))
    _, out, err = cli("run --study s.toml")
    assert "Incorrect key" in err
    assert "sk-test" not in out + err
    assert not [
        path for path in Path().rglob("*") if path.is_file() and b"sk-test" in path.read_bytes()
    ]


def test_one_429_cools_every_call_down(cli, server):
    server.latency = 0.05
    server.respond = lambda call: call.serial == 5 and error(429, headers={"retry-after": "0.6"})
    small_study(reps=10)
    assert cli(f"{RUN} --concurrency 4").status == 0
    refused = server.calls[4].at
    assert min(call.at for call in server.calls[8:]) >= refused + 0.6


def test_concurrency_comes_down_to_what_the_server_takes(cli, server):
    server.latency = 0.02
    server.respond = lambda call: (
        server.in_flight >= 4 and error(429, headers={"retry-after-ms": "20"})
    )
    small_study(reps=40)
    assert cli(f"{RUN} --concurrency 32").status == 0
    assert server.count < 120 * 1.6


def test_an_empty_rate_limit_bucket_is_waited_for(cli, server):
    empty = {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "400ms"}
    server.respond = lambda call: call.serial == 1 and Say(json.dumps(call.answer()), headers=empty)
    small_study(reps=1)
    cli(RUN)
    assert server.calls[1].at - server.calls[0].at >= 0.4


def test_waits_are_read_in_each_spelling():
    soon = datetime.now(UTC) + timedelta(seconds=30)
    assert retry_after({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert retry_after({"retry-after": format_datetime(soon, True)}) == pytest.approx(30, abs=5)
    assert retry_after({"retry-after": "nan"}) is None
    bucket = {"limit": "1000", "remaining": "0", "reset": soon.isoformat()}
    headers = {f"anthropic-ratelimit-input-tokens-{name}": v for name, v in bucket.items()}
    assert refill_wait(headers, 500) == pytest.approx(15, abs=3)
    assert refill_wait(headers | {"anthropic-ratelimit-input-tokens-remaining": "600"}, 500) == 0
