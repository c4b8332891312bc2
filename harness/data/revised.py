"""The BLS extract and users' files, as of a vintage.

A file with editions shows the one of that time. One that holds only today's values is cut off after
a publication lag, which is longer where a U.S. release is known to have been late.
"""

from collections.abc import Iterable
from functools import cache, lru_cache

import pandas as pd

from analysis.transforms import PER_YEAR, Values, averaged, periods_per_year
from harness._util.errors import InputError
from harness._util.files import sha256, user_path
from harness.data import bls
from harness.data.grid import read_bytes
from harness.data.meaning import linked
from harness.data.names import vintage_month
from harness.data.own import Meaning, OwnSeries
from harness.data.reader import Published, read_series
from harness.data.releases import ids_in, lag_at
from harness.data.series import Unvetted
from harness.data.table import read_table
from harness.data.vintage import Part, resolve

# FRED-MD's transform codes: none, the change in logs, and the change in that.
_AS_IS, _GROWTH, _CHANGE_IN_GROWTH = 1, 5, 6


def bls_name(name: str) -> str | None:
    """The BLS's id for `name`, which may be FRED's, if the extract holds it."""
    return resolve(name, bls.SERIES, bls.FRED_NAMES)


def bls_part(vintage: str | None, series: Iterable[str] | None) -> Part:
    """The BLS indexes among `series`, or all, as of `vintage`, or in full."""
    levels, digest = _bls_extract()
    if series is not None:
        levels = levels[list(dict.fromkeys(filter(None, map(bls_name, series))))]
    if vintage and vintage_month(vintage) > str(levels.index[-1] + 1):
        raise InputError(
            f"The BLS extract ends in {levels.index[-1]}, too early for vintage {vintage}."
        )
    levels = cut_off(levels, vintage, 1, "The BLS extract", *bls.SERIES)
    return Part(
        levels,
        dict.fromkeys(levels.columns, Meaning(adjusted=True)),
        description=_revised("BLS consumer price indexes", levels),
        hashes={bls.EXTRACT.name: digest},
        transform_codes=dict.fromkeys(levels.columns, _CHANGE_IN_GROWTH),
        dated=str(levels.index[-1] + 1),
        aliases=bls.FRED_NAMES,
        known=tuple(bls.SERIES),
    )


def own_part(
    vintage: str | None, name: str, own: OwnSeries, publisher: str = "", *, fred_id: str = ""
) -> Part:
    """A series in a file of its own, as of `vintage`, or in full."""
    file, digest, editions = _read(own, read_bytes(user_path(own.path)))
    subject = f"{name} from {publisher}{own.path.name}"
    if editions:
        edition = file.as_of(vintage or editions[-1])
        whole, dated = _at_frequency(edition, own), str(edition.name)
        # A figure for a period that had not ended is a projection.
        levels = cut_off(whole.to_frame(name), dated, 0, str(own.path))
        description = f"real-time data: {subject}, edition of {dated}"
    else:
        whole = _at_frequency(file.values, own)
        ids = fred_id, *ids_in(file.label)
        levels = cut_off(whole.to_frame(name), vintage, own.lag, str(own.path), *ids)
        dated, description = str(levels.index[-1].asfreq("M") + own.lag), _revised(subject, levels)
        if file.projected_from:
            description += f", without its projections from {file.projected_from} on"
    if own.rebased:
        levels[name], whole = linked(levels[name], own.rebased), linked(whole, own.rebased)
    has_logs = own.kind != "rate" and not (levels.to_numpy() <= 0).any()
    return Part(
        levels,
        {name: own},
        description=description,
        hashes={own.path.name: digest},
        transform_codes={name: _GROWTH if has_logs else _AS_IS},
        dated=dated,
        real_time=bool(editions),
        editions=editions,
        unvetted=Unvetted(
            file.label, own.lag, whole, file.projected_from, file.doubt, str(own.path)
        ),
    )


@cache
def _bls_extract() -> tuple[pd.DataFrame, str]:
    content = read_bytes(bls.EXTRACT)
    table = read_table(content, str(bls.EXTRACT))
    return table.monthly(table.columns), sha256(content)


@lru_cache(maxsize=32)
def _read(own: OwnSeries, content: bytes) -> tuple[Published, str, tuple[str, ...]]:
    """The series, the file's hash, and the month of each edition."""
    file = read_series(content, str(own.path), own)
    editions = () if file.editions is None else tuple(file.editions.columns.astype(str))
    return file, sha256(content), editions


def _at_frequency(values: pd.Series, own: OwnSeries) -> pd.Series:
    """Months that repeat a quarter's or a year's value become that period."""
    if not own.frequency or PER_YEAR[own.frequency] >= periods_per_year(values):
        return values
    means = averaged(values, own.frequency)
    if not means.count():
        raise InputError(f"{own.path} has no whole {own.frequency} of values.")
    return means.loc[means.first_valid_index() : means.last_valid_index()]


def cut_off(levels: Values, vintage: str | None, lag: int, name: str, *ids: str) -> Values:
    """What was out at `vintage`, of the series that goes by `ids`. `name` is for messages."""
    published = levels
    if vintage:
        last = pd.Period(vintage_month(vintage), "M") - lag_at(vintage, lag, *ids)
        published = levels[pd.PeriodIndex(levels.index).asfreq("M") <= last]
    if not len(published):
        raise InputError(f"{name} starts in {levels.index[0]}, too late for vintage {vintage}.")
    return published.copy()


def _revised(subject: str, levels: pd.DataFrame) -> str:
    return f"revised data, not real-time: {subject}, cut off after {levels.index[-1]}"
