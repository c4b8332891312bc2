"""Tables cut down to what a notebook shows."""

import pandas as pd

from analysis.inference.gap import POOLED

_LABELS = ("question", "variant", "model", "vintage", "turn", "persona")


def brief(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Without pooled rows that repeat a single model's, or the name of an only variant."""
    if table["model"].nunique() <= 2:
        table = table[table["model"] != POOLED]
    shown = table.filter([*_LABELS, *columns])
    return shown.drop(columns="variant") if set(table.get("variant", ())) == {"base"} else shown
