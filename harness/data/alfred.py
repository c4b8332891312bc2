"""ALFRED's vintages of a series, gathered in one file with a column for each."""

import re
from pathlib import Path

import pandas as pd

from harness._util.errors import InputError
from harness.data.grid import read_bytes
from harness.data.table import read_table

_HEADING = re.compile(r"(\w{1,60})_(\d{8})", re.ASCII)


def vintages_in(content: bytes, name: str) -> tuple[str, pd.DataFrame]:
    """The series' id, and its values by date under headings such as GDPC1_20090130."""
    table = read_table(content, name)
    headings = [table.header[column].upper() for column in table.columns]
    ids = {found[1] if (found := _HEADING.fullmatch(heading)) else "" for heading in headings}
    if len(ids) != 1 or ids == {""}:
        raise InputError(f"{name} does not hold one series' vintages, headed like GDPC1_20090130.")
    values = pd.DataFrame(table.block(table.columns), list(map(str, table.dates)), headings)
    if not (values.index.is_unique and values.columns.is_unique and values.count().any()):
        raise InputError(f"{name} repeats a date or a vintage, or has no values.")
    return ids.pop(), values


def held(path: Path) -> list[str]:
    """The headings of the vintages in a gathered file, if it exists."""
    if not path.is_file():
        return []
    return read_bytes(path).partition(b"\n")[0].decode(errors="replace").strip().split(",")[1:]


def gathered(path: Path, new: pd.DataFrame, name: str, *, replace: bool) -> bytes:
    """The file at `path` with these vintages added. One that it has must not differ."""
    if path.is_file():
        old = vintages_in(read_bytes(path), str(path))[1]
        for heading in [] if replace else old.columns.intersection(new.columns).tolist():
            if old[heading].dropna().to_dict() != new[heading].dropna().to_dict():
                raise InputError(
                    f"{heading} in {path} differs from {name}. Use --replace to overwrite it."
                )
        new = pd.concat([old.drop(columns=new.columns, errors="ignore"), new], axis=1)
    table = new.sort_index().sort_index(axis=1).rename_axis("observation_date").reset_index()
    return table.to_csv(index=False, lineterminator="\n").encode()
