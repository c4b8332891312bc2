"""Chat Completions, from OpenAI or from any server that is compatible with it."""

import re
from dataclasses import replace
from typing import Any

from harness._util.files import sha256
from harness.providers.base import Access, Connection, Ending, Json, Provider, Reply, dig, usage_of
from harness.study.models import Model

_ENDINGS: dict[str, Ending] = {"stop": "complete", "length": "cut_off", "content_filter": "refused"}


class OpenAIProvider(Provider):
    """What OpenAI's two APIs share."""

    key_variables: tuple[str, ...] = ("OPENAI_API_KEY",)
    base_url_variable = "OPENAI_BASE_URL"
    default_base_url = "https://api.openai.com/v1"
    price_list: str | None = "openai"
    batch_limits: tuple[int, int] | None = (50_000, 200_000_000)
    route: str
    message_field: str
    text_part: str

    def prompt_fields(self, model: Model, prefix: str, persona: str) -> Json:
        fields: Json = {}
        content: str | list[Json] = prefix + persona
        if not model.base_url:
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

        return OpenAIConnection(model, access, self.route)


class OpenAIChat(OpenAIProvider):
    route = "/chat/completions"
    message_field = "messages"
    text_part = "text"

    def parameters(self, model: Model, schema: Json) -> Json:
        output = {"name": "answer", "strict": True, "schema": schema}
        return {
            "model": model.id,
            **self._settings(model),
            **model.params,
            "response_format": {"type": "json_schema", "json_schema": output},
        }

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
        ending = _ENDINGS.get(choice["finish_reason"], "malformed")
        if choice["message"].get("refusal"):
            ending = "refused"
        text, tier = choice["message"].get("content"), response.get("service_tier")
        return Reply(ending, text or "", response.get("model"), usage, {"service_tier": tier})


class CompatibleChat(OpenAIChat):
    """Sends only the long-standing fields, since other servers reject or ignore the newer ones."""

    price_list = None
    batch_limits = None

    def _settings(self, model: Model) -> Json:
        return {"max_tokens": model.max_tokens}


def _has_cache_breakpoints(model_id: str) -> bool:
    """From gpt-5.6 on. Earlier models cache a shared prefix without being asked."""
    version = re.match(r"gpt-([0-9])(?:\.([0-9]+))?(?![0-9])", model_id)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
