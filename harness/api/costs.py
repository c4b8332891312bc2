"""What a run would cost, before anything is sent."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from harness._util.output import tell
from harness.experiment.costs import cost_table, rebuying_notice, rounds_notice
from harness.experiment.prepare import prepare
from harness.experiment.runner.schemas import check_schemas
from harness.experiment.too_short import too_short_notice
from harness.study.design import Study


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
    flags = {"vintages": vintages, "personas": personas, "models": models, "reps": reps}
    prepared = prepare("run", study, flags | {"outcomes": outcomes}, out, data_dir, replay)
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
    return cost_table(plan, [] if replay else merged.to_buy, batch)
