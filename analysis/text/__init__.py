"""What the reasoning says: word lists, negation, and VADER's score."""

from analysis.text.indicators import score_texts

__all__ = ["score_texts"]
