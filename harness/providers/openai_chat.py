"""Chat Completions, from OpenAI or from any server that is compatible with it."""

import re
from dataclasses import replace
from typing import Any

from harness._util.files import sha256
from harness.providers.base import (
    Access,
    Connection,
    Ending,
    Json,
    Provider,
    Reply,
    dig,
    is_json_object,
    refusal,
    usage_of,
)
from harness.providers.failures import filtered_categories
from harness.study.models import Model, ResponseFormat

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut_off"),
    **dict.fromkeys(("error", "abort", "insufficient_system_resource"), "errors"),
    **dict.fromkeys(("tool_calls", "function_call"), "malformed"),
    "content_filter": "refused",
}


class OpenAIProvider(Provider):
    """What OpenAI's two APIs share."""

    key_variables: tuple[str, ...] = ("OPENAI_API_KEY",)
    base_url_variable = "OPENAI_BASE_URL"
    default_base_url = "https://api.openai.com/v1"
    price_list: str | None = "openai"
    batch_limits: tuple[int, int] | None = (50_000, 200_000_000)
    response_formats: tuple[ResponseFormat, ...] = ("json_schema", "json_object", "none")
    route: str
    message_field: str
    text_part: str
    _marks_the_cache = True

    def prompt_fields(self, model: Model, prefix: str, persona: str) -> Json:
        fields: Json = {}
        content: str | list[Json] = prefix + persona
        if self._marks_the_cache and not model.base_url:
            fields["prompt_cache_key"] = sha256(prefix)[:32]
            if _has_cache_breakpoints(model.id):
                # The implicit breakpoint would pay to cache each persona's whole prompt.
                fields["prompt_cache_options"] = {"mode": "explicit"}
                mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
                content = [
                    {"type": self.text_part, "text": prefix, **mark},
                    {"type": self.text_part, "text": persona},
                ]
        return {self.message_field: [{"role": "user", "content": content}], **fields}

    def connect(self, model: Model, access: Access) -> Connection:
        from harness.providers.openai_connection import OpenAIConnection

        return OpenAIConnection(model, access, self.route, self.base_url_variable)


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
        usage = usage_of(
            dig(counts, "prompt_tokens"),
            dig(counts, "completion_tokens"),
            dig(counts, "prompt_tokens_details", "cached_tokens"),
            dig(counts, "prompt_tokens_details", "cache_write_tokens"),
            dig(counts, "completion_tokens_details", "reasoning_tokens"),
        )
        if usage and isinstance(total := dig(counts, "total_tokens"), int) and total < 10**9:
            # Google's and xAI's servers bill reasoning, but count it in the total alone.
            usage = replace(usage, output=max(usage.output, total - usage.input))
        choice = response["choices"][0]
        message, tier = choice["message"], {"service_tier": response.get("service_tier")}
        ending = _ENDINGS.get(str(choice.get("finish_reason")).lower(), "complete")
        reply = Reply(ending, _text(message), response.get("model"), usage, tier)
        if choice.get("error"):
            return replace(reply, ending="errors")
        if ending == "refused" or message.get("refusal"):
            return refusal(reply, filtered_categories(choice.get("content_filter_results")))
        return reply


class CompatibleChat(OpenAIChat):
    """Sends only the long-standing fields, since other servers reject or ignore the newer ones."""

    price_list: str | None = None
    batch_limits = None
    _marks_the_cache = False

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


def _text(message: Json) -> str:
    """A message without its thinking, unless a server has filed the whole answer as thinking."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
    thinking = message.get("reasoning_content") or message.get("reasoning")
    return str(thinking if not content.strip() and is_json_object(thinking) else content)


def _has_cache_breakpoints(model_id: str) -> bool:
    """From gpt-5.6 on. Earlier models cache a shared prefix without being asked."""
    version = re.match(r"gpt-([0-9])(?:\.([0-9]+))?(?![0-9])", model_id)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
