"""Numbers, lists and counts as they read in a sentence."""

from collections.abc import Iterable, Sized

import pandas as pd

from harness._util.periods import month_in_words
from harness.report.cells import number


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def estimate(row: pd.Series, column: str, prefix: str = "", digits: int = 2) -> str:
    """`0.63 (95% interval 0.56 to 0.69)`, or the number alone where there is no interval."""
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    interval = f" (95% interval {number(low, digits)} to {number(high, digits)})"
    return number(row[column], digits) + ("" if pd.isna(low) else interval)


def span(values: pd.Series, digits: int = 2, *, signed: bool = False) -> str:
    """`0.23 to 0.84`, or one number if the ends are the same."""
    ends = (number(value, digits, signed=signed) for value in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def listed(names: Iterable[str], limit: int = 6) -> str:
    """`a, b and c`, or `a, b and 9 more` past the limit."""
    *first, last = names
    if len(first) >= limit:
        first, last = first[: limit - 1], f"{len(first) + 2 - limit} more"
    return f"{', '.join(first)} and {last}" if first else last


def in_words(period: str) -> str:
    """A month as `April 2021`. A quarter or a year reads well as it is."""
    return month_in_words(period) if "-" in period else period


def listed_months(months: Iterable[str]) -> str:
    """`January 2021 and April 2021`."""
    return listed(map(in_words, months))


def counted(count: int, noun: str) -> str:
    """`1 answer` or `2,400 answers`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(count: int, total: int) -> str:
    """`both`, `all 4`, `3 of 4` or `none of 4`."""
    if count == total > 1:
        return "both" if total == 2 else f"all {total:,}"
    return f"{count or 'none'} of {total:,}"


def left_out(**counts: tuple[Sized, Sized]) -> str:
    """`Shown: 6 of 20 personas.` for each (shown, all) that differ, or nothing."""
    parts = [
        f"{len(shown):,} of {len(every):,} {noun}"
        for noun, (shown, every) in counts.items()
        if len(shown) < len(every)
    ]
    return f"Shown: {', '.join(parts)}." if parts else ""
