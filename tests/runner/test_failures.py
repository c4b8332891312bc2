import asyncio
import json
import random
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

import harness
from harness.experiment.runner.throttle import Throttle
from harness.providers.base import Exchange, response_timeout
from harness.providers.failures import refill_wait, retry_after
from tests.server import DROP, Http, Say, error
from tests.studies import CLAUDE, GPT, log_of, small_study

pytestmark = pytest.mark.usefixtures("no_results")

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


@pytest.mark.with_results
def test_a_server_that_is_down_costs_nothing_and_ends_the_run(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    small_study(models=(GPT, CLAUDE), reps=50)
    status, _, err = cli(RUN)
    assert status == 1
    assert "keeps failing" in err
    usage = harness.open_run("runs/s").usage.set_index("model")
    assert (usage.loc[GPT, "cost"], usage.loc[CLAUDE, "calls"]) == (0, 150)


@pytest.mark.with_results
@pytest.mark.parametrize(
    "reply",
    [error(400, code="content_filter"), error(400, "Output blocked by content filtering policy")],
)
def test_a_filtered_prompt_is_a_refusal_and_stops_nothing_else(cli, server, reply):
    server.respond = lambda call: "1970" in call.prompt and reply
    small_study(reps=1)
    cli(RUN)
    cells = harness.open_run("runs/s").cells
    assert cells[["answered", "refused"]].to_numpy().tolist() == [[0, 3], [1, 0], [1, 0]]


@pytest.mark.with_results
def test_a_model_that_never_gives_a_valid_answer_is_stopped(cli, server):
    server.respond = lambda call: Say("", "cut_off")
    small_study(reps=100)
    assert "max_tokens" in cli(RUN).err
    assert server.count < 40


@pytest.mark.with_results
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


@pytest.mark.parametrize(("answered", "most_lost"), [(0, 6), (20, 8 + 8 + 7)])
def test_a_server_that_drops_every_call_does_not_use_up_the_cap(cli, server, answered, most_lost):
    server.respond = lambda call: call.serial > answered and DROP
    small_study(reps=100)
    assert "Disconnected" in cli(RUN).err
    assert server.count <= answered + most_lost


def test_a_server_that_stalls_is_given_up_after_three_timeouts(cli, server):
    server.latency = 0.6
    small_study(f'[model."{GPT}"]', "timeout = 0.2", reps=20)
    assert "timeout of 0.2 s" in cli(RUN).err
    assert [line["worst_case"] for line in log_of()] == [True] * 3


@pytest.mark.parametrize(
    ("setting", "seconds"),
    [("", 600), ("max_tokens = 64000", 1800), ("max_tokens = 64000\ntimeout = 90", 90)],
)
def test_a_long_answer_gets_the_time_to_arrive(cli, server, monkeypatch, setting, seconds):
    used = []

    def spy(model):
        used.append(response_timeout(model))
        return used[-1]

    monkeypatch.setattr("harness.experiment.runner.live.response_timeout", spy)
    small_study(f'[model."{GPT}"]', setting, reps=1)
    assert (cli(RUN).status, used) == (0, [seconds])


def test_a_long_wait_is_explained(cli, server, monkeypatch):
    monkeypatch.setattr("harness.experiment.runner.model_runner._NOTICEABLE_WAIT_SECONDS", 0.5)
    server.respond = lambda call: call.serial == 2 and error(429, "Slow", {"retry-after": "0.9"})
    small_study(reps=1)
    assert cli(RUN).err.count("waiting 0:00:01 (HTTP 429: Slow)") == 1


def test_random_refusals_do_not_bring_concurrency_down():
    async def limit_after_a_busy_hour():
        throttle, dice = Throttle(64), random.Random(0)
        for _ in range(40):
            loads = [await throttle.__aenter__() for _ in range(int(throttle.limit))]
            for load in loads:
                status = 529 if dice.random() < 0.2 else 200
                throttle.observe(Exchange(status, headers={"retry-after": "0"}), load, 1000)
                await throttle.__aexit__()
        return throttle.limit

    assert asyncio.run(limit_after_a_busy_hour()) > 48


@pytest.mark.parametrize(("provider", "path"), [("anthropic", ""), ("openai", "/v1")])
def test_a_studys_own_server_gets_nothing_from_the_environment(
    cli, server, monkeypatch, provider, path
):
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer sk-test-1\nX-Gateway: sk-test-2")
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "sk-test-3")
    lines = f'provider = "{provider}"', f'base_url = "{server.url}{path}"'
    small_study("[model.m]", *lines, models=["m"], reps=1)
    assert cli(RUN).status == 0
    assert "sk-test" not in str(server.calls[0].headers)


@pytest.mark.parametrize("model", [CLAUDE, GPT])
@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "SSL_CERT_FILE"])
def test_a_broken_network_setting_is_named(cli, server, monkeypatch, model, variable):
    for name in ("https_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, "nonsense://127.0.0.1:9")
    small_study(models=[model])
    status, _, err = cli(RUN)
    assert (status, server.count) == (2, 0)
    assert variable in err


@pytest.mark.parametrize("model", [CLAUDE, GPT])
def test_the_environments_proxy_is_used(cli, server, monkeypatch, model):
    for name in ("http_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    small_study(models=[model], reps=1)
    assert (cli(RUN).status, server.count) == (0, 3)
