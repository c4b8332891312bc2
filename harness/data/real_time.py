"""Real-time data beside FRED-MD: the Philadelphia Fed's matrices, ALFRED and FRED-QD.

An edition is a series as it stood on one date. A matrix has a column for each edition.
"""

import re
from dataclasses import replace
from pathlib import Path

from harness._util.errors import InputError
from harness.data.layout import Layout
from harness.data.names import vintage_month
from harness.data.own import OwnSeries
from harness.data.releases import fetched_series
from harness.data.revised import own_part
from harness.data.vintage import Part

GDP_IN_FRED, GDP_IN_MATRIX = "GDPC1", "ROUTPUT"

# As in ROUTPUTQvQd.xlsx: quarterly or monthly vintages, of quarterly or monthly data.
_MATRIX = re.compile(r"(\w+)([qm])v[qm]d\.xlsx", re.IGNORECASE)
# Unemployment, and the two rates of capacity utilization.
_RATES = ("RUC", "CUT", "CUM")


def matrices(folder: Layout) -> dict[str, Path]:
    """The Philadelphia Fed's files by variable. Of two, that with quarterly editions is used."""
    place = folder.file("real-time", "_").parent
    found = [match for file in place.glob("*") if (match := _MATRIX.fullmatch(file.name))]
    found.sort(key=lambda match: (match[2].lower(), match[0]))
    return {match[1].upper(): place / match[0] for match in found}


def real_time_part(folder: Layout, vintage: str | None, name: str) -> Part | None:
    """The series `name` if it is real GDP or has a matrix, neither of which FRED-MD holds.

    Real GDP goes by two names. GDPC1 prefers FRED-QD, where that very edition is on disk, and then
    vintages fetched from ALFRED.
    """
    name = name.upper()
    if name == GDP_IN_FRED and (month := _fred_qd_edition(folder, vintage)):
        return _fred_qd_part(folder.file("fred-qd", month))
    if name == GDP_IN_FRED and (settings := from_alfred(folder, name)):
        return own_part(vintage, name, settings, "ALFRED's ")
    if not (file := matrices(folder).get(GDP_IN_MATRIX if name == GDP_IN_FRED else name)):
        if name in (GDP_IN_FRED, GDP_IN_MATRIX) and not folder.file("series", name).is_file():
            raise InputError(
                f"{name} needs the Philadelphia Fed's file {GDP_IN_MATRIX}QvQd.xlsx, which "
                f"{folder.path} does not have. Get it with `harness data fetch spf`."
            )
        return None
    settings = OwnSeries(path=file, kind="rate" if name in _RATES else "level", adjusted=True)
    part = own_part(vintage, name, settings, "the Philadelphia Fed's ")
    return replace(part, unvetted=None)


def from_alfred(folder: Layout, name: str) -> OwnSeries | None:
    """How to read the vintages of `name` that were fetched from ALFRED, if there are any."""
    if name.isidentifier() and (path := folder.file("alfred", name.upper())).is_file():
        return fetched_series(path, None)
    return None


def outcome_name(folder: Layout, name: str, vintage: str | None) -> str:
    """Where outcomes are read. Those of real GDP come from FRED-QD if it has the edition meant."""
    if name.upper() not in (GDP_IN_FRED, GDP_IN_MATRIX):
        return name
    if not (month := _fred_qd_edition(folder, vintage)):
        return name
    has_both = vintage is None and GDP_IN_MATRIX in matrices(folder)
    matrix = real_time_part(folder, None, GDP_IN_MATRIX) if has_both else None
    return GDP_IN_MATRIX if matrix and matrix.dated > month else GDP_IN_FRED


def _fred_qd_edition(folder: Layout, vintage: str | None) -> str | None:
    """The FRED-QD edition on disk that is this vintage's own or, without a vintage, the newest."""
    held = folder.available("fred-qd")
    if vintage is None:
        return max(held, default=None)
    return month if (month := vintage_month(vintage)) in held else None


def _fred_qd_part(path: Path) -> Part:
    month = path.stem
    part = own_part(
        month,
        GDP_IN_FRED,
        OwnSeries(path=path, column=GDP_IN_FRED, dates="month-first", adjusted=True),
    )
    return replace(
        part,
        description=f"real-time data: {GDP_IN_FRED} from FRED-QD vintage {month}",
        hashes={f"fred-qd/{path.name}": part.hashes[path.name]},
        dated=month,
        real_time=True,
        unvetted=None,
    )
