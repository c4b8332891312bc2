"""Whether a design has the vintages that a verdict on its accuracy takes."""

import pandas as pd

from analysis.scoring.accuracy import vintages_needed
from analysis.scoring.timing import is_after, overlaps
from harness.store.manifest import Manifest


def too_short_notice(manifest: Manifest) -> str | None:
    """One line about the question that falls the shortest. None if all can be tested."""
    study = manifest.study
    # The paper's own question is asked for its gap, and past periods for their recall.
    forecasts = {name for name, q in study.question.items() if q.target and max(q.horizons) >= 0}
    rows = [
        (question, vintage, period)
        for vintage, record in manifest.vintages.items()
        for question, periods in record.periods.items()
        if question in forecasts
        for period in periods.asked
    ]
    if not rows:
        return None
    asked = pd.DataFrame(rows, columns=["question", "vintage", "period"])
    asked["overlap"] = overlaps(asked)
    samples = {"": asked}
    for label in manifest.pool:
        if cutoff := study.model[label].cutoff:
            samples[f" after the cutoff of {label}"] = asked[is_after(asked, cutoff)]
    for when, sample in samples.items():
        questions = sample.groupby("question", sort=False)
        have = questions["vintage"].nunique()
        need = questions["overlap"].max().astype(int).map(vintages_needed)
        if (is_short := have < need).any():
            worst = str((need - have).idxmax())
            where = "" if is_short.all() else f" of {', '.join(have.index[is_short])}"
            return (
                f"Too short for `score` to find even a perfect forecaster{where}: it needs "
                f"{need[worst]} vintages, and has {have[worst]}{when}."
            )
    return None
