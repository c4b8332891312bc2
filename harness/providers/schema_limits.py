"""How large a schema each service takes. docs/reference/providers.md gives the sources."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple
from urllib.parse import urlsplit

from harness.providers import get_provider
from harness.providers.base import Json
from harness.study.models import Model

_LONG_LIST = 250


class SchemaSize(NamedTuple):
    fields: float
    choices: float
    characters: float
    long_list_characters: float
    quoted_choices: float


UNITS = {
    "fields": "fields",
    "choices": "choices",
    "characters": "characters in its fields' names and its choices",
    "long_list_characters": f"characters in one list of over {_LONG_LIST} choices",
    "quoted_choices": "choice(s) with a double quote",
}

_OPENAI = SchemaSize(5000, 1000, 120_000, 15_000, 0)
_AZURE = SchemaSize(100, 500, 15_000, 7500, 0)
# Neither maker gives figures. Claude has been seen to take 68 fields, and to reject 80.
_GEMINI = _AZURE._replace(quoted_choices=inf)
_CLAUDE = _GEMINI._replace(fields=68)


def schema_limit(model: Model) -> SchemaSize | None:
    """None if the model is sent no schema, or nothing is known of its server."""
    formats = get_provider(model.provider).response_formats
    if (model.response_format or formats[0]) != "json_schema":
        return None
    name, host = model.id.lower(), urlsplit(model.base_url or "").hostname or ""
    # A maker's limits follow its models through clouds and gateways.
    if re.search(r"(^|[/.])claude-", name):
        return _CLAUDE
    if re.search(r"(^|/)gemini-", name):
        return _GEMINI
    if model.provider == "azure" or name.startswith("azure/") or host.endswith(".azure.com"):
        return _AZURE
    if re.search(r"(^|[/:])((chat)?gpt-[3-9]|o[1-9](-|$))", name):
        return _OPENAI
    return None


def schema_size(schema: Json) -> SchemaSize:
    parts = list(_parts(schema))
    names = [name for part in parts for name in part.get("properties", ())]
    lists = [part["enum"] for part in parts if "enum" in part]
    choices = [choice for listed in lists for choice in listed]
    long_lists = ["".join(listed) for listed in lists if len(listed) > _LONG_LIST]
    return SchemaSize(
        fields=len(names),
        choices=len(choices),
        characters=sum(map(len, names + choices)),
        long_list_characters=max(map(len, long_lists), default=0),
        quoted_choices=sum('"' in choice for choice in choices),
    )


def _parts(schema: Json) -> Iterator[Json]:
    yield schema
    for inner in schema.get("properties", {}).values():
        yield from _parts(inner)
