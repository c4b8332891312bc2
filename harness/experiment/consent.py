"""What the user is told before a purchase, and their consent before any is made a second time."""

import math
import sys
from collections import Counter

import click

from harness._util.errors import HarnessError
from harness._util.output import printable, tell
from harness.experiment.costs import cost_table
from harness.experiment.merge import Merge
from harness.store.folder import Plan


def dollars(amount: float) -> str:
    if math.isnan(amount):
        return "unknown"
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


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
    table = cost_table(plan, merged.rebought, batch, merged.logged).query("calls > 0")
    expected, high = table[["cost_expected", "cost_high"]].sum(skipna=False)
    basis = "an expected" if (table["basis"] == "recorded").all() else "a guessed"
    price = f"{basis} cost of {dollars(expected)} (worst case: {dollars(high)})"
    if math.isnan(expected):
        price = "an unknown amount"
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
