"""What a logged response says, before its text is parsed."""

import re
from dataclasses import replace

from harness.providers import get_provider
from harness.providers.base import Exchange, Reply, Usage, is_json_object, refusal
from harness.providers.failures import describe, error_in, refusal_categories, status_of

_TAGS = "think|thinking|thought|reasoning"
_OPENS = rf"<(?:{_TAGS})>|\[THINK\]|<\|channel\|>analysis"
_CLOSES = rf"</(?:{_TAGS})>|\[/THINK\]|<\|channel\|>final<\|message\|>"
_THINKING = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL)

# Prose, the cheapest text, runs at four or five.
_MOST_CHARACTERS_PER_TOKEN = 7
_SMALLEST_CONTEXT = 1000
_TOKENS_OFF_A_CONTEXT = 8
_TOKEN = re.compile(r"[^\W\d_]+|\d{1,3}|(?<=\d)[-.,](?=\d)")


def read_reply(
    provider: str, status: int | None, body: object, prompt_characters: int, prompt_tokens: int = 0
) -> Reply:
    """The reply in one response, with a `problem` if it is no answer.

    `prompt_characters` is at most the length of what was sent, and `prompt_tokens` is its
    `fewest_tokens`. Either can show that the server dropped part of the prompt.
    """
    reply = get_provider(provider).reply(body) if status == 200 else Reply("errors")
    if reply.ending == "errors" or (not reply.text and not reply.final and error_in(body)):
        return _failure(reply, status_of(body) if status == 200 else status, body)
    if reply.ending != "complete":
        return replace(reply, problem=reply.problem or f"it was {reply.ending.replace('_', ' ')}")
    least = max(prompt_tokens, prompt_characters // _MOST_CHARACTERS_PER_TOKEN)
    if reply.usage and _stopped_at_its_context(reply.usage, least):
        problem = (
            f"the model saw only part of the prompt, since the server read {reply.usage.input:,} "
            f"tokens of at least {least:,}; give it a longer context, or shorten the prompt"
        )
        return replace(reply, ending="malformed", problem=problem)
    text = _without_thinking(reply.text)
    return reply if text == reply.text else replace(reply, text=text)


def fewest_tokens(prompt: str) -> int:
    """A floor for any tokenizer: a token for each word, each three digits and each decimal point.

    A fifth is taken off, for tokenizers that join more than the common ones do.
    """
    return len(_TOKEN.findall(prompt)) * 4 // 5


def _failure(reply: Reply, status: int | None, body: object) -> Reply:
    if (categories := refusal_categories(status, body)) is not None:
        return refusal(replace(reply, problem="it was refused"), categories)
    if error_in(body).get("code") == "json_validate_failed":
        # Groq reports a model's broken JSON as a bad request, but the next try may well succeed.
        return replace(reply, ending="malformed", problem="it was not JSON")
    return replace(reply, ending="errors", problem=describe(Exchange(status, body)))


def _stopped_at_its_context(usage: Usage, least: int) -> bool:
    """A low count alone proves nothing, since some servers leave cached tokens out of it.

    A server that cuts a prompt reads as much as its context holds, or half of that, and
    contexts are round numbers.
    """
    if usage.cache_read or not _SMALLEST_CONTEXT <= usage.input < least:
        return False
    off = min(abs(usage.input - round(usage.input / step) * step) for step in (512, 1000))
    return off <= _TOKENS_OFF_A_CONTEXT


def _without_thinking(text: str) -> str:
    if "<" not in text and "THINK]" not in text:
        return text
    # A chat template can open the thinking itself, and then the text has only its end.
    rest = re.split(_CLOSES, _THINKING.sub("", text))[-1]
    # Inside an answer, a tag is only a word.
    return text if rest == text or is_json_object(text) else rest
