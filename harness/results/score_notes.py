"""What a reader must know before trusting a scoreboard."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from analysis.scoring.scoreboard import Scoreboard, month_numbers
from harness.results.rivals import PLACE
from harness.store.manifest import VintageRecord


def on_memory(board: Scoreboard) -> Iterator[str]:
    """Which models may remember the outcomes. An answer given before its period ended cannot."""
    answers = board.answers[~board.answers["forecaster"].isin(board.cutoffs)]
    ends = {text: str(pd.Period(text).asfreq("M", "end")) for text in answers["period"].unique()}
    asked = answers.groupby(["forecaster", "period"], sort=False)["asked_at"].max().str[:7]
    late = dict.fromkeys(
        label
        for (label, period), month in zip(asked.index, asked, strict=True)
        if not "" < month <= ends[period]
    )
    if late:
        yield (
            f"No training cutoff is stated for {', '.join(late)}, and a model may remember the "
            "outcomes. Give it a `cutoff` in the study to score what came after apart."
        )
    for label, samples in board.by_cutoff.query("persona != ''").groupby("forecaster")["sample"]:
        if "before" in set(samples):
            yield (
                f"{'Some' if 'after' in set(samples) else 'All'} of the answers of {label} come "
                f"before its cutoff of {board.cutoffs[str(label)]}. It may remember those "
                "outcomes, so they are not forecasts."
            )


def on_timing(board: Scoreboard) -> Iterator[str]:
    """Who knew more of the quarter, the SPF's panel or the models."""
    rows = board.forecasts.query("forecaster == 'spf' and persona == ''")
    months = set(month_numbers(rows["vintage"], "start") % 3)
    if 0 in months:
        yield (
            "The SPF's panel has seen some figures of the quarter's first month, and the prompt "
            "has not. That favours the SPF at horizon 0."
        )
    if months - {0}:
        yield (
            "The SPF is taken early in the quarter's second month. A vintage from that month or "
            "the third may hold later figures, which favours the models at horizon 0."
        )


def on_vintages(board: Scoreboard, against: list[str]) -> Iterator[str]:
    """What could not be scored, and why."""
    rows = board.forecasts
    asked = rows[rows["persona"] == board.panel].drop_duplicates(PLACE)
    benchmarks = rows[rows["persona"] == ""]
    for name in against:
        own = set(benchmarks.loc[benchmarks["forecaster"] == name, "question"])
        if lacking := [question for question in asked["question"].unique() if question not in own]:
            yield f"{name} has no forecast of {', '.join(lacking)} at these vintages."
    if waiting := int(asked["outcome"].isna().sum()):
        yield f"{waiting:,} of the {len(asked):,} figures asked have no outcome yet."
    if lost := int((asked["outcome"].notna() & ~asked["scored"]).sum()):
        known, group = rows[rows["outcome"].notna()], ["question", "horizon"]
        held = known.groupby([*group, "forecaster", "persona", "variant"]).size()
        short = held.rsub(known.groupby(group)["vintage"].nunique())
        most = short.groupby(["forecaster", "persona"]).sum().sort_values().index[-1]
        yield (
            f"So that all face the same test, {lost:,} of the {len(asked):,} figures asked are "
            "left out because some forecaster lacks them. The one that lacks the most is "
            f"{', '.join(filter(None, most))}."
        )


def on_data(editions: Mapping[str, str], records: Iterable[VintageRecord]) -> str:
    """Where each question's outcomes came from, and whether the prompts were real-time."""
    words = {"first-release": "as first released", "": "not available"}
    questions: dict[str, list[str]] = {}
    for name, edition in editions.items():
        questions.setdefault(words.get(edition, f"from vintage {edition}"), []).append(name)
    parts = [f"{text} for {', '.join(names)}" for text, names in questions.items()]
    said = f"Outcomes are {'; '.join(parts if len(parts) > 1 else questions)}."
    if all(record.real_time for record in records):
        return said
    return f"{said} The models and methods had revised data, and not real-time data."
