"""VADER's compound score (Hutto and Gilbert 2014), as the mean over a text's sentences.

The score is s / √(s² + 15) for a sum s of word valences, so on a whole answer it sits near ±1.
VADER was built and validated on sentences.

Each sentence gets exactly the package's score. The package rereads the whole text for every
word that has a valence, but its rules look only three words back and two ahead. So it is asked
once for each distinct neighbourhood, with the words that no rule mentions blanked out.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache
from heapq import heappush, heappushpop
from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from vaderSentiment.vaderSentiment import (
    BOOSTER_DICT,
    NEGATE,
    SPECIAL_CASES,
    SentimentIntensityAnalyzer,
    SentiText,
    normalize,
)

from analysis.text.corpus import Corpus, Ints

Floats = NDArray[np.float64]

_BACK, _AHEAD = 3, 2
_ABSENT, _BLANK, _ANY_RATED = "", "blank", "good"
_RULE_WORDS = frozenset(
    word for phrase in (*NEGATE, *BOOSTER_DICT, *SPECIAL_CASES)
    for word in phrase.split()
) | {"no", "or", "least", "at", "this", "doubt", "but"}  # fmt: skip
_RUN = re.compile(r"\S+|\n")
_FULL_STOP = re.compile(r"[.!?][\"'”’)\]*_]*$")
_ABBREVIATION = re.compile(
    r"\W*(?:(?:[a-z]\.){2,}|(?:vs|approx|mr|ms|dr|st|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\.)",
    re.IGNORECASE,
)


def sentences(text: str) -> list[str]:
    """A sentence ends at a line break, or at . ! ? before a space, but for "U.S." and the like."""
    ends = [run.end() for run in _RUN.finditer(text) if _ends_sentence(run.group())]
    cut = (text[a:b].strip() for a, b in zip([0, *ends], [*ends, None], strict=True))
    return [sentence for sentence in cut if sentence]


def vader_scores(corpus: Corpus) -> Floats:
    """The mean compound score of each text's sentences; NaN for a text without any."""
    parts, part, piece = corpus.split(_words)
    ends = np.array([end for _, end in parts], bool)[part]
    sentence = ends.cumsum() - ends
    text = corpus.text[piece[ends]]
    is_word = np.array([word != _ABSENT for word, _ in parts], bool)[part]
    part, sentence = part[is_word], sentence[is_word]

    compound = _compounds([word for word, _ in parts], part, sentence, len(text))
    spoken = np.bincount(sentence, minlength=len(text)) > 0
    totals = np.bincount(text, compound, corpus.size)
    counts = np.bincount(text[spoken], minlength=corpus.size)
    return totals / np.where(counts > 0, counts, np.nan)


@cache
def _analyzer() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()


@cache
def _plain() -> dict[int, str]:
    """Emoji as the package reads them. It knows "isn't" as a negation, but not "isn’t"."""
    emoji = {ord(sign): f" {name}" for sign, name in _analyzer().emojis.items() if len(sign) == 1}
    return emoji | {ord("’"): "'"}


def _ends_sentence(run: str) -> bool:
    return run == "\n" or bool(_FULL_STOP.search(run[-8:]) and not _ABBREVIATION.fullmatch(run))


def _words(piece: str) -> list[tuple[str, bool]]:
    """The words of a piece, and whether a sentence ends with each."""
    words = []
    for run in _RUN.findall(piece):
        *leading, last = run.translate(_plain()).split() or [_ABSENT]
        words += [(word, False) for word in leading] + [(last, _ends_sentence(run))]
    return words


def _compounds(written: list[str], part: Ints, sentence: Ints, size: int) -> Floats:
    analyzer = _analyzer()
    words = [SentiText._strip_punc_if_word(word) for word in written]

    def where(flags: list[bool]) -> Ints:
        return np.flatnonzero(np.array(flags, bool)[part])

    capitals = np.bincount(sentence[where([word.isupper() for word in words])], minlength=size)
    some_capitals = (capitals > 0) & (capitals < np.bincount(sentence, minlength=size))
    lower = [word.lower() for word in words]
    rated = where([word in analyzer.lexicon and word not in BOOSTER_DICT for word in lower])
    valence = _valences(words, part, sentence, rated, some_capitals[sentence[rated]])

    buts = where([word == "but" for word in lower])
    contrasted, first = np.unique(sentence[buts], return_index=True)
    edges = np.searchsorted(sentence[rated], [contrasted, contrasted + 1]).tolist()
    for low, high, turn in zip(*edges, np.searchsorted(rated, buts[first]).tolist(), strict=True):
        valence[low:high] = _contrasted(valence[low:high], turn - low)

    total = np.bincount(sentence[rated], valence, size).astype(float)
    marks_in = defaultdict(list)
    for at in where(["!" in word or "?" in word for word in written]).tolist():
        marks_in[sentence[at]].append(written[part[at]])
    for at, marked in marks_in.items():
        total[at] += np.sign(total[at]) * analyzer._punctuation_emphasis("".join(marked))
    code, distinct = pd.factorize(total)
    return np.array([round(normalize(s), 4) for s in distinct.tolist()], float)[code]


def _contrasted(valences: list[float], turn: int) -> list[float]:
    """Halve the `turn` valences before a "but", and add half to the rest.

    The package finds each valence by its value, in quadratic time, and so may scale an earlier
    one that equals it. This does the same with a heap of places for each value.
    """
    scaled = list(valences)
    places: defaultdict[float, list[int]] = defaultdict(list)
    for place, value in enumerate(valences):
        first = heappushpop(places[value], place)
        scaled[first] = value * (0.5 if first < turn else 1.5)
        heappush(places[scaled[first]], first)
    return scaled


def _valences(
    words: list[str], part: Ints, sentence: Ints, rated: Ints, some_capitals: NDArray[np.bool_]
) -> list[float]:
    """The valence of each rated word, given its neighbours in the sentence."""
    numbers = {_ABSENT: 0}
    itself = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.intp)
    seen = np.array([numbers.setdefault(_as_neighbour(w), len(numbers)) for w in words], np.intp)
    key = some_capitals.astype(np.intp)
    columns = []
    for shift in range(-_BACK, _AHEAD + 1):
        at = np.clip(rated + shift, 0, len(part) - 1)
        present = (at == rated + shift) & (sentence[at] == sentence[rated])
        columns.append(np.where(present, (seen if shift else itself)[part[at]], 0))
        key, _ = pd.factorize(key * len(numbers) + columns[-1])

    _, first = np.unique(key, return_index=True)
    names = np.array(list(numbers), object)
    windows = names[np.column_stack(columns)[first]].tolist()
    distinct = list(map(_valence, map(tuple, windows), some_capitals[first].tolist()))
    valences: list[float] = np.array(distinct, float)[key].tolist()
    return valences


def _as_neighbour(word: str) -> str:
    lower = word.lower()
    if lower in _RULE_WORDS or "n't" in lower:
        return word if word.isupper() else lower
    return _ANY_RATED if lower in _analyzer().lexicon else _BLANK


@lru_cache(maxsize=1 << 16)
def _valence(window: tuple[str, ...], some_capitals: bool) -> float:
    word = window[_BACK]
    if word.lower() == "kind" and window[_BACK + 1].lower() == "of":
        return 0.0
    text = SimpleNamespace(words_and_emoticons=[w for w in window if w], is_cap_diff=some_capitals)
    position = _BACK - window[:_BACK].count(_ABSENT)
    return float(_analyzer().sentiment_valence(0, text, word, position, [])[0])
