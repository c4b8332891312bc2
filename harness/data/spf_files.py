"""The workbooks of the Survey of Professional Forecasters, as the Philadelphia Fed has them."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from harness._util.errors import InputError
from harness.data.grid import find_row, grids
from harness.data.numbers import column_numbers

_SURVEY = ("YEAR", "QUARTER")


def read_columns(
    content: bytes, name: str, wanted: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """Columns of the first sheet that has all those `wanted`, by each row's survey quarter."""
    needed = [*_SURVEY, *wanted]
    grid, top = find_row(
        content, name, lambda row: set(needed) <= set(map(str.upper, row)), ", ".join(needed)
    )
    header = [cell.upper() for cell in grid.row(top)]
    table = pd.DataFrame(
        {
            label: _numbers(
                grid.column(header.index(label))[top + 1 :], f"{grid.name}, under {label}"
            )
            for label in header
            if label in (*needed, *optional)
        }
    )
    years, quarters = map(table.pop, _SURVEY)
    is_dated = years.notna() & quarters.isin(range(1, 5))
    has_forecast = table.drop(columns="ID", errors="ignore").notna().any(axis=1)
    if len(undated := table.index[~is_dated & has_forecast]):
        raise InputError(f"{grid.name}, row {top + 2 + undated[0]} has no year and quarter.")
    ordinals = (4 * (years - 1970) + quarters - 1)[is_dated].to_numpy(np.int64)
    return table[is_dated].set_axis(pd.PeriodIndex.from_ordinals(ordinals, freq="Q"))


def individual_cpi(content: bytes, name: str) -> pd.DataFrame:
    """A row for each forecaster who gave `CPI2`, which is for the survey's own quarter."""
    others = [f"CPI{suffix}" for suffix in "13456ABC"]
    table = read_columns(content, name, ["ID", "CPI2"], others).dropna(subset="CPI2")
    if table.empty:
        raise InputError(f"{name} has no forecasts under CPI2.")
    return table


def publishers_name(content: bytes, name: str) -> str:
    """The Philadelphia Fed's own name for one of the SPF's workbooks, told from what it holds."""
    sheets = {}
    for grid in grids(content, name):
        header = "|".join(grid.row(0)).upper() if grid.height > 1 else ""
        if found := re.match(r"YEAR\|QUARTER\|(ID\|(?:INDUSTRY\|)?)?(\w+?)1?(\||$)", header):
            sheets[found[2]] = bool(found[1]), grid.name.lower()
    if not sheets or sheets.get("CPI", [False])[0]:
        individual_cpi(content, name)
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


def _numbers(cells: list[str], where: str) -> np.ndarray:
    """Only the cells that are not plain numbers are read one by one."""
    values = np.array(pd.to_numeric(np.array(cells, object), errors="coerce"), float)
    odd = np.flatnonzero(~np.isfinite(values))
    values[odd] = column_numbers([cells[at] for at in odd], where)
    return values
