"""One FRED-MD vintage (McCracken and Ng, 2016), under today's series names and units."""

import re
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from harness._util.errors import InputError
from harness._util.files import sha256
from harness.data.numbers import number
from harness.data.own import Meaning
from harness.data.table import Table, read_table
from harness.data.vintage import Part

FIRST_VINTAGE = "1999-08"

# Each series that FRED-MD renamed or replaced, with the one that took its place.
ALIASES = {
    "PPIFGS": "WPSFD49207",
    "PPIFCG": "WPSFD49502",
    "PPIITM": "WPSID61",
    "PPICRM": "WPSID62",
    "CUUR0000SAD": "CUSR0000SAD",
    "CUUR0000SA0L2": "CUSR0000SA0L2",
    "AMBSL": "BOGMBASE",
    "TWEXMMTH": "TWEXAFEGSMTHx",
    "VXOCLSx": "VIXCLSx",
}

# The first and last vintage in other units than today's, and the factor that converts them.
UNIT_CHANGES = {
    "CLAIMSx": (FIRST_VINTAGE, "2014-12", 1e3),
    "BOGMBASE": ("2020-01", "2024-08", 1e-3),
    "NONBORRES": (FIRST_VINTAGE, "2024-08", 1e-3),
    "NONREVSL": (FIRST_VINTAGE, "2025-01", 1e3),
    "CONSPI": (FIRST_VINTAGE, "2025-01", 1e3),
}

# Columns that are not seasonally adjusted: market prices and rates, and a few others.
_UNADJUSTED = re.compile(
    r"PPICMM|OILPRICEx|CUUR.*|S&P.*|EX..USx|EXUSUKx|TWEX.*|V(IX|XO)CLSx|UMCSENTx|FEDFUNDS|CP3Mx"
    r"|TB.MS|GS\d+|AAA|BAA|.*FFM|COMPAPFFx|BOGMBASE|TOTRESNS|NONBORRES|DTC.*",
    re.IGNORECASE,
)

# Every vintage so far ends with the month before its own. One more allows for a late release.
_MAX_MONTHS_BEHIND = 2


@lru_cache(maxsize=1024)
def current_name(name: str) -> str:
    """FRED-MD's spelling today: capitals, with a small x on the series that it has adjusted."""
    if " " not in name:
        name = name.upper()
        name = name[:-1] + "x" if name.endswith("X") else name
    return ALIASES.get(name, name)


def read_vintage(content: bytes, name: str, month: str, series: Iterable[str] | None) -> Part:
    """The named series that the file has, or all of them."""
    table = read_table(content, name)
    last = _checked_last_month(table, month)
    columns = [column for column in table.columns if not _is_remark(table, column)]
    positions = {current_name(table.header[column]): column for column in columns}
    known = tuple(positions)
    if series is not None:
        wanted = {current_name(one).casefold() for one in series}
        positions = {key: column for key, column in positions.items() if key.casefold() in wanted}
    for column in columns:
        if positions.get(current_name(table.header[column]), column) != column:
            raise InputError(f"{name} has two columns for {table.header[column]}. Keep one.")
    levels = table.monthly(list(positions.values()))
    months = levels.index[: last.ordinal - levels.index[0].ordinal + 1]
    factors = {key: by for key, (first, end, by) in UNIT_CHANGES.items() if first <= month <= end}
    values = levels.to_numpy()[: len(months)] * [factors.get(key, 1.0) for key in positions]
    codes = _transform_codes(table, positions)
    ending = "" if last + 1 == pd.Period(month, "M") else f", which ends early, in {last}"
    return Part(
        pd.DataFrame(values, months, list(positions), copy=False),
        {key: _meaning(table.header[at], codes.get(key)) for key, at in positions.items()},
        description=f"real-time data from FRED-MD vintage {month}{ending}",
        hashes={f"{month}.csv": sha256(content)},
        dated=month,
        real_time=True,
        transform_codes=codes,
        aliases=ALIASES,
        known=known,
    )


@lru_cache(maxsize=1024)
def _meaning(heading: str, code: int | None) -> Meaning:
    """A series whose transform code takes no logs is a rate."""
    adjusted = None if _UNADJUSTED.fullmatch(heading) else True
    return Meaning(kind="rate" if code in (1, 2, 3) else "level", adjusted=adjusted)


def _is_remark(table: Table, column: int) -> bool:
    """A column that someone added, with neither a transform code nor numbers."""
    codes = table.notes.get("transform")
    return not (codes and codes[column][:1].isdigit()) and not table.has_numbers(column)


def _checked_last_month(table: Table, month: str) -> pd.Period:
    last = table.last_month()
    behind = pd.Period(month, "M").ordinal - last.ordinal
    if behind < 1:
        raise InputError(
            f"{table.name} has data up to {last}, which vintage {month} could not have known. "
            f"It would leak the future; by its dates it is vintage {last + 1}."
        )
    if behind > _MAX_MONTHS_BEHIND:
        raise InputError(
            f"{table.name} ends in {last}, too early for vintage {month}. "
            "It is cut short or misnamed."
        )
    return last


def _transform_codes(table: Table, positions: dict[str, int]) -> dict[str, int]:
    if not (row := table.notes.get("transform")):
        return {}
    codes = {key: number(row[column].replace(",", ".")) for key, column in positions.items()}
    for key, code in codes.items():
        if code not in range(1, 8):
            raise InputError(f"{table.name}: the transform code of {key} is not one of 1 to 7.")
    return {key: int(code) for key, code in codes.items() if code}
