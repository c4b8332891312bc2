"""Whether a text is in English, as the built-in word lists and VADER assume."""

import re

import numpy as np
from numpy.typing import NDArray

from analysis.text.corpus import Corpus

# Common in English, and not words of its neighbours, as "of", "is" and "will" are.
_ENGLISH = re.compile(
    r"\b(?:the|and|that|with|this|from|but|which|been|should|would|not|it|than|through)\b",
    re.IGNORECASE,
)
# A letter past the Latin and Greek blocks. Greek ones are symbols to an economist.
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u03ff\u1e00-\u1eff]")
SHORTEST = 20
LEAST_SHARE = 0.02


def is_english(corpus: Corpus, words: NDArray[np.intp]) -> NDArray[np.bool_]:
    """False for a text with under 2% of English function words, given its number of `words`.

    Under 20 words that share says nothing, so only a text mostly in another script fails.
    """
    english = corpus.totals(lambda piece: len(_ENGLISH.findall(piece)))
    foreign = corpus.totals(lambda piece: len(_OTHER_SCRIPT.findall(piece)))
    mostly_foreign = 2 * foreign > corpus.totals(len)
    return ~mostly_foreign & ((words < SHORTEST) | (english >= LEAST_SHARE * words))
