"""A run's tally as tidy tables."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from analysis.inference.odd import odd_answers
from harness.store.manifest import Cell, Manifest
from harness.store.tally import CellTally, Tally

_FAILURES = ["cut_off", "refused", "malformed", "errors"]
_TOKENS = ["input", "output", "reasoning", "cache_read", "cache_write"]


def answers_frame(
    manifest: Manifest, tally: Tally, inflation: Mapping[str, pd.Series]
) -> pd.DataFrame:
    rows = []
    for cell, reps, values in _numbers(manifest, tally, "forecast"):
        record = manifest.vintages[cell.vintage]
        # A January vintage that lacks December asks for it, but it is no part of the headline.
        ahead = values[:, np.isin(record.forecast_months, record.headline_months)]
        headline = (sum(record.published.values()) + ahead.sum(axis=1)) / len(
            record.headline_months
        )
        odd = odd_answers(values, inflation[cell.vintage].to_numpy())
        own = tally.by_key[cell.key]
        for rep, *numbers in zip(reps, headline, ahead.mean(axis=1), odd, strict=True):
            rows.append(
                (
                    *cell.place,
                    rep,
                    *numbers,
                    own.answers[rep].reasoning,
                    cell.prompt,
                    own.served.get(rep, ""),
                )
            )
    types = {"rep": int, "headline": float, "ahead": float, "odd": bool}
    return _frame(rows, [*CELL, *types, "reasoning", "prompt", "served"], types)


def monthly_frame(manifest: Manifest, tally: Tally, task: str) -> pd.DataFrame:
    """A row for each month of each answer. Forecasts also get the months that were published."""
    places, counts = [], []
    columns: dict[str, list[np.ndarray]] = {"rep": [], "month": [], "value": [], "observed": []}
    for cell, reps, values in _numbers(manifest, tally, task):
        record = manifest.vintages[cell.vintage]
        published = record.published if task == "forecast" else {}
        months = np.array([*published, *record.forecast_months], dtype=object)
        filled = np.hstack([np.tile(list(published.values()), (len(reps), 1)), values])
        places.append(cell.place)
        counts.append(filled.size)
        columns["rep"].append(np.repeat(reps, len(months)))
        columns["month"].append(np.tile(months, len(reps)))
        columns["value"].append(filled.ravel())
        columns["observed"].append(np.tile(np.arange(len(months)) < len(published), len(reps)))
    table = _frame(places, CELL, {})
    table = table.loc[table.index.repeat(counts)].reset_index(drop=True)
    for name, parts in columns.items():
        table[name] = np.concatenate(parts) if parts else []
    table = table.astype({"rep": int, "month": str, "value": float, "observed": bool})
    return table[[*CELL[:3], *columns, "variant"]]


def guesses_frame(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    rows = [
        (*cell.place, rep, answer.values[0], manifest.vintages[cell.vintage].table_ends)
        for cell in manifest.cells
        if cell.form.task == "date"
        for rep, answer in sorted(tally.by_key[cell.key].answers.items())
    ]
    return _frame(rows, [*CELL, "rep", "guess", "truth"], {"rep": int})


def cells_frame(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    rows = []
    for cell in manifest.cells:
        own = tally.by_key[cell.key]
        answered = len(own.answers)
        failed = sum(rep <= cell.reps for rep in own.attempted.difference(own.answers))
        asked = cell.reps - len(cell.dropped)
        trials = asked, answered, failed, asked - answered - failed
        rows.append((*cell.place, *trials, *(own.verdicts[kind] for kind in _FAILURES)))
    return _frame(rows, [*CELL, "asked", "answered", "failed", "pending", *_FAILURES], {})


def usage_frame(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    """Tokens and dollars behind each model's results, failed attempts included."""
    by_model: dict[str, list[CellTally]] = {label: [] for label in manifest.study.models}
    for cell in manifest.cells:
        by_model[cell.model].append(tally.by_key[cell.key])
    rows = []
    for label, tallies in by_model.items():
        costs = [cost for own in tallies for cost in own.costs]
        known = [cost for cost in costs if cost is not None]
        served = sum((own.served_models for own in tallies), Counter[str]())
        counted = any(own.tokens for own in tallies) or not costs
        rows.append(
            (
                label,
                ", ".join(sorted(served)),
                len(costs),
                *(
                    sum(own.tokens[kind] for own in tallies) if counted else None
                    for kind in _TOKENS
                ),
                math.fsum(known) if len(known) == len(costs) else math.nan,
                math.fsum(saving for own in tallies for saving in own.savings),
            )
        )
    tokens = {f"{kind}_tokens": float for kind in _TOKENS}
    return _frame(rows, ["model", "served", "calls", *tokens, "cost", "cache_saving"], tokens)


def _numbers(
    manifest: Manifest, tally: Tally, task: str
) -> Iterator[tuple[Cell, list[int], np.ndarray]]:
    for cell in manifest.cells:
        if cell.form.task == task and (answers := tally.by_key[cell.key].answers):
            reps = sorted(answers)
            yield cell, reps, np.array([answers[rep].values for rep in reps])


def _frame(rows: Sequence[object], columns: list[str], types: Mapping[str, type]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=columns).astype(
        dict.fromkeys((name for name in columns if name in CELL), str) | dict(types)
    )
