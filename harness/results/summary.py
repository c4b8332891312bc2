"""A run's status, caveats and cost as text for the terminal."""

import re

import pandas as pd

from harness._util.output import printable, table_text, wrapped
from harness.results.codes import progress
from harness.results.question_summary import KEYS, cell_table
from harness.results.results import Results
from harness.results.words import Words

_LONG_NOTE = 300


def closing_blocks(run: Results) -> list[str]:
    """The failures, caveats and cost, which end what a run prints."""
    blocks = []
    if not run.complete or run.cells[["cut_off", "refused", "malformed"]].any(axis=None):
        blocks.append(_failure_block(run))
    adjusted = (Words(run.question(name)).adjustment for name in run.study.questions)
    notes = [*_brief_caveats(run), *filter(None, dict.fromkeys(adjusted))]
    blocks += [wrapped(f"Note: {note}") for note in notes]
    return [*blocks, _totals(run)]


def status_text(run: Results) -> str:
    """How far each model has come, and why answers are missing."""
    cells = pd.concat([run.cells, progress(run)]) if run.study.coding else run.cells
    counts = cells.groupby("model", sort=False)[["asked", "answered", "failed", "pending"]]
    table = counts.sum().rename(columns={"answered": "done"}).reset_index()
    table = table.merge(run.usage[["model", "calls", "cost"]], on="model")
    blocks = [table_text(table), _failure_block(run), *map(wrapped, run.problems), _totals(run)]
    return printable("\n\n".join(filter(None, blocks)))


def _failure_block(run: Results) -> str:
    kinds = ["failed", "cut_off", "refused", "malformed", "errors"]
    keys = KEYS if run.respondents.sampled else [*KEYS, "persona"]
    cells = run.cells.groupby(keys, sort=False)[["answered", *kinds]].sum()
    troubled = cells[cells[kinds].any(axis=1)]
    shown = cell_table(troubled, run, 0) if len(troubled) else ""
    return shown and f"Cells with failures (the last four columns count attempts)\n{shown}"


def _brief_caveats(run: Results) -> list[str]:
    """A note that models share comes once, and a long one by its first and last sentence."""
    noted: dict[str, list[str]] = {}
    for label in run.study.models:
        if note := run.study.model[label].note:
            noted.setdefault(note, []).append(label)
    whole = {f"{label}: {note}" for note, labels in noted.items() for label in labels}
    brief = []
    for note, labels in noted.items():
        parts = re.split(r"(?<=[.!?])\s+(?=[A-Z])", note)
        long = len(note) > _LONG_NOTE and len(parts) > 2
        text = f"{parts[0]} [...] {parts[-1]} The report has the whole note." if long else note
        brief.append(f"{', '.join(labels)}: {text}")
    return brief + [caveat for caveat in run.caveats if caveat not in whole]


def _totals(run: Results) -> str:
    answered, asked = run.cells["answered"].sum(), run.cells["asked"].sum()
    text = f"{answered:,} of {asked:,} trials answered"
    if run.study.coding:
        coded, texts = progress(run)[["answered", "asked"]].sum()
        text += f"; {coded:,} of {texts:,} texts coded"
    text += f"; ${run.spent:,.2f} spent"
    if run.unconfirmed:
        text += f" at most (${run.unconfirmed:,.2f} is the worst case of calls lost or still out)"
    if run.unpriced_calls:
        text += f", besides {run.unpriced_calls:,} calls at an unknown price"
    if run.spent and abs(saving := run.usage["cache_saving"].sum()) >= 0.005:
        text += f"; prompt caching {'saved' if saving > 0 else 'added'} ${abs(saving):,.2f}"
    return f"{text}."
