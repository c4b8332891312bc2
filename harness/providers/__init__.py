"""One small module for each API. An SDK is imported only when a call is about to be made."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from harness._util.errors import unknown
from harness.providers.base import Provider
from harness.providers.services import SERVICES

_GROUP = "persona_harness.providers"
_BUILT_IN = {
    "anthropic": "harness.providers.anthropic_messages:AnthropicMessages",
    "openai": "harness.providers.openai_chat:OpenAIChat",
    "openai-compatible": "harness.providers.openai_chat:CompatibleChat",
    "openai-responses": "harness.providers.openai_responses:OpenAIResponses",
    "pasted": "harness.providers.pasted:Pasted",
}


@cache
def _entries() -> dict[str, EntryPoint]:
    built_in = {name: EntryPoint(name, target, _GROUP) for name, target in _BUILT_IN.items()}
    return {entry.name: entry for entry in entry_points(group=_GROUP)} | built_in


def provider_names() -> list[str]:
    return list(_entries() | SERVICES)


@cache
def get_provider(name: str) -> Provider:
    if name not in provider_names():
        raise unknown("provider", name, provider_names())
    # A plug-in keeps its name when a service of that name is added here.
    if name not in _entries():
        return SERVICES[name]
    provider: Provider = _entries()[name].load()()
    return provider
