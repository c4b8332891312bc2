"""What calls cost: from the study's stated price, else from genai-prices."""

import json
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from harness.providers import get_provider
from harness.providers.base import Json, Usage
from harness.providers.services import SERVICES
from harness.study.models import Model, Price

_THIS_MACHINE = re.compile(r"(.+\.)?localhost|127(\.[0-9]+){3}|0\.0\.0\.0|::1")
# An Ollama on this machine passes these on to Ollama's own servers, which bill for them.
_OLLAMA_CLOUD = re.compile(r":(.*-)?cloud$", re.IGNORECASE)
# Models whose weights are not public, by their makers' ids in genai-prices.
_CLOSED_MODELS = {
    "anthropic": "claude-",
    "openai": r"(chat)?gpt-[3-9]|o[1-9](-|$)",
    "google": "gemini-",
    "x-ai": "grok-[3-9]",
    "aws": r"([a-z-]+\.)?(anthropic|amazon)\.",
    "deepseek": "deepseek-(chat|reasoner)$",
    "mistral": r"\w+tral-[\w-]*latest$|mistral-medium",
    "openrouter": r"qwen[0-9.]*-(max|plus|turbo|flash)|sonar|nova-",
}
# What gateways put before an id to name the service that bills for it. The owners of open weights
# (google/, meta-llama/, mistralai/, deepseek-ai/) are not among them.
_VENDORS = {
    **{name: name for name in ("anthropic", "openai", "azure", "openrouter", "groq", "deepseek")},
    **{name: name for name in ("mistral", "x-ai", "cohere", "perplexity", "cerebras")},
    **{"gemini": "google", "vertex_ai": "google", "bedrock": "aws", "azure_ai": "azure"},
    **{"xai": "x-ai", "together_ai": "together", "fireworks_ai": "fireworks"},
}
# What a tier's tokens cost beside standard ones, where the service says so and its list does not.
_UNLISTED_TIERS = {("gemini", "flex"): 0.5, ("gemini", "priority"): 1.8, ("azure", "flex"): 0.5}
# Room for what a provider wraps around the prompt and the schema.
_OVERHEAD_TOKENS = 1000


@dataclass(frozen=True)
class Tariff:
    """One model's prices. Every amount is in US dollars, and None if the price is unknown."""

    model: Model
    batch: bool = False
    tier: Mapping[str, object] = field(default_factory=dict)
    """What a response says of the tier that served it. It overrides the model's parameters."""
    variables: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    """The environment, which can name the region or the address that serves the model."""

    def cost(self, usage: Usage) -> float | None:
        """At the study's stated price, or else from the first list that has the model."""
        if self.model.price:
            # A stated price is that of a live call, and flex is at the batch's price already.
            is_halved = self.batch and self.model.params.get("service_tier") != "flex"
            return _stated_cost(self.model.price, usage) * (0.5 if is_halved else 1)
        provider = get_provider(self.model.provider)
        address = self.model.base_url or self.variables.get(provider.base_url_variable, "")
        if _OLLAMA_CLOUD.search(self.model.id) or re.match(r"https?://ollama\.com(/|$)", address):
            return None
        listings = _listings(self.model.provider, self.model.id, self.model.base_url)
        if listings is None:
            return 0.0
        factor = provider.price_factor(self.model, self.variables, self.tier)
        costs = (self._listed_cost(usage, *listing) for listing in listings)
        return next((factor * cost for cost in costs if cost is not None), None)

    def cache_saving(self, usage: Usage) -> float | None:
        """What the same tokens would have cost without the cache, less their cost with it."""
        if not (usage.cache_read or usage.cache_write):
            return 0.0
        uncached, paid = self.cost(Usage(usage.input, usage.output)), self.cost(usage)
        return None if uncached is None or paid is None else uncached - paid

    def worst_case(self, prompt: str, schema: Json) -> float | None:
        """A bound: no token is shorter than a byte, and the output ends at `max_tokens`."""
        return self.worst_case_of(len(prompt.encode()) + len(json.dumps(schema)))

    def worst_case_of(self, size_in_bytes: int) -> float | None:
        """For a prompt and a schema of that size together."""
        tariff, tokens = self, size_in_bytes + _OVERHEAD_TOKENS
        if self._served("service_tier") == "flex":  # A service may use another tier than was asked.
            tariff = replace(self, tier={**self.tier, "service_tier": "default"})
        plain = tariff.cost(Usage(tokens, self.model.max_tokens))
        written = tariff.cost(Usage(tokens, self.model.max_tokens, cache_write=tokens))
        return None if plain is None or written is None else max(plain, written)

    def _served(self, name: str) -> str:
        return str(self.tier.get(name) or self.model.params.get(name) or "")

    def _listed_cost(self, usage: Usage, price_list: str | None, model_id: str) -> float | None:
        """From that provider's list or, without one, from the list that the base URL points to."""
        cost = self._looked_up(usage, price_list, model_id)
        factor = _UNLISTED_TIERS.get((self.model.provider, self._served("service_tier")))
        if cost is None or factor is None:
            return cost
        standard = replace(self, tier={**self.tier, "service_tier": "default"})
        is_listed = cost != standard._looked_up(usage, price_list, model_id)
        return cost if is_listed else factor * cost

    def _looked_up(self, usage: Usage, price_list: str | None, model_id: str) -> float | None:
        context = tuple(
            (name, value) for name in ("service_tier", "speed") if (value := self._served(name))
        )
        if self.batch:
            context += (("processing", "batch"),)
        by_address = price_list is None and self.model.base_url
        where = ("provider_api_url", by_address) if by_address else ("provider_id", price_list)
        read = Usage(usage.input, 0, usage.cache_read, usage.cache_write)
        rates = _listed_rates(model_id, where, context, read, minute=int(time.time() // 60))
        return None if rates is None else float(rates.request + rates.output_token * usage.output)


class _Rates(NamedTuple):
    request: Decimal
    """For all but the output."""
    output_token: Decimal


@lru_cache(maxsize=4096)
def _listed_rates(
    model_id: str,
    where: tuple[str, str | None],
    context: tuple[tuple[str, str], ...],
    read: Usage,
    minute: int,
) -> _Rates | None:
    """A look-up takes a sixth of a call's time, so calls that read as many tokens share one.

    The lists' tiers go by the input alone, and their off-peak prices by the time of day.
    """
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=read.input,
        output_tokens=1,
        cache_read_tokens=read.cache_read,
        cache_write_tokens=read.cache_write,
    )
    options: Json = {where[0]: where[1], "price_context": dict(context)}
    try:
        price = genai_prices.calc_price(tokens, model_id, **options)
    except LookupError:
        return None
    # The list has entries without prices, which come out as zero.
    if price.model_price.output_mtok is None and not price.total_price:
        return None
    return _Rates(price.total_price - price.output_price, price.output_price)


@cache
def _listings(
    provider: str, model_id: str, base_url: str | None
) -> list[tuple[str | None, str]] | None:
    """The price lists to try, each with the id to look up in it. None if the model is free."""
    service, resold = get_provider(provider), []
    vendor, _, rest = model_id.lower().partition("/")
    if rest and vendor in _VENDORS and not model_id.lower().startswith("openai/gpt-oss"):
        resold.append((_VENDORS[vendor], rest))
    name = model_id.lower().rpartition("/")[2]
    for maker, pattern in _CLOSED_MODELS.items():
        if re.match(pattern, name):
            resold.append((maker, model_id if maker == "openrouter" else name))
    if service.price_list and (not base_url or provider in SERVICES):
        return [(service.price_list, model_id), *resold]
    if _THIS_MACHINE.fullmatch(urlsplit(base_url or service.default_base_url).hostname or ""):
        return [*resold] or None
    return [(None, model_id), *resold]


def _stated_cost(price: Price, usage: Usage) -> float:
    read = price.input if price.cache_read is None else price.cache_read
    # Both providers charge a quarter more for tokens written to the cache.
    write = 1.25 * price.input if price.cache_write is None else price.cache_write
    fresh = usage.input - usage.cache_read - usage.cache_write
    cached = usage.cache_read * read + usage.cache_write * write
    return (fresh * price.input + cached + usage.output * price.output) / 1e6
