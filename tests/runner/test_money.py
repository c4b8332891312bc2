import json
from pathlib import Path

import pytest

import harness
from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.providers.resolve import resolve_model
from harness.study.models import Model
from tests.server import DROP, Say
from tests.studies import CLAUDE, GPT, log_of, small_study

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
PRICED = (f'[model."{GPT}"]', "price = { input = 2, output = 10, cache_read = 0.1 }")
CALL = (2000 * 2 + 500 * 10) / 1e6


def at_the_limit(call):
    """The dearest response that a request allows."""
    limit = call.body.get("max_tokens") or call.body["max_completion_tokens"]
    return Say(json.dumps(call.answer()), tokens=(len(call.prompt), limit))


@pytest.mark.with_results
@pytest.mark.parametrize("mode", ["--concurrency 64", "--batch"])
def test_spend_never_passes_the_cap_and_a_higher_one_goes_on(cli, server, mode):
    server.respond, server.latency = at_the_limit, 0.02
    small_study(models=(CLAUDE, GPT), reps=30)
    status, _, err = cli(f"{RUN} {mode} --max-cost 5")
    assert status == 1
    assert "--max-cost" in err
    assert 4.8 < harness.open_run("runs/s").spent <= 5
    before = server.count
    assert (cli(f"{RUN} {mode} --max-cost 5").status, server.count) == (1, before)
    assert (cli(f"{RUN} {mode} --max-cost 50").status, server.count) == (0, 180)


@pytest.mark.parametrize("mode", ["--concurrency 64", "--batch"])
def test_a_run_that_fits_the_cap_finishes_although_its_worst_case_does_not(cli, server, mode):
    small_study(*PRICED, reps=20)
    assert cli(f"{RUN} {mode} --max-cost 0.7").status == 0
    price = CALL / 2 if mode == "--batch" else CALL
    assert harness.open_run("runs/s").spent == pytest.approx(60 * price)


def test_the_paper_fits_the_default_cap_at_its_very_worst(cli, server, shared_data):
    server.respond = at_the_limit
    planned = harness.estimate(data_dir=shared_data)
    assert (cli(f"run --data-dir '{shared_data}' --no-report").status, server.count) == (0, 120)
    spent = harness.open_run("runs/paper").spent
    assert planned["cost_low"].sum() < spent <= planned["cost_high"].sum() < 20


def test_failed_and_lost_calls_count(cli, server):
    replies = {1: Say("{", "cut_off"), 2: DROP}
    server.respond = lambda call: replies.get(call.serial)
    small_study(*PRICED, reps=1)
    cli(RUN)
    [lost] = [line for line in log_of() if line["status"] is None]
    assert lost["worst_case"]
    assert lost["cost"] > 8000 * 10 / 1e6
    assert harness.open_run("runs/s").spent == pytest.approx(4 * CALL + lost["cost"])


def test_a_dry_run_sends_and_writes_nothing(cli, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    small_study(models=(GPT, "openai:no-such-model"))
    status, out, _ = cli(f"{RUN} --dry-run")
    assert (status, server.count, Path("runs").exists()) == (0, 0, False)
    assert [line.endswith("unknown") for line in out.splitlines()[1:4]] == [False, True, True]


def test_a_dry_run_counts_only_what_is_missing(server):
    harness.run_study(small_study(), report=False)
    live, batch = (harness.estimate("s.toml", reps=3, batch=b).iloc[0] for b in (False, True))
    assert live["calls"] == 3
    assert batch["cost_high"] == pytest.approx(live["cost_high"] / 2)


@pytest.mark.with_results
def test_an_unknown_price_runs_only_without_a_cap_and_is_never_shown_as_zero(cli, server):
    small_study(models=["openai:no-such-model"])
    assert (cli(RUN).status, server.count) == (2, 0)
    assert "6 calls at an unknown price" in cli(f"{RUN} --max-cost inf").out
    assert harness.open_run("runs/s").usage["cost"].isna().all()


@pytest.mark.with_results
@pytest.mark.parametrize(
    ("model", "mark"), [(CLAUDE, "cache_control"), (GPT, "prompt_cache_breakpoint")]
)
def test_the_prefix_is_warmed_once_and_the_saving_shown(cli, server, model, mark):
    ready = {}

    def respond(call):
        assert mark in call.parts[0]
        warm = ready.setdefault(call.parts[0]["text"], call.at + server.latency) <= call.at
        return Say(json.dumps(call.answer()), cached=1800 * warm)

    server.respond, server.latency = respond, 0.1
    small_study(models=[model], reps=5, vintages=["2021-04", "2021-07"])
    assert "prompt caching saved" in cli(f"{RUN} --concurrency 16").out
    assert sum(line["usage"]["cache_read"] == 0 for line in log_of()) == len(ready) == 2
    assert server.peak > 8
    saved_on_a_million = {CLAUDE: 4 - 0.2, GPT: 2 - 0.1}[model]
    saving = harness.open_run("runs/s").usage["cache_saving"].iloc[0]
    assert saving == pytest.approx(28 * 1800 * saved_on_a_million / 1e6)


@pytest.mark.parametrize(
    ("usage", "output"),
    [
        ({"prompt_tokens": 2000, "completion_tokens": 500, "total_tokens": 5500}, 3500),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, None),
        ({"prompt_tokens": 2000, "completion_tokens": 0}, None),
        ({"prompt_tokens": 2000, "completion_tokens": -1}, None),
        (None, None),
    ],
)
def test_odd_token_counts_never_make_a_call_look_cheap(cli, server, usage, output):
    server.respond = lambda call: Say(json.dumps(call.answer()), fields={"usage": usage})
    small_study(*PRICED, reps=1)
    assert cli(RUN).status == 0
    cost = log_of()[0]["cost"]
    assert cost == pytest.approx((4000 + output * 10) / 1e6) if output else cost > 0.08


def test_the_cap_holds_against_a_server_that_ignores_the_output_limit(cli, server):
    server.respond = lambda call: Say(json.dumps(call.answer()), tokens=(2000, 40_000))
    server.latency = 0.05
    small_study(*PRICED, reps=30)
    assert "more than max_tokens" in cli(f"{RUN} --concurrency 64 --max-cost 5").err
    assert 4 < harness.open_run("runs/s").spent <= 5


@pytest.mark.parametrize(
    ("asked", "served", "times"), [("auto", "priority", 2), ("fast", "default", 1)]
)
def test_a_call_is_priced_at_the_tier_that_served_it(cli, server, asked, served, times):
    server.respond = lambda call: Say(json.dumps(call.answer()), fields={"service_tier": served})
    small_study(f'[model."{GPT}"]', f'params = {{ service_tier = "{asked}" }}', reps=1)
    cli(RUN)
    assert log_of()[0]["cost"] == pytest.approx(times * CALL)


@pytest.mark.parametrize(
    ("name", "cost"),
    [("gpt-6.2-sol", CALL), ("claude-opus-5-5", 2 * CALL), ("gpt-oss-20b", 0), ("olmo", 0)],
)
def test_a_hosted_model_behind_a_local_proxy_is_not_free(cli, server, name, cost):
    small_study("[model.m]", f'id = "{name}"', f'base_url = "{server.url}/v1"', models=["m"])
    cli(RUN)
    assert log_of()[0]["cost"] == pytest.approx(cost)


@pytest.mark.parametrize(
    ("name", "host", "listed_as"),
    [
        ("anthropic/claude-opus-5-5", "127.0.0.1", CLAUDE),
        ("claude-opus-5-5", "gateway.invalid", CLAUDE),
        ("openrouter/anthropic/claude-opus-5-5", "localhost", CLAUDE),
        ("openai/gpt-6.2-sol", "127.0.0.1", GPT),
        ("google/gemini-2.5-pro", "127.0.0.1", "gemini:gemini-2.5-pro"),
        ("groq/openai/gpt-oss-120b", "127.0.0.1", "groq:openai/gpt-oss-120b"),
        ("us.anthropic.claude-opus-5-5", "127.0.0.1", "bedrock:us.anthropic.claude-opus-5-5"),
    ],
)
def test_a_gateways_model_has_its_makers_price(name, host, listed_as):
    served = resolve_model("m", {"m": Model(id=name, base_url=f"http://{host}")})
    listed = Tariff(resolve_model(listed_as, {})).cost(Usage(2000, 500))
    assert Tariff(served).cost(Usage(2000, 500)) == listed > 0


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        *((name, 0) for name in ("openai/gpt-oss-20b", "google/gemma-3-27b-it", "mistral:latest")),
        *((name, 0) for name in ("deepseek-ai/DeepSeek-R1", "Qwen/Qwen3-8B-Claude-Distill")),
        *((name, None) for name in ("anthropic/next", "gemini-99")),
    ],
)
def test_on_this_machine_only_open_weights_are_free(name, cost):
    served = resolve_model("m", {"m": Model(id=name, base_url="http://127.0.0.1:9")})
    assert Tariff(served).cost(Usage(2000, 500)) == cost


def test_cached_tokens_counted_apart_from_the_input_are_added_to_it(cli, server):
    server.respond = lambda call: Say(json.dumps(call.answer()), tokens=(200, 500), cached=1800)
    small_study(*PRICED, reps=1)
    cli(RUN)
    assert log_of()[0]["cost"] == pytest.approx((200 * 2 + 1800 * 0.1 + 500 * 10) / 1e6)
    assert log_of()[0]["cache_saving"] == pytest.approx(1800 * 1.9 / 1e6)
