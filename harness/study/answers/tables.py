"""Forecasts written as a Markdown table, a tab-separated table or a list of months."""

import re
from collections.abc import Sequence

from harness.study.answers.spelling import InvalidAnswerError, read_month, read_number

_BULLET = re.compile(r"^\s*(?:[-*•]|[0-9]{1,3}[.)])\s+")
_SEPARATOR = re.compile(r"[:=]\**|\s[-–—]\s")
_OTHER_QUANTITIES = {
    "a change over twelve months": r"\by[/o-]y\b|year[\s-]o(ver|n)[\s-]year|(12|twelve)[\s-]mo"
    r"|(on|from|over) (a|the|last) year",
    "last year's figures": r"(last|prior|previous) year|year[\s-](ago|earlier)",
    "a rate that is not annualized": r"(not|non|un)[\s-]?annuali"
    r"|^(?!.*(annual|saar))(.*\bm[/o-]m\b|.*month[\s-]o(ver|n)[\s-]month)",
    "an index": r"= ?100|^(?!.*(inflation|annual|change|growth|rate|%)).*\b(index|level)\b",
}


def check_heading(heading: str, asked: Sequence[str]) -> None:
    """Refuse numbers whose heading says that they are not the quantity asked."""
    found = [kind for kind, sign in _OTHER_QUANTITIES.items() if re.search(sign, heading.lower())]
    years = re.findall(r"\b(?:19|20)[0-9]{2}\b", heading)
    if years and asked and asked[0][:4].isdigit() and max(years) < asked[0][:4]:
        found.append("an earlier year's figures")
    if found:
        raise InvalidAnswerError(
            f"its numbers are headed {heading[:60]!r}, which is {found[0]} and not what was asked"
        )


def find_rows(
    text: str, asked: Sequence[str], *, is_aside: bool = False
) -> tuple[list[tuple[str, object]], str]:
    """Each month with its value as written, and the prose that is left.

    A table of another quantity is an error, unless it is an aside to an answer in JSON.
    """
    pairs: list[tuple[str, object]] = []
    prose: list[str] = []
    across: list[str | None] = []
    heading = ""

    def take(rows: list[tuple[str, object]], *labels: str) -> None:
        try:
            for label in (heading, *labels):
                check_heading(label, asked)
            pairs.extend(rows)
        except InvalidAnswerError:
            if not is_aside:
                raise

    for line in text.splitlines():
        item = _BULLET.sub("", line).strip()
        cells = [cell.strip() for cell in re.split(r"[|\t]", item.strip("|"))]
        if "|" not in item and len(cells) == 1:
            across = []
            label, *value = _SEPARATOR.split(item, maxsplit=1)
            if value and read_month(label, asked) and read_number(value[0]) is not None:
                take([(label, value[0])])
            elif not line.startswith("```"):
                prose.append(line)
                if item:  # A short title says what the numbers are. A sentence may only compare.
                    is_title = len(item.split()) <= 8 and not item.endswith(".")
                    heading = item if is_title else ""
            continue
        months = [cell if read_month(cell, asked) else None for cell in cells]
        if sum(month is not None for month in months) > 1:
            across = months
        elif across and any(read_number(cell) is not None for cell in cells):
            if len(cells) != len(across):
                raise InvalidAnswerError("a row of its table is not as long as the row of months")
            row = list(zip(across, cells, strict=True))
            take([(m, cell) for m, cell in row if m], *(cell for m, cell in row if not m))
        elif months[0] and len(cells) > 1:
            if any(map(_is_figure, cells[2:])):
                raise InvalidAnswerError("its table has several columns of numbers; keep only one")
            take([(cells[0], cells[1])])
            prose += cells[2:]
        elif item.endswith((".", "!", "?")):  # A sentence, not a table's header or rule.
            prose.append(line)
        elif len(cells) > 1 and cells[1].strip(":- "):
            heading = cells[1]
    return pairs, "\n".join(prose).strip()


def _is_figure(cell: str) -> bool:
    """A number with at most a word beside it, as in "~3.6% annualized", and not a remark."""
    return bool(re.search(r"[0-9]", cell)) and len(re.findall(r"[^\W\d]{3,}", cell)) < 2
