"""Answers packed for the page's browser, which unpacks them all and draws those in view."""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_BYTES = 10_000_000
"""What the answers may add to a page, so that it still goes by e-mail."""


class Record(NamedTuple):
    """One answer, as a card in the browser."""

    model: str
    persona: str
    vintage: str
    variant: str
    rep: int
    summary: str
    """A few words beside the persona's name, such as the forecast."""
    detail: str
    """A line of small print, such as the forecast for each period."""
    text: str
    """What the card shows and the search reads."""
    conversation: Sequence[tuple[str, str]]
    """The role and the text of each message, which a button opens."""
    marks: Sequence[Sequence[int]] = ()
    """Highlights in `text`: start, end, the number of the word list, and 1 if it is negated."""


def pack(records: Iterable[Record]) -> tuple[str, int]:
    """As many records as fit, as JSON lines under zlib and base64, and how many those are.

    A paragraph of a conversation is written once, and after that as its number, so a table that
    many prompts share takes no more room. Records past the limit are never asked for.
    """
    numbers: dict[str, int] = {}

    def once(paragraph: str) -> str | int:
        if paragraph in numbers:
            return numbers[paragraph]
        numbers[paragraph] = len(numbers)
        return paragraph

    packer, packed, count = zlib.compressobj(level=4), bytearray(), 0
    for record in records:
        messages = [(role, [*map(once, text.split("\n\n"))]) for role, text in record.conversation]
        line = json.dumps(record._asdict() | {"conversation": messages}, separators=(",", ":"))
        packed += packer.compress(f"{line}\n".encode())
        count += 1
        if len(packed) * 4 / 3 > MAX_BYTES:
            break
    return base64.b64encode(packed + packer.flush()).decode(), count
