"""Which failures are worth another try, how long to wait, and what to tell the user."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from harness.providers.base import Exchange, dig

MAX_WAIT_SECONDS = 900

_BILLING = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)"
    r"|usage_limit_exceeded|billing_error|billing_hard_limit|credit balance is too low"
)
_REFUSAL_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_STATUS_CAUSES = {
    401: "the key was not accepted",
    403: "the key may not use this model",
    404: "the model or address is unknown",
    413: "the request is too large",
}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


def is_refusal(status: int | None, body: object) -> bool:
    """A content filter turned this one prompt away, which says nothing about the others."""
    return status == 400 and (
        dig(body, "error", "code") in _REFUSAL_CODES
        or "blocked by content filtering" in str(dig(body, "error", "message"))
    )


def is_batch_too_large(exchange: Exchange) -> bool:
    """Besides the published limits, an account's queue and a request's JSON have their own."""
    return (
        exchange.status == 413
        or dig(exchange.body, "error", "code") == "token_limit_exceeded"
        or dig(exchange.body, "error", "details", "error_code")
        == "request_json_values_limit_exceeded"
    )


def fatal_cause(exchange: Exchange) -> str | None:
    """Why trying again cannot help, or None if it can."""
    status = exchange.status
    if status is None or status == 200:
        return None
    should_retry = exchange.headers.get("x-should-retry")
    if status == 402 or (status < 500 and _BILLING.search(json.dumps(exchange.body))):
        return "the account is out of credit or at its spending limit"
    if status == 429 and (should_retry == "false" or _can_never_fit(exchange)):
        return "one request is more than the account's rate limit allows"
    if (retry_after(exchange.headers) or 0) > MAX_WAIT_SECONDS:
        return f"the server asks for a wait of over {MAX_WAIT_SECONDS // 60} minutes"
    if should_retry != "false" and (should_retry == "true" or status in (408, 409, 429)):
        return None
    if status >= 500:
        return "the server says not to try again" if should_retry == "false" else None
    return _STATUS_CAUSES.get(status, "the request was rejected")


def describe(exchange: Exchange) -> str:
    """The server's own words, on one line."""
    body = exchange.body
    said = dig(body, "error", "message") or dig(body, "error") or body or exchange.error or ""
    status = f"HTTP {exchange.status}: " if exchange.status else ""
    return status + " ".join(str(said).split())[:400]


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that the server asks for, in seconds."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, TypeError):
        return _until(parsedate_to_datetime(headers["retry-after"]))
    return None


def refill_wait(headers: Mapping[str, str], tokens: int) -> float:
    """Seconds until the rate-limit headers allow another call that uses `tokens`."""
    wait = 0.0
    for kind in ("requests", "tokens", "input-tokens", "output-tokens"):
        needed = {"requests": 1, "output-tokens": 1}.get(kind, tokens)
        for pattern in (f"x-ratelimit-{{}}-{kind}", f"anthropic-ratelimit-{kind}-{{}}"):
            if (remaining := headers.get(pattern.format("remaining"))) is None:
                continue
            with suppress(KeyError, ValueError, TypeError):
                if 0 <= (left := int(remaining)) < needed:
                    # The bucket fills evenly, and is full again at the reset.
                    limit = max(int(headers.get(pattern.format("limit"), 0)), needed)
                    reset = _reset_seconds(headers[pattern.format("reset")])
                    wait = max(wait, reset * (needed - left) / (limit - left))
    return min(wait, 60)


def _reset_seconds(reset: str) -> float:
    if "T" in reset:
        return _until(datetime.fromisoformat(reset))
    parts = re.findall(r"([0-9.]+)(ms|h|m|s)", reset)
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in parts)


def _until(moment: datetime) -> float:
    return max((moment - datetime.now(UTC)).total_seconds(), 0)


def _can_never_fit(exchange: Exchange) -> bool:
    return "request too large" in str(dig(exchange.body, "error", "message")).lower()
