"""Forecasts written as a Markdown table, a tab-separated table or a list of months."""

import re
from collections.abc import Sequence

from harness.study.answers.spelling import InvalidAnswerError, read_month, read_number

_BULLET = re.compile(r"^\s*(?:[-*•]|[0-9]{1,3}[.)])\s+")
_SEPARATOR = re.compile(r"[:=]\**|\s[-–—]\s")


def find_rows(text: str, asked: Sequence[str]) -> tuple[list[tuple[str, object]], str]:
    """Each month with its value as written, and the prose that is left."""
    pairs: list[tuple[str, object]] = []
    prose: list[str] = []
    across: list[str | None] = []
    for line in text.splitlines():
        item = _BULLET.sub("", line).strip()
        cells = [cell.strip() for cell in re.split(r"[|\t]", item.strip("|"))]
        if "|" not in item and len(cells) == 1:
            across = []
            label, *value = _SEPARATOR.split(item, maxsplit=1)
            if value and read_month(label, asked) and read_number(value[0]) is not None:
                pairs.append((label, value[0]))
            elif not line.startswith("```"):
                prose.append(line)
            continue
        months = [cell if read_month(cell, asked) else None for cell in cells]
        if sum(month is not None for month in months) > 1:
            across = months
        elif across and any(read_number(cell) is not None for cell in cells):
            if len(cells) != len(across):
                raise InvalidAnswerError("a row of its table is not as long as the row of months")
            pairs += [(month, cell) for month, cell in zip(across, cells, strict=True) if month]
        elif months[0] and len(cells) > 1:
            if any(map(_is_figure, cells[2:])):
                raise InvalidAnswerError("its table has several columns of numbers; keep only one")
            pairs.append((cells[0], cells[1]))
            prose += cells[2:]
        elif item.endswith((".", "!", "?")):  # A sentence, not a table's header or rule.
            prose.append(line)
    return pairs, "\n".join(prose).strip()


def _is_figure(cell: str) -> bool:
    """A number with at most a word beside it, as in "~3.6% annualized", and not a remark."""
    return bool(re.search(r"[0-9]", cell)) and len(re.findall(r"[^\W\d]{3,}", cell)) < 2
