"""What a dry run says: the cost, how sure that is, and how to make it surer or lower."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from harness._util.output import table_text, wrapped
from harness.experiment.consent import dollars
from harness.experiment.costs import cost_table
from harness.experiment.merge import Merge
from harness.store.folder import Plan
from harness.store.manifest import Manifest

# Enough for a mean within about a tenth, if answers differ in length by a quarter.
_TRIAL_ANSWERS = 24
_GOOD_MARGIN = 0.1
_TRIVIAL_DOLLARS, _TRIVIAL_SHARE = 0.05, 0.05


def estimate_text(estimate: pd.DataFrame, max_cost: float, spent: float, trial: str) -> str:
    """Calls, tokens and cost, for each model and in total. `trial` is from `trial_advice`."""
    total = estimate.select_dtypes("number").sum(skipna=False)
    due = estimate[estimate["calls"] > 0]
    guessed = due.loc[due["basis"] == "guess", "model"].tolist()
    whole = {**total.to_dict(), "model": "total", "basis": "guess" if guessed else "recorded"}
    table = pd.DataFrame(
        {
            "model": row["model"],
            "calls": f"{row['calls']:,.0f}",
            "input tokens": f"{row['input_tokens']:,.0f}",
            "output tokens": f"{row['output_tokens']:,.0f}",
            "basis": row["basis"] if row["calls"] else "-",
            "expected cost": dollars(row["cost_expected"]),
            "worst case": dollars(row["cost_high"]),
        }
        for row in [*estimate.to_dict("records"), whole]
    )
    notes = []
    if guessed:
        notes.append(
            f"The expected cost of {' and '.join(guessed)} is a guess, which can be off by several "
            f"times, because the run folder lacks answers like these. {trial}"
        )
    for row in due[due["basis"] == "recorded"].to_dict("records"):
        notes.append(_recorded_note(row["model"], row["recorded_calls"], row["margin"]))
    if total["cost_cached"] < (1 - _TRIVIAL_SHARE) * total["cost_expected"]:
        notes.append(
            "The provider's cache is counted only as far as it can be relied on, and in a batch "
            "it is not promised. If it serves every call that it can, the total is "
            f"{dollars(total['cost_cached'])}."
        )
    cap = f"The cap on this run folder is ${max_cost:,.2f}"
    if spent:
        cap += f", of which {dollars(spent)} is spent"
    if spent + total["cost_expected"] > max_cost:
        cap += ", so expect the run to stop early unless you raise --max-cost"
    notes.append(
        f"Nothing was sent. In the worst case, every call reasons up to its output limit. {cap}."
    )
    return "\n\n".join([table_text(table), *map(wrapped, notes)])


def _recorded_note(label: str, calls: int, margin: float) -> str:
    plural = "" if calls == 1 else "s"
    note = f"The expected cost of {label} comes from the tokens of {calls:,} recorded call{plural}."
    if margin > _GOOD_MARGIN:
        return f"{note} Their lengths vary, so it could be off by {margin:.0%}. More would help."
    if calls < _TRIAL_ANSWERS and math.isnan(margin):
        return f"{note} That is too few to say how far off it could be."
    return note


def trial_advice(manifest: Manifest, estimate: pd.DataFrame, spent: float) -> str:
    """A small run whose answers the whole study keeps. Its coders work too, except under a cap."""
    study, how = manifest.study, None
    # The first vintages or respondents may have been asked already.
    is_new = (estimate.loc[estimate["basis"] == "guess", "recorded_calls"] == 0).any()
    if is_new and study.population and not study.quoted:
        if len(study.personas) > 2 * _TRIAL_ANSWERS:
            how = (
                f"set sample = {_TRIAL_ANSWERS} under [population], run the study"
                f"{' with --reps 1' if study.reps > 1 else ''}, and undo that edit"
            )
    elif is_new and (flags := _trial_flags(manifest)):
        how = f"run the study with {shlex.join(flags)}"
    if how is None:
        # A call leaves only if its worst case fits under the cap.
        due = estimate[estimate["calls"] > 0]
        some = due["calls"].floordiv(2).clip(upper=_TRIAL_ANSWERS * len(study.turns))
        cap = ((due["cost_expected"] * some + due["cost_high"]) / due["calls"]).sum(skipna=False)
        if not cap > 0:
            return ""
        how = f"run the study with --max-cost {math.ceil(100 * (spent + cap)) / 100:.2f}"
        how += ", which spends no more than that"
    return (
        f"For a figure that can go in a budget, first {how}. Then do this dry run again. The whole "
        "study keeps the answers of that trial run."
    )


def _trial_flags(manifest: Manifest) -> Sequence[str]:
    """A few vintages and repetitions, if that is at most half of the study."""
    study, first_model = manifest.study, manifest.cells[0].model
    talks = Counter(c.vintage for c in manifest.cells if c.model == first_model and not c.after)
    # A prompt with a memory is longer than the first one, which has none.
    vintages, fewest = sorted(talks), 2 if study.memory else 1
    for count in range(min(fewest, len(vintages)), len(vintages) + 1):
        each = sum(talks[vintage] for vintage in vintages[:count])
        reps = min(math.ceil(_TRIAL_ANSWERS / each), study.reps)
        if each * reps >= _TRIAL_ANSWERS:
            break
    if 2 * each * reps > talks.total() * study.reps or each * reps > 10 * _TRIAL_ANSWERS:
        return []
    named = vintages[:count] if count < len(vintages) else []
    if len(named) > 1 and not study.memory:
        # The last vintage may ask for far fewer periods than the first.
        named[-1] = vintages[-1]
    flags = [word for vintage in named for word in ("--vintage", vintage)]
    return [*flags, "--reps", str(reps)] if reps < study.reps else flags


def may_save_by_sharing(manifest: Manifest, estimate: pd.DataFrame) -> bool:
    """Whether a persona stands before the data, in a study that costs enough for that to matter."""
    system = manifest.study.system
    is_dear = estimate["cost_cached"].sum() >= _TRIVIAL_DOLLARS
    return "persona" in system and "data" not in system and bool(is_dear)


def sharing_notice(estimate: pd.DataFrame, shared: Plan, merged: Merge, batch: bool) -> str | None:
    """What is saved by asking all of `shared`, which has the data first, in place of the rest."""
    cells = {cell.key: cell for cell in shared.manifest.every_cell}
    trials = [trial for cell in cells.values() for trial in cell.trials()]
    after = cost_table(shared, trials, batch, merged.logged)
    now = estimate["cost_cached"].sum()
    saving = now - after["cost_cached"].sum()
    if saving < max(_TRIVIAL_DOLLARS, _TRIVIAL_SHARE * now):
        return None
    return wrapped(
        "The persona comes before the tables and documents, so each respondent pays for them in "
        f'full. Adding "data" to `system` would save {"up to" if batch else "about"} '
        f"{dollars(saving)}. It changes the prompt, so it is for a study that you have not yet "
        "bought: earlier answers would be bought again, which this figure allows for."
    )
