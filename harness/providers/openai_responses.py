"""OpenAI's Responses API, for the models that Chat Completions does not serve."""

from typing import Any

from harness.providers.base import Ending, Json, Reply, dig, with_nested
from harness.providers.openai_chat import OpenAIProvider
from harness.study.models import Model

_ENDINGS: dict[str, Ending] = {
    "incomplete": "cut_off",
    **dict.fromkeys(("failed", "cancelled", "queued", "in_progress"), "errors"),
}


class OpenAIResponses(OpenAIProvider):
    route = "/responses"
    message_field = "input"
    text_part = "input_text"

    def parameters(self, model: Model, schema: Json) -> Json:
        params = model.params
        if model.response_format == "json_object":
            params = with_nested(params, "text", format={"type": "json_object"})
        elif model.response_format != "none":
            output = {"type": "json_schema", "name": "answer", "strict": True, "schema": schema}
            params = with_nested(params, "text", format=output)
        return {"model": model.id, "max_output_tokens": model.max_tokens, "store": False, **params}

    def read(self, response: Any) -> Reply:
        usage = self._usage(response.get("usage"), "input_tokens", "output_tokens")
        parts = [
            part
            for item in response["output"]
            if item["type"] == "message" and item.get("phase") != "commentary"
            for part in item["content"]
        ]
        ending = _ENDINGS.get(response.get("status"), "complete")
        filtered = dig(response, "incomplete_details", "reason") == "content_filter"
        if filtered or any(part["type"] == "refusal" for part in parts):
            ending = "refused"
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        tier = {"service_tier": response.get("service_tier")}
        return Reply(ending, text, response.get("model"), usage, tier)
