"""What services say of money and of their filters."""

import json

import pytest

import harness
from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.providers.resolve import resolve_model
from tests.server import Http, Say
from tests.studies import CLAUDE, log_of, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
ONE = f"{RUN} --persona young --reps 1"
ROUTED, GEMINI = "openrouter:anthropic/claude-opus-5.5", "gemini:gemini-3.8-flash"
COUNTS = {"prompt_tokens": 2000, "completion_tokens": 500}
LISTED = (2000 * 4 + 500 * 20) / 1e6


@pytest.fixture(autouse=True)
def services(server, monkeypatch):
    for name in ("OPENROUTER", "GEMINI", "GROQ", "OLLAMA"):
        monkeypatch.setenv(f"{name}_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv(f"{name}_API_KEY", "made-up-key-0123456789")


def charging(usage, headers=None):
    return lambda call: Say(
        json.dumps(call.answer()), fields={"usage": usage}, headers=headers or {}
    )


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        (COUNTS | {"cost": 0.05}, 0.05),
        (COUNTS | {"cost": 0}, 0),
        ({"cost": 0.05}, 0.05),
        ({"cost": 0.05, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.05}}, 0.05),
        (
            {"cost": 0.002, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.04}},
            0.042,
        ),
        ({"cost": 0, "cost_details": {"upstream_inference_cost": 0.04}}, 0.04),
        (COUNTS | {"cost": 0, "is_byok": True}, LISTED),
        *((COUNTS | {"cost": odd}, LISTED) for odd in (-1, float("nan"), True, "free", 10**400)),
    ],
)
def test_openrouters_charge_is_the_cost(cli, server, usage, cost):
    server.respond = charging(usage)
    small_study(models=[ROUTED])
    assert cli(ONE).status == 0
    assert harness.open_run("runs/s").spent == pytest.approx(cost)
    assert not log_of()[0]["worst_case"]


@pytest.mark.parametrize(
    ("usage", "headers", "cost"),
    [
        ({"cost": 0.05}, {}, 0.05),
        ({"cost": {"total_cost": 0.05}}, {}, 0.05),
        ({"cost_in_usd_ticks": 500_000_000}, {}, 0.05),
        ({}, {"X-LiteLLM-Response-Cost": "5e-02"}, 0.05),
        ({"cost": 0}, {}, LISTED),
    ],
)
def test_a_gateways_charge_is_the_cost_unless_it_is_zero(cli, server, usage, headers, cost):
    server.respond = charging(COUNTS | usage, headers)
    small_study(
        "[model.m]", 'id = "claude-opus-5-5"', f'base_url = "{server.url}/v1"', models=["m"]
    )
    cli(ONE)
    assert log_of()[0]["cost"] == pytest.approx(cost)


def test_the_cap_holds_against_charges_above_the_list_price_and_on_resuming(cli, server):
    server.respond = charging(COUNTS | {"cost": 1})
    small_study(models=[ROUTED], reps=10)
    for _ in range(3):
        assert "--max-cost" in cli(f"{RUN} --max-cost 4.5").err
        assert 3 <= harness.open_run("runs/s").spent == server.count <= 4.5


@pytest.mark.parametrize(
    ("region", "model", "cost"),
    [
        ("global", "claude-opus-5-5", LISTED),
        ("us-east5", "claude-opus-5-5", 1.1 * LISTED),
        ("eu", "claude-opus-5-5", 1.1 * LISTED),
    ],
)
def test_vertex_costs_more_in_a_region(cli, server, monkeypatch, region, model, cost):
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{server.url}/v1")
    variables = "ANTHROPIC_VERTEX_PROJECT_ID=lab", "CLOUDSDK_AUTH_ACCESS_TOKEN=made-up"
    write(".env", "\n".join([f"CLOUD_ML_REGION={region}", *variables]))
    small_study(models=[f"vertex:{model}"])
    cli(ONE)
    assert log_of()[0]["cost"] == pytest.approx(cost)


def test_an_older_claude_has_one_price_on_vertex():
    tariff = Tariff(
        resolve_model("vertex:claude-3-5-haiku", {}), variables={"CLOUD_ML_REGION": "eu"}
    )
    assert tariff.cost(Usage(10**6, 0)) == pytest.approx(0.8)


def test_claude_costs_more_when_it_is_kept_in_the_united_states(cli, server):
    server.respond = charging({"input_tokens": 2000, "output_tokens": 500, "inference_geo": "us"})
    small_study(models=[CLAUDE])
    cli(ONE)
    assert log_of()[0]["cost"] == pytest.approx(1.1 * LISTED)


@pytest.mark.parametrize("model", ["ollama:gpt-oss:120b-cloud", "ollama:gemma4:cloud"])
def test_ollamas_cloud_is_not_free(cli, server, model):
    small_study(models=[model])
    status, _, err = cli(ONE)
    assert (status, "price" in err, server.count) == (2, True, 0)
    small_study(f'[model."{model}"]', "price = { input = 4, output = 20 }", models=[model])
    cli(ONE)
    assert log_of()[0]["cost"] == pytest.approx(LISTED)


@pytest.mark.parametrize(
    ("model", "status", "fields"),
    [
        (GEMINI, 429, {"message": "Your project has exceeded its monthly spending cap."}),
        (GEMINI, 429, {"message": "Your prepayment credits are depleted."}),
        (ROUTED, 403, {"message": "Key limit exceeded (total limit)."}),
        ("groq:llama-3.3-70b-versatile", 400, {"message": "Blocked", "code": "blocked_api_access"}),
    ],
)
def test_an_account_out_of_credit_stops_at_once(cli, server, model, status, fields):
    body = {"error": {"code": status} | fields}
    server.respond = lambda call: Http(status, [body] if model == GEMINI else body)
    small_study(models=[model])
    assert ("out of credit" in cli(RUN).err, server.count) == (True, 1)


def test_geminis_rate_limit_speaks_of_billing_and_is_waited_out(cli, server):
    message = "You exceeded your current quota, please check your plan and billing details."
    busy = Http(429, [{"error": {"code": 429, "message": message}}])
    server.respond = lambda call: busy if call.serial == 1 else None
    small_study(models=[GEMINI])
    assert (cli(ONE).status, server.count) == (0, 2)


@pytest.mark.parametrize(
    ("choice", "verdict", "calls"),
    [
        ({"finish_reason": "content_filter: PROHIBITED_CONTENT"}, "refused", 1),
        ({"finish_reason": "PROHIBITED_CONTENT", "message": None}, "refused", 1),
        ({"finish_reason": "stop", "native_finish_reason": "PROHIBITED_CONTENT"}, "refused", 1),
        ({"finish_reason": "content_filter: OTHER"}, "refused", 6),
        ({"finish_reason": "length"}, "cut_off", 6),
    ],
)
def test_a_reply_without_a_message_keeps_its_reason_and_cost(cli, server, choice, verdict, calls):
    usage = {"prompt_tokens": 2000, "total_tokens": 2000}
    server.respond = lambda call: Say("", fields={"choices": [choice], "usage": usage})
    small_study(f'[model."{GEMINI}"]', "price = { input = 1, output = 10 }", models=[GEMINI])
    assert ("PROHIBITED_CONTENT" in cli(ONE).err) == (calls == 1)
    cli(ONE)
    run = harness.open_run("runs/s")
    assert (server.count, run.cells[verdict].sum()) == (calls, calls)
    assert run.spent == pytest.approx(calls * 0.002)
