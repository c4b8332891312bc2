"""What a reader must know before trusting a scoreboard."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from analysis.scoring.scoreboard import Scoreboard
from harness.results.rivals import PLACE
from harness.store.manifest import VintageRecord
from harness.study.questions import Question

# By how many months of the survey's quarter the prompt shows.
_TIMING = (
    "The SPF's panel has seen some figures of the quarter's first month, and the prompt shows "
    "none{where}. That favours the SPF at horizon 0.",
    "The prompt shows the quarter's first month{where}. The SPF is taken early in the second, when "
    "that figure is not always out, which may favour the models at horizon 0.",
    "The prompt shows the quarter's second month{where}, which had not ended when the SPF was "
    "usually taken. That favours the models at horizon 0.",
)
_UNSURE_TIMING = (
    "The prompt's table runs into the survey's quarter{where}. It may hold figures that the SPF's "
    "panel had not seen, which would favour the models at horizon 0."
)


def may_remember(board: Scoreboard) -> list[str]:
    """The models without a cutoff that answered after a period had ended."""
    answers = board.answers[~board.answers["forecaster"].isin(board.cutoffs)]
    ends = {text: str(pd.Period(text).asfreq("M", "end")) for text in answers["period"].unique()}
    asked = answers.groupby(["forecaster", "period"], sort=False)["asked_at"].max().str[:7]
    late = dict.fromkeys(
        label
        for (label, period), month in zip(asked.index, asked, strict=True)
        if not "" < month <= ends[period]
    )
    return list(late)


def on_memory(board: Scoreboard) -> Iterator[str]:
    """Which models may remember the outcomes."""
    if late := may_remember(board):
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


def on_served(usage: pd.DataFrame) -> Iterator[str]:
    for label, served in usage[["model", "served"]].itertuples(index=False):
        if ", " in served:
            yield f"{label} covers more than one served model ({served}). Its scores mix them."


def on_timing(board: Scoreboard, records: Mapping[str, VintageRecord]) -> Iterator[str]:
    """Who knew more of the quarter, the SPF's panel or the models, going by what prompts showed."""
    rows = board.forecasts.query("forecaster == 'spf' and persona == ''")
    places = rows[["question", "vintage"]].drop_duplicates()
    cases: dict[str, list[tuple[str, str]]] = {}
    for question, vintage in places.itertuples(index=False):
        sentence, subject = _timing(records[vintage], question, vintage)
        cases.setdefault(sentence, []).append((subject, vintage))
    total = places["vintage"].nunique()
    for sentence, found in cases.items():
        named = ", ".join(dict.fromkeys(subject for subject, _ in found if subject))
        where = f" for {named}" if named else ""
        if (count := len({vintage for _, vintage in found})) < total:
            where += f" at {count} of the {total} vintages"
        yield sentence.format(where=where)


def _timing(record: VintageRecord, question: str, vintage: str) -> tuple[str, str]:
    """The sentence for a question at a vintage, and the question if it is known to be about it."""
    start = pd.Period(vintage).asfreq("Q").asfreq("M", "start")
    if (shown := record.periods[question].shown_to) is not None:
        return _TIMING[sum(str(start + n) <= shown for n in range(2))], question
    # Older folders know only where the first table ends, and its last rows may be empty.
    ends = record.table_ends or ""
    return _TIMING[0] if ends < str(start) else _UNSURE_TIMING, ""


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


def on_horizons(questions: Mapping[str, Question]) -> str:
    """What a horizon counts, for each question where they differ."""
    meanings: dict[str, list[str]] = {}
    for name, asked in questions.items():
        meaning = f"counts {asked.frequency}s after the vintage’s own"
        if asked.year_end and asked.frequency != "year":
            meaning = f"counts years, and 0 is the last {asked.frequency} of the vintage’s own year"
        meanings.setdefault(meaning, []).append(name)
    if len(meanings) == 1:
        return f"The horizon {next(iter(meanings))}."
    return " ".join(f"For {', '.join(own)}, the horizon {text}." for text, own in meanings.items())


def editions_in_words(editions: Mapping[str, str]) -> str:
    """Where each question's outcomes came from, as it reads after "are"."""
    words = {"first-release": "as first released", "": "not available"}
    questions: dict[str, list[str]] = {}
    for name, edition in editions.items():
        questions.setdefault(words.get(edition, f"from vintage {edition}"), []).append(name)
    parts = [f"{text} for {', '.join(names)}" for text, names in questions.items()]
    return "; ".join(parts if len(parts) > 1 else questions)


def on_data(editions: Mapping[str, str], records: Iterable[VintageRecord]) -> str:
    """Where the outcomes came from, and whether the prompts were real-time."""
    said = f"Outcomes are {editions_in_words(editions)}."
    if all(record.real_time for record in records):
        return said
    return f"{said} The models and methods had revised data, and not real-time data."
