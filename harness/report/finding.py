"""What a run found, as values. The page, the terminal and the notebook all open with these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

import pandas as pd

from harness.report.document import Figure, Section, Table
from harness.report.prose import sentences

THE_QUESTION, THE_FINDING, THE_LIMIT = "The question.", "The finding.", "The main limit."


class Rank(IntEnum):
    """The order of the opening. What a study was built to test comes first."""

    QUESTION = auto()
    PLACEBOS = auto()
    """Contrasts that share out the gap, and so are read together."""
    CONTRASTS = auto()
    PEOPLE = auto()
    """Whether the model answers like real people, which decides what the rest is worth."""
    MEETINGS = auto()
    MEMORY = auto()
    FACTORS = auto()
    ARMS = auto()
    CHECKS = auto()
    """Hidden dates, wordings, cohorts and recall, which a study has only to test them."""
    SCORES = auto()
    VARIANTS = auto()
    GAP = auto()
    CODES = auto()
    CHOICES = auto()
    MEMORY_ALONE = auto()
    """A memory that the study does not set against its absence."""
    ANSWERS = auto()
    OTHER = auto()
    LIMIT = auto()

    @property
    def is_test(self) -> bool:
        return Rank.QUESTION < self <= Rank.GAP and self != Rank.PEOPLE


def meeting_aim(noun: str) -> str:
    return f"How do a language model’s {noun}s change when it hears the others in a meeting?"


def memory_aim(noun: str) -> str:
    return f"How do a language model’s {noun}s change when it sees its own earlier {noun}s?"


@dataclass(frozen=True)
class Finding:
    topic: str
    """A few words with a full stop, which lead the sentence."""
    sentence: str
    rank: Rank = Rank.OTHER
    estimate: pd.Series | None = field(default=None, compare=False)
    """The row of `run.estimates` that it is about, if there is one."""

    @property
    def verdict(self) -> str | None:
        """One of "higher", "lower" and "cannot tell"."""
        return None if self.estimate is None else str(self.estimate["verdict"])


@dataclass(frozen=True)
class Lead:
    """An analysis's bid for the first screen, which the one of the highest rank gets."""

    rank: Rank
    aim: str
    """The question that it answers, as one short sentence."""
    answer: str
    """At most about 70 words, with a size and its unit. It is also read without the exhibit."""
    exhibit: Table | Figure | None = None
    """A table of about six rows, or a low figure. Its numbers must be in `held_in`."""
    held_in: Sequence[str] = ("estimates",)
    limit: str = ""
    """A sentence that goes before the run's main limit."""
    is_whole_limit: bool = False
    """Whether `limit` takes the place of the run's, because it knows better."""


@dataclass(frozen=True)
class Reported(Section):
    """A section with findings that can open the page."""

    findings: Sequence[Finding] = ()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Those that say something, in the order of the opening."""
    return sorted((each for each in findings if each.sentence), key=lambda each: each.rank)


def leading_rank(findings: Iterable[Finding]) -> Rank:
    """That of the design's first test or, without one, of its first result."""
    ranks = {each.rank for each in findings if each.sentence and each.rank > Rank.QUESTION}
    return min([rank for rank in ranks if rank.is_test] or ranks, default=Rank.LIMIT)


def by_topic(findings: Iterable[Finding]) -> dict[str, str]:
    """Each topic with its sentences, in the order given."""
    points: dict[str, str] = {}
    for each in findings:
        points[each.topic] = sentences(points.get(each.topic, ""), each.sentence)
    return points
