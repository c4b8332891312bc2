"""What a scoreboard shows, in sentences that say no more than its tests can."""

import pandas as pd

from analysis.scoring.evaluation import verdicts
from analysis.scoring.scoreboard import WHO, Scoreboard
from harness.report.prose import counted, listed, sentences, share


def leading(board: Scoreboard, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of benchmarks and of whole panels, each with a `name` to show."""
    rows = table[table["persona"].isin(["", board.panel])]
    several = board.answers["variant"].nunique() > 1
    names = [
        f"{name} ({variant})" if variant and several else name
        for name, _, variant in rows[WHO].itertuples(index=False)
    ]
    return rows.assign(name=pd.Series(names, rows.index, dtype=str))


def findings(board: Scoreboard) -> list[str]:
    """A verdict on each model, from its forecasts after its cutoff if it states one."""
    rows = leading(board, board.scores).query("persona != '' and n > 0")
    if rows.empty:
        return ["No forecast can be scored yet."]
    after = leading(board, board.by_cutoff).query("persona != '' and sample == 'after'")
    judged = pd.concat(
        [rows[~rows["forecaster"].isin(after["forecaster"])], after], ignore_index=True
    )
    judged = judged.dropna(subset="baseline")
    if judged.empty:
        return ["No benchmark has a forecast to compare with."]
    judged["verdict"] = verdicts(judged)
    return [_finding(str(name), own) for name, own in judged.groupby("name", sort=False)]


def _finding(name: str, rows: pd.DataFrame) -> str:
    cutoff = rows["cutoff"].iloc[0]
    subject = name if pd.isna(cutoff) else f"After its cutoff of {cutoff}, {name}"
    lower = share(int((rows["relative_rmse"] < 1 - 1e-6).sum()), len(rows))
    names = rows["baseline"].unique()
    rival = names[0] if len(names) == 1 else f"its baseline ({' or '.join(names)})"
    counts = (
        f"{subject} had a lower RMSE than {rival} in {lower} "
        f"{'comparison' if len(rows) == 1 else 'comparisons'} (one for each question and horizon)."
    )
    if rows["verdict"].isna().all():
        return f"{counts} There are too few vintages, or too small differences, for a test."
    places = rows["question"] + " at horizon " + rows["horizon"].astype(str)
    clear = [
        f"{kind} for {listed(places[rows['verdict'] == kind])}"
        for kind in ("more accurate", "less accurate")
        if (rows["verdict"] == kind).any()
    ]
    if not clear:
        return f"{counts} The test cannot tell them apart, which does not show that they are equal."
    unclear = int((rows["verdict"] == "cannot tell").sum())
    rest = f"In {counted(unclear, 'other')}, the test cannot tell." if unclear else ""
    return sentences(
        counts, f"By more than chance would explain, it was {', and '.join(clear)}.", rest
    )
