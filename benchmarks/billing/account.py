"""One model's cache and its bill for input, beside the least that the same prompts could cost."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

from .rules import Lifetime, Request, Tariff


class Usage(NamedTuple):
    plain: int
    read: int
    written: Counter[Lifetime]


@dataclass
class _Entry:
    readable_from: float
    used: float
    lifetime: Lifetime

    def lasts(self, now: float) -> bool:
        return now < self.used + self.lifetime.seconds


class Account:
    """Costs are in plain input tokens."""

    def __init__(self) -> None:
        self.calls: list[tuple[Request, Usage]] = []
        self._entries: dict[bytes, _Entry] = {}

    def charge(self, request: Request, now: float, answered: float) -> Usage:
        """Bill a request that comes at `now`. What it writes can be read from `answered` on."""
        hits = [
            prefix
            for prefix in request.lookups
            if (entry := self._entries.get(prefix.digest))
            and entry.readable_from <= now
            and entry.lasts(now)
        ]
        read = 0
        if hits:
            read, digest = max(hits)
            self._entries[digest].used = now
        cached, written = read, Counter[Lifetime]()
        for prefix, lifetime in request.writes:
            if prefix.tokens < request.tariff.minimum:
                continue
            entry = self._entries.get(prefix.digest)
            if entry is None or not entry.lasts(now):
                entry = self._entries[prefix.digest] = _Entry(answered, now, lifetime)
            entry.used, entry.readable_from = now, min(entry.readable_from, answered)
            if prefix.tokens > cached:
                written[lifetime] += prefix.tokens - cached
                cached = prefix.tokens
        usage = Usage(len(request.tokens) - cached, read, written)
        self.calls.append((request, usage))
        return usage

    @property
    def paid(self) -> float:
        return sum(
            usage.plain
            + usage.read * request.tariff.read_price
            + sum(count * lifetime.write_price for lifetime, count in usage.written.items())
            for request, usage in self.calls
        )

    @property
    def uncached(self) -> int:
        return sum(len(request.tokens) for request, _ in self.calls)

    @property
    def limit(self) -> float:
        """The cost if each shared token were written once, and read by every other call.

        It knows nothing of markers, blocks, order or time, so a client may be unable to reach it.
        """
        groups = defaultdict(list)
        for request, _ in self.calls:
            groups[request.tariff, request.settings].append(request.tokens)
        return sum(_least_cost(texts, tariff) for (tariff, _), texts in groups.items())


def _least_cost(texts: list[list[str]], tariff: Tariff) -> float:
    """Sorting the texts walks their prefix tree: each shares the most with its neighbours."""
    texts = sorted(texts)
    common = (len(commonprefix(pair)) for pair in pairwise(texts))  # noqa: RUF071
    shared = [0, *(count if count >= tariff.minimum else 0 for count in common), 0]
    cost = 0.0
    for text, (read, needed_next) in zip(texts, pairwise(shared), strict=True):
        written = max(0, needed_next - read)
        plain = len(text) - read - written
        cost += plain + read * tariff.read_price + written * tariff.lifetimes[0].write_price
    return cost
