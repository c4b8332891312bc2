"""What a run would cost, before anything is sent."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from harness._util.output import tell
from harness.api.running import find_replays, given, plan_run, run_folder
from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.store.accumulate import merge
from harness.store.folder import RunFolder
from harness.study.design import Study

# Tables of numbers take more tokens than prose does.
_CHARACTERS_PER_TOKEN = 2.0
_EXPLANATION_TOKENS = 350
_TOKENS_PER_MONTH = 12


def estimate(
    study: Study | str | Path | None = None,
    *,
    vintages: Sequence[str] | None = None,
    personas: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    reps: int | None = None,
    outcomes: str | None = None,
    out: str | Path | None = None,
    replay: str | Path | None = None,
    data_dir: str | Path | None = None,
    batch: bool = False,
) -> pd.DataFrame:
    """Calls, tokens and dollars for what the run folder lacks, a row for each model.

    The low end has no reasoning tokens and a warm cache. The high end is what the cap reserves:
    every call reasons up to its output limit. An unknown price gives NaN. Nothing is written.
    """
    changes = given(
        vintages=vintages, personas=personas, models=models, reps=reps, outcomes=outcomes
    )
    source = None if replay is None else RunFolder.find(replay)
    plan = plan_run(study, changes, source, data_dir)
    chosen = plan.manifest.study
    merged = merge(run_folder(chosen, out, source), plan, "")
    find_replays(plan, source, merged)
    if merged.notice:
        tell(merged.notice)
    ledger = merged.tally.ledger
    ordered = {b.trial(name).key for b in ledger.open_batches() for name in ledger.waiting(b)}
    if ordered:
        tell(f"{len(ordered):,} requests are in batches already submitted, and are not counted.")
    lacking = merged.tally.missing(plan.manifest.cells)
    missing = Counter(trial.cell.key for trial in lacking if trial.key not in ordered)
    rows = {label: Counter[str]() for label in chosen.models}
    dollars = {label: [0.0, 0.0] for label in chosen.models}
    for cell in plan.manifest.cells:
        model, calls = chosen.model[cell.model], missing[cell.key]
        if source or not model.is_called or not calls:
            continue
        prompt, schema = plan.prompts[cell.prompt], cell.answer_schema
        tokens = round((len(prompt) + len(json.dumps(schema))) / _CHARACTERS_PER_TOKEN)
        answer = min(_EXPLANATION_TOKENS + _TOKENS_PER_MONTH * len(cell.months), model.max_tokens)
        cached = round(cell.prefix_length / _CHARACTERS_PER_TOKEN)
        rows[cell.model].update(
            calls=calls,
            input_tokens=calls * tokens,
            output_tokens_low=calls * answer,
            output_tokens_high=calls * model.max_tokens,
        )
        tariff = Tariff(model, batch)
        ends = tariff.cost(Usage(tokens, answer, cached)), tariff.worst_case(prompt, schema)
        for end, cost in enumerate(ends):
            dollars[cell.model][end] += math.nan if cost is None else calls * cost
    counts = ["calls", "input_tokens", "output_tokens_low", "output_tokens_high"]
    table = [(label, *(rows[label][name] for name in counts), *dollars[label]) for label in rows]
    return pd.DataFrame(table, columns=["model", *counts, "cost_low", "cost_high"])
