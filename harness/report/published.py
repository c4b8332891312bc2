"""The figures printed in Stevanovic (2026), arXiv 2604.14467. They never feed a result."""

from pathlib import Path

import pandas as pd

CITATION = "Stevanovic (2026), “Who Saw It Coming?”, arXiv 2604.14467"


def published() -> pd.DataFrame:
    """By key: `topic, figure, unit, relation, value, upper, open, remark, source, text`.

    The relation is equal, about, below, at most, at least, or between `value` and `upper`. `text`
    is the figure as the paper gives it, such as "3 to 4". `open` names what the figure depends on
    and the paper's main text does not give.
    """
    path = Path(__file__).with_name("published.csv")
    table = pd.read_csv(path, encoding="utf-8", index_col="key", dtype=str)
    table["text"] = list(map(_text, *(table[c] for c in ("relation", "value", "upper", "unit"))))
    return table.astype({"value": float, "upper": float})


def paper_gaps() -> dict[str, float]:
    """The paper's pooled persona gap at each vintage for which it prints one."""
    gaps = published()["value"].filter(regex=r"^gap-\d")
    return {str(key).removeprefix("gap-"): value for key, value in gaps.items()}


def _text(relation: str, value: str, upper: str, unit: str) -> str:
    if unit == "yes or no":
        return "yes" if float(value) else "no"
    forms = {"equal": value, "between": f"{value} to {upper}"}
    return forms.get(relation, f"{relation} {value}").replace("-", "−")
