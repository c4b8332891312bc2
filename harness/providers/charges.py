"""What a service says that a call cost, in US dollars."""

from contextlib import suppress
from typing import Any

_XAI_TICKS_PER_DOLLAR = 1e10
# Far beyond any call, and small enough that sums stay finite.
_LARGEST = 1e15


def reported_charge(usage: object, gateway_header: str | None) -> float | None:
    """From a response's `usage`, or else from the header in which LiteLLM gives the cost."""
    counts = usage if isinstance(usage, dict) else {}
    if isinstance(cost := counts.get("cost"), dict):  # Perplexity itemises it.
        return _amount(cost.get("total_cost"))
    if (cost := _amount(cost)) is not None:
        return _with_upstream(cost, counts)
    if (ticks := _amount(counts.get("cost_in_usd_ticks"))) is not None:
        return ticks / _XAI_TICKS_PER_DOLLAR
    return _amount(gateway_header)


def _with_upstream(cost: float, counts: dict[str, Any]) -> float | None:
    """With the user's own key for a maker, OpenRouter's `cost` is its fee and no more."""
    details = counts.get("cost_details")
    upstream = (
        _amount(details.get("upstream_inference_cost")) if isinstance(details, dict) else None
    )
    if not counts.get("is_byok", upstream is not None and upstream > cost):
        return cost
    return cost + upstream if upstream else None


def _amount(value: object) -> float | None:
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if 0 <= float(value) < _LARGEST:
                return float(value)
    return None
