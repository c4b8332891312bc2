"""A loopback server that speaks both providers' APIs. Its answers are simulated."""

import asyncio
import json
import random
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.strictness import rejection


def _parts(content):
    return [{"text": content}] if isinstance(content, str) else content


def _schema_of(example):
    if isinstance(example, dict):
        return {"type": "object", "properties": {k: _schema_of(v) for k, v in example.items()}}
    return {"type": "string" if isinstance(example, str) else "number"}


@dataclass
class Call:
    serial: int
    api: str
    body: dict
    headers: dict = field(default_factory=dict)
    batched: bool = False
    at: float = field(default_factory=time.monotonic)
    url: str = ""

    @property
    def messages(self):
        """Every (role, text), with the system text first wherever its API puts it."""
        system = self.body.get("system") or self.body.get("instructions")
        turns = [{"role": "system", "content": system}] if system else []
        turns += self.body.get("messages") or self.body["input"]
        return [(t["role"], "".join(p["text"] for p in _parts(t["content"]))) for t in turns]

    @property
    def prompt(self):
        """The last message."""
        return "".join(part["text"] for part in self.parts)

    @property
    def parts(self):
        return _parts((self.body.get("messages") or self.body["input"])[-1]["content"])

    @property
    def sent_schema(self):
        where = {"chat": "response_format", "messages": "output_config", "responses": "text"}
        options = self.body.get(where[self.api], {})
        return options.get("json_schema" if self.api == "chat" else "format", {}).get("schema")

    @property
    def schema(self):
        """The request's schema or, if it has none, that of the example in its prompt."""
        if self.sent_schema:
            return self.sent_schema
        example = re.findall(r'^\{".*\}$', self.prompt, re.MULTILINE)[-1]
        return _schema_of(json.loads(re.sub(r": number\b", ": 0", example)))

    def answer(self, value=None, reasoning=None):
        """A valid answer. `value` is a number, a function of the period's index, or a date."""
        fields = self.schema["properties"]
        text_field = "explanation" if "explanation" in fields else "reasoning"
        noise = random.Random(self.serial)
        pick = value if callable(value) else lambda _: value
        if value is None:
            pick = lambda _: round(noise.gauss(3, 1), 2)  # noqa: E731

        def fill(kind, index=0):
            parts = list(kind.get("properties", ()))
            if "enum" in kind:
                return value if value in kind["enum"] else noise.choice(kind["enum"])
            if kind["type"] == "string":
                return value if isinstance(value, str) else "2021-03"
            if kind["type"] == "boolean":
                return value if isinstance(value, bool) else noise.random() < 0.5
            if kind["type"] == "array":
                return [pick(index) for index in range(12)]
            if parts and parts[0].startswith("below_"):
                likely = noise.choice(parts)
                return {part: 0.5 / len(parts) + 0.5 * (part == likely) for part in parts}
            if parts and re.fullmatch(r"p[0-9.]+", parts[0]):
                centre = pick(index)
                return {part: centre + float(part[1:]) / 50 - 1 for part in parts}
            found = {part: fill(kind["properties"][part], i) for i, part in enumerate(parts)}
            return found or pick(index)

        answers = {name: fill(kind) for name, kind in fields.items() if name != text_field}
        if text_field not in fields:
            return answers
        return {text_field: reasoning or f"Simulated answer {self.serial}.", **answers}


@dataclass
class Say:
    """A 200 response with this text."""

    text: str
    ending: str = "complete"
    served: str | None = None
    tokens: tuple[int, int] | None = None
    """Read and written. By default 2,000, or more for a long prompt, and 500."""
    cached: int = 0
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    """These replace the body's own."""


@dataclass
class Http:
    """Any status and body."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


DROP = "drop the connection"
EXPIRE = "let it expire in its batch"


def error(status, message="Simulated failure", headers=None, **fields):
    kind = {400: "invalid_request_error", 429: "rate_limit_error"}.get(status, "api_error")
    body = {"type": "error", "error": {"type": kind, "message": message, **fields}}
    return Http(status, body, headers or {})


def too_many_schemas(call):
    """Anthropic's limit on new schemas, from Anthropic or as OpenRouter relays it."""
    message = "Grammar compilation rate limit exceeded. You can try again later."
    if call.api == "messages":
        details = {"error_code": "schema_compilation_rate_limit_exceeded"}
        return error(429, message, details=details)
    metadata = {"raw": json.dumps(error(400, message).body), "provider_name": "Anthropic"}
    relayed = {"code": 400, "message": "Provider returned error", "metadata": metadata}
    return Http(400, {"error": relayed})


def declined(category):
    """Anthropic's refusal under a category of its policy."""
    details = {"type": "refusal", "category": category, "explanation": None}
    return Say("", "refused", fields={"stop_details": details})


def envelope(call, say):
    model = say.served or call.body["model"]
    sent, written = say.tokens or (2000 if len(call.prompt) < 4500 else len(call.prompt), 500)
    if call.api == "messages":
        reason = {"complete": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}
        return {
            "id": f"msg_{call.serial}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": say.text}],
            "stop_reason": reason[say.ending],
            "usage": {
                "input_tokens": sent - say.cached,
                "cache_read_input_tokens": say.cached,
                "output_tokens": written,
            },
        }
    if call.api == "chat":
        reason = {"complete": "stop", "cut_off": "length", "refused": "content_filter"}
        message = {"role": "assistant", "content": say.text}
        return {
            "id": f"chatcmpl-{call.serial}",
            "object": "chat.completion",
            "created": 1700000000,
            "model": model,
            "choices": [{"index": 0, "finish_reason": reason[say.ending], "message": message}],
            "usage": {
                "prompt_tokens": sent,
                "completion_tokens": written,
                "total_tokens": sent + written,
                "prompt_tokens_details": {"cached_tokens": say.cached},
            },
        }
    reason = {"cut_off": "max_output_tokens", "refused": "content_filter"}.get(say.ending)
    content = [{"type": "output_text", "text": say.text, "annotations": []}]
    return {
        "id": f"resp_{call.serial}",
        "object": "response",
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [{"type": "message", "role": "assistant", "content": content}],
        "usage": {
            "input_tokens": sent,
            "output_tokens": written,
            "input_tokens_details": {"cached_tokens": say.cached},
        },
    }


class Server:
    """`respond(call)` gives an answer's dict, `Say`, `Http`, `DROP`, or None for noise.

    Unless `strict` is off, it first rejects what the providers' docs say they reject. With
    `refuse_reasoning`, Claude declines a request for an answer field named `reasoning`.
    """

    def __init__(
        self, respond=None, latency=0.0, keep_calls=True, strict=True, refuse_reasoning=False
    ):
        self.strict, self.refuse_reasoning = strict, refuse_reasoning
        self.respond = respond or (lambda call: None)
        self.latency = latency
        self.calls = []
        self.count = self.in_flight = self.peak = 0
        self.batches, self.files = {}, {}
        self.hold_batches = False
        self.on_submit = lambda batch: None
        """May return `DROP`, `Http` to refuse the batch, or an error code to fail it later."""
        self.on_download = lambda text: text
        """May change a batch's results on their way out."""
        self.most_schemas = None
        """Anthropic compiles some 20 new schemas a minute. Here, the minute never ends."""
        self.schemas = set()
        self._keep_calls = keep_calls

    def __enter__(self):
        app = web.Application(client_max_size=300_000_000)
        app.add_routes(
            [
                web.post("/v1/{api:messages|responses}", self._live),
                web.post("/v1/{api:chat}/completions", self._live),
                web.post("/openai/{azure:v1|deployments/[^/]+}/{api:chat}/completions", self._live),
                web.post("/model/{model}/invoke", self._live),
                web.post("/v1/projects/{place:.+}/models/{model}:rawPredict", self._live),
                web.post("/v1/files", self._upload),
                web.get("/v1/files/{id}/content", self._content),
                web.get("/v1/messages/batches/{id}/results", self._content),
                *(web.post(path, self._submit) for path in ("/v1/batches", "/v1/messages/batches")),
                *(web.get(path, self._list) for path in ("/v1/batches", "/v1/messages/batches")),
                web.get("/v1/batches/{id}", self._retrieve),
                web.get("/v1/messages/batches/{id}", self._retrieve),
            ]
        )
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(
            web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        )
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def env(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": "sk-test-openai-0123456789",
            "ANTHROPIC_API_KEY": "sk-test-anthropic-0123456789",
        }

    def _serve(self, api, body, headers, batched=False, url=""):
        self.count += 1
        call = Call(self.count, api, body, headers, batched, url=url)
        if self._keep_calls:
            self.calls.append(call)
        if self.strict and (rejected := rejection(call)):
            return error(*rejected)
        if self.most_schemas and "claude" in body["model"] and call.sent_schema:
            if len(known := self.schemas | {json.dumps(call.sent_schema)}) > self.most_schemas:
                return too_many_schemas(call)
            self.schemas = known
        if self.refuse_reasoning and api == "messages" and "reasoning" in call.schema["properties"]:
            reply = declined("reasoning_extraction")
        else:
            reply = self.respond(call) or call.answer()
        if isinstance(reply, dict):
            reply = Say(json.dumps(reply))
        if isinstance(reply, Say):
            return Http(200, envelope(call, reply) | reply.fields, reply.headers)
        return reply

    async def _live(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        body, route = await request.json(), request.match_info
        if "model" in route:
            body["model"] = route["model"]
        reply = self._serve(route.get("api", "messages"), body, headers, url=request.path_qs)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await asyncio.sleep(self.latency if reply is DROP or reply.status == 200 else 0)
        finally:
            self.in_flight -= 1
        return self._response(request, reply)

    def _response(self, request, reply):
        if reply is DROP:
            request.transport.abort()
            return web.Response()
        text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        headers = {"content-type": "application/json"} | reply.headers
        return web.Response(body=text.encode(), status=reply.status, headers=headers)

    async def _upload(self, request):
        name = f"file-{len(self.files)}"
        self.files[name] = [json.loads(line) for line in (await request.post())["file"].file]
        return web.json_response({"id": name, "object": "file", "purpose": "batch"})

    async def _content(self, request):
        lines = self.files[request.match_info["id"]]
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        return web.Response(text=self.on_download(text))

    async def _submit(self, request):
        body = await request.json()
        claude = "requests" in body
        requests = body["requests"] if claude else self.files[body["input_file_id"]]
        batch = {
            "id": f"batch_{len(self.batches)}",
            "claude": claude,
            "requests": requests,
            "metadata": body.get("metadata"),
            "created": time.time(),
        }
        fault = self.on_submit(batch)
        if isinstance(fault, Http):
            return self._response(request, fault)
        self.batches[batch["id"]] = batch
        if fault and fault is not DROP:
            batch["failed"] = fault
        else:
            self._process(batch)
        return self._response(request, DROP if fault is DROP else Http(200, self._view(batch)))

    def _process(self, batch):
        results, errors = [], []
        for item in batch["requests"]:
            api = "responses" if item.get("url") == "/v1/responses" else "chat"
            body = item["params" if batch["claude"] else "body"]
            reply = self._serve("messages" if batch["claude"] else api, body, {}, batched=True)
            line = {"custom_id": item["custom_id"]}
            succeeded = reply is not EXPIRE and reply.status == 200
            if not batch["claude"]:
                response = reply is not EXPIRE and {"status_code": reply.status, "body": reply.body}
                line |= {"response": response or None}
                line |= {"error": None if response else {"code": "batch_expired", "message": ""}}
            elif reply is EXPIRE:
                line["result"] = {"type": "expired"}
            elif succeeded:
                line["result"] = {"type": "succeeded", "message": reply.body}
            else:
                line["result"] = {"type": "errored", "error": reply.body}
            (results if succeeded or batch["claude"] else errors).append(line)
        random.Random(0).shuffle(results)
        self.files |= {batch["id"]: results, batch["id"] + "-errors": errors}

    def _view(self, batch):
        name, running = batch["id"], self.hold_batches
        if batch["claude"]:
            counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
            counts["processing" if running else "succeeded"] = len(batch["requests"])
            return {
                "id": name,
                "type": "message_batch",
                "processing_status": "in_progress" if running else "ended",
                "request_counts": counts,
                "cancel_initiated_at": "2021-01-01T00:00:00Z" if batch.get("cancelled") else None,
                "created_at": datetime.fromtimestamp(batch["created"], UTC).isoformat(),
                "results_url": None
                if running
                else f"{self.url}/v1/messages/batches/{name}/results",
            }
        view = {"id": name, "created_at": int(batch["created"]), "metadata": batch["metadata"]}
        if running:
            return view | {"status": "in_progress"}
        if code := batch.get("failed"):
            return view | {
                "status": "failed",
                "errors": {"data": [{"code": code, "message": code}]},
            }
        if batch.get("cancelled"):
            counts = {"completed": len(self.files[name]), "failed": 0, "total": 0}
            return view | {"status": "cancelled", "output_file_id": name, "request_counts": counts}
        errors = name + "-errors" if self.files[name + "-errors"] else None
        return view | {"status": "completed", "output_file_id": name, "error_file_id": errors}

    async def _retrieve(self, request):
        return web.json_response(self._view(self.batches[request.match_info["id"]]))

    async def _list(self, request):
        """Newest first, two to a page, so that clients have to turn pages."""
        claude = "messages" in request.path
        names = [name for name, b in reversed(self.batches.items()) if b["claude"] == claude]
        if after := request.query.get("after_id") or request.query.get("after"):
            names = names[names.index(after) + 1 :]
        page = [self._view(self.batches[name]) for name in names[:2]]
        last = page[-1]["id"] if page else None
        return web.json_response({"data": page, "has_more": len(names) > 2, "last_id": last})
