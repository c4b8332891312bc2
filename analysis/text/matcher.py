"""Finds the phrases of word lists in texts, and which side each counts for."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.text.corpus import Corpus, Ints, gather
from analysis.text.phrases import Tree, parse
from analysis.text.tokens import BREAK, tokenize

# These lists are not counted: they say what negates a phrase, from before it and from after it.
GRAMMAR = ("negation", "negation-after")
# A negation does not reach past punctuation or these words.
CLAUSE_WORDS = frozenset(
    {"and", "but", "nor", "yet", "so", "because", "since", "although", "though", "while", "whereas"}
    | {"however", "which", "if", "unless", "until", "when", "given", "despite", BREAK}
)


class Opposites(NamedTuple):
    """Two lists. A phrase with at most `reach` words between it and a negation changes sides."""

    first: str
    second: str
    reach: int = 5


# "I do not expect inflation to be persistent" is dovish, but in "I do not think that rents
# could fall" nothing has become certain: doubt is negated only from close by.
OPPOSITES = (Opposites("hawkish", "dovish"), Opposites("uncertain", "certain", reach=1))


class Match(NamedTuple):
    """`text[start:end]` matched the line `entry` of `wordlist`, and counts for the list `side`."""

    start: int
    end: int
    wordlist: str
    side: str
    negated: bool
    entry: str


class _Spans(NamedTuple):
    """Tokens `start` up to `end` match the spelling numbered `spelling`."""

    start: Ints
    end: Ints
    spelling: Ints

    def take(self, which: Ints | NDArray[np.bool_]) -> "_Spans":
        return _Spans(*(column[which] for column in self))


class Matcher:
    """Word lists, by name, made ready to search with. docs/reference/text.md gives the rules.

    Within a list, or a pair of opposites, the phrase that starts first wins, then the longest.
    Other lists may match the same words. Only opposites are ever marked as negated.
    """

    def __init__(
        self, lists: Mapping[str, Iterable[str]], opposites: Iterable[Opposites] = OPPOSITES
    ) -> None:
        self.names = [name for name in lists if name not in GRAMMAR]
        self._lists = [*self.names, *GRAMMAR]
        self._other = np.arange(len(self._lists))
        self._reach = np.full(len(self._lists), -1)
        for first, second, reach in opposites:
            if first in lists and second in lists:
                pair = [self._lists.index(first), self._lists.index(second)]
                self._other[pair], self._reach[pair] = pair[::-1], reach

        self._tree = Tree()
        entries: dict[str, int] = {}
        rows = [
            (self._tree.add(steps), number, phrase.excluded, tail, entry)
            for number, name in enumerate(self._lists)
            for phrase in map(parse, lists.get(name, ()))
            for entry in [entries.setdefault(phrase.line, len(entries))]
            for steps, tail in zip(phrase.spellings, phrase.tail, strict=True)
        ]
        self._entries = list(entries)
        columns = np.array(rows, dtype=np.intp).reshape(-1, 5).T
        nodes, self._list, self._excluded, self._tail, self._entry = columns
        self._ending: list[list[int]] = [[] for _ in range(self._tree.size)]
        for spelling, node in enumerate(nodes):
            self._ending[node].append(spelling)
        self._by_node = np.argsort(nodes, kind="stable")

    def find(self, text: str) -> list[Match]:
        """The matches in one text, in order. For many texts, `find_all` is much faster."""
        found = self.find_all([text])
        return list(map(Match, *(found[name].tolist() for name in Match._fields)))

    def find_all(self, texts: Iterable[str] | Corpus) -> pd.DataFrame:
        """A row for each match, in order: `text` (its position in `texts`) and `Match`'s fields."""
        corpus = texts if isinstance(texts, Corpus) else Corpus(texts)
        tokens, token, piece = corpus.split(tokenize)
        numbers: dict[str, int] = {}
        form = np.array([numbers.setdefault(t.form, len(numbers)) for t in tokens], np.intp)[token]
        stops = np.flatnonzero(np.array([f in CLAUSE_WORDS for f in numbers], bool)[form])

        spans = self._without_overlaps(self._without_excluded(self._search(form, list(numbers))))
        counted = spans.take(self._list[spans.spelling] < len(self.names))
        counted = counted.take(np.argsort(counted.start, kind="stable"))
        negated = self._negated(counted, spans, stops)

        bounds = np.array([t[1:] for t in tokens], np.intp).reshape(-1, 2)
        offsets, first, last = corpus.offsets(), counted.start, counted.end - 1
        source = self._list[counted.spelling]
        return pd.DataFrame(
            {
                "text": corpus.text[piece[first]],
                "start": offsets[piece[first]] + bounds[token[first], 0],
                "end": offsets[piece[last]] + bounds[token[last], 1],
                "wordlist": _labels(source, self.names),
                "side": _labels(np.where(negated, self._other[source], source), self.names),
                "negated": negated,
                "entry": _labels(self._entry[counted.spelling], self._entries),
            }
        )

    def _search(self, form: Ints, forms: list[str]) -> _Spans:
        """Walk the tree from every token at once, a word at a time."""
        found = [_Spans(form[:0], form[:0], form[:0])]
        reached = [self._tree.follow(0, word) for word in forms]
        start = np.flatnonzero(np.array([bool(nodes) for nodes in reached], bool)[form])
        step, length = form[start], 0
        while len(start):
            length += 1
            source, edge = gather(reached, step)
            start, node = start[source], np.fromiter(chain.from_iterable(reached), np.intp)[edge]
            source, ending = gather(self._ending, node)
            found.append(_Spans(start[source], start[source] + length, self._by_node[ending]))
            # Every text ends in a break, which leads nowhere, so the next token exists.
            step, distinct = pd.factorize(node * len(forms) + form[start + length])
            pairs = (divmod(key, len(forms)) for key in distinct.tolist())
            reached = [self._tree.follow(at, forms[word]) for at, word in pairs]
        return _Spans(*map(np.concatenate, zip(*found, strict=True)))

    def _without_excluded(self, spans: _Spans) -> _Spans:
        """Drop what touches a `!phrase` of its own list."""
        apart = self._list[spans.spelling] * (spans.end.max(initial=0) + 1)
        start, end = spans.start + apart, spans.end + apart
        excluded = self._excluded[spans.spelling] == 1
        begun = np.searchsorted(np.sort(start[excluded]), end)
        over = np.searchsorted(np.sort(end[excluded]), start, side="right")
        return spans.take(begun == over)

    def _without_overlaps(self, spans: _Spans) -> _Spans:
        source = self._list[spans.spelling]
        apart = np.minimum(source, self._other[source]) * (spans.end.max(initial=0) + 1)
        order = np.lexsort((spans.spelling, -spans.end, spans.start + apart))
        columns = (spans.start + apart, spans.end + apart, source)
        kept, last = [], (0, 0, 0)
        for i, span in enumerate(zip(*(c[order].tolist() for c in columns), strict=True)):
            # Words that both opposites list count for both, and so cancel.
            if span[0] >= last[1] or (span[:2] == last[:2] and span[2] != last[2]):
                kept.append(i)
                last = span
        return spans.take(order[kept])

    def _negated(self, counted: _Spans, spans: _Spans, stops: Ints) -> NDArray[np.bool_]:
        """Whether an odd number of negations is within reach, in the same clause."""
        before, after = (
            spans.take(self._list[spans.spelling] == self._lists.index(name)) for name in GRAMMAR
        )
        reach = self._reach[self._list[counted.spelling]]
        # Reach is measured from the words after a gap, as in "inflation will not fall".
        head = counted.end - self._tail[counted.spelling]
        clause_start = np.r_[0, stops + 1][np.searchsorted(stops, head)]
        clause_end = stops[np.searchsorted(stops, counted.end)]
        negations = _between(before.end, np.maximum(head - reach, clause_start), head)
        negations += _between(after.start, counted.end, np.minimum(counted.end + 1, clause_end))
        negated: NDArray[np.bool_] = (reach >= 0) & (negations % 2 == 1)
        return negated


def _between(ordered: Ints, low: Ints, high: Ints) -> Ints:
    """How many of `ordered` lie from each `low` to each `high`, both included."""
    count: Ints = np.searchsorted(ordered, high, "right") - np.searchsorted(ordered, low)
    return count.clip(min=0)


def _labels(codes: Ints, names: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=object))
