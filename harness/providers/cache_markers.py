"""A service's rules for its prompt cache, and the messages with markers in them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from harness._util.files import sha256
from harness.study.conversation import Break, Conversation
from harness.study.models import Model

_CLAUDE_FROM_4096 = re.compile(r"haiku-4[-.]5|opus-4[-.][56]")
_CLAUDE_FROM_512 = re.compile(r"(opus|fable|mythos)-[5-9]")


class CacheRules(NamedTuple):
    """The defaults are for a service that caches the start of a prompt without being asked."""

    marker: Mapping[str, object] | None = None
    """What is added to a part of a message, to cache all up to its end."""
    fewest_tokens: int = 1024
    seconds: int = 300
    """How long an entry lasts after its last use."""
    takes_answers: bool = True
    """Whether an entry can end with the model's own answer."""


OPENAI_BREAKPOINTS = CacheRules(
    {"prompt_cache_breakpoint": {"mode": "explicit"}}, seconds=1800, takes_answers=False
)


def claude_rules(model_id: str) -> CacheRules:
    """Claude caches only what is marked, on every service."""
    fewest = 1024
    if _CLAUDE_FROM_4096.search(model_id):
        fewest = 4096
    elif _CLAUDE_FROM_512.search(model_id):
        fewest = 512
    return CacheRules({"cache_control": {"type": "ephemeral"}}, fewest)


def gpt_rules(model: Model) -> CacheRules:
    """From gpt-5.6 on, writes cost more and can be marked. Earlier models reject a marker."""
    version = re.match(r"(?:openai/)?gpt-([0-9])(?:\.([0-9]+))?(?![0-9])", model.id)
    if version and (int(version[1]), int(version[2] or 0)) >= (5, 6):
        return OPENAI_BREAKPOINTS
    return CacheRules()


def marked_messages(
    conversation: Conversation, part_type: str, marker: Mapping[str, object] | None
) -> list[dict[str, Any]]:
    """The messages as every API has them, with the system text first if there is one."""
    messages = []
    for part, (role, text) in enumerate([("system", conversation.system), *conversation.messages]):
        breaks = [each for each in conversation.breaks if each.part == part]
        if text and marker and breaks:
            messages.append({"role": role, "content": _parts(text, breaks, part_type, marker)})
        elif text or part:
            messages.append({"role": role, "content": text})
    return messages


def _parts(
    text: str, breaks: list[Break], part_type: str, marker: Mapping[str, object]
) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    start = 0
    for each in [*breaks, Break(0, len(text), False)]:
        piece, start = text[start : each.end], each.end
        if piece.strip() or not parts:
            parts.append({"type": part_type, "text": piece})
        else:  # Anthropic rejects a part of white space alone.
            parts[-1]["text"] += piece
        if each.is_marked:
            parts[-1] |= marker
    return parts


def routing_key(conversation: Conversation) -> str | None:
    """The same for all calls that share an entry, so that they reach the server which holds it."""
    if not conversation.breaks:
        return None
    part, end, _ = conversation.breaks[0]
    texts = [conversation.system, *(message.text for message in conversation.messages)]
    return sha256("".join(texts[:part]) + texts[part][:end])[:32]
