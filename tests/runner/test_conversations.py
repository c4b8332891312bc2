"""Request bodies for one message and for several."""

import pytest

import harness
from harness._util.files import sha256
from harness.providers import get_provider
from harness.providers.base import Provider
from harness.providers.resolve import resolve_model
from harness.study.conversation import Break, Conversation, Message
from tests.server import Call
from tests.strictness import rejection
from tests.studies import CLAUDE, GPT

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
ALONE = Conversation((Message("user", "Data. Persona."),), 6, breaks=(Break(1, 6, True),))
TURNS = (*ALONE.messages, Message("assistant", "3"), Message("user", "And now?"))


def body_of(label, conversation):
    model = resolve_model(label, {})
    return get_provider(model.provider).body(model, conversation, SCHEMA)


def test_one_message_is_marked_for_the_cache_after_its_prefix():
    def content(label):
        [message] = body_of(label, ALONE)["messages"]
        return message["content"]

    prefix, rest = {"type": "text", "text": "Data. "}, {"type": "text", "text": "Persona."}
    assert content(CLAUDE) == [prefix | {"cache_control": {"type": "ephemeral"}}, rest]
    assert content(GPT) == [prefix | {"prompt_cache_breakpoint": {"mode": "explicit"}}, rest]
    assert content("openai:gpt-4o") == content("ollama:qwen3") == "Data. Persona."
    assert body_of(GPT, ALONE)["prompt_cache_key"] == sha256("Data. ")[:32]


@pytest.mark.parametrize(
    "marks", [[], [(0, 4)], [(0, 12), (1, 6), (1, 14)], [(1, 15), (3, 4), (3, 10**9)]]
)
@pytest.mark.parametrize(
    ("label", "api"),
    [(CLAUDE, "messages"), (GPT, "chat"), ("openai-responses:gpt-6.2-sol", "responses")],
)
def test_turns_and_a_system_text_are_real_messages(label, api, marks):
    breaks = tuple(Break(*mark, True) for mark in marks)
    body = body_of(label, Conversation(TURNS, system="You are 54.", breaks=breaks))
    call = Call(1, api, body, batched=True)
    assert call.messages == [("system", "You are 54."), *TURNS]
    assert rejection(call) is None
    assert "'text': ''" not in str(body)


def test_a_plug_in_that_knows_only_single_messages():
    class Plain(Provider):
        read = connect = None

        def parameters(self, model, schema):
            return {"model": model.id}

        def prompt_fields(self, model, prefix, persona):
            return {"parts": [prefix, persona]}

    model = resolve_model("openai:x", {})
    assert Plain().body(model, ALONE, SCHEMA) == {"parts": ["Data. ", "Persona."], "model": "x"}
    with pytest.raises(harness.InputError, match="later turns"):
        Plain().body(model, Conversation(TURNS), SCHEMA)
