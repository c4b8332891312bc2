"""What the providers' docs say they reject. The lists of fields are the SDKs' request types'."""

import re

_BOTH_OPENAI = """model metadata moderation parallel_tool_calls prompt_cache_key
    prompt_cache_options prompt_cache_retention safety_identifier service_tier store stream
    stream_options temperature tool_choice tools top_logprobs top_p user"""
_FIELDS = {
    "messages": """model max_tokens messages cache_control container diagnostics inference_geo
        metadata output_config service_tier speed stop_sequences stream system thinking tool_choice
        tools temperature top_p top_k""",
    "chat": f"""{_BOTH_OPENAI} messages audio frequency_penalty logit_bias logprobs
        max_completion_tokens max_tokens modalities n prediction presence_penalty reasoning_effort
        response_format seed stop verbosity web_search_options""",
    "responses": f"""{_BOTH_OPENAI} background conversation include input instructions
        max_output_tokens max_tool_calls previous_response_id prompt reasoning text truncation""",
}
_FIELDS = {api: set(names.split()) for api, names in _FIELDS.items()}
_UNSUPPORTED_KEYWORDS = {
    "claude": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "maxItems", "oneOf"},
    "openai": {"allOf", "oneOf", "not", "if", "then", "else", "dependentRequired"},
}
_CLAUDE_THAT_SAMPLES = re.compile(r"claude-(3|(opus|sonnet|haiku)-4-[0-6])")
_OPENAI_THAT_REASONS = re.compile(r"gpt-[5-9]|o[1-9]")
_TOO_LARGE_FOR_CLAUDE = (
    "The compiled grammar is too large, which would cause performance issues. Simplify your tool "
    "schemas or reduce the number of strict tools."
)


def rejection(call):
    """The status and message with which the real service would turn `call` away, or None."""
    headers = call.headers
    if not (call.batched or any(map(headers.get, ("authorization", "x-api-key", "api-key")))):
        return 401, "No key was given"
    if "/deployments/" in call.url and "api-version=" not in call.url:
        return 404, "Resource not found"
    if call.url == "/v1/messages" and "anthropic-version" not in headers:
        return 400, "The header anthropic-version is required"
    fault = next(_faults(call), None)
    return fault and (400, fault)


def _faults(call):
    body, is_claude = call.body, call.api == "messages"
    fields = set(body)
    if call.url.endswith(("/invoke", ":rawPredict")):
        if "anthropic_version" not in fields:
            yield "anthropic_version: Field required"
        fields.remove("anthropic_version")
    for name in fields - _FIELDS[call.api]:
        yield f"Unknown parameter: '{name}'"
    if is_claude and "max_tokens" not in body:
        yield "max_tokens: Field required"

    effort = body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")
    reasons = not is_claude and _OPENAI_THAT_REASONS.match(body["model"])
    if reasons and "max_tokens" in body:
        yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead"
    is_current = "claude" in body["model"] and not _CLAUDE_THAT_SAMPLES.search(body["model"])
    if (is_claude and is_current) or (reasons and effort != "none"):
        for name in fields & {"temperature", "top_p", "top_k"}:
            yield f"Unsupported parameter: '{name}' is not supported with this model"

    roles = [turn["role"] for turn in body.get("messages") or body["input"]]
    allowed = {"user", "assistant"} | (set() if is_claude else {"system", "developer"})
    if roles[-1] != "user" or set(roles) - allowed:
        yield f"Unexpected roles: {roles}"
    if is_claude and not all(part["text"].strip() for part in call.parts):
        yield "Text content blocks must contain non-whitespace text"
    if body.get("response_format") == {"type": "json_object"}:
        if "json" not in str(call.messages).lower():
            yield "'messages' must contain the word 'json'"
    elif call.sent_schema:
        if body["model"].startswith("deepseek-"):
            yield "This response_format type is unavailable now"
        yield from _schema_faults(call.sent_schema, "claude" if is_claude else "openai")
        yield from _size_faults(call)


def _size_faults(call):
    """As reported. Where nobody knows the limit, this is the lowest that fits the reports."""
    model, nodes = call.body["model"], list(_nodes(call.sent_schema))
    fields = sum(len(node.get("properties", ())) for node in nodes)
    choices = [choice for node in nodes for choice in node.get("enum", ())]
    if "claude" in model:
        if fields > 68:
            yield _TOO_LARGE_FOR_CLAUDE
        return
    if "gemini" in model:
        if fields > 100:
            yield "The specified schema produces a constraint that has too many states for serving."
        return
    most_fields, most_choices = (100, 500) if call.url.startswith("/openai/") else (5000, 1000)
    if fields > most_fields:
        yield f"Invalid schema: {fields} parameters exceeds limit of {most_fields}."
    if len(choices) > most_choices:
        yield f"Invalid schema: expected at most {most_choices} enum values in total."
    for mark in re.findall(r'["\\\n\t]', "".join(choices)):
        yield f"Invalid schema: {mark} is not allowed in string literals for structured outputs."


def _nodes(schema):
    yield schema
    for inner in _children(schema):
        yield from _nodes(inner)


def _children(schema):
    inner = [*schema.get("properties", {}).values(), schema.get("items"), *schema.get("anyOf", ())]
    return filter(None, inner)


def _schema_faults(schema, maker):
    for keyword in _UNSUPPORTED_KEYWORDS[maker].intersection(schema):
        yield f"Invalid schema: '{keyword}' is not supported"
    if maker == "claude" and schema.get("minItems", 0) > 1:
        yield "Invalid schema: 'minItems' above 1 is not supported"
    properties = schema.get("properties", {})
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            yield "Invalid schema: 'additionalProperties' must be false"
        if maker == "openai" and set(schema.get("required", ())) != set(properties):
            yield "Invalid schema: 'required' must list every property"
    for inner in _children(schema):
        yield from _schema_faults(inner, maker)
