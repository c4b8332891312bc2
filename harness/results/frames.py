"""A run's logged as tidy tables."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from analysis.inference.odd import odd_answers
from harness.store.log_summary import TOKENS, LogSummary
from harness.store.manifest import Cell, Manifest

_FAILURES = ["cut_off", "refused", "malformed", "errors"]


def answers_frame(
    manifest: Manifest, logged: LogSummary, inflation: Mapping[str, pd.Series]
) -> pd.DataFrame:
    rows = []
    for cell, reps, values in _numbers(manifest, logged, "forecast"):
        record = manifest.vintages[cell.vintage]
        # A January vintage that lacks December asks for it, but it is no part of the headline.
        ahead = values[:, np.isin(record.forecast_months, record.headline_months)]
        headline = (sum(record.published.values()) + ahead.sum(axis=1)) / len(
            record.headline_months
        )
        odd = odd_answers(values, inflation[cell.vintage].to_numpy())
        own = logged.answers(cell)
        for rep, *numbers in zip(reps, headline, ahead.mean(axis=1), odd, strict=True):
            rows.append(
                (
                    *cell.place,
                    rep,
                    *numbers,
                    own[rep].answer.reasoning,
                    cell.prompt,
                    own[rep].served_model,
                )
            )
    types = {"rep": int, "headline": float, "ahead": float, "odd": bool}
    return _frame(rows, [*CELL, *types, "reasoning", "prompt", "served"], types)


def monthly_frame(manifest: Manifest, logged: LogSummary, task: str) -> pd.DataFrame:
    """A row for each month of each answer. Forecasts also get the months that were published."""
    places, counts = [], []
    columns: dict[str, list[np.ndarray]] = {"rep": [], "month": [], "value": [], "observed": []}
    for cell, reps, values in _numbers(manifest, logged, task):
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


def guesses_frame(manifest: Manifest, logged: LogSummary) -> pd.DataFrame:
    rows = [
        (*cell.place, rep, kept.answer.values[0], manifest.vintages[cell.vintage].table_ends)
        for cell in manifest.cells
        if cell.form.task == "date"
        for rep, kept in sorted(logged.answers(cell).items())
    ]
    return _frame(rows, [*CELL, "rep", "guess", "truth"], {"rep": int})


def cells_frame(manifest: Manifest, logged: LogSummary) -> pd.DataFrame:
    rows = []
    for cell in manifest.cells:
        asked, answers = cell.reps - len(cell.dropped), logged.answers(cell)
        troubled = {t.rep: own for t in cell.trials() if (own := logged.failures.get(t.key))}
        failed = len(troubled.keys() - answers.keys())
        attempts = (sum(own[kind] for own in troubled.values()) for kind in _FAILURES)
        trials = asked, len(answers), failed, asked - len(answers) - failed
        rows.append((*cell.place, *trials, *attempts))
    return _frame(rows, [*CELL, "asked", "answered", "failed", "pending", *_FAILURES], {})


def usage_frame(manifest: Manifest, logged: LogSummary) -> pd.DataFrame:
    """Tokens and dollars behind each model's results, failed attempts included."""
    rows = []
    for label in manifest.study.models:
        own = logged.models[label]
        served, calls = ", ".join(sorted(own.served_models)), own.verdicts.total()
        counts = (own.tokens[kind] if own.tokens or not calls else None for kind in TOKENS)
        # Rounded, so that the order in which answers came leaves no trace.
        rows.append((label, served, calls, *counts, round(own.cost, 9), round(own.cache_saving, 9)))
    tokens = {f"{kind}_tokens": float for kind in TOKENS}
    return _frame(rows, ["model", "served", "calls", *tokens, "cost", "cache_saving"], tokens)


def _numbers(
    manifest: Manifest, logged: LogSummary, task: str
) -> Iterator[tuple[Cell, list[int], np.ndarray]]:
    for cell in manifest.cells:
        if cell.form.task == task and (answers := logged.answers(cell)):
            reps = sorted(answers)
            yield cell, reps, np.array([answers[rep].answer.values for rep in reps])


def _frame(rows: Sequence[object], columns: list[str], types: Mapping[str, type]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=columns).astype(
        dict.fromkeys((name for name in columns if name in CELL), str) | dict(types)
    )
