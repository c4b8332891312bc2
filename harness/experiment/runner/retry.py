"""How often a failed request is tried again, and after what wait."""

import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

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

    def wait(state: tenacity.RetryCallState) -> float:
        nonlocal tries, timeouts, seen
        exchange = _exchange(state)
        # A server that answers other calls is only busy, and is no nearer to being given up.
        is_busy = exchange.status in (429, 529) and answers() > seen
        tries, seen = 1 if is_busy else tries + 1, answers()
        timeouts += exchange.timed_out
        asked = asked_wait(exchange)
        if asked is not None and tries <= _TRIES_ON_ITS_WORD:
            return asked
        doubling = min(FIRST_WAIT_SECONDS * 2.0 ** (tries - 1), 60)
        return max(doubling * random.uniform(0.5, 1), asked or 0)

    def give_up(state: tenacity.RetryCallState) -> bool:
        is_there = answers() or _exchange(state).status in (429, 529)
        return (
            tries >= (_TRIES_PROVEN if is_there else _TRIES_UNPROVEN) or timeouts >= _MAX_TIMEOUTS
        )

    return await tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(_can_succeed),
        wait=wait,
        stop=give_up,
        before_sleep=lambda state: on_wait(_exchange(state), state.upcoming_sleep),
        reraise=True,
    )(request)


def _can_succeed(error: BaseException) -> bool:
    return isinstance(error, ExchangeError) and not fatal_cause(error.exchange)


def _exchange(state: tenacity.RetryCallState) -> Exchange:
    error = state.outcome.exception() if state.outcome else None
    return error.exchange if isinstance(error, ExchangeError) else Exchange(None)
