"""How often a failed request is tried again, and after what wait."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from harness.providers.base import Exchange, ExchangeError
from harness.providers.failures import asked_wait, fatal_cause

T = TypeVar("T")

FIRST_WAIT_SECONDS = 0.5
# An endpoint that has never answered gets some seconds; one that has, some minutes.
_TRIES_UNPROVEN, _TRIES_PROVEN = 6, 14
# A call that times out has probably been billed, and has taken minutes.
_MAX_TIMEOUTS = 3
# After these, waits grow whatever the server says, or a short outage would use up the tries.
_TRIES_ON_ITS_WORD = 4


async def retried(
    request: Callable[[], Awaitable[T]],
    answers: Callable[[], int],
    on_wait: Callable[[Exchange, float], None],
) -> T:
    """`request`, tried for as long as that can help. `answers` counts the server's answers."""
    tries = timeouts = 0
    seen = answers()

    while True:
        try:
            return await request()
        except ExchangeError as error:
            exchange = error.exchange
            is_busy = exchange.status in (429, 529)
            # A busy server that answers other calls is no nearer to being given up.
            tries, seen = 1 if is_busy and answers() > seen else tries + 1, answers()
            timeouts += exchange.timed_out
            most = _TRIES_PROVEN if seen or is_busy else _TRIES_UNPROVEN
            if fatal_cause(exchange) or tries >= most or timeouts >= _MAX_TIMEOUTS:
                raise
        wait = asked_wait(exchange)
        if wait is None or tries > _TRIES_ON_ITS_WORD:
            doubling = min(FIRST_WAIT_SECONDS * 2.0 ** (tries - 1), 60)
            wait = max(doubling * random.uniform(0.5, 1), wait or 0)
        on_wait(exchange, wait)
        await asyncio.sleep(wait)
