"""Calls and batches through the openai SDK."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import httpx2
import openai

from harness.providers.base import Access, Exchange, Json, dig
from harness.providers.sdk import (
    account_variables,
    client_options,
    exchange_errors,
    json_lines,
    read_response,
    sdk_environment,
)
from harness.study.models import Model

_TOKEN_FIELD = "persona_harness_batch"
# Without this, a generic request may be signed with OPENAI_ADMIN_KEY.
_OPTIONS: openai.RequestOptions = {"security": {"bearer_auth": True}}


class OpenAIConnection:
    def __init__(self, model: Model, access: Access, route: str, url_variable: str) -> None:
        self._route, self._url = route, access.endpoint + route
        is_openai = url_variable == "OPENAI_BASE_URL"
        with sdk_environment(account_variables(model, access, "OPENAI_") if is_openai else {}):
            options = client_options(openai, model, access)
            self._client = openai.AsyncOpenAI(api_key=access.key, **options)

    async def send(self, body: Json) -> Exchange:
        with exchange_errors(openai):
            response = await self._client.post(
                self._url,
                content=json.dumps(body).encode(),
                cast_to=httpx2.Response,
                options=_OPTIONS,
                stream=True,
                stream_cls=None,
            )
            return await read_response(response)

    async def submit(self, token: str, requests: Sequence[tuple[str, Json]]) -> str:
        url: Literal["/v1/responses", "/v1/chat/completions"] = (
            "/v1/responses" if self._route == "/responses" else "/v1/chat/completions"
        )
        content = b"".join(
            json.dumps({"custom_id": name, "method": "POST", "url": url, "body": body}).encode()
            + b"\n"
            for name, body in requests
        )
        with exchange_errors(openai):
            file = await self._client.files.create(
                file=(f"{token}.jsonl", content), purpose="batch"
            )
            batch = await self._client.batches.create(
                input_file_id=file.id,
                endpoint=url,
                completion_window="24h",
                metadata={_TOKEN_FIELD: token},
            )
        return batch.id

    async def find(self, token: str, size: int, since: datetime) -> list[str]:
        with exchange_errors(openai):
            async for batch in self._client.batches.list(limit=100):
                if dig(batch.metadata, _TOKEN_FIELD) == token:
                    return [batch.id]
                if batch.created_at < since.timestamp():
                    break
        return []

    async def results(self, batch_id: str, ids: Sequence[str]) -> dict[str, Exchange] | None:
        with exchange_errors(openai):
            batch = await self._client.batches.retrieve(batch_id)
            if batch.status not in ("completed", "failed", "expired", "cancelled"):
                return None
            results = {}
            for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
                response = await self._client.get(
                    f"/files/{file_id}/content",
                    cast_to=httpx2.Response,
                    options=_OPTIONS,
                    stream=True,
                    stream_cls=None,
                )
                async for line in json_lines(response):
                    results[line["custom_id"]] = _exchange(line, batch)
        served = batch.request_counts.completed if batch.request_counts else 0
        if batch.status == "completed" or served > sum(r.status == 200 for r in results.values()):
            return results
        # All that was served is here, so the rest never ran and cost nothing.
        unserved = _exchange({}, batch)
        if batch.status == "failed" and batch.errors and batch.errors.data:
            unserved = Exchange(400, {"error": batch.errors.data[0].model_dump()})
        return dict.fromkeys(ids, unserved) | results

    async def close(self) -> None:
        await self._client.close()


def _exchange(line: Json, batch: openai.types.Batch) -> Exchange:
    if response := line.get("response"):
        return Exchange(response["status_code"], response["body"])
    cause = dig(line, "error", "code") or f"not served in its batch, which is {batch.status}"
    cancelled = batch.status == "cancelled"
    return Exchange(None, {"error": line.get("error")}, error=cause, cancelled=cancelled)
