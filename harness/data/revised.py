"""Sources that hold only today's values. A vintage of them is cut off after a publication lag."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from harness._util.errors import InputError
from harness._util.files import sha256, user_path
from harness.data import bls
from harness.data.grid import read_bytes
from harness.data.meaning import linked
from harness.data.own import Meaning, OwnSeries
from harness.data.series import Unvetted
from harness.data.table import read_table, require_monthly
from harness.data.vintage import Part, resolve

# FRED-MD's transform codes: none, the change in logs, and the change in that.
_AS_IS, _GROWTH, _CHANGE_IN_GROWTH = 1, 5, 6


def bls_name(name: str) -> str | None:
    """The BLS's id for `name`, which may be FRED's, if the extract holds it."""
    return resolve(name, bls.SERIES, bls.FRED_NAMES)


def bls_part(month: str | None, series: Iterable[str] | None) -> Part:
    """The BLS indexes among `series`, or all, as of `month`, or in full."""
    levels, digest = _bls_extract()
    if series is not None:
        levels = levels[list(dict.fromkeys(filter(None, map(bls_name, series))))]
    if month and pd.Period(month, "M") > levels.index[-1] + 1:
        raise InputError(
            f"The BLS extract ends in {levels.index[-1]}, too early for vintage {month}."
        )
    levels = _cut_off(levels, month, 1, "The BLS extract")
    return Part(
        levels,
        dict.fromkeys(levels.columns, Meaning(adjusted=True)),
        description=_description("BLS consumer price indexes", levels),
        hashes={bls.EXTRACT.name: digest},
        transform_codes=dict.fromkeys(levels.columns, _CHANGE_IN_GROWTH),
        aliases=bls.FRED_NAMES,
        known=tuple(bls.SERIES),
    )


def own_part(month: str | None, name: str, own: OwnSeries) -> Part:
    """A user's series as of `month`, or in full."""
    values, digest = _own_series(own, read_bytes(user_path(own.path)))
    levels = _cut_off(values.to_frame(name), month, own.lag, str(own.path))
    levels[name] = linked(levels[name], own.rebased)
    has_logs = own.kind != "rate" and not (levels.to_numpy() <= 0).any()
    return Part(
        levels,
        {name: own},
        description=_description(f"{name} from {own.path.name}", levels),
        hashes={own.path.name: digest},
        transform_codes={name: _GROWTH if has_logs else _AS_IS},
        unvetted=Unvetted(str(values.name), own.lag, linked(values, own.rebased)),
    )


@cache
def _bls_extract() -> tuple[pd.DataFrame, str]:
    content = read_bytes(bls.EXTRACT)
    table = read_table(content, str(bls.EXTRACT))
    return table.monthly(table.columns), sha256(content)


@lru_cache(maxsize=16)
def _own_series(own: OwnSeries, content: bytes) -> tuple[pd.Series, str]:
    table = read_table(content, str(own.path), own.sheet, order=own.dates, decimal=own.decimal)
    values = table.monthly([table.find(own.column)]).iloc[:, 0]
    known = np.flatnonzero(values.notna())
    if not len(known):
        raise InputError(f"{table.name} has no numbers under {values.name!r}.")
    require_monthly(f"{values.name!r} in {table.name}", known)
    return values.iloc[known[0] : known[-1] + 1], sha256(content)


def _cut_off(levels: pd.DataFrame, month: str | None, lag: int, name: str) -> pd.DataFrame:
    published = levels if month is None else levels[levels.index <= pd.Period(month, "M") - lag]
    if not len(published):
        raise InputError(f"{name} starts in {levels.index[0]}, too late for vintage {month}.")
    return published.copy()


def _description(subject: str, levels: pd.DataFrame) -> str:
    return f"revised data, not real-time: {subject}, cut off after {levels.index[-1]}"
