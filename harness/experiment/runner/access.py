"""Keys and endpoints: finding them, and keeping the keys out of files and messages."""

import io
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from harness._util.errors import InputError
from harness._util.files import read_text
from harness.providers import get_provider
from harness.providers.base import Access, Exchange, required
from harness.providers.failures import error_in
from harness.study.models import Model, is_plain_address

_NO_KEY = "no-key"


def environment(*folders: Path) -> dict[str, str]:
    """The process's variables, over those in each folder's `.env`. A blank one hides nothing."""
    found: list[tuple[str, str | None]] = []
    for path in (folder / ".env" for folder in reversed(folders)):
        if path.is_file():
            found += dotenv_values(stream=io.StringIO(read_text(path))).items()
    pairs = (*found, *os.environ.items())
    return {name: value.strip() for name, value in pairs if value and value.strip()}


def key_variables(model: Model) -> tuple[str, ...]:
    """Where the key may be. A server that a study names never gets a provider's key unasked."""
    if model.api_key_env:
        return (model.api_key_env,)
    return () if model.base_url else get_provider(model.provider).key_variables


def find_access(model: Model, variables: dict[str, str]) -> Access | None:
    """None if the model needs a key and none is set."""
    provider = get_provider(model.provider)
    endpoint = model.base_url or variables.get(provider.base_url_variable)
    if endpoint and not is_plain_address(endpoint):
        raise InputError(
            f"{provider.base_url_variable} must be an http(s) address without password or query."
        )
    endpoint = (endpoint or provider.default_endpoint(variables)).rstrip("/")
    names = key_variables(model)
    name = next((name for name in names if name in variables), None)
    if names and not name and (model.api_key_env or not provider.key_is_optional):
        return None
    key = _secret(name, variables) if name else "" if names else _NO_KEY
    headers = {header: _secret(found, variables) for header, found in model.headers_env.items()}
    return Access(endpoint, key, name, headers, variables)


def _secret(name: str, variables: dict[str, str]) -> str:
    value = required(variables, name)
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds a character that no key has. Copy the key again.")
    return value


def secrets_of(access: Access) -> list[str]:
    """All that a call carries and that no file may hold, longest first."""
    values = [access.key if access.key_variable else "", *access.headers.values()]
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        values += re.findall(r":\s*(.*\S)", access.variables.get(name, ""))
    values.append(access.variables.get("AWS_SESSION_TOKEN", ""))
    return sorted({value.removeprefix("Bearer ") for value in values}, key=len, reverse=True)


def redacted(exchange: Exchange, secrets: list[str]) -> Exchange:
    """`exchange` without the secrets, in case the server echoed one."""
    # A local server's key can be a plain word, which an answer must be free to use.
    shortest = 16 if exchange.status == 200 and not error_in(exchange.body) else 4
    parts: list[Any] = [exchange.body, exchange.error, dict(exchange.headers)]
    for secret in (secret for secret in secrets if len(secret) >= shortest):
        # Cheaper than the walk, and the same test for a secret that `repr` leaves as it is.
        if re.search(r"[\\'\"]", secret) or secret in repr(parts):
            parts = _without(secret, parts)
            exchange = replace(exchange, body=parts[0], error=parts[1], headers=parts[2])
    return exchange


def _without(secret: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {_without(secret, name): _without(secret, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without(secret, item) for item in value]
    return value.replace(secret, "[key]") if isinstance(value, str) else value
