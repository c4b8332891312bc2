"""What a report is made of. Every string is plain text, which each output escapes for itself.
In sentences, but not in a table's cells, what stands between backticks is set as code.

docs/reference/report.md has an example.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from harness.report.style import Key


@dataclass(frozen=True)
class Table:
    """A frame, shown on the page and written as CSV and LaTeX."""

    name: str
    """The stem of its files. `results/NAME.csv` holds the whole frame, without its index."""
    caption: str
    frame: pd.DataFrame
    columns: Mapping[str, str] | None = None
    """The columns that the page and LaTeX show, each with its heading. By default, all."""
    digits: int | Mapping[str, int] = 2
    """Decimals of floats, for the table or by column (2 for a column not named). A column named
    `p` or `p_...` holds p-values, which show as `<0.01` and never as zero."""
    note: str = ""
    max_rows: int = 60
    """The page shows this many rows, and says so if there are more."""
    folded: bool = False
    """Whether the page shows only the caption until it is clicked."""
    note_first: bool = False
    """Whether the page shows the note above the rows, as a key to them."""


@dataclass(frozen=True)
class Panel:
    """One set of axes. Panels stand side by side on a desk and stack on a phone."""

    draw: Callable[[Axes], object]
    """Called only when the panel is shown, perhaps more than once."""
    title: str = ""
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class Figure:
    """Panels under one caption and one legend."""

    name: str
    """The stem of its files."""
    caption: str
    panels: Sequence[Panel]
    legend: Sequence[Key] = ()
    """Shown once, above the panels, so that it hides no data."""
    height: float = 2.5
    """Of each panel, in inches. A panel is 3.4 inches wide."""
    wide: bool = False
    """Whether each panel takes a whole row, 6.8 inches. It is drawn again at 3.4 for phones."""
    note: str = ""
    context: str = ""
    """What the page says elsewhere, such as the question's words. A saved figure has it too."""


@dataclass(frozen=True)
class Bullets:
    """A list of points."""

    items: Sequence[str | tuple[str, str]]
    """A pair is a lead sentence, set in bold, and what follows it."""


@dataclass(frozen=True)
class Notice:
    """A paragraph that stands out."""

    text: str


@dataclass(frozen=True)
class Code:
    """Text in a fixed-width font, such as a command."""

    text: str


@dataclass(frozen=True)
class Browser:
    """The answer browser, with the JSON that its script reads."""

    data: Mapping[str, object]
    """`records` from `browser.pack`. Optional: `personas` as (name, colour), `lists` as (name,
    colour, filled), and `models` and `variants` in the order to show them."""


@dataclass(frozen=True)
class Section:
    """A heading, and the blocks under it."""

    title: str
    blocks: Sequence[Block] = ()
    """In reading order. A string is a paragraph, and a section is a subsection."""
    folded: bool = field(default=False, kw_only=True)
    """Whether the page shows only the title until it is clicked."""


Block = str | Bullets | Notice | Code | Table | Figure | Browser | Section


@dataclass(frozen=True)
class Document:
    """A whole report, which `write_document` turns into a page and files."""

    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    caveats: Sequence[str] = ()
    """Shown above the sections."""
    stamp: str = ""
    """A short caveat printed on each exported figure and table, since those travel alone."""
    opening: Sequence[Block] = ()
    """Shown first, under the title: the question, the finding and its main limit."""
    held_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a table whose numbers other CSV files in `results/` hold, their stems. It gets none."""

    def files_of(self, table: Table) -> list[str]:
        """The files that hold all of a table's rows."""
        return [f"results/{stem}.csv" for stem in self.held_in.get(table.name, [table.name])]

    @property
    def blocks(self) -> Iterator[Block]:
        return walk([*self.opening, *self.sections])

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block in reading order, those inside sections too."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


def code_parts(text: str) -> list[str]:
    """Plain text and code in turn. Messages put a key or a command between backticks.

    What stands in quotation marks is a user's or a model's text, and keeps its backticks.
    """
    return re.split(r"`([^`“”\n]+)`(?![^“”]*”)", text)


def slug(text: str) -> str:
    """The part of `text` that is safe in a file name, a LaTeX label and an address."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:40]
