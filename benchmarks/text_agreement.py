"""How well the built-in word lists agree with the model-labelled sentences of the pilot.

A sentence counts as found for a list if any match in it counts for that list.
"""

from pathlib import Path

import pandas as pd
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score

from harness.wordlists import load

LABELS = Path(__file__).resolve().parents[1] / "tests" / "text" / "model_labels.csv"


def agreement(sample: pd.DataFrame) -> pd.DataFrame:
    matcher = load().matcher
    matches = matcher.find_all(sample["text"])
    rows = {}
    for name in matcher.names:
        labelled = [name in labels.split() for labels in sample["labels"]]
        found = pd.RangeIndex(len(sample)).isin(matches.loc[matches["side"] == name, "text"])
        rows[name] = {"labelled": sum(labelled), "found": found.sum()}
        if any(labelled):
            rows[name] |= {
                "precision": precision_score(labelled, found, zero_division=float("nan")),
                "recall": recall_score(labelled, found),
                "kappa": cohen_kappa_score(labelled, found),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    labels = pd.read_csv(LABELS, encoding="utf-8", keep_default_na=False)
    print("| Sample | List | Labelled | Found | Precision | Recall | Kappa |")
    print("| --- " * 7 + "|")
    for number, sample in labels.groupby("sample"):
        for name, labelled, found, *scores in agreement(sample).itertuples():
            shown = " | ".join("-" if pd.isna(score) else f"{score:.2f}" for score in scores)
            print(f"| {number} | `{name}` | {labelled} | {found} | {shown} |")


if __name__ == "__main__":
    main()
