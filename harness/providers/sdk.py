"""What the two official SDKs have in common: their clients, raw requests and errors."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from functools import cached_property
from types import ModuleType
from typing import Any

import aiohttp
import httpx2

from harness.providers.base import (
    Access,
    Exchange,
    ExchangeError,
    Json,
    SdkProvider,
    response_timeout,
)
from harness.study.models import Model

MAX_RESPONSE_BYTES = 5_000_000

_NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
)


class SdkConnection(ABC):
    """Calls that take any parameter and parse no response, on the SDK's client and headers."""

    sdk: ModuleType
    request_options: Json = {}
    routes_by_model = False
    """Whether the client finds the route in the body, which it then has to encode itself."""

    def __init__(self, provider: SdkProvider, model: Model, access: Access) -> None:
        self._route, self._url = provider.route, httpx2.URL(access.endpoint + provider.route)
        # A redirect would take the call to a host that the log does not name.
        self._http = self.sdk.DefaultAioHttpClient(follow_redirects=False)
        options = {
            "base_url": access.endpoint,
            "default_headers": dict(access.headers),
            "timeout": self.sdk.Timeout(response_timeout(model), connect=10),
            "max_retries": 0,
            "http_client": self._http,
        }
        # The user's account is no business of a server that a study names.
        prefixes = () if model.base_url else provider.account_variables
        with _environment({k: v for k, v in access.variables.items() if k.startswith(prefixes)}):
            self._client = self.make_client(access, options)

    @abstractmethod
    def make_client(self, access: Access, options: Json) -> Any:
        """The SDK's client, made with `options` and the credentials."""

    async def send(self, body: Json) -> Exchange:
        if self.routes_by_model:
            request = self._client.post(self._route, body=body, **self._raw())
        else:
            request = self._http.send(self._request(body), stream=True)
        content = bytearray()
        with self.failures():
            async with aclosing(await request) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_RESPONSE_BYTES:
                        error = (
                            f"the response is over the limit of {MAX_RESPONSE_BYTES // 10**6} MB"
                        )
                        return Exchange(response.status_code, error=error)
        return _exchange(response, content)

    def _request(self, body: Json) -> httpx2.Request:
        """What the SDK's `post` would send. That works the headers out anew for every call."""
        return httpx2.Request(
            "POST",
            self._url,
            headers=self._headers,
            content=json.dumps(body).encode(),
            extensions={"timeout": self._client.timeout.as_dict()},
        )

    @cached_property
    def _headers(self) -> httpx2.Headers:
        headers = httpx2.Headers(self._http.headers)
        for name, value in (self._client.auth_headers | self._client.default_headers).items():
            if not isinstance(value, self.sdk.Omit):
                headers[name] = value
        return headers

    async def download(self, route: str, **options: object) -> AsyncIterator[Any]:
        """The records in a batch's results. Only a line feed ends one: a model can write U+2028."""
        rest = b""
        async with aclosing(await self._client.get(route, **self._raw(**options))) as response:
            try:
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in filter(bytes.strip, lines):
                        yield json.loads(line)
                if rest.strip():
                    yield json.loads(rest)
            except ValueError:
                damaged = Exchange(None, error="the batch's results arrived damaged")
                raise ExchangeError(damaged) from None

    async def close(self) -> None:
        await self._client.close()

    def _raw(self, **options: object) -> Json:
        options |= self.request_options
        return {"cast_to": httpx2.Response, "stream": True, "stream_cls": None, "options": options}

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Turn every way in which a request can fail into an `ExchangeError`."""
        try:
            yield
        except self.sdk.APIStatusError as error:
            raise ExchangeError(_exchange(error.response, error.response.content)) from None
        except (self.sdk.APIError, httpx2.HTTPError, aiohttp.ClientError, TimeoutError) as error:
            causes: list[BaseException] = [error]
            while cause := causes[-1].__cause__:
                causes.append(cause)
            lost = not any(isinstance(cause, _NEVER_SENT) for cause in causes)
            message = f"{type(causes[-1]).__name__}: {causes[-1]}"
            raise ExchangeError(Exchange(None, error=message, lost=lost)) from None


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Shows the SDKs `variables` and none of their own besides, which no argument can do."""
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


def _exchange(response: httpx2.Response, content: bytes | bytearray) -> Exchange:
    body = content[:MAX_RESPONSE_BYTES].decode(errors="replace")
    with suppress(ValueError, RecursionError):
        body = json.loads(body)
    return Exchange(response.status_code, body, dict(response.headers.items()))
