"""The anthropic SDK's clients: its own, with batches, and those for Bedrock and Vertex."""

import os
from collections.abc import Sequence
from datetime import datetime
from importlib import import_module
from typing import Any

import anthropic

from harness._util.errors import InputError
from harness.providers.base import Access, Exchange, Json, required
from harness.providers.failures import status_of
from harness.providers.sdk import SdkConnection


class AnthropicConnection(SdkConnection):
    sdk = anthropic

    def make_client(self, access: Access, options: Json) -> Any:
        if workspace := os.environ.get("ANTHROPIC_WORKSPACE_ID"):
            options["default_headers"]["anthropic-workspace-id"] = workspace
        is_token = access.key_variable == "ANTHROPIC_AUTH_TOKEN"
        options["auth_token" if is_token else "api_key"] = access.key
        return anthropic.AsyncAnthropic(**options)

    async def submit(self, token: str, requests: Sequence[tuple[str, Json]]) -> str:
        body = {"requests": [{"custom_id": name, "params": params} for name, params in requests]}
        with self.failures():
            batch = await self._client.post("/v1/messages/batches", body=body, cast_to=object)
        return str(batch["id"])

    async def find(self, token: str, size: int, since: datetime) -> list[str]:
        # These batches carry no metadata, so time and size are all there is to go by.
        found = []
        with self.failures():
            async for batch in self._client.messages.batches.list(limit=100):
                if batch.created_at < since:
                    break
                counts = batch.request_counts
                ended = counts.succeeded + counts.errored + counts.canceled + counts.expired
                if counts.processing + ended == size:
                    found.append(batch.id)
        return found

    async def results(self, batch_id: str, ids: Sequence[str]) -> dict[str, Exchange] | None:
        with self.failures():
            batch = await self._client.messages.batches.retrieve(batch_id)
            if batch.processing_status != "ended":
                return None
            route = f"/v1/messages/batches/{batch_id}/results"
            lines = self.download(route, headers={"Accept": "application/binary"})
            cancelled = batch.cancel_initiated_at is not None
            return {line["custom_id"]: _exchange(line["result"], cancelled) async for line in lines}


class BedrockConnection(SdkConnection):
    sdk, routes_by_model = anthropic, True

    def make_client(self, access: Access, options: Json) -> Any:
        options["aws_region"] = required(access.variables, "AWS_REGION", "AWS_DEFAULT_REGION")
        if access.key:
            return anthropic.AsyncAnthropicBedrock(api_key=access.key, **options)
        boto3, errors = _extra("boto3", "bedrock"), import_module("botocore.exceptions")
        try:
            if not (found := boto3.Session().get_credentials()):
                raise errors.NoCredentialsError
            found.get_frozen_credentials()
        except errors.BotoCoreError as error:
            raise InputError(f"Cannot sign in to AWS: {error}.") from None
        # The client signs each call later, when the variables of a .env are out of its sight.
        return anthropic.AsyncAnthropicBedrock(
            aws_access_key=access.variables.get("AWS_ACCESS_KEY_ID"),
            aws_secret_key=access.variables.get("AWS_SECRET_ACCESS_KEY"),
            aws_session_token=access.variables.get("AWS_SESSION_TOKEN"),
            aws_profile=access.variables.get("AWS_PROFILE"),
            **options,
        )


class VertexConnection(SdkConnection):
    sdk, routes_by_model = anthropic, True

    def make_client(self, access: Access, options: Json) -> Any:
        options["region"] = required(access.variables, "CLOUD_ML_REGION")
        options["project_id"] = required(access.variables, "ANTHROPIC_VERTEX_PROJECT_ID")
        if access.key:
            return anthropic.AsyncAnthropicVertex(access_token=access.key, **options)
        auth = _extra("google.auth", "vertex")
        try:
            found, _ = auth.default(["https://www.googleapis.com/auth/cloud-platform"])
            found.refresh(_extra("google.auth.transport.requests", "vertex").Request())
        except auth.exceptions.GoogleAuthError as error:
            raise InputError(f"Cannot sign in to Google Cloud: {error}") from None
        return anthropic.AsyncAnthropicVertex(credentials=found, **options)


def _extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"No key is set for {extra}, and signing in without one needs a further package: "
            f"pip install 'persona-harness[{extra}]'"
        ) from None


def _exchange(result: Json, cancelled: bool) -> Exchange:
    if result["type"] == "succeeded":
        return Exchange(200, result["message"])
    if result["type"] == "errored":
        return Exchange(status_of(result["error"]), result["error"])
    return Exchange(None, result, error=f"{result['type']} in its batch", cancelled=cancelled)
