"""Surveys, projections and attention, read from the files as their publishers lay them out.

Each `parse_` function takes a file's content and name. The others read it from the data folder.
"""

import re

import pandas as pd

from harness._util.errors import InputError
from harness.data.grid import find_row, read_bytes
from harness.data.layout import Layout, command_for
from harness.data.numbers import column_numbers
from harness.data.spf_files import individual_cpi
from harness.data.table import read_table

_AGES = {"Age Under 40": "under_40", "Age 40-60": "40_to_60", "Age Over 60": "over_60"}


class MissingDataError(InputError):
    """A file is not in the data folder. `command` gets it."""

    def __init__(self, what: str, command: str) -> None:
        super().__init__(what, command)
        self.what, self.command = what, command

    def __str__(self) -> str:
        return f"{self.what} is not in the data folder. Get it with `{self.command}`."


def sce(folder: Layout, measure: str = "expectations") -> pd.DataFrame:
    """Median one-year-ahead inflation "expectations" or "uncertainty", by month and age group."""
    file = _read(folder, "sce", "The Survey of Consumer Expectations")
    return parse_sce(*file, measure)


def spf(folder: Layout) -> pd.DataFrame:
    """A row for each forecaster, indexed by survey quarter. `CPI2` is for that same quarter."""
    what = "The Survey of Professional Forecasters"
    return individual_cpi(*_read(folder, "spf", what))


def gscpi(folder: Layout) -> pd.Series:
    """The Global Supply Chain Pressure Index by month, in standard deviations, as revised."""
    return parse_gscpi(*_read(folder, "gscpi", "The GSCPI"))


def cbo(folder: Layout, month: str = "2021-02") -> pd.Series:
    """The CPI by quarter, past and projected, in the CBO's workbook of that month."""
    what = f"The CBO's {month} workbook (cbo.gov/data/budget-economic-data)"
    return parse_cbo(*_read(folder, "cbo", what, month))


def fomc_statements(folder: Layout) -> pd.Series:
    """The text of each statement by date, oldest first."""
    what = "A table of FOMC statements (columns Date and Text)"
    return parse_fomc(*_read(folder, "fomc", what))


def attention(folder: Layout) -> pd.DataFrame:
    """Monthly means of every attention series added, each named `file: column`."""
    files = [folder.file("attention", name) for name in folder.available("attention")]
    if not files:
        what = "An attention series (such as a Google Trends export)"
        raise MissingDataError(what, command_for("attention"))
    tables = [parse_attention(read_bytes(f), str(f)).add_prefix(f"{f.stem}: ") for f in files]
    return pd.concat(tables, axis=1).sort_index()


def output_and_prices(folder: Layout, vintage: str = "2026-02") -> pd.DataFrame:
    """Quarterly real GDP (`output`) and the CPI (`prices`) in a FRED-QD vintage."""
    file = _read(folder, "fred-qd", f"FRED-QD vintage {vintage}", vintage)
    return parse_fred_qd(*file, vintage)


def parse_sce(content: bytes, name: str, measure: str = "expectations") -> pd.DataFrame:
    """The New York Fed's workbook, as `sce` returns it."""
    table = read_table(content, name, f"Inflation {measure} Demo")
    # Each group comes twice: one year ahead, then three.
    columns = [table.matching(label)[0] for label in _AGES]
    return table.monthly(columns).set_axis(list(_AGES.values()), axis=1)


def parse_gscpi(content: bytes, name: str) -> pd.Series:
    """The New York Fed's workbook, as `gscpi` returns it."""
    table = read_table(content, name)
    return table.monthly([table.find("GSCPI")]).iloc[:, 0].rename("GSCPI")


def parse_cbo(content: bytes, name: str) -> pd.Series:
    """A workbook of economic projections, as `cbo` returns it."""

    def is_header(row: list[str]) -> bool:
        return bool(re.search(r"units\|\d{4}q[1-4]", "|".join(row).lower()))

    grid, top = find_row(content, name, is_header, "Units and then quarters")
    rows = map(grid.row, range(top, grid.height))
    cpi = next((row for row in rows if "consumers (cpi-u)" in " ".join(row).lower()), None)
    if cpi is None:
        raise InputError(f"{grid.name} has no row for the CPI-U.")
    header = map(str.upper, grid.row(top))
    cells = {q: v for q, v in zip(header, cpi, strict=True) if re.match(r"\d{4}Q[1-4]$", q)}
    values = column_numbers(list(cells.values()), f"{grid.name}, in the CPI-U row")
    return pd.Series(values, pd.PeriodIndex(list(cells), freq="Q"), name="CPI")


def parse_fomc(content: bytes, name: str) -> pd.Series:
    """A table with the columns Date and Text, as `fomc_statements` returns it."""
    table = read_table(content, name)
    texts = pd.Series(table.text(table.find("Text")), pd.DatetimeIndex(table.dates), name="text")
    if "type" in map(str.lower, table.header):  # Some tables hold the minutes too.
        texts = texts[
            [kind.strip().lower() == "statement" for kind in table.text(table.find("type"))]
        ]
    texts = texts.str.strip().str.replace("\r\n", "\n")
    texts = texts[(texts != "") & ~texts.reset_index().duplicated().to_numpy()]
    if texts.empty:
        raise InputError(f"{name} has no statements under Text.")
    return texts.sort_index(kind="stable")


def parse_attention(content: bytes, name: str) -> pd.DataFrame:
    """The monthly mean of each column in a daily, weekly or monthly table."""
    table = read_table(content, name)
    # Google Trends writes "<1" for a value between 0 and 1.
    values = {
        table.header[column]: table.numbers(column, {"<1": "0.5"})
        for column in table.numeric_columns()
    }
    rows = pd.DataFrame(values, pd.DatetimeIndex(table.dates))
    return rows.groupby(pd.DatetimeIndex(rows.index).to_period("M")).mean()


def parse_fred_qd(content: bytes, name: str, vintage: str) -> pd.DataFrame:
    """A FRED-QD vintage, as `output_and_prices` returns it."""
    table = read_table(content, name)
    if (last := table.last_month()) >= pd.Period(vintage, "M"):
        raise InputError(f"{name} has data up to {last}, past its vintage, {vintage}.")
    quarters = pd.DatetimeIndex(table.dates).to_period("Q")
    if not quarters.is_unique:
        raise InputError(f"{name} is not quarterly: it has several rows for one quarter.")
    columns = {"output": table.find("GDPC1"), "prices": table.find("CPIAUCSL")}
    levels = pd.DataFrame({key: table.numbers(at) for key, at in columns.items()}, quarters)
    return levels.sort_index().dropna()


def _read(folder: Layout, kind: str, what: str, month: str = "") -> tuple[bytes, str]:
    path = folder.file(kind, month)
    if not path.is_file():
        raise MissingDataError(what, command_for(kind, month))
    return read_bytes(path), str(path)
