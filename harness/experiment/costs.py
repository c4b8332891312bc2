"""What trials would cost, and the user's consent before any is bought a second time."""

import json
import math
import sys
from collections import Counter
from collections.abc import Iterable

import click
import pandas as pd

from harness._util.errors import HarnessError
from harness._util.output import printable, tell
from harness.experiment.merge import Merge
from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.store.folder import Plan
from harness.store.manifest import Trial

# Tables of numbers take more tokens than prose does.
_CHARACTERS_PER_TOKEN = 2.0
_EXPLANATION_TOKENS = 350
_TOKENS_PER_NUMBER = 12
_COUNTS = ["calls", "input_tokens", "output_tokens_low", "output_tokens_high"]


def cost_table(plan: Plan, trials: Iterable[Trial], batch: bool) -> pd.DataFrame:
    """Calls, tokens and dollars for `trials`, a row for each model. An unknown price gives NaN."""
    study, rows = plan.manifest.study, []
    calls_for = Counter(trial.cell.key for trial in trials)
    for cell in plan.manifest.cells:
        if not (calls := calls_for.pop(cell.key, 0)):
            continue
        model, prompt = study.model[cell.model], plan.prompts[cell.prompt]
        tokens = round((len(prompt) + len(json.dumps(cell.answer_schema))) / _CHARACTERS_PER_TOKEN)
        answer = _EXPLANATION_TOKENS + _TOKENS_PER_NUMBER * sum(
            len(item.periods) for item in cell.form.items
        )
        answer = min(answer, model.max_tokens)
        tariff, cached = Tariff(model, batch), round(cell.prefix_length / _CHARACTERS_PER_TOKEN)
        ends = (
            tariff.cost(Usage(tokens, answer, cached)),
            tariff.worst_case(prompt, cell.answer_schema),
        )
        each = (1, tokens, answer, model.max_tokens, *(math.nan if e is None else e for e in ends))
        rows.append((cell.model, *(calls * figure for figure in each)))
    table = pd.DataFrame(rows, columns=["model", *_COUNTS, "cost_low", "cost_high"])
    totals = [
        table[table["model"] == label].drop(columns="model").astype(float).sum(skipna=False)
        for label in study.models
    ]
    index = pd.Index(study.models, name="model")
    return pd.DataFrame(totals, index).astype(dict.fromkeys(_COUNTS, int)).reset_index()


def rebuying_notice(plan: Plan, merged: Merge, batch: bool) -> str | None:
    """What it costs to replace answers that were paid for once. None if that is nothing."""
    if not merged.rebought:
        return None
    low, high = cost_table(plan, merged.rebought, batch)[["cost_low", "cost_high"]].sum(
        skipna=False
    )
    price = "an unknown amount" if math.isnan(high) else f"${low:,.2f} to ${high:,.2f}"
    return (
        f"{len(merged.rebought):,} answers were paid for before, and would be bought again for "
        f"{price}. {merged.rebuying_cause}"
        if high
        else None
    )


def confirm_rebuying(plan: Plan, merged: Merge, batch: bool, yes: bool) -> None:
    """Stop, with nothing written, unless the user agrees to pay twice."""
    if not (notice := rebuying_notice(plan, merged, batch)):
        return
    if yes:
        tell(notice)
    elif not (sys.stdin and sys.stdin.isatty()):
        raise HarnessError(
            f"{notice} Nothing was bought. To go on, add --yes (in Python, yes=True)."
        )
    elif not click.confirm(printable(f"{notice} Buy them again?"), err=True):
        raise HarnessError("Nothing was bought, and the run folder is as it was.")
