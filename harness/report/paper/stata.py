"""A table as a labelled file for Stata 14 or later."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from pandas.io.stata import StataParser

from harness.report.paper.codebook import Entry

_LONGEST_NAME, _LONGEST_LABEL = 32, 80
_RESERVED: set[str] = StataParser().RESERVED_WORDS  # type: ignore[attr-defined]
_LARGEST = 8e307
"""Stata keeps larger numbers for its missing values."""
_FIXED_WIDTH_UP_TO = 80
"""Longer text is a strL, which takes only the room that it needs."""


def stata_file(
    table: pd.DataFrame, entries: Sequence[Entry], title: str
) -> tuple[bytes, list[Entry]]:
    """The file, and the codebook's `entries` under the names and units that they have in it."""
    columns, renamed, long_texts, value_labels = {}, [], [], {}
    for position, entry in enumerate(entries, 1):
        name, values = _name(entry.column, position), table[entry.column].infer_objects()
        if entry.column == "asked_at":
            times = pd.to_datetime(values, utc=True, format="ISO8601", errors="coerce")
            values, entry = times.dt.tz_localize(None), replace(entry, unit="%tc, in UTC")
        elif pd.api.types.is_bool_dtype(values):
            values, entry = values.astype("int8"), replace(entry, unit="0 = no; 1 = yes")
            value_labels[name] = {0.0: "no", 1.0: "yes"}
        elif pd.api.types.is_numeric_dtype(values):
            values = values.mask(values.abs() > _LARGEST)
            if codes := {
                int(k): v for k, v in entry.codes.items() if re.fullmatch(r"-?\d{1,9}", k)
            }:
                value_labels[name] = {float(code): label for code, label in codes.items()}
        else:
            texts = ("" if pd.isna(value) else str(value) for value in values)
            # Stata ends a text at its first NUL.
            values = pd.Series(
                [text.replace("\0", "\ufffd") for text in texts], values.index, object
            )
            if any(len(text) > _FIXED_WIDTH_UP_TO for text in values):
                long_texts.append(name)
        columns[name] = values
        renamed.append(replace(entry, column=name))
    file = io.BytesIO()
    pd.DataFrame(columns).to_stata(
        file,
        version=118,
        write_index=False,
        data_label=_label(title),
        variable_labels={entry.column: _label(entry.meaning) for entry in renamed},
        value_labels=value_labels,
        convert_strl=long_texts,
    )
    return file.getvalue(), renamed


def _name(column: str, position: int) -> str:
    """A name that Stata does not allow gets the column's position, which keeps it distinct."""
    name = re.sub(r"\W|[\x80-\xbf]", "_", column)
    is_allowed = name == column and name.isidentifier() and len(name) <= _LONGEST_NAME
    if is_allowed and name not in _RESERVED:
        return name
    prefix = "" if name.isidentifier() else "_"
    return f"{prefix}{name[:26]}_{position}"


def _label(text: str) -> str:
    """The first sentence, as far as it fits."""
    first = text.partition(". ")[0].rstrip(".")
    return first if len(first) <= _LONGEST_LABEL else first[: _LONGEST_LABEL - 3] + "..."
