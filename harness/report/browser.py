"""Answers packed for the page's browser, which unpacks them all and draws those in view.

The search reads a card's `persona`, `summary` and `about`, and every `text`. It reads no `label`,
since all cards share those.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_BYTES = 10_000_000
"""What the answers may add to a page, so that it still goes by e-mail."""

Marks = Sequence[Sequence[int]]
"""Highlights in a text: start, end, the number of the word list, and 1 if it is negated."""


class Row(NamedTuple):
    """One bin or quantile."""

    label: str
    text: str
    bar: float = 0
    """The length of its bar, from 0 to 1."""


class Line(NamedTuple):
    """Numbers or a choice, in small print."""

    label: str
    text: str
    rows: Sequence[Row] = ()


class Passage(NamedTuple):
    """An explanation, or an answer in words."""

    label: str
    text: str
    marks: Marks = ()


class Turn(NamedTuple):
    """What one call sent, and its answer."""

    sent: Sequence[tuple[str, str]]
    """The role and the text of each message, which a button opens."""
    label: str
    lines: Sequence[Line]
    passages: Sequence[Passage]


class Record(NamedTuple):
    """One conversation, as a card in the browser."""

    model: str
    persona: str
    vintage: str
    variant: str
    rep: int
    summary: str
    """A few words beside the persona's name, such as the forecast."""
    about: str
    """The respondent's description."""
    turns: Sequence[Turn]


def pack(records: Iterable[Record]) -> tuple[str, int]:
    """As many records as fit, as JSON lines under zlib and base64, and how many those are.

    A paragraph of a message is written once, and after that as its number, so a table that many
    prompts share takes no more room. Records past the limit are never asked for.
    """
    numbers: dict[str, int] = {}

    def once(paragraph: str) -> str | int:
        if paragraph in numbers:
            return numbers[paragraph]
        numbers[paragraph] = len(numbers)
        return paragraph

    packer, packed, count = zlib.compressobj(level=4), bytearray(), 0
    for record in records:
        turns = [
            ([(role, [*map(once, text.split("\n\n"))]) for role, text in sent], *answer)
            for sent, *answer in record.turns
        ]
        line = json.dumps(record._asdict() | {"turns": turns}, separators=(",", ":"))
        packed += packer.compress(f"{line}\n".encode())
        count += 1
        if len(packed) * 4 / 3 > MAX_BYTES:
            break
    return base64.b64encode(packed + packer.flush()).decode(), count
