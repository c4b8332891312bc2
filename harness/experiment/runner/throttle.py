"""How many calls one endpoint gets at a time, and one cool-down for all of them."""

import asyncio
import time
from collections import deque

from harness.providers.base import Exchange
from harness.providers.failures import asked_wait, refill_wait

# A busy provider turns some calls away whatever our pace, and slowing down would not help.
_NOISE, _PROVEN_NOISE = 0.3, 0.5
# A real limit lets the first call after a cool-down through, so its refusal shows noise.
_FIRSTS_REMEMBERED, _FIRSTS_AS_PROOF = 24, 3
_FEWEST_REMEMBERED = 64


class Throttle:
    """Grows by one call for each round of successes, and pauses when the server says to.

    It shrinks by a call that is turned away if our pace may be the cause: the headers say so,
    more were in flight than the server has lately taken, or refusals are above the noise.
    """

    def __init__(self, ceiling: int) -> None:
        self.limit = float(ceiling)
        self._ceiling = ceiling
        self._active = 0
        self._resume_at = 0.0
        self._recent: deque[int] = deque(maxlen=max(ceiling, _FEWEST_REMEMBERED))
        """The load at which each recent call was served, or 0 if it was turned away."""
        self._firsts: deque[bool] = deque(maxlen=_FIRSTS_REMEMBERED)
        """Whether the first call after each recent cool-down was turned away."""
        self._has_paused = False
        self._unasked_pause = 0.0
        self._slots, self._slot_count = asyncio.Semaphore(ceiling), ceiling

    async def __aenter__(self) -> int:
        """Takes a slot, and gives the load: the slots taken, this one included.

        Calls sit out a cool-down in their slots. Let in one by one after it, they would meet the
        next refusal before most had left.
        """
        await self._slots.acquire()
        self._active += 1
        return self._active

    async def __aexit__(self, *exception: object) -> None:
        """A call moves the limit by one at most, so its slot can go, stay or become two."""
        self._active -= 1
        self._slot_count -= 1
        while self._slot_count < int(self.limit):
            self._slot_count += 1
            self._slots.release()

    @property
    def wait(self) -> float:
        """Seconds left of the cool-down."""
        return max(self._resume_at - time.monotonic(), 0)

    def depart(self) -> bool:
        """Whether the call that leaves now is the first after a cool-down."""
        is_first, self._has_paused = self._has_paused, False
        return is_first

    def observe(self, exchange: Exchange, load: int, tokens: int, is_first: bool = False) -> None:
        """Learn from a response. `tokens` is about what the next call will use."""
        refill = refill_wait(exchange.headers, tokens)
        if is_first:
            self._firsts.append(exchange.status in (429, 529))
        if exchange.status == 200:
            self._recent.append(load)
            self._unasked_pause = 0
            if not refill:
                self.limit = min(self.limit + 1 / self.limit, self._ceiling)
            self._pause(refill)
        elif exchange.status in (429, 529):
            self._recent.append(0)
            noise = _PROVEN_NOISE if sum(self._firsts) >= _FIRSTS_AS_PROOF else _NOISE
            # The calls that are still out have not been turned away.
            above_noise = self._recent.count(0) > noise * (len(self._recent) + self._active - 1)
            if refill or above_noise or load > max(self._recent):
                self.limit = max(self.limit - 1, 1)
            if (asked := asked_wait(exchange)) is not None or refill:
                self._pause(refill if asked is None else asked)
            elif above_noise and not self.wait:
                self._unasked_pause = min(2 * self._unasked_pause or 0.125, 60)
                self._pause(self._unasked_pause)

    def _pause(self, seconds: float) -> None:
        self._has_paused |= seconds > 0
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)
