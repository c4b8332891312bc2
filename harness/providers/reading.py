"""What a logged response says, before its text is parsed."""

import re
from dataclasses import replace

from harness.providers import get_provider
from harness.providers.base import Exchange, Reply, is_json_object, refusal
from harness.providers.failures import describe, error_in, refusal_categories, status_of

_TAGS = "think|thinking|thought|reasoning"
_OPENS = rf"<(?:{_TAGS})>|\[THINK\]|<\|channel\|>analysis"
_CLOSES = rf"</(?:{_TAGS})>|\[/THINK\]|<\|channel\|>final<\|message\|>"
_THINKING = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL)


def read_reply(provider: str, status: int | None, body: object) -> Reply:
    """The reply in one response, with a `problem` if it is no answer."""
    reply = get_provider(provider).reply(body) if status == 200 else Reply("errors")
    if reply.ending == "errors" or (not reply.text and not reply.final and error_in(body)):
        return _failure(reply, status_of(body) if status == 200 else status, body)
    if reply.ending != "complete":
        return replace(reply, problem=reply.problem or f"it was {reply.ending.replace('_', ' ')}")
    text = _without_thinking(reply.text)
    return reply if text == reply.text else replace(reply, text=text)


def _failure(reply: Reply, status: int | None, body: object) -> Reply:
    if (categories := refusal_categories(status, body)) is not None:
        return refusal(replace(reply, problem="it was refused"), categories)
    if error_in(body).get("code") == "json_validate_failed":
        # Groq reports a model's broken JSON as a bad request, but the next try may well succeed.
        return replace(reply, ending="malformed", problem="it was not JSON")
    return replace(reply, ending="errors", problem=describe(Exchange(status, body)))


def _without_thinking(text: str) -> str:
    if "<" not in text and "THINK]" not in text:
        return text
    # A chat template can open the thinking itself, and then the text has only its end.
    rest = re.split(_CLOSES, _THINKING.sub("", text))[-1]
    # Inside an answer, a tag is only a word.
    return text if rest == text or is_json_object(text) else rest
