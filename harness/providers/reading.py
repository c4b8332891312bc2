"""What a logged response says, before its text is parsed."""

from dataclasses import replace

from harness.providers import get_provider
from harness.providers.base import Reply
from harness.providers.failures import is_refusal


def read_reply(provider: str, status: int | None, body: object, prompt_characters: int) -> Reply:
    """The reply in one response. `prompt_characters` is at most the length of what was sent."""
    if status != 200:
        return Reply("refused" if is_refusal(status, body) else "errors")
    reply = get_provider(provider).reply(body)
    if reply.ending == "complete":
        return reply
    return replace(reply, problem=f"it was {reply.ending.replace('_', ' ')}")
