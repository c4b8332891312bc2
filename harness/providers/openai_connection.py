"""The openai SDK's clients: its own, with batches, and the one for Azure."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import openai

from harness.providers.base import Access, Exchange, Json, dig
from harness.providers.sdk import SdkConnection

_TOKEN_FIELD = "persona_harness_batch"


class OpenAIConnection(SdkConnection):
    sdk = openai
    # Without this, a generic request may be signed with OPENAI_ADMIN_KEY.
    request_options = {"security": {"bearer_auth": True}}

    def make_client(self, access: Access, options: Json) -> Any:
        return openai.AsyncOpenAI(api_key=access.key, **options)

    async def submit(self, token: str, requests: Sequence[tuple[str, Json]]) -> str:
        url = f"/v1{self._route}"
        lines = ({"custom_id": n, "method": "POST", "url": url, "body": b} for n, b in requests)
        upload = f"{token}.jsonl", "".join(json.dumps(line) + "\n" for line in lines).encode()
        with self.failures():
            file = await self._client.files.create(file=upload, purpose="batch")
            batch = await self._client.batches.create(
                input_file_id=file.id,
                endpoint=url,
                completion_window="24h",
                metadata={_TOKEN_FIELD: token},
            )
        return str(batch.id)

    async def find(self, token: str, size: int, since: datetime) -> list[str]:
        with self.failures():
            async for batch in self._client.batches.list(limit=100):
                if dig(batch.metadata, _TOKEN_FIELD) == token:
                    return [batch.id]
                if batch.created_at < since.timestamp():
                    break
        return []

    async def results(self, batch_id: str, ids: Sequence[str]) -> dict[str, Exchange] | None:
        with self.failures():
            batch = await self._client.batches.retrieve(batch_id)
            if batch.status not in ("completed", "failed", "expired", "cancelled"):
                return None
            results = {}
            for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
                async for line in self.download(f"/files/{file_id}/content"):
                    results[line["custom_id"]] = _exchange(line, batch)
        served = batch.request_counts.completed if batch.request_counts else 0
        if batch.status == "completed" or served > sum(r.status == 200 for r in results.values()):
            return results
        # All that was served is here, so the rest never ran and cost nothing.
        unserved = _exchange({}, batch)
        if batch.status == "failed" and batch.errors and batch.errors.data:
            unserved = Exchange(400, {"error": batch.errors.data[0].model_dump()})
        return dict.fromkeys(ids, unserved) | results


class AzureConnection(SdkConnection):
    sdk, routes_by_model = openai, True

    def make_client(self, access: Access, options: Json) -> Any:
        options["base_url"] = (
            access.endpoint.removesuffix("/v1").removesuffix("/openai") + "/openai"
        )
        if version := access.variables.get("OPENAI_API_VERSION"):
            is_token = access.key_variable == "AZURE_OPENAI_AD_TOKEN"
            options["azure_ad_token" if is_token else "api_key"] = access.key
            return openai.AsyncAzureOpenAI(api_version=version, **options)
        # The current route has no versions, and Microsoft serves it to the plain client.
        options["base_url"] += "/v1"
        return openai.AsyncOpenAI(api_key=access.key, **options)


def _exchange(line: Json, batch: openai.types.Batch) -> Exchange:
    if response := line.get("response"):
        return Exchange(response["status_code"], response["body"])
    cause = dig(line, "error", "code") or f"not served in its batch, which is {batch.status}"
    cancelled = batch.status == "cancelled"
    return Exchange(None, {"error": line.get("error")}, error=cause, cancelled=cancelled)
