"""The Survey of Professional Forecasters as forecast tables, from the Philadelphia Fed's files.

A survey's `vintage` is its quarter. Its columns X1 to X6 are the quarter before, the quarter
itself and the four after it, and XA and XB are the means of its year and the next.
"""

from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from analysis.scoring.panel import quartiles
from harness._util.errors import InputError
from harness.data.grid import read_bytes
from harness.data.layout import Layout, command_for
from harness.data.names import fred_id
from harness.data.spf_files import read_columns
from harness.data.surveys import MissingDataError
from harness.data.target import Target

CORE_EDGES = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0)
"""The edges between the ten bins of core inflation, fourth quarter over fourth quarter."""


class _Variable(NamedTuple):
    name: str
    given_as: Literal["growth", "percent", "index"]
    """An index changes its base from time to time, so only its growth can be scored."""


_VARIABLES = {
    "CPIAUCSL": _Variable("CPI", "growth"),
    "CPILFESL": _Variable("CORECPI", "growth"),
    "GDPC1": _Variable("RGDP", "index"),
    "PCEPI": _Variable("PCE", "growth"),
    "PCEPILFE": _Variable("COREPCE", "growth"),
    "UNRATE": _Variable("UNEMP", "percent"),
    "TB3MS": _Variable("TBILL", "percent"),
    "GS10": _Variable("TBOND", "percent"),
    "INDPRO": _Variable("INDPROD", "index"),
}
_PROBABILITIES = {"CORECPI": "PRCCPI", "COREPCE": "PRCPCE"}
# A survey comes out in its quarter's second month. The publisher lists these exceptions.
_LATE = {
    "1990Q2": "1990-08",
    "1993Q1": "1993-03",
    "1993Q2": "1993-06",
    "1996Q1": "1996-03",
    "2019Q1": "2019-03",
    # A survey waits for GDP, which a shutdown held back until late February, as it did in 2019.
    "2026Q1": "2026-03",
}


def covers(target: Target) -> bool:
    """Whether the survey forecasts this series, in this form and at this frequency."""
    variable = _VARIABLES.get(fred_id(target.series))
    if variable is None or target.frequency == "month":
        return False
    # Its yearly figures for inflation are fourth quarter over fourth quarter, not means.
    if target.frequency == "year" and variable.given_as == "growth":
        return False
    return (target.transform in ("level", "change")) == (variable.given_as == "percent")


def forecasts(folder: Layout, target: Target) -> pd.DataFrame:
    """`vintage, period, horizon, value, iqr`: every survey's median, and its panel's dispersion.

    Growth is that of the median level, as the publisher computes it.
    """
    answers = _read(*_source(folder, target), target)
    medians = answers.groupby(level=0).median()
    spread = quartiles(_as_target(answers, medians, target), ["survey", "horizon"])
    table = _as_target(medians, medians, target).merge(spread.drop(columns="value"), "left")
    return _dated(table, target.frequency)


def previous_medians(folder: Layout, target: Target, vintage: str) -> pd.Series:
    """By period, the medians of the last survey that was published before `vintage` began.

    The series is named for that survey. A quarter never sees its own.
    """
    month = pd.Period(vintage).asfreq("M", "start")
    survey = (month - 2).asfreq("Q")
    if _LATE.get(str(survey), "") >= str(month):
        survey -= 1
    rows = _medians(*_source(folder, target), target).query(
        f"vintage == '{survey}' and horizon >= 0"
    )
    if rows.empty:
        raise InputError(
            f"The SPF's file has no forecast of {target.series} from {survey}, the last survey "
            f"before vintage {vintage}. If the file is old, run `{command_for('spf')}`."
        )
    periods = pd.PeriodIndex([pd.Period(period) for period in rows["period"]])
    return pd.Series(rows["value"].to_numpy(), periods, name=str(survey))


def has_bins(target: Target, edges: tuple[float, ...]) -> bool:
    """Whether the survey gives probabilities for this target, in bins that add up to these."""
    core = covers(target) and _VARIABLES[fred_id(target.series)].name in _PROBABILITIES
    return core and target.transform == "yearly" and bool(edges) and set(edges) <= set(CORE_EDGES)


def probabilities(
    folder: Layout, target: Target, edges: tuple[float, ...] = CORE_EDGES
) -> pd.DataFrame:
    """`vintage, period, low, high, value`: the mean probability of each bin between `edges`.

    Each survey has them for the fourth quarter of its own year and of the next.
    """
    name = _PROBABILITIES[_VARIABLES[fred_id(target.series)].name]
    path = _find(folder, "prob.xlsx")
    sheet = _sheet(path, path.stat().st_mtime_ns, name, tuple(map(str, range(1, 21)))).dropna()
    # The file runs from the highest bin down, for one year and then for the next.
    tens = sheet.to_numpy().reshape(-1, 10)[:, ::-1]
    shares = np.add.reduceat(tens, [0, *(CORE_EDGES.index(edge) + 1 for edge in edges)], axis=1)
    surveys = pd.PeriodIndex.from_ordinals(sheet.index, freq="Q")
    places = [(str(survey), f"{survey.year + n}Q4") for survey in surveys for n in (0, 1)]
    bins = pd.DataFrame({"low": [-np.inf, *edges], "high": [*edges, np.inf]})
    table = pd.DataFrame(places, columns=["vintage", "period"]).merge(bins, "cross")
    return table.assign(value=(shares / shares.sum(axis=1, keepdims=True)).ravel())


@lru_cache(maxsize=16)
def _medians(path: Path, modified: int, target: Target) -> pd.DataFrame:
    medians = _read(path, modified, target).groupby(level=0).median()
    return _dated(_as_target(medians, medians, target), target.frequency)


def _as_target(answers: pd.DataFrame, medians: pd.DataFrame, target: Target) -> pd.DataFrame:
    """`survey, horizon, value` of each row of answers, in the target's transform."""
    quarterly = target.frequency == "quarter"
    path = answers.set_axis(range(-1, 5) if quarterly else range(2), axis=1).T
    per_year = 4 if quarterly else 1
    if target.transform in ("level", "change"):
        values = path.diff() if target.transform == "change" else path
    else:
        if _VARIABLES[fred_id(target.series)].given_as == "growth":
            # The two surveys before this one were told the growth of two quarters more.
            told = [medians["1"].reindex(answers.index - back).to_numpy() for back in (2, 1)]
            rates = pd.DataFrame(np.vstack([*told, path]), range(-3, 5), path.columns)
            logs = pd.DataFrame(np.log1p(rates / 100) / 4)
        else:
            logs = pd.DataFrame(np.log(path.where(path > 0))).diff()
        yearly = sum((logs.shift(back) for back in range(1, per_year)), logs)
        annual = (yearly if target.transform == "yearly" else per_year * logs).loc[-1:]
        compounded = pd.DataFrame(np.expm1(annual))
        values = 100 * (annual if target.transform == "log-growth" else compounded)
    table = {
        "survey": np.repeat(answers.index, len(values)),
        "horizon": np.tile(values.index, len(answers)),
        "value": values.to_numpy().T.ravel(),
    }
    return pd.DataFrame(table).dropna()


def _dated(table: pd.DataFrame, frequency: str) -> pd.DataFrame:
    surveys = pd.PeriodIndex.from_ordinals(table["survey"], freq="Q")
    own = surveys if frequency == "quarter" else surveys.asfreq("Y")
    periods = own + table["horizon"].to_numpy()
    dates = pd.DataFrame({"vintage": surveys.astype(str), "period": periods.astype(str)})
    return dates.join(table.drop(columns="survey").reset_index(drop=True))


def _source(folder: Layout, target: Target) -> tuple[Path, int]:
    """The file of individual answers or, failing that, of medians, and when it last changed."""
    if not covers(target):
        asked = f"{target.series} as {target.transform!r} by {target.frequency}"
        raise InputError(
            f"The SPF does not forecast {asked}. docs/reference/scores.md lists what it does."
        )
    name = _VARIABLES[fred_id(target.series)].name
    path = _find(folder, f"Individual_{name}.xlsx", f"Median_{name}_Level.xlsx", "medianLevel.xlsx")
    return path, path.stat().st_mtime_ns


def _find(folder: Layout, *names: str) -> Path:
    held = {path.name.lower(): path for path in folder.file("spf").parent.glob("*")}
    for name in names:
        if name.lower() in held:
            return held[name.lower()]
    raise MissingDataError(f"The SPF's file {names[0]}", command_for("spf"))


def _read(path: Path, modified: int, target: Target) -> pd.DataFrame:
    suffixes = "123456" if target.frequency == "quarter" else "AB"
    return _sheet(path, modified, _VARIABLES[fred_id(target.series)].name, tuple(suffixes))


@lru_cache(maxsize=16)
def _sheet(path: Path, modified: int, variable: str, suffixes: tuple[str, ...]) -> pd.DataFrame:
    """A variable's columns, indexed by the ordinal of each row's survey quarter."""
    wanted = [variable + suffix for suffix in suffixes]
    table = read_columns(read_bytes(path), str(path), wanted)[wanted]
    return table.set_axis(pd.PeriodIndex(table.index).asi8).set_axis(list(suffixes), axis=1)
