"""Shared text is paid for once. The benchmark's account judges that, by the vendors' rules."""

import json
import random
from collections import Counter

import pytest

import harness
from benchmarks.billing import Account, read_request
from harness.experiment.caching import expected_cache_use
from harness.experiment.prepare import prepare
from harness.providers import get_provider
from harness.providers.resolve import resolve_model
from harness.study.conversation import Break, Conversation, Message
from harness.study.models import Model
from tests.server import Say, error
from tests.studies import CLAUDE, GPT, write

pytestmark = pytest.mark.usefixtures("no_results")

ROUTED = "openrouter:anthropic/claude-opus-5.5"
ROUTES = {"messages": "/v1/messages", "chat": "/chat/completions", "responses": "/responses"}
NUMBER = '[question.q]\ntext = "What do you expect?"\n'
CHOICES = 'answer = "choice"\nchoices = ["up", "down", "flat", "unsure"]\nshuffle = true\n'
DOCUMENTS = '[documents]\npath = "documents.csv"\n'


def filler(seed, words=2500):
    noise = random.Random(seed)
    return " ".join(f"w{noise.randrange(1000)}" for _ in range(words))


def turns(*texts):
    return "".join(
        f'[[turn]]\nname = "t{i}"\ntext = "{text}"\nask = ["q"]\n' for i, text in enumerate(texts)
    )


def study(top="", tables=NUMBER + DOCUMENTS, *, model=CLAUDE, people=12, reps=1, documents=1):
    write("people.csv", "id,age\n" + "".join(f"p{i},{20 + i}\n" for i in range(people)))
    rows = "".join(f"2021-09-{day + 1:02d},{filler(day)}\n" for day in range(documents))
    write("documents.csv", f"date,text\n{rows}")
    head = f'models = ["{model}"]\nvintages = ["2021-09"]\nreps = {reps}\n{top}\n'
    who = '[population]\nfile = "people.csv"\nid = "id"\ntext = "You are {{ age }} years old."\n'
    return write("s.toml", head + who + tables)


def bill(server, path):
    server.latency = 0.02
    server.respond = lambda call: Say(json.dumps(call.answer()), tokens=(5000, 100))
    run = harness.run_study(path, report=False, max_cost=1000)
    assert run.cells["answered"].sum() == len(server.calls)
    account = Account()
    for call in server.calls:
        account.charge(read_request(ROUTES[call.api], call.body), call.at, call.at + server.latency)
    return account


def markers(call):
    return json.dumps(call.body).count('"cache_control"')


ARMS = '[variants.a]\nvalues.news = "None."\n[variants.b]\nvalues.news = "Oil is up."\n'
DESIGNS = {
    "shuffled choices": ("", NUMBER + CHOICES + DOCUMENTS, {}),
    "a long question on one line": ("", f'[question.q]\ntext = "{filler(0)}"\n{CHOICES}', {}),
    "turns": ('system = ["persona"]', NUMBER + turns("", *"abcde") + DOCUMENTS, {"people": 3}),
    "data in the system role": ('system = ["data", "persona"]', NUMBER + DOCUMENTS, {}),
    "arms after a prior": (
        'system = ["persona"]\ncontrol = "a"',
        NUMBER + turns("", "{{ values.news }}") + ARMS + DOCUMENTS,
        {"people": 4},
    ),
    "a meeting": ("", NUMBER + turns("", "{{ peers.q.median }}") + DOCUMENTS, {"people": 4}),
    "repetitions": ('system = ["persona"]', NUMBER + DOCUMENTS, {"people": 3, "reps": 4}),
}


@pytest.mark.parametrize(
    ("design", "model"),
    [
        *((design, CLAUDE) for design in DESIGNS),
        *(("turns", model) for model in (GPT, "openai-responses:gpt-6.2-sol", ROUTED)),
        ("data in the system role", ROUTED),
        ("arms after a prior", GPT),
    ],
)
def test_input_costs_little_more_than_the_least_possible(server, monkeypatch, design, model):
    monkeypatch.setenv("OPENROUTER_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-test-0123456789")
    top, tables, size = DESIGNS[design]
    account = bill(server, study(top, tables, model=model, **size))
    assert account.uncached > 1.8 * account.limit
    assert account.paid < 1.05 * account.limit


def test_a_documents_readers_come_while_it_is_cached(server):
    path = study(tables=f"{NUMBER}{DOCUMENTS}each = true\n", people=12, documents=28)
    plan = prepare("run", path, {}, None, None, None).plan
    trials = [trial for cell in plan.manifest.cells for trial in cell.trials()]
    use = expected_cache_use(plan, trials, batch=False)
    assert len(use) == 12 * 28 and sum(each.written > 5000 for each in use.values()) == 28


@pytest.mark.parametrize(("people", "written"), [(20, 20), (100, 1)])
def test_nothing_is_written_that_lapses_before_its_next_reader(workspace, people, written):
    """The last respondent of one repetition is the first of the next."""
    plan = prepare(
        "run", study('system = ["persona"]', people=people, reps=2), {}, *[None] * 3
    ).plan
    trials = [trial for cell in plan.manifest.cells for trial in cell.trials()]
    use = expected_cache_use(plan, trials, batch=False).values()
    assert sum(each.written > 0 for each in use) == sum(each.read > 0 for each in use) == written


def test_text_that_no_other_call_shares_has_no_marker(server):
    account = bill(server, study('system = ["persona"]', people=3))
    assert account.paid == account.uncached and not any(map(markers, server.calls))


def test_markers_change_neither_the_text_nor_the_keys(server):
    top, tables, _ = DESIGNS["arms after a prior"]
    server.respond = lambda call: call.answer(3, "The same.")
    texts = []
    for concurrency, batch in (8, False), (1, True):
        path = study(top, tables, people=2)
        run = harness.run_study(
            path, out=f"r{batch}", report=False, batch=batch, concurrency=concurrency
        )
        keys = {cell.key for cell in run.manifest.cells}
        texts.append((keys, Counter(tuple(call.messages) for call in server.calls)))
        assert any(map(markers, server.calls)) != batch
        server.calls.clear()
    assert texts[0] == texts[1]


def test_calls_wait_until_the_first_has_succeeded(server):
    server.respond = lambda call: error(529) if call.serial == 1 else None
    server.latency = 0.05
    harness.run_study(study(), report=False)
    assert len(server.calls) == 13 and server.calls[2].at >= server.calls[1].at + server.latency


def test_calls_that_wait_for_their_own_entry_leave_no_slot_idle(server):
    top, tables, _ = DESIGNS["arms after a prior"]
    server.latency = 0.3
    harness.run_study(study(top, tables, people=2), report=False, concurrency=2, max_cost=1000)
    # The first respondent's second arm waits for the first arm, and the other respondent goes on.
    one, other = server.calls[2:4]
    assert one.messages[0] != other.messages[0] and other.at < one.at + server.latency


@pytest.mark.parametrize(
    ("label", "settings", "marker", "has_key"),
    [
        (ROUTED, {}, "cache_control", True),
        ("openrouter:openai/gpt-6.2-sol", {}, "prompt_cache_breakpoint", True),
        ("openrouter:google/gemini-3.8-flash", {}, None, True),
        ("mistral:mistral-large-latest", {}, None, True),
        ("deepseek:deepseek-chat", {}, None, False),
        ("bedrock:us.anthropic.claude-opus-5-5", {}, "cache_control", False),
        ("azure:gpt-6.2-sol", {}, "prompt_cache_breakpoint", True),
        ("azure:gpt-6.2-sol", {"cache_markers": False}, None, False),
        ("anthropic:claude-opus-5-5", {"cache_markers": False}, None, False),
        ("azure:my-deployment", {}, None, False),
        ("anthropic/claude-opus-5-5", {"base_url": "http://127.0.0.1:9"}, "cache_control", False),
    ],
)
def test_each_service_gets_only_what_it_knows(label, settings, marker, has_key):
    model = resolve_model(label, {label: Model(**settings)})
    assert model.identity == model.model_copy(update={"cache_markers": True}).identity
    said = Conversation((Message("user", "Data.\nPersona."),), breaks=(Break(1, 6, True),))
    body = get_provider(model.provider).body(model, said, {})
    content = body["messages"][0]["content"]
    if marker:
        assert [(part["text"], marker in part) for part in content] == [
            ("Data.\n", True),
            ("Persona.", False),
        ]
    else:
        assert content == "Data.\nPersona."
    assert ("prompt_cache_key" in body) == has_key


def test_mistral_caches_from_one_block_of_64_tokens():
    model = resolve_model("mistral:mistral-large-latest", {})
    assert get_provider(model.provider).cache_rules(model).fewest_tokens == 64
