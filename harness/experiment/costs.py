"""What trials would cost, and the user's consent before any is bought a second time."""

import json
import math
import sys
from collections import Counter
from collections.abc import Iterable

import click
import pandas as pd

from harness._util.errors import HarnessError
from harness._util.output import printable, table_text, tell, wrapped
from harness.experiment.merge import Merge
from harness.experiment.runner.access import environment
from harness.experiment.runner.pricing import Tariff
from harness.providers.base import Usage
from harness.store.folder import Plan
from harness.store.manifest import Cell, Trial
from harness.store.waits import Waits
from harness.study.answers.form import Form
from harness.study.blanks import UNKNOWN, Blank, Said

# Tables of numbers take more tokens than prose does.
_CHARACTERS_PER_TOKEN = 2.0
_EXPLANATION_TOKENS = 350
_TOKENS_PER_NUMBER = 12
_COUNTS = ["calls", "input_tokens", "output_tokens_low", "output_tokens_high"]


def cost_table(plan: Plan, trials: Iterable[Trial], batch: bool) -> pd.DataFrame:
    """Calls, tokens and dollars for `trials`, a row for each model. An unknown price gives NaN."""
    study, rows = plan.manifest.study, []
    variables = environment(*study.folders)
    models, trials = plan.manifest.every_model, list(trials)
    cells = {cell.key: cell for cell in (*plan.manifest.cells, *(t.cell for t in trials))}
    quoted = _Quotes(plan).size
    sizes: Counter[tuple[str, Form, int, int, int, int]] = Counter()
    for key, calls in Counter(trial.cell.key for trial in trials).items():
        turns = [cell := cells[key]]
        while turns[-1].after:
            turns.append(cells[turns[-1].after])
        text = "".join(plan.prompts[turn.prompt] for turn in turns)
        extra, quotes = map(sum, zip(*map(quoted, turns), strict=True))
        earlier = len(turns) - 1 + quotes
        size = len(text) + extra, len(text.encode()) + extra, turns[-1].prefix_length, earlier
        sizes[cell.model, cell.form, *size] += calls
    for (label, form, characters, size_in_bytes, prefix, earlier), calls in sizes.items():
        model, schema = models[label], form.answer_schema
        numbers = sum((len(i.periods) or 1) * (len(i.answer.layout()) or 1) for i in form.items)
        explained = _EXPLANATION_TOKENS if form.explanation else 0
        answer = min(explained + _TOKENS_PER_NUMBER * numbers, model.max_tokens)
        usual, most = answer, model.max_tokens
        if form.task == "coding":  # What it quotes is another model's.
            usual, most = _EXPLANATION_TOKENS, max(each.max_tokens for each in study.model.values())
        tokens = round((characters + len(json.dumps(schema))) / _CHARACTERS_PER_TOKEN)
        tokens += earlier * usual
        tariff, cached = (
            Tariff(model, batch, variables=variables),
            round(prefix / _CHARACTERS_PER_TOKEN),
        )
        longest = " " * (size_in_bytes + earlier * most)
        ends = tariff.cost(Usage(tokens, answer, cached)), tariff.worst_case(longest, schema)
        each = (1, tokens, answer, model.max_tokens, *(math.nan if e is None else e for e in ends))
        rows.append((label, *(calls * figure for figure in each)))
    table = pd.DataFrame(rows, columns=["model", *_COUNTS, "cost_low", "cost_high"])
    totals = [
        table[table["model"] == label].drop(columns="model").astype(float).sum(skipna=False)
        for label in models
    ]
    index = pd.Index(list(models), name="model")
    return pd.DataFrame(totals, index).astype(dict.fromkeys(_COUNTS, int)).reset_index()


class _Quotes:
    """Measures the blanks of a plan's prompts, by filling them with stand-ins."""

    def __init__(self, plan: Plan) -> None:
        self._prompts, self._waits = plan.prompts, Waits(plan.manifest.cells)
        self._sizes: dict[object, tuple[int, int]] = {}

    def size(self, cell: Cell) -> tuple[int, int]:
        """The characters that filling adds to a prompt, and how many texts of answers it quotes."""
        if not (cell.blank and cell.blank_at):
            return 0, 0
        if cell.coding:
            return 0, 1
        sources = [self._waits.sources(wait) for wait in cell.waits]
        key = cell.blank, *map(len, sources)
        if key not in self._sizes and all(sources):
            blank = Blank.model_validate_json(self._prompts[cell.blank])
            heard = [[Said.stand_in(c.persona, c.form) for c in own] for own in sources]
            text = blank.filled(cell.persona, heard)
            start, end = cell.blank_at
            self._sizes[key] = len(text) - (end - start), text.count(UNKNOWN)
        return self._sizes.get(key, (0, 0))


def estimate_text(estimate: pd.DataFrame, max_cost: float) -> str:
    """A dry run's calls, tokens and cost, for each model and in total."""

    def dollars(low: float, high: float) -> str:
        return "unknown" if math.isnan(high) else f"${low:,.2f} to ${high:,.2f}"

    total = estimate.drop(columns="model").sum(skipna=False)
    rows = [*estimate.to_dict("records"), {**total.to_dict(), "model": "total"}]
    table = pd.DataFrame(
        {
            "model": row["model"],
            "calls": f"{row['calls']:,.0f}",
            "input tokens": f"{row['input_tokens']:,.0f}",
            "output tokens": f"{row['output_tokens_low']:,.0f} to {row['output_tokens_high']:,.0f}",
            "cost": dollars(row["cost_low"], row["cost_high"]),
        }
        for row in rows
    )
    note = (
        "Nothing was sent. The low end has no reasoning and a warm cache; at the high end every "
        f"call reasons up to its output limit. The cap on this run folder is ${max_cost:,.2f}."
    )
    return f"{table_text(table)}\n\n{wrapped(note)}"


def rounds_notice(merged: Merge) -> str | None:
    """For batches. Answers that wait for answers cannot all go at once."""
    count = merged.logged.waits.rounds({trial.cell.key for trial in merged.to_buy})
    if count < 2:
        return None
    return f"This takes {count} rounds of batches in a row, or more, and each can take a day."


def rebuying_notice(plan: Plan, merged: Merge, batch: bool) -> str | None:
    """What it costs to replace answers that were paid for once. None if that is nothing."""
    if not merged.rebought:
        return None
    low, high = cost_table(plan, merged.rebought, batch)[["cost_low", "cost_high"]].sum(
        skipna=False
    )
    price = "an unknown amount" if math.isnan(high) else f"${low:,.2f} to ${high:,.2f}"
    kinds = Counter("texts' codes" if t.cell.coding else "answers" for t in merged.rebought)
    what = " and ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    return (
        f"{what} were paid for before, and would be bought again for "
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
