"""The figures printed in Stevanovic (2026), arXiv 2604.14467. They never feed a result."""

from pathlib import Path

import pandas as pd

CITATION = "Stevanovic (2026), “Who Saw It Coming?”, arXiv 2604.14467"


def published() -> pd.DataFrame:
    """By key: `topic, figure, unit, relation, value, upper, open, remark, source`.

    The relation is equal, about, at most, at least, or between `value` and `upper`. `open` names
    what the figure depends on and the paper's main text does not give.
    """
    path = Path(__file__).with_name("published.csv")
    return pd.read_csv(path, encoding="utf-8", index_col="key")


def paper_gaps() -> dict[str, float]:
    """The paper's pooled persona gap at each vintage for which it prints one."""
    gaps = published()["value"].filter(regex=r"^gap-\d")
    return {str(key).removeprefix("gap-"): value for key, value in gaps.items()}
