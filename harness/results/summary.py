"""A run's results, status and estimate as text for the terminal."""

import math
import re
import textwrap

import pandas as pd

from analysis.inference.gap import POOLED
from harness._util.output import printable, table_text
from harness.results.diagnostics import Diagnostics
from harness.results.gap_notes import gap_notes, missing_contrasts
from harness.results.population import PopulationResults
from harness.results.population_summary import population_blocks
from harness.results.results import Results
from harness.results.words import Words

_KEYS = ["variant", "model", "vintage"]
_MAX_PERSONA_COLUMNS = 6
_MAX_ROWS = 60
_LONG_NOTE = 300
_HEADINGS = {
    **{"ci_low": "95% from", "ci_high": "to", "gap_ahead": "gap ahead", "cut_off": "cut off"},
    **{"mn_gap": "learned gap", "phi": "ratio", "mn_gap_career": "from career start"},
}


def results_text(run: PopulationResults, *, benchmark: bool) -> str:
    """The gaps, errors, failures, caveats and cost. `benchmark` adds the learning model's gap."""
    blocks = []
    # A population has too many respondents to show one by one.
    for name in [] if run.study.has_many_respondents else run.study.questions:
        blocks += _question_blocks(run.question(name), benchmark)
    blocks += population_blocks(run)
    if not run.complete or run.cells[["cut_off", "refused", "malformed"]].any(axis=None):
        blocks.append(_failure_block(run))
    blocks += [_wrapped(f"Note: {caveat}") for caveat in _brief_caveats(run)]
    blocks.append(_totals(run))
    return printable("\n\n".join(filter(None, blocks)))


def status_text(run: Results) -> str:
    """How far each model has come, and why answers are missing."""
    counts = run.cells.groupby("model", sort=False)[["asked", "answered", "failed", "pending"]]
    table = counts.sum().rename(columns={"answered": "done"}).reset_index()
    table = table.merge(run.usage[["model", "calls", "cost"]], on="model")
    blocks = [table_text(table), _failure_block(run), *map(_wrapped, run.problems), _totals(run)]
    return printable("\n\n".join(filter(None, blocks)))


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
    return f"{table_text(table)}\n\n{_wrapped(note)}"


def _question_blocks(run: Results, benchmark: bool) -> list[str]:
    if not run.asked.is_numeric or run.answers.empty:
        return []
    diagnostics = Diagnostics(run)
    notes = [*gap_notes(diagnostics), *missing_contrasts(diagnostics)]
    return [_gap_block(run), *map(_wrapped, notes), _outcome_block(run, benchmark)]


def _gap_block(run: Results) -> str:
    personas, pair = run.study.personas, run.study.gap
    if len(personas) > _MAX_PERSONA_COLUMNS:
        personas = [name for name in personas if name in (pair or ())] or personas[:2]
    means = run.means.pivot(index=_KEYS, columns="persona", values="headline")
    rows = pd.MultiIndex.from_frame(run.means[_KEYS].drop_duplicates())
    means = means.reindex(index=rows, columns=personas)
    gaps = run.gaps.set_index(_KEYS)[["gap", "ci_low", "ci_high", "gap_ahead"]]
    words = Words(run)
    span = f"the next {run.study.horizon} months" if run.study.horizon else "the calendar year"
    title = f"Mean forecast of inflation over {span}, in percent"
    if not words.is_papers:
        title = f"Mean {words.noun}: {words.subject}{words.in_units}"
    if hidden := len(run.study.personas) - len(personas):
        title += f" ({hidden} more personas are in means.csv)"
    if not (pair and len(gaps)):
        lacking = f"\nNo gap yet: the study's `gap` needs {' and '.join(run.study.pair)}"
        return f"{title}\n{_table(means, run, 3)}" + (f"{lacking} from one model." if pair else "")
    note = f"The gap is {pair[0]} less {pair[1]}, and the gap ahead leaves out published months."
    if gaps["ci_low"].notna().any():
        note += (
            " The 95% intervals describe these models' sampling noise on this prompt, not other "
            "models or wordings."
        )
    if len(ordering := _without_copies(run.ordering.set_index(_KEYS), run)):
        note += (
            f" The order {pair[1]} <= neutral <= {pair[0]} holds in {ordering['holds'].sum()} of "
            f"{len(ordering)} rows."
        )
    table = pd.concat([means, gaps.reindex(means.index)], axis=1)
    return f"{title}\n{_table(table, run, 3)}\n{_wrapped(note)}"


def _outcome_block(run: Results, benchmark: bool) -> str:
    errors = run.errors.groupby(_KEYS, sort=False)[["outcome", "error"]].mean()
    table, notes = errors.iloc[:, :0], []
    if benchmark and len(run.benchmark):
        learned = run.benchmark.set_index(_KEYS)
        birth, career = (learned[learned["learning"] == kind] for kind in ("birth", "career"))
        table = table.join(birth[["mn_high", "mn_low", "mn_gap", "phi"]])
        table = table.join(career["mn_gap"].rename("mn_gap_career"))
        table = table.rename(columns=dict(zip(["mn_high", "mn_low"], run.study.pair, strict=True)))
        notes.append(
            "These are the forecasts of two people of the personas' ages who learn from the "
            "inflation they have seen since birth (Malmendier and Nagel). The ratio is the "
            "personas' gap over that learned gap."
        )
        notes += filter(None, learned["note"].unique())
    if run.outcome_source and errors["outcome"].notna().any():
        table = pd.concat([table, errors], axis=1)
        source = run.outcome_source
        notes.append(
            "The error is the personas' average forecast less the outcome, which is from "
            f"{source.source} {source.vintage}."
        )
    return f"{_table(table, run, 2)}\n{_wrapped(' '.join(notes))}" if notes else ""


def _failure_block(run: Results) -> str:
    kinds = ["failed", "cut_off", "refused", "malformed", "errors"]
    troubled = run.cells[run.cells[kinds].any(axis=1)].set_index([*_KEYS, "persona"])
    shown = _table(troubled[["answered", *kinds]], run, 0) if len(troubled) else ""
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
    text = f"{answered:,} of {asked:,} trials answered; ${run.spent:,.2f} spent"
    if run.unconfirmed:
        text += f" at most (${run.unconfirmed:,.2f} is the worst case of calls lost or still out)"
    if run.unpriced_calls:
        text += f", besides {run.unpriced_calls:,} calls at an unknown price"
    if run.spent and abs(saving := run.usage["cache_saving"].sum()) >= 0.005:
        text += f"; prompt caching {'saved' if saving > 0 else 'added'} ${abs(saving):,.2f}"
    return f"{text}."


def _without_copies(table: pd.DataFrame, run: Results) -> pd.DataFrame:
    """With one model, the pooled rows only repeat its own."""
    single = run.cells.loc[run.cells["answered"] > 0, "model"].nunique() < 2
    return table[table.index.get_level_values("model") != POOLED] if single else table


def _table(table: pd.DataFrame, run: Results, digits: int) -> str:
    table = _without_copies(table, run)
    if len(run.study.variants) == 1:
        table = table.droplevel("variant")
    pooled = table[table.index.get_level_values("model") == POOLED]
    shown = (pooled if len(table) > _MAX_ROWS and len(pooled) else table).head(_MAX_ROWS)
    shown = shown.rename(columns=_HEADINGS)
    text = table_text(shown.reset_index(allow_duplicates=True).rename_axis(columns=None), digits)
    more = len(table) - len(shown)
    return f"{text}\n... and {more:,} more rows in results/" if more else text


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)
