"""Surveys, projections and attention, read from the files as their publishers lay them out.

Each `parse_` function takes a file's content and name. The others read it from the data folder.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from harness._util.errors import InputError
from harness.data.grid import Grid, grids, read_bytes
from harness.data.layout import Layout, command_for
from harness.data.numbers import column_numbers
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
    return parse_spf(*_read(folder, "spf", what))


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


def parse_spf(content: bytes, name: str) -> pd.DataFrame:
    """The individual CPI forecasts, as `spf` returns them."""
    grid, top = _find_row(
        content, name, r"year\|quarter\|id\|.*\bcpi2\b", "YEAR, QUARTER, ID, CPI2"
    )
    header = [cell.upper() for cell in grid.row(top)]
    table = pd.DataFrame(
        {
            label: column_numbers(grid.column(at)[top + 1 :], f"{grid.name}, under {label}")
            for at, label in enumerate(header)
            if re.fullmatch(r"YEAR|QUARTER|ID|CPI.", label)
        }
    ).dropna(subset="CPI2")
    if len(undated := table.index[table["YEAR"].isna() | ~table["QUARTER"].isin(range(1, 5))]):
        raise InputError(f"{grid.name}, row {top + 2 + undated[0]} has no year and quarter.")
    if table.empty:
        raise InputError(f"{grid.name} has no forecasts under CPI2.")
    quarters = 4 * (table["YEAR"] - 1970) + table["QUARTER"] - 1
    table.index = pd.PeriodIndex.from_ordinals(quarters.to_numpy(dtype=np.int64), freq="Q")
    return table.filter(regex="^(ID|CPI)")


def spf_file_name(content: bytes, name: str) -> str:
    """The Philadelphia Fed's own name for one of the SPF's workbooks, told from what it holds."""
    sheets = {}
    for grid in grids(content, name):
        header = "|".join(grid.row(0)).upper() if grid.height > 1 else ""
        if found := re.match(r"YEAR\|QUARTER\|(ID\|(?:INDUSTRY\|)?)?(\w+?)1?(\||$)", header):
            sheets[found[2]] = bool(found[1]), grid.name.lower()
    if not sheets or sheets.get("CPI", [False])[0]:
        parse_spf(content, name)
        return "Individual_CPI.xlsx"
    variable, (individual, title) = next(iter(sheets.items()))
    if individual:
        return f"Individual_{variable}.xlsx"
    if len(sheets) == 1 and (found := re.search(r"sheet '(mean|median)_(level|growth)'$", title)):
        return f"{found[1].title()}_{variable}_{found[2].title()}.xlsx"
    if variable.startswith("PR"):
        return "prob.xlsx"
    # Nothing inside the workbook of medians tells it from that of means.
    if found := re.search(r"(mean|median)[ _-]?(level|growth)", Path(name).name.lower()):
        return f"{found[1]}{found[2].title()}.xlsx"
    raise InputError(
        f"{name} could hold the SPF's medians or its means. "
        "Give it the publisher's name, such as medianLevel.xlsx."
    )


def parse_gscpi(content: bytes, name: str) -> pd.Series:
    """The New York Fed's workbook, as `gscpi` returns it."""
    table = read_table(content, name)
    return table.monthly([table.find("GSCPI")]).iloc[:, 0].rename("GSCPI")


def parse_cbo(content: bytes, name: str) -> pd.Series:
    """A workbook of economic projections, as `cbo` returns it."""
    grid, top = _find_row(content, name, r"units\|\d{4}q[1-4]", "Units and then quarters")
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


def _find_row(content: bytes, name: str, pattern: str, wanted: str) -> tuple[Grid, int]:
    """The first sheet and row whose cells, in lower case and joined by |, hold `pattern`."""
    for grid in grids(content, name):
        for index in range(min(grid.height, 30)):
            if re.search(pattern, "|".join(grid.row(index)).lower()):
                return grid, index
    raise InputError(f"{name} has no header row with {wanted}.")
