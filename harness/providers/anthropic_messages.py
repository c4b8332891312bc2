"""Anthropic's Messages API."""

from typing import Any

from harness.providers.base import (
    Access,
    Connection,
    Ending,
    Json,
    Provider,
    Reply,
    dig,
    refusal,
    usage_of,
    with_nested,
)
from harness.study.models import Model

_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "stop_sequence": "cut_off",
    "tool_use": "malformed",
    "schema_enforcement_failed": "malformed",
}


class AnthropicMessages(Provider):
    key_variables: tuple[str, ...] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    base_url_variable = "ANTHROPIC_BASE_URL"
    default_base_url = "https://api.anthropic.com"
    price_list = "anthropic"
    batch_limits: tuple[int, int] | None = (100_000, 256_000_000)
    response_formats = ("json_schema", "none")

    def parameters(self, model: Model, schema: Json) -> Json:
        params = model.params
        if model.response_format != "none":
            output = {"type": "json_schema", "schema": schema}
            params = with_nested(params, "output_config", format=output)
        return {"model": model.id, "max_tokens": model.max_tokens, **params}

    def prompt_fields(self, model: Model, prefix: str, persona: str) -> Json:
        shared = {"type": "text", "text": prefix, "cache_control": {"type": "ephemeral"}}
        content = [shared, {"type": "text", "text": persona}]
        return {"messages": [{"role": "user", "content": content}]}

    def read(self, response: Any) -> Reply:
        counts = response.get("usage") or {}
        read = counts.get("cache_read_input_tokens") or 0
        written = counts.get("cache_creation_input_tokens") or 0
        # This API leaves cached tokens out of input_tokens.
        fresh = counts.get("input_tokens")
        usage = usage_of(
            None if fresh is None else fresh + read + written,
            counts.get("output_tokens"),
            read,
            written,
            dig(counts, "output_tokens_details", "thinking_tokens"),
        )
        text = "".join(block["text"] for block in response["content"] if block["type"] == "text")
        reason = response.get("stop_reason")
        tier = {"speed": counts.get("speed")}
        reply = Reply(_ENDINGS.get(reason, "complete"), text, response.get("model"), usage, tier)
        if reason == "refusal":
            return refusal(reply, [dig(response, "stop_details", "category")])
        return reply

    def connect(self, model: Model, access: Access) -> Connection:
        from harness.providers.anthropic_connection import AnthropicConnection

        return AnthropicConnection(model, access)
