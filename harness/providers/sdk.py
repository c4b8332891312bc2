"""What the two official SDKs have in common: their raw requests and their errors."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import aiohttp
import httpx2

from harness.providers.base import Exchange, ExchangeError

MAX_RESPONSE_BYTES = 5_000_000

_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
)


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
