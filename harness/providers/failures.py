"""Which failures are worth another try, how long to wait, and what to tell the user."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from harness.providers.base import Exchange, Json, dig

MAX_WAIT_SECONDS = 900

_BILLING = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)"
    r"|usage_limit_exceeded|billing_error|billing_hard_limit|credit balance is too low"
    r"|specified API usage limits|spend(ing)? cap|prepayment credits|key limit exceeded"
    r"|blocked_api_access",
    re.IGNORECASE,
)
_SCHEMA_RATE_LIMIT = re.compile(r"(grammar|schema)[ _]compilation[ _]rate[ _]limit", re.IGNORECASE)
_SCHEMA_REJECTED = re.compile(
    r"schema|response_format|output_config\.format|grammar|too many states", re.IGNORECASE
)
_REFUSAL_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_STATUS_CAUSES = {
    401: "the key was not accepted",
    403: "the key may not use this model",
    404: "the model or address is unknown",
    413: "the request is too large; a lower max_tokens or a shorter prompt may fit",
}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
# For errors that come without an HTTP status of their own: in a batch, or inside a 200.
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}


def error_in(body: object) -> Json:
    """The error that a body reports, wherever its server puts it. Empty if there is none."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("object") == "error":
        return body
    choices = dig(body, "choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    error = dig(body, "error") or dig(choice, "error") or {}
    return error if isinstance(error, dict) else {"message": error}


def status_of(body: object) -> int:
    """The HTTP status that the error in `body` stands for."""
    error = error_in(body)
    code, kind = str(error.get("code")), str(error.get("type"))
    if re.fullmatch("[45][0-9][0-9]", code):
        return int(code)
    return 400 if code in _REFUSAL_CODES else _STATUSES.get(code) or _STATUSES.get(kind, 500)


def as_failure(exchange: Exchange) -> Exchange:
    """A failed exchange, with the status that its error stands for."""
    if _SCHEMA_RATE_LIMIT.search(json.dumps(exchange.body)):
        return replace(exchange, status=429)  # OpenRouter relays this one of Anthropic's as a 400.
    if exchange.status != 200:
        return exchange
    return replace(exchange, status=status_of(exchange.body))


def refusal_categories(status: int | None, body: object) -> list[object] | None:
    """None, unless a filter turned this one prompt away, which says nothing about the others."""
    error = error_in(body)
    if status == 403 and isinstance(reasons := dig(error, "metadata", "reasons"), list):
        return reasons
    if status == 400 and (
        error.get("code") in _REFUSAL_CODES
        or "blocked by content filtering" in str(error.get("message"))
    ):
        return filtered_categories(dig(error, "innererror", "content_filter_result"))
    return None


def filtered_categories(results: Any) -> list[object]:
    """The categories that set off Azure's filter."""
    names = results if isinstance(results, dict) else ()
    return [name for name in names if dig(results, name, "filtered")]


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
    if status == 402 and retry_after(exchange.headers) is not None:
        status = 429  # OpenRouter has set the credit aside for calls in flight, and frees it soon.
    if status == 402 or (status < 500 and _BILLING.search(json.dumps(exchange.body))):
        return "the account is out of credit or at its spending limit"
    said = describe(exchange).lower()
    if status == 429 and (should_retry == "false" or "request too large" in said):
        return "one request is more than the account's rate limit allows"
    if (asked_wait(exchange) or 0) > MAX_WAIT_SECONDS:
        return f"the server asks for a wait of over {MAX_WAIT_SECONDS // 60} minutes"
    if should_retry != "false" and (should_retry == "true" or status in (408, 409, 429, 498)):
        return None
    if status >= 500:
        return "the server says not to try again" if should_retry == "false" else None
    if status in (400, 422) and _SCHEMA_REJECTED.search(said):
        return (
            'the server may not take this schema; try response_format = "json_object" for the '
            'model or, with Claude, response_format = "none"'
        )
    return _STATUS_CAUSES.get(status, "the request was rejected")


def describe(exchange: Exchange) -> str:
    """The server's own words, on one line."""
    error = error_in(exchange.body)
    said = error.get("message") or error or exchange.body or exchange.error or ""
    if upstream := dig(error, "metadata", "raw"):
        said = f"{said}: {upstream}"
    status = f"HTTP {exchange.status}: " if exchange.status else ""
    return status + " ".join(str(said).split())[:400]


def asked_wait(exchange: Exchange) -> float | None:
    """The seconds to wait after a failure: from its headers or, as Google has it, its body."""
    details = error_in(exchange.body).get("details")
    for detail in details if isinstance(details, list) else ():
        with suppress(KeyError, TypeError, ValueError):
            return _reset_seconds(detail["retryDelay"])
    return retry_after(exchange.headers)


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
