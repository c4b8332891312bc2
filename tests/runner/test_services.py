"""Each service through its SDK's client, with made-up credentials, against the loopback server."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import harness
from harness.providers import get_provider
from harness.providers.resolve import resolve_model
from harness.study.models import Model
from tests.server import error
from tests.studies import CLAUDE, GPT, log_of, small_study, write

RUN = "run --study s.toml --no-report"
KEY = "made-up-key-0123456789"


def one_call(server, model, *lines, **variables):
    """The request of a run whose variables are all in `.env`."""
    write(".env", "\n".join(f"{name}={value}" for name, value in variables.items()))
    before = dict(os.environ)
    study = small_study(*lines, models=[model], reps=1)
    run = harness.run_study(study, personas=["young"], report=False)
    assert (run.complete, server.count, dict(os.environ)) == (True, 1, before)
    assert not [
        p for p in Path("runs").rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()
    ]
    return server.calls[0]


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("openrouter:anthropic/claude-opus-5.5", "json_schema"),
        ("gemini:gemini-3.8-flash", "json_schema"),
        ("mistral:mistral-large-latest", "json_schema"),
        ("deepseek:deepseek-chat", "json_object"),
        ("groq:llama-3.3-70b-versatile", "json_object"),
        ("ollama:qwen3:8b", "json_schema"),
    ],
)
def test_a_service_is_one_line(server, monkeypatch, model, kind):
    service, _, model_id = model.partition(":")
    monkeypatch.setenv(f"{service.upper()}_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: sk-test-1")
    monkeypatch.setenv("OPENAI_ORG_ID", "sk-test-2")
    call = one_call(server, model, **{f"{service.upper()}_API_KEY": KEY})
    assert set(call.body) == {"model", "messages", "max_tokens", "response_format"}
    assert (call.body["model"], call.body["response_format"]["type"]) == (model_id, kind)
    assert "sk-test" not in str(call.headers)
    assert (
        (KEY in call.headers["authorization"]) == (log_of()[0]["cost"] > 0) == (service != "ollama")
    )


@pytest.mark.parametrize(
    ("variables", "url", "header"),
    [
        ({}, "/openai/v1/chat/completions", "authorization"),
        (
            {"OPENAI_API_VERSION": "2024-10-21"},
            "/openai/deployments/gpt-6.2-sol/chat/completions?api-version=2024-10-21",
            "api-key",
        ),
    ],
)
def test_azure(server, monkeypatch, variables, url, header):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + "/")
    call = one_call(server, "azure:gpt-6.2-sol", AZURE_OPENAI_API_KEY=KEY, **variables)
    assert (call.url, KEY in call.headers[header]) == (url, True)


@pytest.mark.parametrize(
    ("variables", "signature"),
    [
        ({"AWS_BEARER_TOKEN_BEDROCK": KEY}, f"Bearer {KEY}"),
        (
            {"AWS_ACCESS_KEY_ID": "AKIDMADEUP", "AWS_SECRET_ACCESS_KEY": KEY},
            "Credential=AKIDMADEUP/",
        ),
    ],
)
def test_bedrock(server, monkeypatch, variables, signature):
    if "AWS_ACCESS_KEY_ID" in variables:
        pytest.importorskip("boto3")
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    call = one_call(
        server, "bedrock:us.anthropic.claude-opus-5-5", AWS_REGION="us-east-1", **variables
    )
    assert call.url == "/model/us.anthropic.claude-opus-5-5/invoke"
    assert signature in call.headers["authorization"]


@pytest.mark.parametrize("signed_in", [False, True])
def test_vertex(server, monkeypatch, signed_in):
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{server.url}/v1")
    variables = {"CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "lab"}
    if signed_in:
        found = SimpleNamespace(token=KEY, expired=False, refresh=lambda request: None)
        monkeypatch.setattr(pytest.importorskip("google.auth"), "default", lambda _: (found, None))
    else:
        variables["CLOUDSDK_AUTH_ACCESS_TOKEN"] = KEY
    call = one_call(server, "vertex:claude-opus-5-5", **variables)
    place = "/v1/projects/lab/locations/global/publishers/anthropic/models"
    assert call.url == f"{place}/claude-opus-5-5:rawPredict"
    assert call.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("service", ["Bedrock", "Vertex"])
def test_a_clouds_address_is_the_one_its_client_would_choose(monkeypatch, service):
    import anthropic

    monkeypatch.delenv(f"ANTHROPIC_{service.upper()}_BASE_URL")
    for region in ("global", "eu", "us-east5"):
        variables = {"AWS_REGION": region, "CLOUD_ML_REGION": region}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        with getattr(anthropic, f"Anthropic{service}")() as unused:
            expected = str(unused.base_url).rstrip("/")
        assert get_provider(service.lower()).default_endpoint(variables) == expected


@pytest.mark.parametrize(
    ("model", "variable", "header"),
    [
        (CLAUDE, "ANTHROPIC_WORKSPACE_ID=lab", "anthropic-workspace-id"),
        (CLAUDE, "ANTHROPIC_CUSTOM_HEADERS=X-Team: lab", "x-team"),
        (GPT, "OPENAI_PROJECT_ID=lab", "openai-project"),
    ],
)
def test_the_sdks_variables_are_read_from_dot_env(server, model, variable, header):
    assert one_call(server, model, **dict([variable.split("=")])).headers[header] == "lab"


@pytest.mark.parametrize("model", [CLAUDE, GPT])
def test_a_header_from_a_variable_is_sent_and_never_written(server, model):
    server.respond = lambda call: call.answer(reasoning=f"You sent {call.headers['x-gateway']}")
    lines = f'[model."{model}"]', 'headers_env = { X-Gateway = "GATEWAY_KEY" }'
    assert one_call(server, model, *lines, GATEWAY_KEY=KEY).headers["x-gateway"] == KEY


@pytest.mark.parametrize(
    "setting",
    [
        f'params = {{ extra_headers = {{ X-Gateway = "{KEY}" }} }}',
        f'params = {{ extra_body = {{ fallbacks = [{{ api_key = "{KEY}" }}] }} }}',
        f'params = {{ aws_secret_access_key = "{KEY}" }}',
        f'headers_env = {{ X-Gateway = "{KEY}" }}',
    ],
)
def test_a_key_in_a_study_is_refused_before_anything_is_written(cli, setting):
    small_study(f'[model."{GPT}"]', setting)
    status, _, err = cli(RUN)
    assert (status, "headers_env" in err, KEY in err) == (2, True, False)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("model", "setting", "sent"),
    [
        (GPT, 'response_format = "json_object"', {"type": "json_object"}),
        (GPT, 'params = { response_format = { type = "json_object" } }', {"type": "json_object"}),
        (GPT, 'response_format = "none"', None),
        (CLAUDE, 'response_format = "none"', None),
    ],
)
def test_a_server_without_schemas(server, model, setting, sent):
    call = one_call(server, model, f'[model."{model}"]', setting)
    assert (call.sent_schema, call.body.get("response_format")) == (None, sent)


def test_a_rejected_schema_points_to_the_setting(cli, server):
    server.respond = lambda call: error(400, "json_schema is not offered here")
    small_study()
    assert 'response_format = "json_object"' in cli(RUN).err


def test_new_settings_and_services_leave_an_earlier_identity_as_it_was():
    def identity(label, **settings):
        return resolve_model(label, {label: Model(**settings)}).identity

    first = {"provider": "openai", "id": "x", "params": {}, "max_tokens": 8000, "base_url": None}
    assert identity("openai:x", response_format="json_schema", headers_env={"A": "B"}) == first
    assert identity("openai:x", response_format="none") == first | {"response_format": "none"}
    local = first | {"provider": "openai-compatible", "base_url": "http://127.0.0.1:9"}
    assert identity("mistral:7b", base_url=local["base_url"]) == local | {"id": "mistral:7b"}
    assert identity("groq:big", id="x", base_url=local["base_url"]) == local


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (CLAUDE, "params = { temperature = 0.5 }", "'temperature'"),
        (GPT, "params = { colour = 1 }", "'colour'"),
        (GPT, "params = { top_p = 0.5 }", "'top_p'"),
    ],
)
def test_the_loopback_server_rejects_what_the_providers_do(cli, server, model, settings, cause):
    small_study(f'[model."{model}"]', settings, models=[model])
    assert cause in cli(RUN).err
    assert log_of()[0]["status"] == 400
