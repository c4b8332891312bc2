"""A column with a type, missing codes and labels. Every setting that names it reads it so."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.population.codes import code_text
from harness.data.numbers import evident_decimal, number
from harness.study.personas import Attribute

Kind = Literal["number", "text", "either", "usual"]
"""What a column must hold. In "either" each cell is what it is, and "usual" goes by most cells."""

# How pandas, R, Excel, Stata, SPSS and databases write a missing value.
BLANKS = frozenset(
    [
        *("", "nan", "NaN", "NA", "N/A", "#N/A", "<NA>", "#NULL!", "NULL", "null", "."),
        *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"),
    ]
)
# Among words, these may mean something.
_BLANK_AMONG_NUMBERS = re.compile(r"n/?a|nan|null|n\.a\.|\.\.+|[-–—]+", re.IGNORECASE)
_FIGURES = re.compile(r"[-+−]?[$€£]? ?[-+−]?[\d.,'’\s]*\d[.,]?(e[+-]?\d{1,2})?\s?[%$€£]?", re.I)
_PLAIN = re.compile(r"[+-]?(?!0[0-9])[0-9.]+(e[+-]?[0-9]+)?", re.IGNORECASE)
_PLAIN_WITH_COMMAS = re.compile(r"[+-]?(?!0[0-9])[0-9.,]+(e[+-]?[0-9]+)?", re.IGNORECASE)
_LEADING_ZERO = re.compile(r"[+-]?0[0-9]")
_TRUTHS = {"true": "1", "false": "0"}


class _Labelled:
    """A code that prints as its label, and is equal to either."""

    names: tuple[str, ...]
    """The study's label, and then the file's."""

    def __str__(self) -> str:
        return self.names[0]

    def __eq__(self, other: object) -> bool:
        return other in self.names or super().__eq__(other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()

    def __contains__(self, part: str) -> bool:
        return any(part in name for name in self.names)

    def __getattr__(self, name: str) -> object:
        """Such as `lower` and `startswith`."""
        if name.startswith("_") or name == "names":
            raise AttributeError(name)
        return getattr(self.names[0], name)


_LABELLED = {kind: type("Labelled", (_Labelled, kind), {}) for kind in (int, float, str)}


def labelled(code: int | float | str, *names: str | None) -> object:
    if not any(names):
        return code
    value = _LABELLED[type(code)](code)
    value.names = tuple(filter(None, names))
    return value


class Notation(NamedTuple):
    """How a column writes its numbers."""

    decimal: str | None
    """Without it, 1,234 could be two numbers."""
    doubts_points: bool = False
    """So could 1.234, as in a file with semicolons."""
    has_true_numbers: bool = False
    """As a workbook has. They come with a point, whatever mark its texts have."""

    def read(self, text: str) -> int | float | None:
        is_true_number = self.has_true_numbers and "," not in text
        return _number(text, "." if is_true_number else self.decimal or ".")

    def is_unsure(self, text: str) -> bool:
        return self.decimal is None and ("," in text or (self.doubts_points and "." in text))


@dataclass(frozen=True)
class Cell:
    """One of a column's distinct cells."""

    text: str
    value: Attribute = None
    """What results hold. It is None for a blank, and for a cell that has a `flaw`."""
    shown: object = None
    """What a template is given: the value, which prints as its label."""
    flaw: Literal["", "no number", "two numbers", "garbled"] = ""
    """It stops a study only if a row that the study uses has it."""

    @property
    def is_blank(self) -> bool:
        return self.value is None and not self.flaw


@dataclass(frozen=True)
class Column:
    """Its distinct cells, and which of them each row has."""

    name: str
    cells: list[Cell]
    """The last is a blank, so that a code of -1 stands for one."""
    codes: np.ndarray
    sources: np.ndarray
    """For each row, the position of the row that its cell was written in."""
    labels: dict[str, str]
    is_numeric: bool

    def __getitem__(self, row: int) -> Cell:
        return self.cells[int(self.codes[row])]

    def where(self, flags: Iterable[bool]) -> np.ndarray:
        """A flag for each distinct cell, as one for each row."""
        return np.asarray(np.fromiter(flags, bool)[self.codes])

    def taken_from(self, rows: np.ndarray) -> Self:
        """Each row with the cell of another, or with a blank where `rows` has -1."""
        codes = np.where(rows < 0, -1, self.codes[rows])
        return replace(self, codes=codes, sources=self.sources[rows])


def decimal_mark(texts: Iterable[str]) -> str | None:
    """That of most cells that can be read in only one way, such as 0,5."""
    figures = (t for t in texts if ("," in t or "." in t) and _FIGURES.fullmatch(t))
    marks = Counter(mark for text in figures if (mark := evident_decimal([text])))
    return marks.most_common(1)[0][0] if marks else None


def typed(
    name: str,
    written: pd.Series,
    kind: Kind,
    notation: Notation,
    missing: Collection[int | float | str],
    in_file: Mapping[str, str],
    in_study: Mapping[str, str],
) -> Column:
    """`written` is categorical text. The file and the study can both give its codes labels."""
    texts: list[str] = list(written.cat.categories)
    codes = written.cat.codes.to_numpy(int)
    counts = np.bincount(codes, minlength=len(texts))
    filled = [text for text, n in zip(texts, counts, strict=True) if n and text not in BLANKS]
    are_truths = kind != "text" and all(text.lower() in _TRUTHS for text in filled)
    if are_truths:
        in_file = {_TRUTHS[text.lower()]: text for text in filled}
    # A study can name a code by the file's label for it.
    coded = {label: code for code, label in in_file.items() if label not in in_file}
    labels = {**in_file, **{coded.get(code, code): label for code, label in in_study.items()}}
    # A file that was saved with its labels has them in place of the codes.
    code_of = {label: code for code, label in labels.items() if not _FIGURES.fullmatch(label)}
    code_of = {label: code for label, code in code_of.items() if label not in labels}
    if are_truths:
        code_of = {text: _TRUTHS[text.lower()] for text in filled}
    numbers = [notation.read(code_of.get(text, text)) for text in texts]
    declared = {str(code).strip().casefold() for code in missing}
    declared |= {code_text(_number(code, ".")) for code in declared if _FIGURES.fullmatch(code)}

    def is_missing(text: str, value: int | float | None) -> bool:
        spellings = [text] if value is None else [text, code_text(value)]
        spellings += [labels[each] for each in spellings if each in labels]
        if not declared.isdisjoint(map(str.casefold, spellings)):
            return True
        return text in BLANKS and text not in labels

    blanks = list(map(is_missing, texts, numbers))
    known = [at for at, is_blank in enumerate(blanks) if counts[at] and not is_blank]
    figures = [at for at in known if numbers[at] is not None]
    if kind == "usual":
        # Codes such as 007 stay as they are written, and so does a column that 50,000 leaves open.
        are_codes = any(
            notation.is_unsure(texts[at]) or _LEADING_ZERO.match(texts[at]) for at in figures
        )
        are_most = 2 * counts[figures].sum() > counts[known].sum()
        kind = "number" if are_most and not are_codes else "text"
    is_plain = _are_plain([texts[at] for at in figures if texts[at] not in code_of])

    def cell(text: str, value: int | float | None, is_blank: bool) -> Cell:
        if is_blank or (kind == "number" and _BLANK_AMONG_NUMBERS.fullmatch(text)):
            return Cell(text)
        if "\ufffd" in text:
            return Cell(text, flaw="garbled")
        if kind == "text" or (kind == "either" and value is None):
            code = code_of.get(text, text)
            return Cell(text, code, labelled(code, labels.get(code), in_file.get(code)))
        if value is None:
            return Cell(text, flaw="no number")
        if notation.is_unsure(text) and text not in code_of:
            return Cell(text, flaw="two numbers")
        label = labels.get(code_text(value)) or labels.get(text) or (None if is_plain else text)
        return Cell(text, value, labelled(value, label, in_file.get(code_text(value))))

    cells = [*map(cell, texts, numbers, blanks), Cell("")]
    return Column(name, cells, codes, np.arange(len(codes)), labels, kind == "number")


def _are_plain(texts: list[str]) -> bool:
    """Whether a text shows 54.0 as 54. A column with $5, 007 or 50,000 is shown as written."""
    pattern = _PLAIN_WITH_COMMAS if decimal_mark(texts) else _PLAIN
    return all(map(pattern.fullmatch, texts))


def _number(text: str, decimal: str) -> int | float | None:
    """With 54.0 as 54. A figure too long to hold exactly is a code, and no number."""
    if text.isascii() and text.isdigit() and len(text) < 16:
        return int(text)
    value = number(text, decimal) if _FIGURES.fullmatch(text) else None
    if value is None or math.isnan(value) or abs(value) >= 2**53:
        return None
    return int(value) if value.is_integer() else value
