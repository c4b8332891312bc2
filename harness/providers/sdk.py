"""What the two official SDKs have in common: their raw requests and their errors."""

import json
import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import aiohttp
import httpx2

from harness.providers.base import Access, Exchange, ExchangeError, Json, response_timeout
from harness.study.models import Model

MAX_RESPONSE_BYTES = 5_000_000

_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
)


@contextmanager
def sdk_environment(variables: Mapping[str, str]) -> Iterator[None]:
    """While a client is made, the SDKs see `variables` and none of their own besides.

    They read accounts and headers from the environment, and no argument turns that off.
    """
    theirs = ("ANTHROPIC_", "OPENAI_", "AZURE_OPENAI_")
    names = [name for name in os.environ if name.startswith(theirs) or name in variables]
    before = {name: os.environ.pop(name) for name in names}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def account_variables(model: Model, access: Access, prefix: str) -> dict[str, str]:
    """The user's settings for one maker's API, which are no business of another server."""
    variables = {} if model.base_url else access.variables
    return {name: value for name, value in variables.items() if name.startswith(prefix)}


def client_options(sdk: ModuleType, model: Model, access: Access) -> Json:
    """What every client of either SDK is made with."""
    return {
        "base_url": access.endpoint,
        "default_headers": dict(access.headers),
        "timeout": sdk.Timeout(response_timeout(model), connect=10),
        "max_retries": 0,
        # A redirect would take the call to a host that the log does not name.
        "http_client": sdk.DefaultAioHttpClient(follow_redirects=False),
    }


class CloudConnection:
    """Calls through a client that finds a cloud's route from the model in the body."""

    def __init__(self, sdk: ModuleType, client: Any, route: str) -> None:
        self._sdk, self._client, self._route = sdk, client, route

    async def send(self, body: Json) -> Exchange:
        with exchange_errors(self._sdk):
            response = await self._client.post(
                self._route, body=body, cast_to=httpx2.Response, stream=True, stream_cls=None
            )
            return await read_response(response)

    async def close(self) -> None:
        await self._client.close()


@contextmanager
def exchange_errors(sdk: ModuleType) -> Iterator[None]:
    """Turn every way in which a request can fail into an `ExchangeError`."""
    try:
        yield
    except sdk.APIStatusError as error:
        raise ExchangeError(_exchange(error.response, error.response.content)) from None
    except (sdk.APIError, httpx2.HTTPError, aiohttp.ClientError, TimeoutError) as error:
        causes: list[BaseException] = [error]
        while cause := causes[-1].__cause__:
            causes.append(cause)
        lost = not any(isinstance(cause, _NEVER_SENT) for cause in causes)
        message = f"{type(causes[-1]).__name__}: {causes[-1]}"
        raise ExchangeError(Exchange(None, error=message, lost=lost)) from None


async def read_response(response: httpx2.Response) -> Exchange:
    """Read a response that is still open, up to the size limit."""
    content = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_RESPONSE_BYTES:
                error = f"the response is over the limit of {MAX_RESPONSE_BYTES // 10**6} MB"
                return Exchange(response.status_code, error=error)
    finally:
        await response.aclose()
    return _exchange(response, bytes(content))


async def json_lines(response: httpx2.Response) -> AsyncIterator[Any]:
    """The records in a batch's results. Only a line feed ends one: a model can write U+2028."""
    rest = b""
    try:
        async for chunk in response.aiter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in filter(bytes.strip, lines):
                yield json.loads(line)
        if rest.strip():
            yield json.loads(rest)
    except ValueError:
        raise ExchangeError(Exchange(None, error="the batch's results arrived damaged")) from None
    finally:
        await response.aclose()


def _exchange(response: httpx2.Response, content: bytes) -> Exchange:
    text = content[:MAX_RESPONSE_BYTES].decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text
    return Exchange(response.status_code, body, dict(response.headers.items()))
