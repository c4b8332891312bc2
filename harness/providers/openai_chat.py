"""Chat Completions, from OpenAI or from any server that is compatible with it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.providers import base
from harness.providers.base import Ending, Json, Reply, SdkProvider, Usage, dig
from harness.providers.cache_markers import (
    OPENAI_BREAKPOINTS,
    CacheRules,
    claude_rules,
    gpt_rules,
    marked_messages,
    routing_key,
)
from harness.providers.failures import filtered_categories
from harness.study.conversation import Conversation
from harness.study.models import Model, ResponseFormat

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut_off"),
    **dict.fromkeys(("error", "abort", "insufficient_system_resource"), "errors"),
    **dict.fromkeys(("tool_calls", "function_call"), "malformed"),
    "content_filter": "refused",
}
# Gemini's reasons for blocking a reply, which gateways pass on as they are.
_GEMINI_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


class OpenAIProvider(SdkProvider):
    """What OpenAI's two APIs share."""

    key_variables: tuple[str, ...] = ("OPENAI_API_KEY",)
    account_variables: tuple[str, ...] = ("OPENAI_",)
    base_url_variable = "OPENAI_BASE_URL"
    default_base_url = "https://api.openai.com/v1"
    price_list: str | None = "openai"
    batch_limits: tuple[int, int] | None = (50_000, 200_000_000)
    response_formats: tuple[ResponseFormat, ...] = ("json_schema", "json_object", "none")
    connection = "openai_connection:OpenAIConnection"
    message_field: str
    text_part: str

    def _cache_rules(self, model: Model) -> CacheRules:
        return CacheRules() if model.base_url else gpt_rules(model)

    def takes_cache_key(self, model: Model) -> bool:
        """Whether the service knows `prompt_cache_key`. Some others reject it."""
        return not model.base_url

    def conversation_fields(self, model: Model, conversation: Conversation) -> Json:
        rules = self.cache_rules(model)
        fields: Json = {
            self.message_field: marked_messages(conversation, self.text_part, rules.marker)
        }
        if self.takes_cache_key(model) and (key := routing_key(conversation)):
            fields["prompt_cache_key"] = key
        if rules == OPENAI_BREAKPOINTS:
            # The implicit breakpoint would pay to cache every call's whole prompt.
            fields["prompt_cache_options"] = {"mode": "explicit"}
        return fields

    @staticmethod
    def _usage(counts: object, sent: str, written: str) -> Usage | None:
        """The counts, which the two APIs keep alike under different names."""
        return base.usage_of(
            dig(counts, sent),
            dig(counts, written),
            dig(counts, f"{sent}_details", "cached_tokens"),
            # The second is LiteLLM's name.
            dig(counts, f"{sent}_details", "cache_write_tokens")
            or dig(counts, "cache_creation_input_tokens"),
            dig(counts, f"{written}_details", "reasoning_tokens"),
        )


class OpenAIChat(OpenAIProvider):
    route = "/chat/completions"
    message_field = "messages"
    text_part = "text"

    def parameters(self, model: Model, schema: Json) -> Json:
        body = {"model": model.id, **self._settings(model), **model.params}
        kind = model.response_format or self.response_formats[0]
        if kind == "json_schema":
            output = {"name": "answer", "strict": True, "schema": schema}
            return body | {"response_format": {"type": kind, "json_schema": output}}
        return body if kind == "none" else body | {"response_format": {"type": kind}}

    def _settings(self, model: Model) -> Json:
        return {"max_completion_tokens": model.max_tokens, "store": False}

    def read(self, response: Any) -> Reply:
        counts = response.get("usage")
        if isinstance(counts, dict) and "total_tokens" in counts:
            counts = {"completion_tokens": 0} | counts  # Gemini leaves out a count of zero.
        usage = self._usage(counts, "prompt_tokens", "completion_tokens")
        if usage and isinstance(total := dig(counts, "total_tokens"), int) and total < 10**9:
            # Google's and xAI's servers bill reasoning, but count it in the total alone.
            usage = replace(usage, output=max(usage.output, total - usage.input))
        choice = response["choices"][0]
        message, tier = choice.get("message") or {}, {"service_tier": response.get("service_tier")}
        ending, categories = _ending(choice)
        reply = Reply(ending, _text(message), response.get("model"), usage, tier)
        if choice.get("error"):
            return replace(reply, ending="errors")
        if ending == "refused" or message.get("refusal"):
            return base.refusal(reply, categories)
        return reply


class CompatibleChat(OpenAIChat):
    """Sends only the long-standing fields, since other servers reject or ignore the newer ones."""

    account_variables = ()
    price_list: str | None = None
    batch_limits = None

    def _cache_rules(self, model: Model) -> CacheRules:
        # Gateways name Claude so, and pass its markers on.
        return claude_rules(model.id) if "anthropic/claude" in model.id else CacheRules()

    def takes_cache_key(self, model: Model) -> bool:
        return False

    def _settings(self, model: Model) -> Json:
        # OpenAI's reasoning models reject the older name, also behind a proxy.
        is_openai = re.match(r"gpt-[5-9]|o[1-9](-|$)", model.id)
        return {"max_completion_tokens" if is_openai else "max_tokens": model.max_tokens}


class ChatService(CompatibleChat):
    """A row of the table of services."""

    def __init__(
        self, stem: str, address: str, prices: str | None, *, schema: bool = True, key: bool = True
    ) -> None:
        self.key_variables = (f"{stem}_API_KEY",) if key else ()
        self.base_url_variable = f"{stem}_BASE_URL"
        self.default_base_url, self.price_list = address, prices
        if not schema:
            self.response_formats = ("json_object", "json_schema", "none")


class KeyedChatService(ChatService):
    """A service that needs `prompt_cache_key` to send calls to the server that holds their text."""

    def takes_cache_key(self, model: Model) -> bool:
        return True


class Mistral(KeyedChatService):
    """Caches in blocks of 64 tokens, so even a short prompt gains from its key."""

    def _cache_rules(self, model: Model) -> CacheRules:
        return CacheRules(fewest_tokens=64)


class OpenRouter(KeyedChatService):
    """Passes OpenAI's markers on too."""

    def _cache_rules(self, model: Model) -> CacheRules:
        return gpt_rules(model) if model.id.startswith("openai/") else super()._cache_rules(model)


class AzureChat(CompatibleChat):
    """Azure OpenAI, where a model's id is the name of its deployment."""

    connection = "openai_connection:AzureConnection"
    key_variables = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")
    base_url_variable = "AZURE_OPENAI_ENDPOINT"
    price_list = "azure"

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        return base.required(variables, self.base_url_variable)

    def _cache_rules(self, model: Model) -> CacheRules:
        """A deployment's name is all that tells its model, and by default it is the model's id."""
        return gpt_rules(model)

    def takes_cache_key(self, model: Model) -> bool:
        return self.cache_rules(model) == OPENAI_BREAKPOINTS

    def _settings(self, model: Model) -> Json:
        return {"max_completion_tokens": model.max_tokens}


def _ending(choice: Json) -> tuple[Ending, list[object]]:
    """How a reply ended, and the categories of any filter that stopped it."""
    # Gemini writes "content_filter: PROHIBITED_CONTENT".
    reason, _, detail = (part.strip() for part in str(choice.get("finish_reason")).partition(":"))
    for name in (reason.upper(), choice.get("native_finish_reason")):
        if name in _GEMINI_FILTERS:
            return "refused", [name]
    categories = filtered_categories(choice.get("content_filter_results"))
    if detail and detail != "OTHER":
        categories.append(detail)
    return _ENDINGS.get(reason.lower(), "complete"), categories


def _text(message: Json) -> str:
    """A message without its thinking, unless a server has filed the whole answer as thinking."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
    thinking = message.get("reasoning_content") or message.get("reasoning")
    return str(thinking if not content.strip() and base.is_json_object(thinking) else content)
