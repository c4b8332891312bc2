"""The expected cost, against what a server with its own tokenizer and habits then bills."""

import json
import random
import re
from pathlib import Path

import pytest

import harness
from tests.server import Say
from tests.studies import CLAUDE, GPT, log_of, write

pytestmark = pytest.mark.usefixtures("no_results")

PERSONAS = 'personas = ["a", "b", "c"]\n' + "".join(
    f'persona.{name}.text = "You are number {n}."\n' for n, name in enumerate("abc")
)
PROSE = "Prices of housing and services have been climbing steadily across the country. "
ONE_VINTAGE = f'vintages = ["2021-04"]\n[question.q]\ntext = "{PROSE * 60}How high?"\n'
TURNS = """
[question.why]
text = "Why?"
answer = "text"
[[turn]]
name = "first"
ask = ["q"]
[[turn]]
name = "second"
text = "Think hard."
ask = ["q", "why"]
[[turn]]
name = "third"
text = "Oil is up."
ask = ["q"]
"""
MEETING = """
[[turn]]
name = "first"
ask = ["q"]
[[turn]]
name = "second"
text = "{% for each in peers.q.answers %}{{ each.value }}: {{ each.explanation }}{% endfor %}"
ask = ["q"]
"""
MEMORY = """
vintages = ["2021-01..2021-05"]
memory = 3
data.source = "bls"
[question.q]
series = "CUSR0000SA0"
horizons = [0, 1]
"""
CODING = '[coding.reason]\nmodel = "openai:gpt-6-luna"\ncodes = { supply = "Costs change." }\n'
DESIGNS = {
    "plain": (ONE_VINTAGE, {"reps": 3}),
    "turns": (ONE_VINTAGE + TURNS, {"reps": 3}),
    "meeting": (ONE_VINTAGE + MEETING, {"reps": 3}),
    "memory": (MEMORY, {"reps": 1, "vintages": ["2021-01", "2021-02"]}),
    "coding": (ONE_VINTAGE + CODING, {"reps": 3}),
}


def tokens(text):
    return len(re.findall(r"[A-Za-z]{1,9}|[0-9]{1,3}|\S", text))


class Billing:
    """Reasons at length, more so when told to, and caches up to the markers of a request."""

    def __init__(self, fails_every=0, spread=0.05, charge=None):
        self.fails_every, self.spread, self.charge = fails_every, spread, charge
        self.cache = set()

    def __call__(self, call):
        noise = random.Random(call.serial)
        text = json.dumps(call.answer(reasoning=PROSE * noise.randint(19, 21)))
        if self.fails_every and call.serial % self.fails_every == 0:
            text = text[: len(text) // 2]
        thought = 1500 if "Think hard" in call.prompt else 150
        thought = round(thought * noise.uniform(1 - self.spread, 1 + self.spread))
        sent, read, written = self.input_of(call)
        output = tokens(text) + thought
        if call.api == "messages":
            usage = {
                "input_tokens": sent - read - written,
                "cache_read_input_tokens": read,
                "cache_creation_input_tokens": written,
                "output_tokens": output,
                "output_tokens_details": {"thinking_tokens": thought},
            }
        else:
            usage = {
                "prompt_tokens": sent,
                "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
                "completion_tokens": output,
                "completion_tokens_details": {"reasoning_tokens": thought},
            }
        if self.charge:
            usage["cost"] = self.charge * (sent + 5 * output)
        return Say(text, fields={"usage": usage})

    def input_of(self, call):
        text, read, marked = json.dumps(call.sent_schema), 0, []
        for content in (
            call.body.get("system", ""),
            *(m["content"] for m in call.body["messages"]),
        ):
            for part in [{"text": content}] if isinstance(content, str) else content:
                text += part["text"]
                read = 200 + tokens(text) if text in self.cache else read
                if "cache_control" in part or "prompt_cache_breakpoint" in part:
                    marked.append(text)
        self.cache.update(marked)
        written = max(200 + tokens(marked[-1]) - read, 0) if marked else 0
        return 200 + tokens(text), read, written


def study(design, model=CLAUDE, reps=6):
    return write("s.toml", f'models = ["{model}"]\nreps = {reps}\n{PERSONAS}{design}')


def run(**options):
    return harness.run_study("s.toml", report=False, **options)


def costs():
    found = {}
    for line in log_of():
        found[line["model"]] = found.get(line["model"], 0) + line["cost"]
    return found


def rest_against_estimate(batch=False, **options):
    """For each model, what the rest then cost over what was expected."""
    before, table = costs(), harness.estimate("s.toml", batch=batch).set_index("model")
    assert set(table["basis"]) == {"recorded"}
    assert (table["cost_low"] <= table["cost_expected"]).all()
    assert run(batch=batch, **options).complete
    paid = {model: cost - before[model] for model, cost in costs().items()}
    assert all(cost < table["cost_high"][model] for model, cost in paid.items())
    return [cost / table["cost_expected"][model] for model, cost in paid.items()]


@pytest.mark.parametrize(("model", "batch"), [(CLAUDE, False), (GPT, True)], ids=["live", "batch"])
@pytest.mark.parametrize("name", DESIGNS)
def test_after_a_trial_run_the_rest_costs_what_was_expected(server, name, model, batch):
    server.respond, (design, trial) = Billing(), DESIGNS[name]
    study(design, model, reps=2 if name == "memory" else 6)
    assert set(harness.estimate("s.toml")["basis"]) == {"guess"}
    run(batch=batch, **trial)
    server.respond.cache.clear()  # Its entries last for minutes.
    ratios = rest_against_estimate(batch=batch)
    assert ratios == pytest.approx([1] * (2 if name == "coding" else 1), rel=0.1)


def test_vintages_that_ask_for_more_or_fewer_periods_are_covered(server, shared_data):
    server.respond = Billing()
    write("s.toml", f'extends = "paper"\nmodels = ["{CLAUDE}"]\nreps = 1')
    spent = run(vintages=["2021-01", "2021-04"], data_dir=shared_data).spent
    row = harness.estimate("s.toml", data_dir=shared_data).iloc[0]
    rest = run(data_dir=shared_data).spent - spent
    assert (row["basis"], row["cost_expected"]) == ("recorded", pytest.approx(rest, rel=0.1))


def test_calls_that_had_to_be_asked_again_count(server):
    server.respond = Billing(fails_every=3)
    study(ONE_VINTAGE, reps=10)
    run(reps=4, concurrency=1)
    assert rest_against_estimate(concurrency=1) == pytest.approx([1], rel=0.1)


@pytest.mark.parametrize("model", ["openai/gpt-6-luna", "maker/not-in-any-list"])
def test_a_service_s_own_charges_count(server, monkeypatch, model):
    monkeypatch.setenv("OPENROUTER_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-test-0123456789")
    server.respond = Billing(charge=3e-7)
    study(ONE_VINTAGE, f"openrouter:{model}", reps=3)
    spent = run(reps=1, max_cost=float("inf")).spent
    assert harness.estimate("s.toml")["cost_expected"].item() == pytest.approx(2 * spent, rel=0.1)


def test_a_batch_counts_no_cache_hits_until_one_has_shown_some(cli, server):
    server.respond = Billing()
    study(ONE_VINTAGE.replace(PROSE, PROSE * 10), reps=20)
    run(reps=2)
    live, batch = (harness.estimate("s.toml", batch=b).iloc[0] for b in (False, True))
    assert batch["cost_expected"] > live["cost_expected"]
    assert batch["cost_cached"] == pytest.approx(live["cost_expected"] / 2, rel=0.05)
    assert f"${batch['cost_cached']:.2f}" in cli("run --study s.toml --dry-run --batch").out


def test_a_batch_without_hits_says_nothing_of_live_calls(server):
    billing = Billing()

    def respond(call):
        if call.batched:
            billing.cache.clear()
        return billing(call)

    server.respond = respond
    study(ONE_VINTAGE.replace(PROSE, PROSE * 10), reps=20)
    spent = run(reps=6, batch=True).spent
    billing.cache.clear()
    expected = harness.estimate("s.toml")["cost_expected"].item()
    assert expected == pytest.approx(run().spent - spent, rel=0.1)


def test_only_answers_with_the_same_parameters_and_form_count(server, capsys):
    server.respond = Billing()
    study(ONE_VINTAGE, GPT, reps=2)
    spent = run().spent
    study(ONE_VINTAGE.replace("How high", "How large"), GPT, reps=2)
    capsys.readouterr()
    row = harness.estimate("s.toml").iloc[0]
    assert (row["basis"], row["cost_expected"]) == ("recorded", pytest.approx(spent, rel=0.1))
    assert f"an expected cost of ${row['cost_expected']:.2f} (worst" in capsys.readouterr().err
    for edit, basis in [
        (f'[model."{GPT}"]\nparams.service_tier = "flex"', "recorded"),
        (f'[model."{GPT}"]\nparams.reasoning_effort = "high"', "guess"),
        ('answer = "quantiles"', "guess"),
    ]:
        study(ONE_VINTAGE + edit, GPT, reps=2)
        assert harness.estimate("s.toml")["basis"].item() == basis
    study('explanation = "none"\n' + ONE_VINTAGE, GPT, reps=2)
    assert harness.estimate("s.toml")["basis"].item() == "guess"


def test_the_guess_has_no_explanation_or_reasoning_where_the_study_has_none(workspace):
    def output(before="", after=""):
        return harness.estimate(study(before + ONE_VINTAGE + after, GPT))["output_tokens"].item()

    no_reasoning = f'[model."{GPT}"]\nparams.reasoning_effort = "none"'
    assert output() > output(after=no_reasoning)
    assert output(after=no_reasoning) > 10 * output('explanation = "none"\n', no_reasoning) > 0


@pytest.mark.parametrize(("spread", "is_said"), [(0.05, False), (1, True)])
def test_a_dry_run_says_when_its_few_answers_differ_in_length(cli, server, spread, is_said):
    server.respond = Billing(spread=spread)
    study(ONE_VINTAGE.replace("How high?", "Think hard."))
    run(reps=2)
    out = " ".join(cli("run --study s.toml --dry-run").out.split())
    assert "6 recorded calls" in out and "guess" not in out
    assert ("could be off by" in out) == is_said


def population(*lines, people=60, design=ONE_VINTAGE):
    write(
        "p.csv", "id,age,room\n" + "".join(f"p{n},{20 + n % 70},{n // 3}\n" for n in range(people))
    )
    table = '[population]\nfile = "p.csv"\nid = "id"\ntext = "You are {{ age }}."\n'
    return write("s.toml", f'models = ["{CLAUDE}"]\nreps = 1\n{design}{table}' + "\n".join(lines))


ARMS = '[variants]\nlow.values.x = "Low."\nhigh.values.x = "High."\n'


@pytest.mark.parametrize("design", ["personas", "population", "meetings"])
def test_the_trial_run_that_is_advised_is_small_and_is_kept(cli, server, design):
    server.respond = Billing()
    if design == "personas":
        study(MEMORY, reps=5)
    elif design == "population":
        text = ONE_VINTAGE.replace("How high?", "{{ values.x }}")
        population(design='assign = "random"\n' + text + ARMS)
    else:
        population('meeting = "room"', design=ONE_VINTAGE + MEETING, people=45)
    whole, calls = Path("s.toml").read_text("utf-8"), harness.estimate("s.toml")["calls"].item()
    out = " ".join(cli("run --study s.toml --dry-run").out.split())
    assert "is a guess" in out
    if edit := re.search(r"set (sample = \d+) under \[population\]", out):
        write("s.toml", f"{whole}\n{edit[1]}")
    flags = re.search(r"run the study(?: with)?(.*?)[,.] ", out)[1]
    cli(f"run --study s.toml --no-report {flags}")
    write("s.toml", whole)
    row = harness.estimate("s.toml").iloc[0]
    assert 20 <= server.count < calls
    assert (row["basis"], row["calls"]) == ("recorded", calls - server.count)


def test_the_trial_run_for_the_paper_settles_its_cost(cli, server, shared_data, monkeypatch):
    server.respond = Billing()
    monkeypatch.setenv("HARNESS_DATA", str(shared_data))
    out = " ".join(cli("run --study paper --dry-run").out.split())
    flags = re.search(r"run the study with (.*?)\. ", out)[1]
    assert flags == "--vintage 2021-01 --vintage 2021-10 --reps 4"
    cli(f"run --study paper --no-report {flags}")
    assert set(harness.estimate("paper")["basis"]) == {"recorded"}


def with_document(system, length):
    write("notes/2021-03-01.txt", PROSE * length)
    design = f'system = {system}\nvintages = ["2021-04"]\ndocuments.path = "notes"\n'
    return population(design=design + '[question.q]\ntext = "How high?"\n', people=20)


def test_a_dry_run_says_what_putting_the_data_first_saves(cli, server):
    server.respond = Billing()
    with_document('["persona"]', 600)
    run(personas=["p0", "p1"])
    said = " ".join(cli("run --study s.toml --dry-run").err.split())
    saving = float(re.search(r'Adding "data" to `system` would save about \$([0-9.]+)\. ', said)[1])
    assert "changes the prompt" in said
    before = sum(costs().values())
    as_it_is = run().spent - before
    with_document('["data", "persona"]', 600)
    assert "would save" not in cli("run --study s.toml --dry-run").err
    assert saving == pytest.approx(as_it_is - run(out="other").spent, rel=0.1)


def test_a_trivial_saving_is_not_mentioned(cli, server):
    with_document('["persona"]', 3)
    assert harness.estimate("s.toml")["cost_expected"].item() > 0.25
    assert "would save" not in cli("run --study s.toml --dry-run").err
