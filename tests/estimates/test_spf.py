"""The built-in `spf` has one repetition, so its gap can be tested only over its vintages."""

import random

import pytest

import harness

pytestmark = pytest.mark.usefixtures("no_results")


def test_a_gap_at_nearly_every_vintage_is_found(server, all_vintages_and_more, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(all_vintages_and_more))
    [persona] = harness.load_study("spf").personas[:1]
    opening = harness.render_prompt("spf", "2021Q2", persona)
    other = harness.render_prompt("spf", "2021Q2", "young")
    marker = next(line for line in opening.splitlines() if line not in other)[:200]

    def respond(call):
        noise = random.Random(call.serial).gauss(0, 0.12)
        return call.answer(2 + 0.35 * (marker in str(call.messages[0][1])) + noise)

    server.respond = respond
    run = harness.run_study("spf", personas=[persona, "young"], report=False, max_cost=1000)
    findings = [each for each in run.findings if each.verdict]
    assert [(each.verdict, each.estimate["n"]) for each in findings] == [("higher", 20)] * 4
    assert findings[0].estimate[["model", "vintage"]].tolist() == ["all", "all"]
