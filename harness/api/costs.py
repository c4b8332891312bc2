"""What a run would cost, before anything is sent."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from harness._util.errors import InputError
from harness._util.output import tell
from harness.experiment.consent import rebuying_notice, rounds_notice
from harness.experiment.costs import cost_table
from harness.experiment.dry_run import (
    estimate_text,
    may_save_by_sharing,
    sharing_notice,
    trial_advice,
)
from harness.experiment.prepare import prepare
from harness.experiment.runner.jobs import check_batch_api
from harness.experiment.runner.schemas import check_schemas
from harness.experiment.too_short import too_short_notice
from harness.store.manifest import Manifest
from harness.study.design import Study
from harness.study.files import as_study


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

    `cost_expected` is the figure for a budget, and `input_tokens` and `output_tokens` are its
    tokens. Its `basis` is "recorded" if it comes from the folder's `recorded_calls` of that model,
    and "guess" otherwise. `margin` is the share by which it could be off because answers vary in
    length (two standard errors). `cost_cached` has every call read from the cache what it can.
    `cost_low` also has no reasoning, and no call asked again. `cost_high` is the worst case, in
    which every call reasons up to its output limit. An unknown price gives NaN. Nothing is written.
    """
    flags = {"vintages": vintages, "personas": personas, "models": models, "reps": reps}
    return dry_run(study, out, data_dir, replay, batch, outcomes=outcomes, **flags).table


class DryRun(NamedTuple):
    table: pd.DataFrame
    manifest: Manifest
    spent: float

    def text(self, max_cost: float) -> str:
        trial = trial_advice(self.manifest, self.table, self.spent)
        return estimate_text(self.table, max_cost, self.spent, trial)


def dry_run(
    study: Study | str | Path | None,
    out: str | Path | None,
    data_dir: str | Path | None,
    replay: str | Path | None,
    batch: bool,
    **flags: object,
) -> DryRun:
    """Tells the user all that a run would, and works out its cost."""
    prepared = prepare("run", study, flags, out, data_dir, replay)
    plan, merged = prepared.plan, prepared.merge()
    prepared.replays(merged)
    if not replay:
        check_schemas(plan.manifest, merged.logged)
    notices = [*merged.notices, None if replay else rebuying_notice(plan, merged, batch)]
    notices.append(None if replay else too_short_notice(merged.plan.manifest))
    notices.append(rounds_notice(merged) if batch and not replay else None)
    if ordered := len(merged.logged.ledger.ordered()):
        notices.append(f"{ordered:,} requests are in batches already, and are not counted.")
    for notice in filter(None, notices):
        tell(notice)
    table = cost_table(plan, [] if replay else merged.to_buy, batch, merged.logged)
    for label in table.loc[table["calls"] > 0, "model"] if batch else ():
        if (model := plan.manifest.every_model[label]).is_called:
            check_batch_api(label, model)
    if may_save_by_sharing(plan.manifest, table):
        saving = None
        edited = as_study(study, {"system": ["data", *plan.manifest.study.system]})
        # Its notices were given above. With the data moved, a prompt may have nothing left to send.
        with redirect_stderr(io.StringIO()), suppress(InputError):
            shared = prepare("prompt", edited, flags, prepared.folder.path, data_dir).plan
            saving = sharing_notice(table, shared, merged, batch)
        if saving:
            tell(saving)
    return DryRun(table, plan.manifest, merged.logged.spent)
