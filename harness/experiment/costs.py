"""What trials would cost: one expected figure, beside the worst case."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.experiment.caching import expected_cache_use
from harness.experiment.input_sizes import InputSizes
from harness.experiment.runner.access import environment
from harness.experiment.runner.pricing import Tariff
from harness.experiment.token_use import TokenUses, spaced
from harness.providers import get_provider
from harness.providers.base import Usage
from harness.store.bills import Bill
from harness.store.folder import Plan
from harness.store.log_summary import LogSummary
from harness.store.manifest import Trial, TrialKey
from harness.study.models import Model, Price

_COUNTS = ["calls", "input_tokens", "output_tokens", "output_tokens_low", "output_tokens_high"]
_DOLLARS = ["cost_expected", "cost_cached", "cost_low", "cost_high"]
# Long prompts have prices of their own, so only calls of about one size are priced together.
_TOKENS_IN_A_BAND = 1000
_MOST_PRICED = 200
# With less of the output resting on recorded answers, the whole is a guess.
_RECORDED_SHARE = 0.95
# Only these ratios matter, where a service reports charges for a model that no list has.
_USUAL_RATIOS = Price(input=1, output=5, cache_read=0.1)


class _CacheRates(NamedTuple):
    """How far a service does what the plan expects of its cache."""

    hits: float
    """The share of the planned reads that happen."""
    writes: bool
    """Whether what is to be cached, and is not read, is billed as written."""


def cost_table(
    plan: Plan, trials: Iterable[Trial], batch: bool, logged: LogSummary
) -> pd.DataFrame:
    """Calls, tokens and dollars for `trials`, a row for each model. An unknown price gives NaN.

    `harness.estimate` describes the columns.
    """
    by_model = defaultdict(list)
    for trial in trials:
        by_model[trial.cell.model].append(trial)
    costs = _Costs(plan, batch, logged)
    rows = [costs.row(label, by_model[label]) for label in plan.manifest.every_model]
    return pd.DataFrame(rows).round(dict.fromkeys(_COUNTS, 0)).astype(dict.fromkeys(_COUNTS, int))


class _Costs:
    def __init__(self, plan: Plan, batch: bool, logged: LogSummary) -> None:
        self._plan, self._batch, self._logged = plan, batch, logged
        self._variables = environment(*plan.manifest.study.folders)
        self._uses = TokenUses(plan, logged)
        self._sizes = InputSizes(plan, logged, self._uses)

    def row(self, label: str, trials: list[Trial]) -> dict[str, object]:
        bills = self._uses.bills(label)
        row: dict[str, object] = {
            "model": label,
            **dict.fromkeys(_COUNTS + _DOLLARS, 0.0),
            "basis": "recorded" if bills else "guess",
            "recorded_calls": len(bills),
            "margin": math.nan,
        }
        if not trials:
            return row
        model = self._plan.manifest.every_model[label]
        listed = Tariff(model, self._batch, variables=self._variables)
        # Caches and tiers serve a batch differently from live calls.
        alike = [bill for bill in bills if bill.batch == self._batch]
        tariff, factor = _as_charged(listed, alike)
        rates, calls = self._cache_rates(model, alike), self._calls(self._plan, trials)

        def cost(rates: _CacheRates, output: pd.Series, asks: pd.Series | int) -> float:
            read = rates.hits * calls["read"]
            missed = calls["written"] + (1 - rates.hits) * calls["read"]
            usage = calls.assign(output=output, read=read, written=rates.writes * missed, asks=asks)
            return factor * _priced(tariff, usage)

        output, asks = calls["output"], calls["asks"]
        visible, all_hit = (output - calls["reasoning"]).clip(0), rates._replace(hits=1)
        expected, without_output = cost(rates, output, asks), cost(rates, 0 * output, asks)
        is_recorded = output[calls["is_recorded"] > 0].sum() >= _RECORDED_SHARE * output.sum()
        if is_recorded and expected:
            share = 1 - without_output / expected
            row["margin"] = 2 * share * self._uses.output_error(label)
        return row | {
            "calls": len(trials),
            "input_tokens": (calls["input"] * asks).sum(),
            "output_tokens": (output * asks).sum(),
            "output_tokens_low": visible.sum(),
            "output_tokens_high": len(trials) * model.max_tokens,
            "cost_expected": expected,
            "cost_cached": cost(all_hit, output, asks),
            "cost_low": np.minimum(cost(all_hit, visible, 1), expected),
            # Answers that are cut off and asked again can cost more than one call at its limit.
            "cost_high": np.maximum(_worst_case(listed, calls["most_bytes"]), expected),
            "basis": "recorded" if is_recorded else "guess",
        }

    def _calls(self, plan: Plan, trials: list[Trial]) -> pd.DataFrame:
        """A row of expected tokens for each trial. All are of one model."""
        # Whether a text is long enough to be cached goes by its tokens, the schema's included.
        first = trials[0].cell
        characters = self._sizes.of(first).characters
        tokens = self._uses.of(first).input(characters + self._uses.schema_size(first.form))
        cached = expected_cache_use(plan, trials, self._batch, characters / tokens)
        rows: dict[object, tuple[float, ...]] = {}
        found = []
        for trial in trials:
            cell, (read, written) = trial.cell, cached[trial.key]
            if (key := (cell.key, read, written)) not in rows:
                use, size = self._uses.of(cell), self._sizes.of(cell)
                schema = self._uses.schema_size(cell.form)
                tokens = use.input(size.characters + schema)
                # The schema comes first, and is cached with whatever follows it.
                read_end, written_end = (
                    max(tokens - use.per_character * size.after(end), 0) if end else 0
                    for end in (read, read + written)
                )
                rows[key] = (
                    tokens, read_end, written_end - read_end, size.most_bytes + schema,
                    use.output, use.reasoning, use.asks, use.is_recorded,
                )  # fmt: skip
            found.append(rows[key])
        names = ["input", "read", "written", "most_bytes", "output", "reasoning", "asks"]
        return pd.DataFrame(np.array(found, dtype=float), columns=[*names, "is_recorded"])

    def _cache_rates(self, model: Model, bills: list[Bill]) -> _CacheRates:
        """Hits in a batch are not promised, so none is counted until a batch has shown some."""
        is_marked = get_provider(model.provider).cache_rules(model).marker is not None
        rates = _CacheRates(hits=0 if self._batch else 1, writes=is_marked)
        cells = {k: c for k, c in self._logged.cells.items() if c.prompt in self._plan.prompts}
        first: dict[TrialKey, Usage] = {}
        for bill in bills:
            if not bill.request and bill.key in cells:
                first.setdefault((bill.key, bill.rep), bill.usage)
        if not first:
            return rates
        # The recorded calls may be of other vintages than those that the plan asks.
        manifest = replace(self._plan.manifest, cells=list(cells.values()))
        recorded = [Trial(cells[key], rep) for key, rep in first]
        planned = self._calls(replace(self._plan, manifest=manifest), recorded).sum()
        read = sum(usage.cache_read for usage in first.values())
        if planned["read"]:
            rates = rates._replace(hits=min(read / planned["read"], 1))
        if read < planned["read"] + planned["written"]:
            rates = rates._replace(writes=any(usage.cache_write for usage in first.values()))
        return rates


def _as_charged(listed: Tariff, bills: list[Bill]) -> tuple[Tariff, float]:
    """A tariff, and what its prices must be multiplied by to give what such calls really cost."""
    model = listed.model
    bills = spaced([bill for bill in bills if not bill.request], _MOST_PRICED)
    # A gateway gives its charge in a header, which the log keeps only as the call's cost.
    is_gateway = bool(model.base_url) and not model.price
    charges = [bill.cost if bill.is_charge or is_gateway else None for bill in bills]
    tariff = listed
    if any(charges) and not listed.cost(Usage(1, 1)):
        tariff = replace(listed, model=model.model_copy(update={"price": _USUAL_RATIOS}))
    paid = due = 0.0
    for bill, charge in zip(bills, charges, strict=True):
        paid += charge or replace(listed, tier=bill.tier).cost(bill.usage) or 0
        due += tariff.cost(bill.usage) or 0
    return tariff, paid / due if due else 1.0


def _priced(tariff: Tariff, calls: pd.DataFrame) -> float:
    total, names = 0.0, ["input", "output", "read", "written"]
    bands = calls["input"] // _TOKENS_IN_A_BAND
    tokens = calls[names].mul(calls["asks"], axis=0).groupby(bands).sum()
    counts = calls["asks"].groupby(bands).sum()
    for count, sums in zip(counts, tokens.to_numpy(), strict=True):
        sent, output, read, written = (round(each / count) for each in sums)
        read = min(read, sent)
        cost = tariff.cost(Usage(sent, output, read, min(written, sent - read)))
        total += math.nan if cost is None else count * cost
    return total


def _worst_case(tariff: Tariff, sizes: pd.Series) -> float:
    total = 0.0
    for _, own in sizes.groupby((sizes - 1) // _TOKENS_IN_A_BAND):
        cost = tariff.worst_case_of(math.ceil(own.mean()))
        total += math.nan if cost is None else len(own) * cost
    return total
