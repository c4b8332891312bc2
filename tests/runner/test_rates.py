"""Rates are looked up once and shared, and must give the price list's own total."""

import genai_prices
import pytest

from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.providers.resolve import resolve_model


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("label", "price_list"),
    [
        ("openai:gpt-4o-2024-08-06", "openai"),
        ("openai:gpt-6.2-sol", "openai"),
        ("anthropic:claude-sonnet-4-5", "anthropic"),
        ("gemini:gemini-2.5-pro", "google"),
    ],
)
def test_shared_rates_give_the_listed_total(label, price_list, batch):
    model = resolve_model(label, {})
    for read, cached in [(2000, 0), (2000, 1024), (300_000, 0), (300_000, 250_000)]:
        for written in (0, 1, 517, 300_000):
            listed = genai_prices.calc_price(
                genai_prices.Usage(
                    input_tokens=read, output_tokens=written, cache_read_tokens=cached
                ),
                model.id,
                provider_id=price_list,
                price_context={"processing": "batch"} if batch else {},
            )
            cost = Tariff(model, batch).cost(Usage(read, written, cached))
            assert cost == float(listed.total_price) > 0
