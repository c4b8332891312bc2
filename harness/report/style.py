"""One look for every figure. The colours are Okabe and Ito's, which colour-blind readers can tell
apart, and each comes with a marker so that a figure also reads in grey."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.inference.periods import period_name
from analysis.transforms import PER_YEAR
from harness._util.output import printable
from harness._util.periods import MONTH_NAMES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE = "#0072b2"
VERMILION = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
ORANGE = "#e69f00"
SKY = "#56b4e9"
INK = "#1a1a1a"
GREY = "#767676"
LIGHT = "#e4e4e4"

PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
LINES = ("-", "--", "-.", ":")

_PAPER_PERSONAS = {"experienced": (VERMILION, "o"), "young": (BLUE, "s"), "neutral": (GREEN, "^")}


@dataclass(frozen=True)
class Key:
    """How one series looks, in a panel and in the legend."""

    label: str
    colour: str = INK
    marker: str = ""
    """One of `MARKERS`, or none."""
    line: str = "-"
    """One of `LINES`, or none. With neither line nor marker, the legend shows a filled area."""
    hollow: bool = False

    @property
    def style(self) -> dict[str, Any]:
        """Keyword arguments for `Axes.plot` and `Axes.errorbar`."""
        return {
            "color": self.colour,
            "marker": self.marker or "none",
            "linestyle": self.line or "none",
            "markerfacecolor": "white" if self.hollow else self.colour,
        }

    def styled(self, **changes: object) -> dict[str, Any]:
        """`style`, with some arguments changed."""
        return {**self.style, **changes}


def series_keys(labels: Iterable[str]) -> dict[str, Key]:
    """A look for each label, in order. The first 42 all differ."""
    return {label: Key(label, *_nth_look(n)) for n, label in enumerate(dict.fromkeys(labels))}


def persona_keys(names: Iterable[str]) -> dict[str, Key]:
    """A look for each persona. Pass all of a run's personas, whichever of them a figure shows.

    The paper's three always look the same. Another takes the look that its name hashes to, so it
    keeps it from run to run, unless an earlier persona has that colour and another is free.
    """
    names = list(dict.fromkeys(names))
    keys = {name: Key(name, *_PAPER_PERSONAS[name]) for name in names if name in _PAPER_PERSONAS}
    looks = [_nth_look(n) for n in range(len(PALETTE) * len(MARKERS))]
    taken = {(key.colour, key.marker) for key in keys.values()}
    colours = Counter(key.colour for key in keys.values())
    for name in [name for name in names if name not in keys]:
        start = zlib.crc32(name.encode(errors="replace")) % len(looks)
        look = min(looks[start:] + looks[:start], key=lambda it: (it in taken, colours[it[0]]))
        keys[name] = Key(name, *look)
        taken.add(look)
        colours[look[0]] += 1
    return {name: keys[name] for name in names}


def shorten(text: str, limit: int = 28) -> str:
    """`text` on one line of at most `limit` characters. Names often differ only at their end."""
    text = printable(" ".join(text.split()))
    if len(text) <= limit:
        return text
    head = (limit - 1) // 2
    return f"{text[:head]}…{text[head + 1 - limit :]}"


def years(periods: Iterable[str | pd.Period]) -> NDArray[np.float64]:
    """Months, quarters or years as x coordinates, by their start: 2021Q3 is 2021.5."""
    return np.array([_start(str(period)) for period in periods])


def month_axis(axes: Axes, months: Sequence[str] = (), period: str = "") -> None:
    """Label an x axis drawn in `years`: at `months` if they fit, else at round dates.

    Ticks are named as quarters or years if `period` says so, or if all of `months` are such.
    """
    kinds = {period_name(str(month)) for month in months}
    period = period or (kinds.pop() if len(kinds) == 1 else "month")
    low, high = axes.get_xlim()
    room = axes.bbox.width / axes.figure.dpi / 0.45
    ticks = np.unique(np.rint(years(months) * 12))
    if not len(ticks) or np.diff(ticks).min(initial=10_000) * (room + 1) < (high - low) * 12:
        steps = [n for n in (1, 2, 3, 6, 12, 24, 60, 120, 240) if n * PER_YEAR[period] >= 12]
        step = next((step for step in steps if (high - low) * 12 / step <= room), 600)
        ticks = np.arange(np.ceil(low * 12 / step), np.floor(high * 12 / step) + 1) * step
        if step >= 12:
            axes.set_xticks(ticks / 12, [f"{tick / 12:.0f}" for tick in ticks])
            return
    labels, last_year = [], None
    for year, month in (divmod(int(tick), 12) for tick in ticks):
        name = MONTH_NAMES[month][:3] if period == "month" else f"Q{month // 3 + 1}"
        labels.append(name if year == last_year else f"{name}\n{year}")
        last_year = year
    axes.set_xticks(ticks / 12, labels)


@cache
def _start(period: str) -> float:
    start = pd.Period(period).start_time
    return start.year + (start.month - 1) / 12


def _nth_look(n: int) -> tuple[str, str]:
    return PALETTE[n % len(PALETTE)], MARKERS[n % len(MARKERS)]
