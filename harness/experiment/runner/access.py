"""Keys and endpoints: finding them, and keeping the keys out of files and messages."""

import io
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from harness._util.errors import InputError
from harness._util.files import read_text
from harness.providers import get_provider
from harness.providers.base import Access, Exchange
from harness.study.models import Model, is_plain_address

_NO_KEY = "no-key"


def environment(*folders: Path) -> dict[str, str]:
    """The process's variables, over those in each folder's `.env`."""
    found: dict[str, str | None] = {}
    for path in (folder / ".env" for folder in reversed(folders)):
        if path.is_file():
            found |= dotenv_values(stream=io.StringIO(read_text(path)))
    pairs = (*found.items(), *os.environ.items())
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
    endpoint = (endpoint or provider.default_base_url).rstrip("/")
    names = key_variables(model)
    if not names:
        return Access(endpoint, _NO_KEY, None)
    name = next((name for name in names if name in variables), None)
    if name is None:
        return None
    if not (variables[name].isascii() and variables[name].isprintable()):
        raise InputError(f"{name} holds a character that no key has. Copy the key again.")
    return Access(endpoint, variables[name], name)


def redacted(exchange: Exchange, access: Access) -> Exchange:
    """`exchange` without the key, in case the server echoed it."""
    # A local server's key can be a plain word, which an answer must be free to use.
    shortest = 16 if exchange.status == 200 else 4
    if access.key_variable is None or len(access.key) < shortest:
        return exchange

    # Cheaper than the walk below, and the same test for a key that `repr` leaves as it is.
    plain = access.key.replace("-", "").replace("_", "").isalnum()
    if plain and access.key not in repr((exchange.body, exchange.error, dict(exchange.headers))):
        return exchange

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(name): clean(item) for name, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return value.replace(access.key, "[key]") if isinstance(value, str) else value

    body, error, headers = clean([exchange.body, exchange.error, dict(exchange.headers)])
    return replace(exchange, body=body, error=error, headers=headers)
