"""Results as a notebook shows them. Text stays text: it is neither HTML nor mathematics."""

import html
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from harness._util.output import printable

if TYPE_CHECKING:
    import pandas as pd

_MAX_ROWS, _MAX_COLUMNS = 60, 30


def display(
    title: str,
    tables: Mapping[str, "pd.DataFrame"],
    notes: Iterable[str] = (),
    opening: Iterable[tuple[str, str]] = (),
) -> str:
    """A title, its opening, each table that has rows under its caption, and the notes, as HTML."""
    parts = [f"<p><strong>{html.escape(title)}</strong></p>"]
    parts += [f"<p><b>{html.escape(topic)}</b> {html.escape(said)}</p>" for topic, said in opening]
    for caption, table in tables.items():
        if len(table):
            cut = (
                f" The first {_MAX_ROWS} of {len(table):,} rows." if len(table) > _MAX_ROWS else ""
            )
            shown = table.head(_MAX_ROWS).to_html(
                index=False, na_rep="–", float_format="{:z.3f}".format, max_cols=_MAX_COLUMNS
            )
            parts += [f"<p>{html.escape(caption)}{cut}</p>", shown]
    parts += [f"<p><small>{html.escape(note)}</small></p>" for note in notes]
    # MathJax would typeset what lies between dollar signs. Each version has its own class.
    return printable(f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>')
