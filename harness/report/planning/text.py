"""A plan as the terminal shows it."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.differences import POOLED
from harness._util.output import printable, table_text, wrapped
from harness.report.planning.table import WHICH

_FEW_DEGREES = 20
"""With fewer, a study of the planned size can average less than 75% power."""


def plan_text(table: pd.DataFrame, detect: float) -> str:
    """The main columns, what to change, and how far to trust the figures."""
    shown = table[["estimate", "question"]].assign(
        se=table["se"].map("{:.3g}".format, na_action="ignore"),
        unit=table["unit"],
        have=table["have"].map(_count),
        need=table["need"].astype(object).map(_count),
        cost=table["cost"].map(_dollars).where(table["need"].notna()),
        batch_cost=table["batch_cost"].map(_dollars).where(table["need"].notna()),
    )
    # Only the labels that tell apart two rows of one estimate.
    each = table.groupby(["estimate", "question"])
    shown = shown.join(table[[name for name in WHICH if each[name].nunique().max() > 1]])
    shown["could be"] = [
        "-" if pd.isna(low) else f"{low:,} to {high:,}"
        for low, high in zip(table["need_low"], table["need_high"], strict=True)
    ]
    if (table["tests"] > 1).any():
        shown["need_adjusted"] = table["need_adjusted"].astype(object).map(_count)
    paragraphs = [*_advice(table), *_notes(table, detect)]
    return "\n\n".join([table_text(shown), *(printable(wrapped(text)) for text in paragraphs)])


def _advice(table: pd.DataFrame) -> Iterator[str]:
    """For the largest need of each unit, which covers the others, and for rows that have none."""
    planned = table.dropna(subset="need")
    for unit, rows in planned.groupby("unit", sort=False):
        row = rows.iloc[int(rows["need"].argmax())]
        start = f"{_name(table, row)} needs the most {unit}s. " if len(planned) > 1 else ""
        if len(table) == 1:
            start = f"This is for “{row['high']}” less “{row['low']}”. "
        yield start + str(row["advice"])
    for advice, rows in table[table["need"].isna()].groupby("advice", sort=False):
        names = ", ".join(dict.fromkeys(_name(table, row) for _, row in rows.iterrows()))
        yield f"There is no plan for {names}. {advice}"


def _name(table: pd.DataFrame, row: pd.Series) -> str:
    question = f" for “{row['question']}”" if table["question"].nunique() > 1 else ""
    return f"“{row['estimate']}”{question}"


def _notes(table: pd.DataFrame, detect: float) -> Iterator[str]:
    planned = table.dropna(subset="need")
    said = (
        f"With `need` units, a 5% test finds a true difference of {detect:g} four times in five. "
        "The noise is itself estimated, and “could be” is the 95% interval of the need."
    )
    if ((planned["df"] < _FEW_DEGREES) & (planned["need_high"] > planned["have"])).any():
        said += " This run is small, so grow it part of the way and then plan again."
    yield said
    if (planned["tests"] > 1).any():
        yield (
            f"A verdict on the page allows for up to {planned['tests'].max()} tests at once, which "
            "is stricter than 5%. `need_adjusted` is enough for that verdict."
        )
    if ((planned["vintage"] == POOLED) & (planned["unit"] != "vintage")).any():
        yield (
            "The plan is for the mean over this run's vintages. It says nothing of other vintages, "
            "however many repetitions or respondents there are."
        )
    if (planned["unit"] == "vintage").any():
        yield (
            "Where the unit is the vintage, more repetitions cannot shrink the variation between "
            "vintages."
        )
    if (planned["estimate"] == "accuracy").any():
        yield "Accuracy is on a scale from −1 to 1, on which half the benchmark's loss is −0.33."
    if (planned["calls"] > 0).any():
        yield (
            "The costs are for this run's own models, personas and vintages. If the study file has "
            "more, `harness run --dry-run` gives the cost of them all."
        )
    if (planned["batch_cost"] > planned["cost"]).any():
        yield (
            "A batch has half the price, but comes out dearer here, because live calls read most "
            "of their prompt from the provider's cache and a batch may not."
        )
    if planned["cost"].isna().any():
        yield "A cost is unknown where a model has no price. A study can state one with `price`."
    if (
        planned.loc[planned["cost"].notna(), "cost_basis"]
        .dropna()
        .astype(str)
        .str.contains("guess")
        .any()
    ):
        yield "The cost is a guess, since the folder has no recorded tokens for some model."


def _count(number: float) -> str:
    return "-" if pd.isna(number) else f"{number:,.0f}"


def _dollars(cost: float) -> str:
    if pd.isna(cost):
        return "unknown"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"
