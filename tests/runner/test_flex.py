"""The flex tier: half the price, if the service does use it."""

import json

import pytest

import harness
from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.providers.resolve import resolve_model
from harness.study.models import Model
from tests.server import Say, error
from tests.studies import log_of, small_study

pytestmark = pytest.mark.usefixtures("no_results")

USAGE = Usage(2000, 500)
LUNA = "openai:gpt-6-luna"
FLEX = (f'[model."{LUNA}"]', 'params.service_tier = "flex"')


def tariff(name, asked=None, served=None, batch=False, **settings):
    model = Model(params={"service_tier": asked} if asked else {}, **settings)
    return Tariff(resolve_model(name, {name: model}), batch, {"service_tier": served}, {})


@pytest.mark.parametrize(
    ("name", "share"),
    [
        (LUNA, 0.5),
        ("openai:gpt-6.1-terra", 0.5),
        ("gemini:gemini-3.8-flash", 0.5),
        ("gemini:gemini-4-argon", 0.5),
        ("azure:gpt-6-luna", 0.5),
        ("openai:gpt-6.2-sol", 1),
    ],
)
def test_flex_is_priced_as_it_was_served_and_its_worst_case_as_standard(name, share):
    standard, flex = tariff(name), tariff(name, "flex")
    assert flex.cost(USAGE) == pytest.approx(share * standard.cost(USAGE))
    assert tariff(name, "flex", "flex").cost(USAGE) == flex.cost(USAGE)
    assert tariff(name, "flex", "default").cost(USAGE) == standard.cost(USAGE)
    assert flex.worst_case("text", {}) == standard.worst_case("text", {})


@pytest.mark.parametrize("served", [None, "flex", "default"])
def test_a_batch_does_not_halve_flex_again(served):
    in_batch = tariff(LUNA, "flex", served, batch=True)
    assert in_batch.cost(USAGE) == pytest.approx(tariff(LUNA).cost(USAGE) / 2)
    assert in_batch.worst_case("text", {}) == pytest.approx(tariff(LUNA).worst_case("text", {}) / 2)


@pytest.mark.parametrize("batch", [False, True])
def test_a_stated_price_is_that_of_flex(batch):
    stated = tariff(LUNA, "flex", batch=batch, price={"input": 1, "output": 4})
    assert stated.cost(USAGE) == pytest.approx(0.004)


def test_calls_that_flex_turns_away_are_free_and_are_asked_again(server):
    def respond(call):
        if call.serial % 3:
            return error(429, "Resource Unavailable", code="resource_unavailable")
        return Say(json.dumps(call.answer()), fields={"service_tier": "flex"})

    server.respond = respond
    small_study(*FLEX, models=[LUNA], reps=1)
    run = harness.run_study("s.toml", report=False)
    assert run.complete and [line["status"] for line in log_of()].count(429) == 6
    assert run.spent == pytest.approx(3 * tariff(LUNA).cost(USAGE) / 2)
    assert harness.estimate("s.toml", reps=2)["cost_expected"].item() == pytest.approx(
        run.spent, rel=0.02
    )


def test_the_expected_cost_follows_the_tier_that_served_earlier_calls(server):
    server.respond = lambda call: Say(json.dumps(call.answer()), fields={"service_tier": "default"})
    small_study(*FLEX, models=[LUNA], reps=1)
    spent = harness.run_study("s.toml", report=False).spent
    expected = harness.estimate("s.toml", reps=2)["cost_expected"].item()
    assert expected == pytest.approx(spent, rel=0.02)
