"""What each API does with a request: where it looks in its cache, and where it writes.

The rules come from each vendor's guide to prompt caching and from its SDK's docstrings. Where they
leave room, the dearer reading is taken: a prefix matches only if it is split into the same blocks.
Tokens are counted by a rough rule, and the schema's own are left out.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate
from typing import Any, NamedTuple

Json = dict[str, Any]
# Words, groups of digits and signs, as real tokenizers split them. A count of characters would
# halve a table of figures, and so put most studies below the minimum.
TOKEN = re.compile(r"<\|\w+\|>| ?[^\W\d]{1,10}|\d{1,3}| ?[^\w\s]{1,3}|\s+")
CLAUDE_LOOK_BACK = 20
GPT_EARLIER_MESSAGES = 20
GPT_BREAKPOINTS_READ = 50  # The guide has 50, and the SDK 80.
MOST_WRITES = 4
MISTRAL_BLOCK_TOKENS = 64
_SETTINGS = (
    *("model", "tools", "tool_choice", "output_config", "output_format", "thinking"),
    *("response_format", "text", "reasoning", "reasoning_effort", "verbosity"),
)


class BadRequestError(Exception):
    """The API answers this request with status 400."""


class Lifetime(NamedTuple):
    name: str
    seconds: float
    write_price: float
    """Like every price here, a multiple of the price of a plain input token."""


class Tariff(NamedTuple):
    minimum: int
    """The fewest tokens that can be cached."""
    read_price: float
    lifetimes: tuple[Lifetime, ...]
    """The first is the default, and the cheapest."""

    def lifetime(self, name: str | None) -> Lifetime:
        for lifetime in self.lifetimes:
            if name in (None, lifetime.name):
                return lifetime
        raise BadRequestError(f"There is no ttl of {name!r}.")


# The prices are those of Claude Opus 5.5 and gpt-6.2-sol, and so is the minimum.
CLAUDE = Tariff(512, 0.05, (Lifetime("5m", 300, 1.25), Lifetime("1h", 3600, 2.0)))
GPT = Tariff(1024, 0.05, (Lifetime("30m", 1800, 1.25), Lifetime("12h", 43200, 2.5)))
# Mistral states no lifetime, so this one is assumed.
MISTRAL = Tariff(MISTRAL_BLOCK_TOKENS, 0.1, (Lifetime("5m", 300, 1.0),))


class Prefix(NamedTuple):
    tokens: int
    digest: bytes


@dataclass(frozen=True)
class Request:
    tariff: Tariff
    settings: str
    """The model, schema, effort and so on. Requests that differ in these share nothing."""
    tokens: list[str]
    """What the model reads, with no trace of blocks or markers."""
    lookups: list[Prefix]
    writes: list[tuple[Prefix, Lifetime]]


class _Block(NamedTuple):
    role: str
    text: str
    """The first block of a message begins with its role."""
    part: Json
    ends_message: bool


def read_request(route: str, body: Json) -> Request:
    """`route` is the address's path. On the chat route, the model's id says whose rules hold."""
    blocks = list(_blocks(body))
    settings = json.dumps([body.get(name) for name in _SETTINGS])
    pieces = [block.text for block in blocks]
    tokens = TOKEN.findall("".join(pieces))
    key = body.get("prompt_cache_key")
    if route.endswith("/messages") or "claude" in body["model"]:
        tariff, (lookups, writes) = CLAUDE, _claude(body, blocks)
    elif "tral" in body["model"]:
        size = MISTRAL_BLOCK_TOKENS
        pieces = ["".join(tokens[end - size : end]) for end in range(size, len(tokens) + 1, size)]
        tariff, lookups = MISTRAL, list(range(len(pieces))) if key else []
        writes = dict.fromkeys(lookups, MISTRAL.lifetimes[0])
    else:
        tariff, (lookups, writes) = GPT, _gpt(body, blocks)
    prefixes = _prefixes(f"{settings}{key}", pieces, tokens)
    written = [(prefixes[place], writes[place]) for place in sorted(writes)]
    return Request(tariff, settings, tokens, [prefixes[place] for place in lookups], written)


def _blocks(body: Json) -> Iterator[_Block]:
    messages = body.get("messages") or body["input"]
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if system := body.get("system") or body.get("instructions"):
        messages = [{"role": "system", "content": system}, *messages]
    for message in messages:
        role = "system" if message["role"] == "developer" else message["role"]
        content = message["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        for place, part in enumerate(parts):
            opening = "" if place else f"<|start|><|{role}|>"
            yield _Block(role, opening + part["text"], part, place == len(parts) - 1)


def _prefixes(settings: str, pieces: list[str], tokens: list[str]) -> list[Prefix]:
    ends = list(accumulate(map(len, tokens)))
    digest, length, prefixes = sha256(settings.encode()).digest(), 0, []
    for piece in pieces:
        digest, length = sha256(digest + piece.encode()).digest(), length + len(piece)
        prefixes.append(Prefix(bisect_right(ends, length), digest))
    return prefixes


def _claude(body: Json, blocks: list[_Block]) -> tuple[list[int], dict[int, Lifetime]]:
    if not all(block.part["text"].strip() for block in blocks):
        raise BadRequestError("Text content blocks must contain non-whitespace text.")
    marks = {
        place: CLAUDE.lifetime(mark.get("ttl"))
        for place, block in enumerate(blocks)
        if (mark := block.part.get("cache_control"))
    }
    if automatic := body.get("cache_control"):
        lifetime = CLAUDE.lifetime(automatic.get("ttl"))
        if marks.setdefault(len(blocks) - 1, lifetime) != lifetime:
            raise BadRequestError("The last block's ttl differs from the request's.")
    if len(marks) > MOST_WRITES:
        raise BadRequestError(f"At most 4 blocks may have cache_control. Found {len(marks)}.")
    seconds = [lifetime.seconds for lifetime in marks.values()]
    if seconds != sorted(seconds, reverse=True):
        raise BadRequestError("A ttl of 1h must not come after one of 5m.")
    lookups = [
        place for mark in marks for place in range(max(0, mark + 1 - CLAUDE_LOOK_BACK), mark + 1)
    ]
    return lookups, marks


def _gpt(body: Json, blocks: list[_Block]) -> tuple[list[int], dict[int, Lifetime]]:
    """From gpt-5.6. In explicit mode it looks only at this request's own breakpoints."""
    options = body.get("prompt_cache_options") or {}
    marks = [
        (place, GPT.lifetime(mark.get("ttl") or options.get("ttl")))
        for place, block in enumerate(blocks)
        if (mark := block.part.get("prompt_cache_breakpoint")) and block.role != "assistant"
    ]
    lookups = [place for place, _ in marks[:2] + marks[-GPT_BREAKPOINTS_READ:]]
    if options.get("mode") == "explicit":
        return lookups, dict(marks[-MOST_WRITES:])
    opening = next((i for i, block in enumerate(blocks) if block.role != "system"), len(blocks))
    system_end = [opening - 1] if opening else []
    endings = system_end + [
        place for place, block in enumerate(blocks) if block.ends_message and block.role == "user"
    ]
    implicit = {endings[-1]: GPT.lifetime(options.get("ttl"))}
    lookups += system_end + endings[-1 - GPT_EARLIER_MESSAGES :]
    return lookups, implicit | dict(marks[1 - MOST_WRITES :])
