"""Many texts as arrays.

Answers reuse a small vocabulary, so Python looks at each distinct string once and numpy does
the rest.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.intp]
Item = TypeVar("Item")


class Corpus:
    """Texts cut at spaces. `codes[i]` is the place in `pieces` of the i-th piece of all texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        # The line break keeps a phrase or a sentence from running on into the next text.
        coded = [list(map(numbers.__getitem__, f"{text} \n".split(" "))) for text in texts]
        sizes = np.fromiter(map(len, coded), np.intp, len(coded))
        self.size = len(coded)
        self.pieces = list(numbers)
        self.codes: Ints = np.fromiter(chain.from_iterable(coded), np.intp, sizes.sum())
        self.text: Ints = np.repeat(np.arange(self.size), sizes)
        self._first = sizes.cumsum() - sizes

    def each(self, measure: Callable[[str], int]) -> Ints:
        """`measure` of every piece in order."""
        return np.fromiter(map(measure, self.pieces), np.intp, len(self.pieces))[self.codes]

    def split(self, parts: Callable[[str], Sequence[Item]]) -> tuple[list[Item], Ints, Ints]:
        """The parts of the distinct pieces; then, for all parts in order, which one and whose."""
        table = [parts(piece) for piece in self.pieces]
        piece, part = gather(table, self.codes)
        return list(chain.from_iterable(table)), part, piece

    def offsets(self) -> Ints:
        """Where each piece starts in its own text."""
        widths = self.each(len) + 1
        starts: Ints = widths.cumsum() - widths
        starts -= starts[self._first][self.text]
        return starts

    def totals(self, measure: Callable[[str], int]) -> Ints:
        """The sum of `measure` over each text's pieces."""
        return np.add.reduceat(self.each(measure), self._first)

    def word_counts(self) -> Ints:
        """The runs of characters between white space that hold a letter or a digit, by text."""
        return self.totals(lambda piece: sum(any(map(str.isalnum, run)) for run in piece.split()))


def gather(table: Sequence[Sequence[object]], rows: Ints) -> tuple[Ints, Ints]:
    """For each item of `table[r] for r in rows`: its index in `rows` and in the flat table."""
    widths = np.fromiter(map(len, table), np.intp, len(table))
    taken = widths[rows]
    source = np.repeat(np.arange(len(rows)), taken)
    return source, np.arange(len(source)) + (widths.cumsum()[rows] - taken.cumsum())[source]
