"""Simulated answers, in each API's envelope and with its report of usage."""

import json
import random
import re

from .account import Usage
from .rules import CLAUDE, TOKEN, Json

FILLER = " ".join(["This simulated explanation only takes up room."] * 8)


def reply(route: str, body: Json, usage: Usage, serial: int) -> Json:
    text = _answer(body, serial)
    output, written = len(TOKEN.findall(text)), usage.written.total()
    sent = usage.plain + usage.read + written
    details = {"cached_tokens": usage.read, "cache_write_tokens": written}
    head = {"id": f"simulated-{serial}", "model": body["model"]}
    if route.endswith("/messages"):
        counts = {
            "input_tokens": usage.plain,
            "cache_read_input_tokens": usage.read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                f"ephemeral_{lifetime.name}_input_tokens": usage.written[lifetime]
                for lifetime in CLAUDE.lifetimes
            },
            "output_tokens": output,
        }
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        return head | message | {"type": "message", "stop_reason": "end_turn", "usage": counts}
    if route.endswith("/responses"):
        counts = {
            "input_tokens": sent,
            "input_tokens_details": details,
            "output_tokens": output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sent + output,
        }
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"type": "message", "role": "assistant", "content": [part]}
        item = {"id": f"msg_{serial}", "status": "completed", **message}
        return head | {
            "object": "response",
            "status": "completed",
            "output": [item],
            "usage": counts,
        }
    counts = {
        "prompt_tokens": sent,
        "prompt_tokens_details": details,
        "completion_tokens": output,
        "total_tokens": sent + output,
    }
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": text},
    }
    return head | {"object": "chat.completion", "created": 0, "choices": [choice], "usage": counts}


def _answer(body: Json, serial: int) -> str:
    form = (
        (body.get("output_config") or body.get("text") or {}).get("format")
        or body.get("output_format")
        or (body.get("response_format") or {}).get("json_schema")
        or {}
    )
    prompt = json.dumps([body.get(name) for name in ("system", "messages", "input")])
    explanation = f"{serial}. {FILLER}"
    if "schema" not in form:
        # Tools that send no schema ask for the answer on one line, and then for a comment.
        return f"2\n{explanation}"
    rng = random.Random(serial)

    def filled(name: str, schema: Json) -> object:
        if "enum" in schema:
            return rng.choice(schema["enum"])
        if "anyOf" in schema:
            return filled(name, schema["anyOf"][0])
        if "properties" in schema:
            parts = {key: filled(key, part) for key, part in schema["properties"].items()}
            # A schema cannot say that shares add up to one, or that quantiles rise.
            if _shown_as(prompt, next(iter(parts), ""), "probability"):
                return dict.fromkeys(parts, 1 / len(parts))
            if all(isinstance(value, float) for value in parts.values()):
                return dict(zip(parts, sorted(parts.values()), strict=True))
            return parts
        if schema["type"] == "array":
            return [filled(name, schema["items"]) for _ in range(schema.get("minItems", 1))]
        if schema["type"] == "string":
            return "2021-06" if _shown_as(prompt, name, "YYYY-MM") else explanation
        if schema["type"] == "boolean":
            return rng.random() < 0.5
        return rng.randint(1, 5) if schema["type"] == "integer" else round(rng.uniform(1, 5), 1)

    return json.dumps(filled("", form["schema"]))


def _shown_as(prompt: str, field: str, example: str) -> bool:
    return bool(re.search(rf'{re.escape(json.dumps(field)[1:-1])}\\": (\\")?{example}', prompt))
