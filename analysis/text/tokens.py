"""Words, numbers and clause breaks, in the one spelling that lists and answers are compared in."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

BREAK = "."
# The month is in most answers, and is not the hedge "may". No list can spell it with a capital.
_MONTH_OF_MAY = "May"

# One character for one, so that positions in the text hold.
PLAIN_MARKS = str.maketrans(dict.fromkeys("’‘ʼ′´`", "'") | dict.fromkeys("‐‑‒–−", "-"))

_TOKEN = re.compile(
    r"""
      (?P<decade>  (?<![\w$€£]) '? (?:\d\d)? \d0 '? s \b )
    | (?P<years>   (?<![\w$€£]) (?: (?:19|20|')\d\d ) (?: (?:--?|[/—]) '? (?:\d\d){1,2} )?
                   (?! [\d%] | [.,]\d | (?![qmh]\d)[^\W_] ) )
    | (?P<number>  [$€£]? \d+ (?:[.,]\d+)* (?: %|[^\W_]* ) )
    | (?P<initials> (?:[^\W\d_]\.){2,} )
    | (?P<word>    [^\W_] (?:[^\W_]|[\u0300-\u036f]|'(?=[^\W\d_]))* )
    | (?P<break>   [.,;:!?()\[\]|—―…\n\r] | -- | (?<!\S)-(?!\S) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_YEARS = re.compile(r"(\d{4}|'\d\d)(?:\D+(\d{4}|\d\d))?")
_CONTRACTED = {"won't": "will", "can't": "can", "cannot": "can", "shan't": "shall"}
_ENDINGS = {"ll": "will", "ve": "have", "re": "are", "m": "am", "d": "would"}


class Token(NamedTuple):
    """A word in its compared `form`, and where it was written."""

    form: str
    start: int
    end: int


@lru_cache(maxsize=1 << 16)
def tokenize(text: str) -> tuple[Token, ...]:
    """Lower case, without hyphens or possessives, and with contractions written out."""
    return tuple(
        Token(form, *found.span())
        for found in _TOKEN.finditer(text.translate(PLAIN_MARKS))
        for form in _forms(found.lastgroup, found.group())
    )


def years_named(form: str) -> tuple[int, int] | None:
    """The first and last year in a token such as 1973, '73, 1973-74 or 1973-10 (a month)."""
    if not (found := _YEARS.fullmatch(form)):
        return None
    start, end = found.groups()
    first = int(start.replace("'", "20" if start < "'40" else "19"))
    last = int(str(first)[: 4 - len(end)] + end) if end else first
    return first, max(first, last)


def _forms(kind: str | None, written: str) -> tuple[str, ...]:
    if kind == "break":
        return (BREAK,)
    if written.removesuffix("'s") == _MONTH_OF_MAY:
        return (_MONTH_OF_MAY,)
    form = unicodedata.normalize("NFKC", written).casefold()
    if kind == "decade":
        return (form.replace("'", ""),)
    if kind != "word":
        return (form,)
    if form in _CONTRACTED or form.endswith("n't"):
        return _CONTRACTED.get(form, form[:-3]), "not"
    stem, _, ending = form.partition("'")
    if ending in _ENDINGS:
        return stem, _ENDINGS[ending]
    return (form.removesuffix("'s"),)
