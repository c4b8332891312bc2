"""Calls and batches through the anthropic SDK."""

import json
from collections.abc import Sequence
from datetime import datetime

import anthropic
import httpx2

from harness.providers.base import Access, Exchange, Json
from harness.providers.failures import status_of
from harness.providers.sdk import (
    account_variables,
    client_options,
    exchange_errors,
    json_lines,
    read_response,
    sdk_environment,
)
from harness.study.models import Model


class AnthropicConnection:
    def __init__(self, model: Model, access: Access) -> None:
        is_token = access.key_variable == "ANTHROPIC_AUTH_TOKEN"
        variables = account_variables(model, access, "ANTHROPIC_")
        options = client_options(anthropic, model, access)
        if workspace := variables.get("ANTHROPIC_WORKSPACE_ID"):
            options["default_headers"]["anthropic-workspace-id"] = workspace
        options["auth_token" if is_token else "api_key"] = access.key
        with sdk_environment(variables):
            self._client = anthropic.AsyncAnthropic(**options)
        self._url = f"{access.endpoint}/v1/messages"

    async def send(self, body: Json) -> Exchange:
        # The generic request takes any parameter, and gives the response before it is parsed.
        with exchange_errors(anthropic):
            response = await self._client.post(
                self._url,
                content=json.dumps(body).encode(),
                cast_to=httpx2.Response,
                stream=True,
                stream_cls=None,
            )
            return await read_response(response)

    async def submit(self, token: str, requests: Sequence[tuple[str, Json]]) -> str:
        body = {"requests": [{"custom_id": name, "params": params} for name, params in requests]}
        with exchange_errors(anthropic):
            batch = await self._client.post(
                "/v1/messages/batches", body=body, cast_to=anthropic.types.messages.MessageBatch
            )
        return batch.id

    async def find(self, token: str, size: int, since: datetime) -> list[str]:
        # These batches carry no metadata, so time and size are all there is to go by.
        found = []
        with exchange_errors(anthropic):
            async for batch in self._client.messages.batches.list(limit=100):
                if batch.created_at < since:
                    break
                counts = batch.request_counts
                ended = counts.succeeded + counts.errored + counts.canceled + counts.expired
                if counts.processing + ended == size:
                    found.append(batch.id)
        return found

    async def results(self, batch_id: str, ids: Sequence[str]) -> dict[str, Exchange] | None:
        with exchange_errors(anthropic):
            batch = await self._client.messages.batches.retrieve(batch_id)
            if batch.processing_status != "ended":
                return None
            response = await self._client.get(
                f"/v1/messages/batches/{batch_id}/results",
                cast_to=httpx2.Response,
                options={"headers": {"Accept": "application/binary"}},
                stream=True,
                stream_cls=None,
            )
            cancelled = batch.cancel_initiated_at is not None
            return {
                line["custom_id"]: _exchange(line["result"], cancelled)
                async for line in json_lines(response)
            }

    async def close(self) -> None:
        await self._client.close()


def _exchange(result: Json, cancelled: bool) -> Exchange:
    if result["type"] == "succeeded":
        return Exchange(200, result["message"])
    if result["type"] == "errored":
        return Exchange(status_of(result["error"]), result["error"])
    return Exchange(None, result, error=f"{result['type']} in its batch", cancelled=cancelled)
