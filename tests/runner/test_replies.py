"""Replies as other servers send them. All figures are made up."""

import json

import pytest

import harness
from harness.providers.base import Exchange
from harness.providers.failures import asked_wait, describe, fatal_cause
from harness.providers.reading import read_reply
from tests.server import Http, Say, declined, error
from tests.studies import CLAUDE, GPT, log_of, small_study

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
ANSWER, DRAFT = '{"forecast": 3.0}', '{"forecast": 9.0}'


def chat(content, finish="stop", usage=None, **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return {"choices": [choice], "usage": {"completion_tokens": 90, **(usage or {})}}


def read(body, status=200):
    return read_reply("openai-compatible", status, body)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (chat(f"<think>{DRAFT} is too high.</think>\n{ANSWER}"), ANSWER),
        (chat(f"<think>{DRAFT}</think>I expect 3.0%."), "I expect 3.0%."),
        (chat(f"{DRAFT} is too high.</think>{ANSWER}"), ANSWER),
        (chat(f"<think>{DRAFT}"), ""),
        (chat(f"[THINK]{DRAFT}[/THINK]{ANSWER}<thought>{DRAFT}</thought>"), ANSWER),
        (chat(f"<|channel|>analysis<|message|>{DRAFT}<|channel|>final<|message|>{ANSWER}"), ANSWER),
        (chat('{"explanation": "I <think> so"}'), '{"explanation": "I <think> so"}'),
        (chat([{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": ANSWER}]), ANSWER),
        (chat(ANSWER, reasoning_content=DRAFT), ANSWER),
        (chat(None, reasoning_content=ANSWER), ANSWER),
        (chat(" ", reasoning=ANSWER), ANSWER),
        (chat(None, reasoning_content=f"Perhaps {DRAFT}"), ""),
        (chat(None, reasoning_content=DRAFT + ANSWER), ""),
        (chat(ANSWER, "eos"), ANSWER),
        (chat(ANSWER, None), ANSWER),
    ],
)
def test_only_the_answer_is_read(body, text):
    reply = read(body)
    assert (reply.ending, reply.text.strip()) == ("complete", text)


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        (chat(ANSWER, "model_length"), "cut_off"),
        (chat(None, "length", reasoning_content=DRAFT), "cut_off"),
        (chat(ANSWER, "error"), "errors"),
        (chat(ANSWER, "insufficient_system_resource"), "errors"),
        ({"choices": [{"message": {"content": DRAFT}, "error": {"code": 502}}]}, "errors"),
        ([{"error": {"code": 503}}], "errors"),
        ({"error": "model is loading"}, "errors"),
        ({"error": {"code": "content_filter"}}, "refused"),
    ],
)
def test_a_200_that_is_no_answer(body, ending):
    assert read(body).ending == ending


def test_a_draft_never_becomes_the_forecast(server):
    def respond(call):
        draft, answer = (json.dumps(call.answer(value)) for value in (9.0, 3.0))
        return Say(f"<think>{draft}</think>" + ("About 3.0%." if call.serial == 1 else answer))

    server.respond = respond
    run = harness.run_study(small_study(reps=1), report=False)
    assert (run.answers["ahead"].tolist(), server.count) == ([3.0] * 3, 4)


@pytest.mark.parametrize("model", [GPT, CLAUDE, "openai-responses:gpt-6.2-sol"])
def test_an_error_inside_a_200_is_waited_out_and_costs_nothing(server, model):
    busy = Http(200, {"error": {"code": 429, "message": "Busy"}}, {"retry-after": "0.05"})
    server.respond = lambda call: call.serial <= 4 and busy
    run = harness.run_study(small_study(models=[model], reps=1), report=False)
    assert run.complete
    assert run.cells[["errors", "malformed"]].sum().tolist() == [4, 0]
    assert [line["cost"] for line in log_of()[:4]] == [0] * 4
    assert server.calls[4].at - server.calls[0].at >= 0.2


@pytest.mark.parametrize("mode", ["", "--batch"])
def test_an_error_inside_a_200_that_cannot_pass_stops_with_its_message(cli, server, mode):
    server.respond = lambda call: Http(200, {"error": {"code": 402, "message": "Top up"}})
    small_study(reps=1)
    assert "out of credit or at its spending limit (HTTP 402: Top up)" in cli(f"{RUN} {mode}").err
    assert (server.count, harness.open_run("runs/s").spent) == (3 if mode else 1, 0)


@pytest.mark.with_results
@pytest.mark.parametrize("mode", ["", "--batch"])
def test_a_refusal_under_a_policy_is_shown_and_never_asked_again(cli, server, mode):
    server.respond = lambda call: "1970" in call.prompt and declined("general_harms")
    small_study(models=[CLAUDE], reps=1)
    assert "general_harms" in cli(f"{RUN} {mode}").err
    cli(f"{RUN} {mode}")
    assert (server.count, len(harness.open_run("runs/s").answers)) == (3, 2)


def test_other_services_name_their_categories_too():
    results = {"hate": {"filtered": False}, "violence": {"filtered": True}}
    azure = error(400, code="content_filter", innererror={"content_filter_result": results})
    for reply in (azure, error(403, metadata={"reasons": ["violence"]})):
        found = read(reply.body, status=reply.status)
        assert (found.ending, found.final, "(violence)" in found.problem) == ("refused", True, True)


def test_errors_in_other_services_shapes():
    google = Exchange(429, [{"error": {"message": "Quota", "details": [{"retryDelay": "7s"}]}}])
    assert (asked_wait(google), describe(google)) == (7, "HTTP 429: Quota")
    assert fatal_cause(Exchange(402, headers={"retry-after": "2"})) is None
    assert "max_tokens" in fatal_cause(Exchange(413))
    assert read(error(400, code="json_validate_failed").body, status=400).ending == "malformed"
