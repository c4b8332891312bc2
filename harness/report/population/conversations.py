"""The report's section for reading the conversations of a sample."""

import numpy as np
import pandas as pd

from harness.report.cards import Cards
from harness.report.document import Block, Notice, Section

MAX_CONVERSATIONS = 3000
"""With this many, a page opens at once."""


def section(cards: Cards) -> Section | None:
    """Every conversation or, in a large run, all those of some respondents drawn at random."""
    trials = cards.trials
    if trials.empty:
        return None
    people, names = pd.factorize(trials["persona"])
    drawn = np.random.default_rng(0).permutation(len(names))[people]
    chosen = trials.iloc[np.lexsort((drawn, trials["rep"]))[:MAX_CONVERSATIONS]]
    browser, kept = cards.browser(chosen)
    blocks: list[Block] = [
        "Each card is one conversation, with the respondent’s description and answers. Its button "
        f"opens every message. {cards.key}"
    ]
    if kept < len(trials):
        blocks.append(
            Notice(
                f"To open quickly, this page holds and searches {kept:,} of the {len(trials):,} "
                "conversations, of respondents drawn at random. The figures and tables use them "
                "all. In Python, run.conversation(model, persona, vintage, variant, rep) gives any "
                "other."
            )
        )
    return Section("Read the conversations", [*blocks, browser])
