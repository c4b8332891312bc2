"""The lines of a word list, and the tree that finds them all in one pass."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from analysis.text.tokens import BREAK, PLAIN_MARKS, tokenize, years_named

GAP = "..."
GAP_WORDS = 3
MAX_WORDS = 12
MAX_SPELLINGS = 100
# "1965-82" names an era; "1960-2020" names a sample.
LONGEST_ERA = 20

_ANY = "*"
_ERA = re.compile(r"years (\d{4}) ?- ?(\d{4})")
_IRREGULAR = {
    "be": "am is are was were been being",
    "have": "has had having",
    "do": "does did done doing",
    "go": "goes went gone going",
    "become": "became",
    "begin": "began begun",
    "break": "broke broken",
    "build": "built",
    "come": "came",
    "fall": "fell fallen",
    "feed": "fed",
    "give": "gave given",
    "grow": "grew grown",
    "hold": "held",
    "keep": "kept",
    "rise": "rose risen",
    "run": "ran",
    "see": "saw seen",
    "shrink": "shrank shrunk",
    "take": "took taken",
    "teach": "taught",
    "unwind": "unwound",
}


class PhraseError(ValueError):
    """A line of a word list cannot be read."""


class Phrase(NamedTuple):
    """One line. Each spelling is a run of steps, and a step is the words that may stand there."""

    line: str
    excluded: bool
    spellings: list[tuple[frozenset[str], ...]]
    tail: list[int]  # for each spelling, its steps after the last gap


def parse(line: str) -> Phrase:
    """Read a line such as `wage/price spiral`, `persist*`, `rent ... fall` or `!willing`."""
    body = " ".join(line.translate(PLAIN_MARKS).lower().removeprefix("!").split())
    excluded = line.startswith("!")
    if era := _ERA.fullmatch(body):
        first, last = sorted(map(int, era.groups()))
        return Phrase(line, excluded, [(frozenset({f"years {first}-{last}"}),)], [1])

    parts = re.sub(r" ?/ ?", "/", re.sub(r"\.{3}|…", f" {GAP} ", body)).split()
    if not parts or GAP in (parts[0], parts[-1]):
        raise PhraseError(f"{line!r} must start and end with a word")
    if len(parts) > MAX_WORDS:
        raise PhraseError(f"a phrase has at most {MAX_WORDS} words; put one on each line")
    choices = [_choices(part, line) for part in parts]
    after_gap = max((i + 1 for i, part in enumerate(parts) if part == GAP), default=0)
    phrase = Phrase(line, excluded, [], [])
    for chosen in product(*choices):
        if len(phrase.spellings) == MAX_SPELLINGS:
            raise PhraseError(f"{line!r} has too many gaps and choices; split it into lines")
        phrase.spellings.append(sum(chosen, ()))
        phrase.tail.append(sum(map(len, chosen[after_gap:])))
    return phrase


def inflections(word: str) -> set[str]:
    """The word with -s, -ed and -ing. Forms that English lacks are harmless: no text has them."""
    forms = {word, *_IRREGULAR.get(word, "").split()}
    if len(word) < 3 or not word.isalpha() or word == "the":
        return forms
    if word.endswith("e"):
        return forms | {word + "s", word + "d", word + "ing", word[:-1] + "ing"}
    if re.search("[^aeiou]y$", word):
        return forms | {word[:-1] + "ies", word[:-1] + "ied", word + "ing"}
    stems = {word}
    if re.search("[^aeiou][aeiou][^aeiouwxy]$", word):
        # One syllable always doubles its consonant: "noted" and "noting" are not forms of "not".
        one_syllable = len(re.findall("[aeiouy]+", word)) == 1
        stems = {word + word[-1]} | (set() if one_syllable else stems)
    plural = word + ("es" if word.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")
    return forms | {plural} | {stem + ending for stem in stems for ending in ("ed", "ing")}


def _choices(part: str, line: str) -> list[tuple[frozenset[str], ...]]:
    if part == GAP:
        return [(frozenset({_ANY}),) * n for n in range(GAP_WORDS + 1)]
    options = [tuple(_steps(option, line)) for option in part.split("/")]
    single = frozenset(form for steps in options if len(steps) == 1 for form in steps[0])
    return [steps for steps in options if len(steps) > 1] + ([(single,)] if single else [])


def _steps(option: str, line: str) -> Iterator[frozenset[str]]:
    stem = option.removesuffix(_ANY)
    forms = [token.form for token in tokenize(stem)]
    if not forms or BREAK in forms or re.search(r"[*\\^{}=<>\x00-\x1f]", stem):
        raise PhraseError(f"cannot read {option!r} in {line!r}; write one phrase on each line")
    for form in forms[:-1]:
        yield frozenset(inflections(form))
    yield frozenset(inflections(forms[-1]) if stem == option else {forms[-1] + _ANY})


@dataclass
class Tree:
    """Spellings that start alike share nodes. Node 0 is the root."""

    size: int = 1
    _nodes: dict[tuple[int, frozenset[str]], int] = field(default_factory=dict)
    _edges: defaultdict[tuple[int, str], list[int]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _prefix_lengths: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    _eras: list[tuple[int, int, int]] = field(default_factory=list)

    def add(self, spelling: tuple[frozenset[str], ...]) -> int:
        """The node at which `spelling` ends."""
        node = 0
        for step in spelling:
            if (node, step) not in self._nodes:
                self._link(node, step)
            node = self._nodes[node, step]
        return node

    def follow(self, node: int, form: str) -> list[int]:
        """The nodes that the word `form` leads to."""
        if form == BREAK:
            return []
        reached = list(self._edges.get((node, form), ()))
        for length in self._prefix_lengths.get(node, ()):
            if length <= len(form):
                reached += self._edges.get((node, form[:length] + _ANY), ())
        if node == 0 and (years := years_named(form)) and years[1] - years[0] <= LONGEST_ERA:
            reached += [to for a, b, to in self._eras if years[0] <= b and years[1] >= a]
        return reached

    def _link(self, node: int, step: frozenset[str]) -> None:
        child = self._nodes[node, step] = self.size
        self.size += 1
        for form in step:
            self._edges[node, form].append(child)
            if form.endswith(_ANY):
                self._prefix_lengths[node].add(len(form) - 1)
            elif era := _ERA.fullmatch(form):
                self._eras.append((int(era[1]), int(era[2]), child))
