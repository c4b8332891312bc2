"""A loopback stand-in for OpenAI's chat API. It prints its address, and serves until it is ended.

    python benchmarks/peers/mock.py [LATENCY]

The answers are simulated. Each has 300 words and carries its serial number, so a cache that
merges repetitions shows. `GET /count` gives the calls so far.
"""

import asyncio
import json
import random
import sys
from itertools import count

from aiohttp import web

WORDS = " ".join(["supply chains and energy prices keep inflation high for now"] * 30)
# Curator opens with a request that has no schema, to read these.
LIMITS = {"x-ratelimit-limit-requests": "10000000", "x-ratelimit-limit-tokens": "100000000000"}
USUAL = {"properties": {"forecast": {"type": "array"}, "reasoning": {"type": "string"}}}


def filled(schema: dict, text: str) -> object:
    if "properties" in schema:
        return {name: filled(part, text) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled({"type": "number"}, text) for _ in range(12)]
    return text if schema["type"] == "string" else round(random.gauss(3, 1), 2)


async def serve(latency: float) -> None:
    serials, latest = count(1), 0

    async def chat(request: web.Request) -> web.Response:
        nonlocal latest
        latest = serial = next(serials)
        body = await request.json()
        schema = (body.get("response_format") or {}).get("json_schema", {}).get("schema", USUAL)
        message = {"role": "assistant", "content": json.dumps(filled(schema, f"{serial} {WORDS}"))}
        await asyncio.sleep(latency)
        completion = {
            "id": f"chatcmpl-{serial}",
            "object": "chat.completion",
            "created": 1700000000,
            "model": body["model"],
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": usage(request.content_length or 0, len(message["content"])),
        }
        return web.json_response(completion, headers=LIMITS)

    async def calls(request: web.Request) -> web.Response:
        return web.json_response(latest)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", chat), web.get("/count", calls)])
    await (runner := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
    await asyncio.Event().wait()


def usage(read: int, written: int) -> dict[str, int]:
    """Answers differ in length, as a model's do, so that no tool can price them all at once."""
    prompt, completion = read // 2, written // 4 + random.randint(-100, 100)
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
    }


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]) if sys.argv[1:] else 0))
