"""What was asked and what it cost, as tidy tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.inference.gap import CELL
from harness.store.log_summary import TOKENS, LogSummary
from harness.store.manifest import Manifest

_FAILURES = ["cut_off", "refused", "malformed", "errors"]


def cells_frame(manifest: Manifest, logged: LogSummary) -> pd.DataFrame:
    """A turn that several variants share is counted once, under the first of them."""
    rows, seen = [], set()
    for cell in manifest.cells:
        if cell.key in seen:
            continue
        seen.add(cell.key)
        asked, answers = cell.reps - len(cell.dropped), logged.answers(cell)
        troubled = {t.rep: own for t in cell.trials() if (own := logged.failures.get(t.key))}
        failed = len(troubled.keys() - answers.keys())
        attempts = (sum(own[kind] for own in troubled.values()) for kind in _FAILURES)
        trials = asked, len(answers), failed, asked - len(answers) - failed
        rows.append((*cell.place, *trials, *attempts, cell.turn))
    table = _frame(rows, [*CELL, "asked", "answered", "failed", "pending", *_FAILURES, "turn"], {})
    return table if manifest.study.turn else table.drop(columns="turn")


def coding_frame(manifest: Manifest, logged: LogSummary) -> pd.DataFrame:
    """For each coder, how many texts it is to code, and how far it has come."""
    rows = []
    for label in manifest.coder_models:
        cells = {c.key: c for c in manifest.coding if c.model == label and not logged.twins(c)}
        asked = sum(cell.reps - len(cell.dropped) for cell in cells.values())
        missing = logged.missing(cells.values())
        failed = sum(map(logged.is_attempted, missing))
        rows.append((label, asked, asked - len(missing), failed, len(missing) - failed))
    return _frame(rows, ["model", "asked", "answered", "failed", "pending"], {})


def usage_frame(manifest: Manifest, logged: LogSummary) -> pd.DataFrame:
    """Tokens and dollars behind each model's results, failed attempts included."""
    rows = []
    for label in manifest.every_model:
        own = logged.models[label]
        served, calls = ", ".join(sorted(own.served_models)), own.verdicts.total()
        counts = (own.tokens[kind] if own.tokens or not calls else None for kind in TOKENS)
        # Rounded, so that the order in which answers came leaves no trace.
        rows.append((label, served, calls, *counts, round(own.cost, 9), round(own.cache_saving, 9)))
    tokens = {f"{kind}_tokens": float for kind in TOKENS}
    return _frame(rows, ["model", "served", "calls", *tokens, "cost", "cache_saving"], tokens)


def _frame(rows: Sequence[object], columns: list[str], types: Mapping[str, type]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=columns).astype(
        dict.fromkeys((name for name in columns if name in CELL), str) | dict(types)
    )
