"""General tone, by the vaderSentiment package (Hutto and Gilbert 2014)."""

import re
from functools import cache
from statistics import fmean

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

# The package's time grows with the square of a sentence's length.
_AT_MOST_200_WORDS = re.compile(r"\S+(?:\s+\S+){0,199}")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)\]*_]{0,7}(?!\S)|\n")
_ABBREVIATION = re.compile(
    r"\W*(?:(?:[a-z]\.){2,}|(?:vs|approx|mr|ms|dr|st|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\.)",
    re.IGNORECASE,
)
_analyzer = cache(SentimentIntensityAnalyzer)


def sentences(text: str) -> list[str]:
    """A sentence ends at a line break, or at . ! ? before a space, but for "U.S." and the like."""
    ends, start = [], 0
    for mark in _SENTENCE_END.finditer(text):
        end = mark.end()
        if mark[0] == "\n" or not _ABBREVIATION.fullmatch(text[start:end].rsplit(maxsplit=1)[-1]):
            ends.append(end)
        start = end
    cut = (text[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True))
    return [sentence for part in cut for sentence in _AT_MOST_200_WORDS.findall(part)]


def vader_score(text: str) -> float:
    """The mean of the compound score over the sentences of `text`, or NaN if it has none.

    The score is s / √(s² + 15) for a sum s of word valences, so a whole answer would sit near ±1.
    """
    # The package knows "isn't" as a negation, but not "isn’t".
    scores = [_analyzer().polarity_scores(s)["compound"] for s in sentences(text.replace("’", "'"))]
    return fmean(scores) if scores else float("nan")
