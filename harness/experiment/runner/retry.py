"""How often a failed request is tried again, and after what wait."""

import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

from harness.providers.base import Exchange, ExchangeError
from harness.providers.failures import fatal_cause, retry_after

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
    proven: Callable[[], bool],
    on_wait: Callable[[Exchange, float], None],
) -> T:
    """`request`, tried for as long as that can help. `proven` says if the server ever answered."""
    timeouts = 0

    def give_up(state: tenacity.RetryCallState) -> bool:
        nonlocal timeouts
        exchange = _exchange(state)
        timeouts += exchange.timed_out
        tries = _TRIES_PROVEN if proven() or exchange.status in (429, 529) else _TRIES_UNPROVEN
        return state.attempt_number >= tries or timeouts >= _MAX_TIMEOUTS

    return await tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(_can_succeed),
        stop=give_up,
        wait=_wait,
        before_sleep=lambda state: on_wait(_exchange(state), state.upcoming_sleep),
        reraise=True,
    )(request)


def _can_succeed(error: BaseException) -> bool:
    return isinstance(error, ExchangeError) and not fatal_cause(error.exchange)


def _exchange(state: tenacity.RetryCallState) -> Exchange:
    error = state.outcome.exception() if state.outcome else None
    return error.exchange if isinstance(error, ExchangeError) else Exchange(None)


def _wait(state: tenacity.RetryCallState) -> float:
    asked = retry_after(_exchange(state).headers)
    if asked is not None and state.attempt_number <= _TRIES_ON_ITS_WORD:
        return asked
    doubling = min(FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1), 60)
    return max(doubling * random.uniform(0.5, 1), asked or 0)
