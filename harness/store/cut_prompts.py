"""Telling from a server's count of tokens that it dropped part of a prompt."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from os.path import commonprefix
from typing import NamedTuple

from harness._util.errors import InputError
from harness.providers.base import Reply
from harness.providers.reading import read_reply
from harness.store.log import Attempt
from harness.store.manifest import Cell

# Prose, the cheapest text, runs at four or five.
_MOST_CHARACTERS_PER_TOKEN = 7
# No server's context is so small that it would cut a prompt of this many tokens.
_NEVER_CUT = 256
_SMALLEST_CONTEXT = 1000
_TOKENS_OFF_A_CONTEXT = 8
_STARTS_IN_A_CACHE = 32
_TOKEN = re.compile(r"[^\W\d_]+|\d{1,3}|(?<=\d)[-.,](?=\d)")
# The rules of a table and its padding can take a single token, however long they are.
_RUN = re.compile(r"(\W)\1+")


def token_floor(prompt: str) -> int:
    """A count of this many tokens or more is no sign of a cut."""
    return max(_fewest_usual(prompt), len(prompt) // _MOST_CHARACTERS_PER_TOKEN)


def _fewest_possible(prompt: str) -> int:
    return len(_RUN.sub(" ", prompt)) // _MOST_CHARACTERS_PER_TOKEN


def _fewest_usual(prompt: str) -> int:
    """A floor for the usual tokenizers: a token for each word, three digits and decimal point.

    A fifth is taken off, for tokenizers that join more than the common ones do.
    """
    return len(_TOKEN.findall(prompt)) * 4 // 5


def is_too_few(count: int, text: str) -> bool:
    """Whether a server that counts so many tokens cannot have read all of `text`.

    Below the floor of any tokenizer, that is certain. Below that of the usual ones, the count must
    also be what a cut leaves: a whole context or half of one, which are round numbers.
    """
    least = _fewest_possible(text)
    if count < least and least > _NEVER_CUT:
        return True
    off = min(abs(count - round(count / step) * step) for step in (512, 1000))
    return off <= _TOKENS_OFF_A_CONTEXT and _SMALLEST_CONTEXT <= count < _fewest_usual(text)


class _Call(NamedTuple):
    prompts: tuple[str, ...]
    """The hashes of the conversation's prompts so far."""
    tokens: int


class ReplyReader:
    """Reads a log's replies in order, and rejects those to prompts that were cut short.

    Some servers leave the tokens in their cache out of the count. So a low count is no cut if it
    covers all that follows the start which an earlier call, read whole, had in common with it.
    """

    def __init__(self, cells: Mapping[str, Cell], prompts: Callable[[str], str]) -> None:
        self._cells, self._prompts = cells, prompts
        self._text = lru_cache(maxsize=64)(self._joined)
        self._is_low = lru_cache(maxsize=4096)(
            lambda call: is_too_few(call.tokens, self._text(call))
        )
        # Each model's latest call that may have been read whole, for each start that calls share.
        self._earlier: defaultdict[str, dict[object, _Call]] = defaultdict(dict)
        self.read_before: set[str] = set()
        """The ids of the attempts whose low count an earlier call explains."""

    def read(self, attempt: Attempt, reply: Reply | None = None) -> Reply:
        """`reply` is what `read_reply` gives for it, if the caller has that already."""
        reply = reply or read_reply(attempt.provider, attempt.status, attempt.response)
        if reply.usage is None:
            return reply
        turns = self._turns(attempt.key)
        call = _Call(tuple(cell.prompt for cell in turns) or (attempt.prompt,), reply.usage.input)
        earlier = self._earlier[str(attempt.request.get("model", attempt.model))]
        shared = (turns[0].prefix_length or turns[0].prompt) if turns else None
        start = attempt.vintage, attempt.variant, shared
        # The cells' own figures rule out nearly every call, without a prompt being read.
        may_be_low = call.tokens < sum(cell.fewest_tokens for cell in turns) or (
            bool(turns) and call.tokens < turns[0].prefix_length // _MOST_CHARACTERS_PER_TOKEN
        )
        if not (may_be_low and self._is_low(call)):
            before = earlier.pop(start, call)
            # Nothing is known of a call outside the design, so the highest count is kept.
            earlier[start] = call if turns or call.tokens >= before.tokens else before
            return reply
        candidates = [earlier.get(start), *islice(reversed(earlier.values()), _STARTS_IN_A_CACHE)]
        if attempt.read_before or self._was_cached(call, filter(None, candidates)):
            self.read_before.add(attempt.id)
            return reply
        if reply.ending != "complete":
            return reply
        problem = (
            f"the model saw only part of the prompt, since the server counted {call.tokens:,} "
            f"tokens in {len(self._text(call)):,} characters; give it a longer context, or shorten "
            "the prompt"
        )
        return replace(reply, ending="malformed", problem=problem)

    def _turns(self, key: str) -> list[Cell]:
        turns: list[Cell] = []
        while cell := self._cells.get(key):
            turns.insert(0, cell)
            key = cell.after or ""
        return turns

    def _was_cached(self, call: _Call, candidates: Iterable[_Call]) -> bool:
        text = self._text(call)
        for earlier in candidates:
            shared = len(commonprefix([text, self._text(earlier)]))  # noqa: RUF071 (not paths)
            if not (is_too_few(call.tokens, text[shared:]) or self._is_low(earlier)):
                return True
        return False

    def _joined(self, call: _Call) -> str:
        try:
            return "".join(map(self._prompts, call.prompts))
        except InputError:  # Without its file, a prompt can show nothing either way.
            return ""
