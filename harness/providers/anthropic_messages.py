"""Anthropic's Messages API, from Anthropic and from the clouds that serve Claude."""

import re
from collections.abc import Mapping
from typing import Any

from harness.providers import base
from harness.providers.base import Ending, Json, Reply, SdkProvider, dig, required
from harness.providers.cache_markers import CacheRules, claude_rules, marked_messages
from harness.study.conversation import Conversation
from harness.study.models import Model

_ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "stop_sequence": "cut_off",
    "tool_use": "malformed",
    "schema_enforcement_failed": "malformed",
}
_REGIONAL_FACTOR = 1.1
_BEFORE_REGIONAL_PRICES = re.compile(r"claude-(3|(opus|sonnet)-4(-[01])?(@|$))")


class AnthropicMessages(SdkProvider):
    route = "/v1/messages"
    connection = "anthropic_connection:AnthropicConnection"
    key_variables: tuple[str, ...] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    account_variables: tuple[str, ...] = ("ANTHROPIC_",)
    base_url_variable = "ANTHROPIC_BASE_URL"
    default_base_url = "https://api.anthropic.com"
    price_list = "anthropic"
    batch_limits: tuple[int, int] | None = (100_000, 256_000_000)
    response_formats = ("json_schema", "none")

    def price_factor(
        self, model: Model, variables: Mapping[str, str], tier: Mapping[str, object]
    ) -> float:
        place = tier.get("inference_geo") or model.params.get("inference_geo")
        return _REGIONAL_FACTOR if place == "us" else 1.0

    def parameters(self, model: Model, schema: Json) -> Json:
        params = model.params
        if model.response_format != "none":
            output = {"type": "json_schema", "schema": schema}
            params = base.with_nested(params, "output_config", format=output)
        return {"model": model.id, "max_tokens": model.max_tokens, **params}

    def _cache_rules(self, model: Model) -> CacheRules:
        return claude_rules(model.id)

    def conversation_fields(self, model: Model, conversation: Conversation) -> Json:
        messages = marked_messages(conversation, "text", self.cache_rules(model).marker)
        if conversation.system:
            return {"messages": messages[1:], "system": messages[0]["content"]}
        return {"messages": messages}

    def read(self, response: Any) -> Reply:
        counts = response.get("usage") or {}
        read = counts.get("cache_read_input_tokens") or 0
        written = counts.get("cache_creation_input_tokens") or 0
        # This API leaves cached tokens out of input_tokens.
        fresh = counts.get("input_tokens")
        sent = None if fresh is None else fresh + read + written
        thought = dig(counts, "output_tokens_details", "thinking_tokens")
        usage = base.usage_of(sent, counts.get("output_tokens"), read, written, thought)
        text = "".join(block["text"] for block in response["content"] if block["type"] == "text")
        reason = response.get("stop_reason")
        tier = {name: counts.get(name) for name in ("speed", "inference_geo")}
        reply = Reply(_ENDINGS.get(reason, "complete"), text, response.get("model"), usage, tier)
        if reason == "refusal":
            return base.refusal(reply, [dig(response, "stop_details", "category")])
        return reply


class BedrockClaude(AnthropicMessages):
    """Claude on Amazon Bedrock. Without a key, boto3 finds the user's sign-in."""

    connection = "anthropic_connection:BedrockConnection"
    key_variables, key_is_optional = ("AWS_BEARER_TOKEN_BEDROCK",), True
    account_variables = ("AWS_",)
    base_url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    price_list = "aws"
    batch_limits = None

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        region = required(variables, "AWS_REGION", "AWS_DEFAULT_REGION")
        return f"https://bedrock-runtime.{region}.amazonaws.com"


class VertexClaude(AnthropicMessages):
    """Claude on Google's Vertex AI. Without a token, google-auth finds the user's sign-in."""

    connection = "anthropic_connection:VertexConnection"
    key_variables, key_is_optional = ("CLOUDSDK_AUTH_ACCESS_TOKEN",), True
    account_variables = ("GOOGLE_",)
    base_url_variable = "ANTHROPIC_VERTEX_BASE_URL"
    price_list = "google"
    batch_limits = None

    def price_factor(
        self, model: Model, variables: Mapping[str, str], tier: Mapping[str, object]
    ) -> float:
        if variables.get("CLOUD_ML_REGION") == "global" or _BEFORE_REGIONAL_PRICES.match(model.id):
            return 1.0
        return _REGIONAL_FACTOR

    def default_endpoint(self, variables: Mapping[str, str]) -> str:
        region = required(variables, "CLOUD_ML_REGION")
        hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
        return f"https://{hosts.get(region, f'{region}-aiplatform')}.googleapis.com/v1"
