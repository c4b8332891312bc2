"""What a run found, as values. The page, the terminal and the notebook all open with these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import pandas as pd

from harness.report.document import Section
from harness.report.prose import sentences

THE_QUESTION, THE_FINDING, THE_LIMIT = "The question.", "The finding.", "The main limit."


class Rank(IntEnum):
    """The order of the opening. What a study was built to test comes first."""

    QUESTION = 0
    CONTRASTS = 1
    PEOPLE = 2
    """Whether the model answers like real people, which decides what the rest is worth."""
    MEETINGS = 3
    MEMORY = 4
    FACTORS = 5
    ARMS = 6
    GAP = 7
    CODES = 8
    CHOICES = 9
    ANSWERS = 10
    OTHER = 11
    LIMIT = 12


_TESTS = {Rank.CONTRASTS, Rank.MEETINGS, Rank.MEMORY, Rank.FACTORS, Rank.ARMS, Rank.GAP}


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
class Reported(Section):
    """A section with findings that can open the page."""

    findings: Sequence[Finding] = ()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Those that say something, in the order of the opening."""
    return sorted((each for each in findings if each.sentence), key=lambda each: each.rank)


def opening(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    """Each topic with its sentences. The first test of the design is called the finding.

    Without one, the first result is.
    """
    ordered = ranked(findings)
    tests = [each.topic for each in ordered if each.rank in _TESTS]
    results = tests or [each.topic for each in ordered if Rank.QUESTION < each.rank < Rank.OTHER]
    points: dict[str, str] = {}
    for each in ordered:
        leads = each.topic in results[:1] and not each.topic.startswith("The finding")
        topic = THE_FINDING if leads else each.topic
        points[topic] = sentences(points.get(topic, ""), each.sentence)
    return list(points.items())
