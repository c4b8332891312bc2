"""The browser of whole conversations."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from analysis.population.effects import TRIAL
from harness.data.names import vintage_month
from harness.report.browser import Record, pack
from harness.report.cells import number
from harness.report.document import Block, Browser, Notice, Section
from harness.report.style import shorten
from harness.results.population import PopulationResults

MAX_CONVERSATIONS = 3000
"""With this many, a page opens at once."""
_MAX_DESCRIPTION = 240
_MAX_ANSWER = 24


def section(run: PopulationResults) -> Section | None:
    """Every conversation or, in a large run, all those of some respondents drawn at random."""
    answers = run.answer_table
    # A conversation is kept under its variant's full name, with any factors' levels.
    responses = answers.assign(variant=answers["condition"])[[*TRIAL, "turn", "question"]]
    responses = responses.astype(dict.fromkeys(responses.columns.drop("rep"), str))
    responses = responses.join(answers[["value", "text"]])
    trials = responses[TRIAL].drop_duplicates()
    if trials.empty:
        return None
    people, names = pd.factorize(trials["persona"])
    drawn = np.random.default_rng(0).permutation(len(names))[people]
    chosen = trials.iloc[np.lexsort((drawn, trials["rep"]))[:MAX_CONVERSATIONS]]
    packed, kept = pack(_records(run, chosen.merge(responses)))
    blocks: list[Block] = [
        "Each card is one conversation, with the respondent’s description and answers. Its button "
        "opens every message."
    ]
    if kept < len(trials):
        blocks.append(
            Notice(
                f"To open quickly, this page holds {kept:,} of the {len(trials):,} conversations, "
                "of respondents drawn at random. The figures and tables use them all. In Python, "
                "run.conversation(model, persona, vintage, variant, rep) gives any other."
            )
        )
    data = {"models": run.study.models, "variants": list(run.study.variants), "records": packed}
    return Section("Read the conversations", [*blocks, Browser(data)])


def _records(run: PopulationResults, responses: pd.DataFrame) -> Iterator[Record]:
    several = len(run.study.turns) > 1
    for trial, rows in groupby(responses.itertuples(index=False, name=None), lambda row: row[:5]):
        model, persona, vintage, variant, rep = trial
        said: dict[str, dict[str, list[Any]]] = {}
        for turn, question, value, text in (row[5:] for row in rows):
            said.setdefault(turn, {}).setdefault(question, []).append(text or value)
        lines, numbers = [], []
        for turn, explanation in run.explanations(*trial).items():
            answers = {name: _answer(values) for name, values in said.get(turn, {}).items()}
            for first, *later in list(said.get(turn, {}).values())[:1]:
                brief = _answer([np.mean([first, *later]) if later else first])
                numbers.append(shorten(brief, _MAX_ANSWER))
            given = [f"{name}: {answer}" for name, answer in answers.items()]
            heading = [f"Turn “{turn}”"] if several else []
            lines.append("\n".join([*heading, *given, explanation]).strip())
        who = shorten(run.personas[persona].at(vintage_month(vintage)).text or "", _MAX_DESCRIPTION)
        card = " → ".join(numbers), who, "\n\n".join(lines)
        yield Record(model, persona, vintage, variant, rep, *card, run.conversation(*trial))


def _answer(values: list[Any]) -> str:
    """One for each period."""
    return ", ".join(value if isinstance(value, str) else number(value) for value in values)
