"""Bodies recorded from the providers, served again to the real SDKs."""

import asyncio
import json
import os
import re

import pytest

import harness
from harness.experiment.runner.access import find_access
from harness.providers import get_provider
from harness.providers.base import ExchangeError, Usage
from harness.providers.failures import fatal_cause
from harness.providers.resolve import resolve_model
from tests.server import Http
from tests.studies import paper_form, small_study

PROVIDERS = {"anthropic": "anthropic", "openai_chat": "openai", "openai_resp": "openai-responses"}
EXPECTED = {
    "anthropic_200_cache_read_write": ("complete", "Python is", Usage(1532, 33, 1111, 418)),
    "anthropic_200_max_tokens": ("cut_off", "Once upon", Usage(16, 2)),
    "anthropic_200_structured": ("complete", '{"amount":12.34}', Usage(222, 10)),
    "anthropic_200_text": ("complete", "The capital", Usage(20, 10)),
    "anthropic_200_thinking": ("complete", "\n\n2 + 2", Usage(31, 30)),
    "anthropic_400_prompt_too_long": "rejected",
    "anthropic_401_auth": "key",
    "anthropic_404_model": "unknown",
    "anthropic_429_rate_limit": "more than the account's rate limit",
    "openai_chat_200_cached": ("complete", "OK", Usage(4020, 4, 4012)),
    "openai_chat_200_length": ("cut_off", '{"', Usage(79, 1)),
    "openai_chat_200_refusal": ("refused", "", Usage(79, 12)),
    "openai_chat_200_structured": ("complete", '{"city"', Usage(92, 15)),
    "openai_chat_200_text": ("complete", "The capital", Usage(24, 8)),
    "openai_chat_400_unsupported_role": "rejected",
    "openai_chat_404_model": "unknown",
    "openai_chat_429_request_too_large": "more than the account's rate limit",
    "openai_responses_200_structured": ("complete", '{"city"', Usage(89, 16)),
    "openai_responses_400_context_length": "rejected",
    "openai_responses_401_auth": "key",
    "openai_responses_500_server_error": None,
}


def test_every_body_but_the_streams_is_covered(shared_data):
    names = {path.stem for path in (shared_data / "wire").glob("*.json")}
    assert {name for name in names if "stream" not in name} == set(EXPECTED)


@pytest.mark.parametrize(("name", "expected"), EXPECTED.items())
def test_a_recorded_body_is_classified(server, shared_data, name, expected):
    recorded = json.loads((shared_data / "wire" / f"{name}.json").read_bytes())
    server.respond = lambda call: Http(recorded["status"], recorded["body"], recorded["headers"])
    provider_name = next(found for start, found in PROVIDERS.items() if name.startswith(start))
    provider, model = get_provider(provider_name), resolve_model(f"{provider_name}:any", {})

    async def send():
        connection = provider.connect(model, find_access(model, server.env))
        body = provider.parameters(model, paper_form(["2021-12"]).answer_schema)
        try:
            return await connection.send(body | provider.prompt_fields(model, "a", "b"))
        except ExchangeError as error:
            return error.exchange
        finally:
            await connection.close()

    exchange = asyncio.run(send())
    assert (exchange.body, server.count) == (recorded["body"], 1)
    if isinstance(expected, tuple):
        reply = provider.reply(exchange.body)
        assert (reply.ending, reply.text[: len(expected[1])], reply.usage) == expected
    elif expected is None:
        assert fatal_cause(exchange) is None
    else:
        assert expected in fatal_cause(exchange)


@pytest.mark.parametrize("name", ["anthropic", "openai", "openai-responses"])
def test_a_call_has_the_headers_that_the_sdk_would_give_it(server, name):
    provider, model = get_provider(name), resolve_model(f"{name}:any", {})
    variables = server.env | {
        "OPENAI_ORG_ID": "our-department",
        "OPENAI_ADMIN_KEY": "sk-admin-0123456789",
        "OPENAI_CUSTOM_HEADERS": "user-agent: ours\nX-Team: macro",
        "ANTHROPIC_CUSTOM_HEADERS": "X-Team: macro",
        "ANTHROPIC_WORKSPACE_ID": "our-workspace",
    }
    body = provider.parameters(model, paper_form(["2021-12"]).answer_schema)
    body |= provider.prompt_fields(model, "a", "b")

    async def send_both_ways():
        connection = provider.connect(model, find_access(model, variables))
        await connection.send(body)
        connection.routes_by_model = True  # Which leaves the whole request to the SDK.
        await connection.send(body)
        await connection.close()

    asyncio.run(send_both_ways())
    ours, theirs = ({k.lower(): v for k, v in call.headers.items()} for call in server.calls)
    # The SDK writes its JSON without spaces, and reports on its own retries and timeouts.
    differing = {name for name in ours | theirs if ours.get(name) != theirs.get(name)}
    assert all(
        re.fullmatch("content-length|x-stainless-(retry-count|.*timeout)", n) for n in differing
    )
    assert len({(call.url, json.dumps(call.body)) for call in server.calls}) == 1


@pytest.mark.skipif(
    not os.environ.get("HARNESS_LIVE_URL"),
    reason="set HARNESS_LIVE_URL to a local OpenAI-compatible server, such as llama.cpp's",
)
def test_a_real_local_server(workspace):
    study = small_study(
        "[model.live]",
        f'base_url = "{os.environ["HARNESS_LIVE_URL"]}"',
        "max_tokens = 600",
        "[data]",
        "months = 2",
        models=["live"],
        vintages=["2021-10"],
    )
    run = harness.run_study(study, personas=["young"], reps=1, report=False)
    assert run.complete
    assert run.usage["output_tokens"].iloc[0] > 0
