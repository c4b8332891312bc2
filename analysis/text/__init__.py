"""What the reasoning says: word lists, negation, and VADER's score."""

from analysis.text.indicators import (
    NET_INDICATORS,
    Scores,
    cell_indicators,
    indicator_gaps,
    score_texts,
)
from analysis.text.matcher import OPPOSITES, Match, Matcher, Opposites
from analysis.text.vader import sentences

__all__ = [
    "NET_INDICATORS",
    "OPPOSITES",
    "Match",
    "Matcher",
    "Opposites",
    "Scores",
    "cell_indicators",
    "indicator_gaps",
    "score_texts",
    "sentences",
]
