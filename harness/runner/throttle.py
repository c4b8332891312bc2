"""How many calls one endpoint gets at a time, and one cool-down for all of them."""

import asyncio
import time

from harness.providers.base import Exchange
from harness.providers.failures import refill_wait, retry_after


class Throttle:
    """Grows by one call for each round of successes, and shrinks at each cool-down.

    When over a third of the calls were turned away, it shrinks to the share that got through.
    Fewer than that is the noise of a busy provider, and costs one call of concurrency.
    """

    def __init__(self, ceiling: int) -> None:
        self.limit = float(ceiling)
        self._ceiling = ceiling
        self._active = 0
        self._resume_at = 0.0
        self._accepted = self._turned_away = self._fruitless_rounds = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    async def __aenter__(self) -> None:
        async with self._queue:
            while True:
                if (wait := self._resume_at - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                    continue
                if self._turned_away:
                    self._shrink()
                if self._active < int(self.limit):
                    break
                self._freed.clear()
                await self._freed.wait()
            self._active += 1

    async def __aexit__(self, *exception: object) -> None:
        self._active -= 1
        self._freed.set()

    def observe(self, exchange: Exchange, tokens: int) -> None:
        """Learn from a response. `tokens` is about what the next call will use."""
        if exchange.status in (429, 529):
            self._turned_away += 1
            asked = retry_after(exchange.headers)
            guessed = refill_wait(exchange.headers, tokens) or min(
                2**self._fruitless_rounds / 2, 60
            )
            self._pause(guessed if asked is None else asked)
        elif exchange.status == 200:
            self._accepted += 1
            self._fruitless_rounds = 0
            self.limit = min(self.limit + 1 / self.limit, self._ceiling)
            self._pause(refill_wait(exchange.headers, tokens))

    def _pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _shrink(self) -> None:
        # Calls that are still out have not been turned away.
        through = self._accepted + self._active
        share = through / (through + self._turned_away)
        self.limit = max(self.limit * share if share < 2 / 3 else self.limit - 1, 1)
        self._fruitless_rounds += not self._accepted
        self._accepted = self._turned_away = 0
