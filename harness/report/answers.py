"""The report's section for reading the answers of a few personas."""

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from harness.report.cards import Cards
from harness.report.document import Block, Notice, Section
from harness.report.prose import sentences
from harness.study.design import Study


def section(study: Study, cards: Cards) -> Section:
    """The browser, with every conversation or with as many as keep the page small."""
    browser, kept = cards.browser(_most_wanted_first(cards.trials))
    unit = "one conversation" if study.turns[1:] else "one answer, from a call of its own"
    blocks: list[Block] = [sentences(f"Each card is {unit}.", cards.key)]
    if kept < len(cards.trials):
        blocks.append(
            Notice(
                f"To stay small, this page holds {kept:,} of the {len(cards.trials):,} answers: "
                "the first repetitions of each cell, spread over the vintages. The findings, "
                "figures and tables are not limited to these. Every answer is in calls.jsonl."
            )
        )
    return Section("Read the answers", [*blocks, browser])


def _most_wanted_first(trials: pd.DataFrame) -> pd.DataFrame:
    """Early repetitions, and vintages far from those taken."""
    place = trials.sort_values("rep").groupby(CELL, observed=True).cumcount().sort_index()
    # Steps of the golden ratio leave any first few vintages evenly spread.
    scatter = trials["vintage"].factorize(sort=True)[0] * (np.sqrt(5) - 1) / 2 % 1
    return trials.iloc[np.lexsort((scatter, place))]
