"""A series from a file as its publisher serves it, whatever the layout.

`axis` finds where the periods lie, `table` what stands around them, and `catalog` which series
there are. Here the chosen one's cells are melted into periods, editions and values.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from harness._util.errors import InputError
from harness._util.periods import WrittenPeriod, month_text, read_period
from harness.data import dates
from harness.data.catalog import COLUMN, MONTHS_IN, Catalog, Entry, varying_labels
from harness.data.editions import VALIDITY_HEADER, Edition, by_month, day_number
from harness.data.grid import check_shape, encoding_hint
from harness.data.labels import says_index
from harness.data.locate import NoTableError
from harness.data.numbers import is_number
from harness.data.projections import month_after
from harness.data.settings import TableSettings
from harness.data.table import Table, read_table

_FREQUENCIES = {1: "M", 3: "Q", 12: "Y"}
_PERIODS = {months: word for word, months in MONTHS_IN.items()}
_NO_SETTINGS = TableSettings()


@dataclass(frozen=True, eq=False)
class Published:
    """A series as a file gives it. Nothing in it has been adjusted or checked for meaning."""

    values: pd.Series
    """By month, quarter or year, oldest first, with NaN in any gap. Of editions, the newest."""
    label: str
    """What the file says of the series: its headings, its labels and the titles above it."""
    editions: pd.DataFrame | None = None
    """Periods by edition, each dated by its month, oldest first. Of one month's, the last."""
    skipped: tuple[str, ...] = ()
    """A sentence for each kind of thing in the file that was not used as it stands."""
    mid_month: bool = False
    """Whether the editions are dated in the middle of a month, as the SPF's deadline is."""
    projected_from: str = ""
    """The first of the periods that the file or `last_actual` marks as projections."""
    doubt: str = ""
    """Why some of the values may be projections all the same."""

    def as_of(self, vintage: str) -> pd.Series:
        """The newest edition dated in or before a month, named by its own month.

        A quarter means the time of its SPF: the Philadelphia Fed's edition of that quarter, or
        any other publisher's last edition up to the quarter's first month.
        """
        if self.editions is None:
            raise InputError(f"{self.values.name} has no editions, only today's values.")
        if (written := read_period(vintage)) and written.year and written.quarter:
            month = pd.Period(dates.first_day(written), "M") + int(self.mid_month)
        else:
            month = pd.Period(month_text(vintage, "vintage"), "M")
        known = self.editions.columns[pd.PeriodIndex(self.editions.columns) <= month]
        if known.empty:
            raise InputError(
                f"The first edition of {self.values.name} is of {self.editions.columns[0]}, "
                f"too late for vintage {vintage}."
            )
        return _trimmed(self.editions[known[-1]])


def read_series(content: bytes, name: str, settings: TableSettings = _NO_SETTINGS) -> Published:
    """The one series in a file, or the one that `settings` choose. `name` is for messages.

    >>> read_series(b"Year,Jan,Feb\\n2020,1,2\\n2021,,\\n", "prices.csv").values.tolist()
    [1.0, 2.0]
    """
    with _naming_the_encoding(content, settings):
        catalog = _catalog(content, name, settings)
        return _published(catalog, catalog.one(), settings)


def read_panel(content: bytes, name: str, settings: TableSettings = _NO_SETTINGS) -> pd.DataFrame:
    """Every series in a file that `settings` leave, with a column for each under its code.

    Where a file gives each place both as an index and as its change, the indexes are taken.
    `attrs["labels"]` has what the file says of each code, and `attrs["unread"]` has the error of
    each that cannot be read.
    """
    with _naming_the_encoding(content, settings):
        catalog = _catalog(content, name, settings)
        entries = catalog.chosen()
        if not _codes(entries, 1):
            indexes = [entry for entry in entries if says_index(catalog.own_labels(entry))]
            entries = indexes if indexes and _codes(indexes, 1) else entries
        codes = _codes(entries, None) or [
            " ".join(entry.labels.get(key, "") for key in varying_labels(entries))
            for entry in entries
        ]
        series, unread, counts = {}, {}, Counter(codes)
        for code, entry in zip(codes, entries, strict=True):
            try:
                if counts[code] > 1:
                    raise InputError(f"{name} has several series named {code}. Give each its own.")
                series[code] = _published(catalog, entry, settings)
            except InputError as error:
                unread[code] = str(error)
        if not series:
            raise InputError(next(iter(unread.values())))
    shortest = min(
        (one.values.index.dtype for one in series.values()), key=lambda d: "MQY".index(str(d)[7])
    )
    series = {code: one for code, one in series.items() if one.values.index.dtype == shortest}
    panel = pd.DataFrame({code: one.values for code, one in series.items()})
    panel = panel.reindex(pd.period_range(panel.index.min(), panel.index.max()))
    panel.attrs["labels"] = {code: one.label for code, one in series.items()}
    panel.attrs["unread"] = unread
    return panel


def _catalog(content: bytes, name: str, settings: TableSettings) -> Catalog:
    table = read_table(
        content,
        name,
        settings.sheet,
        order=settings.dates,
        decimal=settings.decimal,
        encoding=settings.encoding,
        across=True,
        heading=settings.column,
    )
    return Catalog(table, settings)


@contextmanager
def _naming_the_encoding(content: bytes, settings: TableSettings) -> Iterator[None]:
    """A stray byte in a title does no harm, so the encoding is brought up only after a failure."""
    try:
        yield
    except InputError as error:
        hint = encoding_hint(content, settings.encoding)
        if hint and type(error) in (InputError, NoTableError) and "encoding" not in str(error):
            raise InputError(f"{error} {hint}") from None
        raise


def _codes(entries: list[Entry], tries: int | None) -> list[str]:
    """Each series' own value of the first label that tells them all apart: US of US:America."""
    if len(entries) == 1:
        return [_name(entries[0])]
    for key in varying_labels(entries)[:tries]:
        labels = [entry.labels.get(key, "") for entry in entries]
        for codes in ([label.partition(":")[0] for label in labels], labels):
            # A few series that were entered twice do not rename all the others.
            if all(codes) and len(set(codes)) >= len(codes) - _twins(entries):
                return codes
    return []


def _twins(entries: list[Entry]) -> int:
    return len(entries) - len({tuple(entry.labels.items()) for entry in entries})


def _name(entry: Entry) -> str:
    return entry.labels.get(COLUMN) or "the series"


def _published(catalog: Catalog, entry: Entry, settings: TableSettings) -> Published:
    table = catalog.table
    headed = [part for part in entry.columns.values() if isinstance(part, Edition)]
    if not headed:
        table.require_observation_dates()
    catalog.refuse_flaws(entry)
    cells, dated = _melted(catalog, entry, settings)
    skipped: list[str] = []
    cells = _of_one_length(table, cells, settings.periods, skipped)
    cells = _without_placeholders(cells, says_index(catalog.own_labels(entry)), skipped)
    cells, projected_from = _without_projections(catalog, cells, settings.last_actual, skipped)
    cells, doubt = _ended(table, cells, skipped) if not dated else (cells, "")
    if catalog.end_column is not None:
        cells = _with_withdrawals(cells, table.text(catalog.end_column))
    matrix = _matrix(table, cells)
    editions = _editions(catalog, matrix, skipped) if dated else None
    values = _trimmed((matrix if editions is None else editions).iloc[:, -1]).rename(_name(entry))
    if others := len(catalog.entries) - 1:
        skipped.append(f"{others} other series.")
    skipped += _listed("column", catalog.unused) + _listed(table.line, table.passed_over)
    words = [word for word in catalog.description(entry) if not dates.readings(word)]
    label = "; ".join(dict.fromkeys(word for word in words if re.search(r"[^\W\d]|=", word)))
    mid_month = any(part.mid_month for part in headed) or any(date.quarter for date in dated)
    return Published(values, label, editions, tuple(skipped), mid_month, projected_from, doubt)


def _melted(
    catalog: Catalog, entry: Entry, settings: TableSettings
) -> tuple[pd.DataFrame, set[WrittenPeriod]]:
    """A row for each value, with its period's first month and length, its edition and its place.

    The dates of the editions, as they are written, come with it.
    """
    table, parts = catalog.table, list(entry.columns.values())
    in_year = [part if isinstance(part, WrittenPeriod) else WrittenPeriod() for part in parts]
    offsets = np.array(list(map(dates.first_month, in_year))) % 12
    months = table.months[entry.rows, None] + offsets
    lengths = np.minimum(table.lengths[entry.rows, None], list(map(dates.length, in_year)))
    try:
        values = table.block(list(entry.columns), entry.rows)
    except InputError as error:
        values = _despite_unused_cells(table, entry, _is_used(months, lengths, settings), error)
    at, column = np.nonzero(~np.isnan(values))
    rows = entry.rows[at]
    if not len(rows):
        raise InputError(f"{table.name} has no numbers under {_name(entry)!r}.")
    dated, place = [part.date for part in parts if isinstance(part, Edition)], column
    if catalog.edition_column is not None:
        dated, place = (
            table.dates_in(catalog.edition_column, rows, settings.dates),
            np.arange(len(rows)),
        )
    numbers = {date: day_number(date) for date in set(dated)}
    cells = {
        "month": months[at, column],
        "length": lengths[at, column],
        "edition": np.array(list(map(numbers.get, dated)))[place] if dated else 0,
        "value": values[at, column],
        "row": rows,
        "column": np.array(list(entry.columns))[column],
    }
    return pd.DataFrame(cells), set(numbers)


def _is_used(months: np.ndarray, lengths: np.ndarray, settings: TableSettings) -> np.ndarray:
    """Which cells are for the kind of period that is read, and not after `last_actual`."""
    wanted = MONTHS_IN.get(settings.periods or "", 0)
    is_used: np.ndarray = lengths == (wanted if (lengths == wanted).any() else lengths.min())
    if settings.last_actual:
        is_used &= months + lengths <= month_after(settings.last_actual)
    return is_used


def _despite_unused_cells(
    table: Table, entry: Entry, is_used: np.ndarray, error: InputError
) -> np.ndarray:
    """A series' values, if `error` came only from cells that it does not use.

    Those are only counted, so any number among them is given as 1.
    """
    values = np.full(is_used.shape, np.nan)
    for place, column in enumerate(entry.columns):
        text, used = table.text(column), is_used[:, place]
        values[[is_number(text[row]) for row in entry.rows], place] = 1
        if used.any():
            values[used, place] = table.block([column], entry.rows[used])[:, 0]
    if np.isnan(values[is_used]).all():
        raise error
    return values


def _of_one_length(
    table: Table, cells: pd.DataFrame, periods: str | None, skipped: list[str]
) -> pd.DataFrame:
    """The values for months, quarters or years: those asked for, or else the shortest."""
    counts = {length: n for length in _PERIODS if (n := (cells["length"] == length).sum())}
    wanted = MONTHS_IN.get(periods or "", 0)
    kept = wanted if wanted in counts else min(counts)
    skipped += [
        f"The values for {_PERIODS[length]} ({count}); periods={_PERIODS[length]} reads those."
        for length, count in counts.items()
        if length != kept
    ]
    cells = cells[cells["length"] == kept]
    if kept == 1:
        cells = _by_spacing(table, cells)
    if wanted and (found := cells["length"].iloc[0]) != wanted:
        raise InputError(f"{table.name} has values for {_PERIODS[found]}, not for {periods}.")
    return cells


def _without_placeholders(cells: pd.DataFrame, is_index: bool, skipped: list[str]) -> pd.DataFrame:
    """Some publishers write 0 for a missing index, and others -999 for any missing value."""
    values = cells["value"]
    marks = [-999, -9999, -99999, *([0] if is_index and values.min() >= 0 else [])]
    missing = values.isin(marks)
    if not missing.any() or missing.all() or values[~missing].min() < -100:
        return cells
    skipped.append(f"{missing.sum()} values of {values[missing].iloc[0]:g}, taken to mean missing.")
    return cells[~missing]


def _without_projections(
    catalog: Catalog, cells: pd.DataFrame, last_actual: str | None, skipped: list[str]
) -> tuple[pd.DataFrame, str]:
    """The actual values, and the first period that has only a projection."""
    if last_actual:
        projected = (cells["month"] + cells["length"] > month_after(last_actual)).to_numpy()
    else:
        projected = catalog.marks.after_last_actual(cells) | catalog.marks.flagged(cells)
    if not projected.any():
        return cells, ""
    if projected.all():
        raise InputError(
            f"{catalog.table.name} has only projections of this series. If some are actual "
            "values, set last_actual to the last such period."
        )
    actual = cells[~projected]
    later = cells[cells["month"] > actual["month"].max()]
    first = _span(later)[0] if len(later) else ""
    skipped.append(
        f"The projections ({projected.sum()})" + (f", from {first} on." if first else ".")
    )
    return actual, first


def _ended(table: Table, cells: pd.DataFrame, skipped: list[str]) -> tuple[pd.DataFrame, str]:
    """The values of periods that are over, and the doubt that any others cast on them."""
    is_over = cells["month"] + cells["length"] <= pd.Period(date.today(), "M").ordinal
    if is_over.all():
        return cells, ""
    if not is_over.any():
        raise InputError(f"{table.name} has only values for periods that have not ended.")
    first, last = _span(cells[~is_over])
    skipped.append(f"The periods that have not ended ({(~is_over).sum()}), from {first} on.")
    return cells[is_over], (
        f"has values up to {last}, which has not ended, so some before {first} may be projections "
        "too. Set last_actual to the last period that was measured."
    )


def _span(cells: pd.DataFrame) -> list[str]:
    """The first and the last period."""
    length, months = int(cells["length"].iloc[0]), cells["month"]
    ordinals = [months.min() // length, months.max() // length]
    return list(map(str, pd.PeriodIndex.from_ordinals(ordinals, freq=_FREQUENCIES[length])))


def _editions(catalog: Catalog, matrix: pd.DataFrame, skipped: list[str]) -> pd.DataFrame:
    """An edition for each month, without what it projected for later periods."""
    column = catalog.edition_column
    heading = "" if column is None else catalog.table.header[column]
    editions = by_month(matrix, changes_only=bool(VALIDITY_HEADER.search(heading)))
    periods = pd.PeriodIndex(editions.index)
    # Some surveys come out within their month. A quarter or a year must be over, since outlooks
    # are published in December.
    earliest = periods.asfreq("M").asi8 + (0 if periods.freqstr == "M" else 1)
    dated = np.minimum(pd.PeriodIndex(editions.columns).asi8, pd.Period(date.today(), "M").ordinal)
    if early := int((editions.notna().to_numpy() & (later := earliest[:, None] > dated)).sum()):
        skipped.append(f"{early} projections, for periods that ended after their edition.")
        editions = editions.mask(later).dropna(axis=1, how="all")
    if editions.empty:
        raise InputError(f"{catalog.table.name} has only values for periods after their edition.")
    return editions


def _by_spacing(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Dates that lie three or twelve months apart stand for quarters or years."""
    months = np.sort(cells["month"].unique())
    steps = np.diff(months)
    for length in (12, 3):
        if len(steps) and not (steps % length).any() and np.median(steps) < 2 * length:
            return cells.assign(length=length)
    # Some write quarters as 2021:1 to 2021:4.
    if len(months) > 7 and set(months % 12) == {0, 1, 2, 3} and not table.periods[-1].day:
        return cells.assign(length=3, month=cells["month"] + 2 * (cells["month"] % 12))
    if len(steps) and np.median(steps) > 1:
        raise InputError(
            f"{table.name} is not monthly, quarterly or annual: most of its values are "
            f"{np.median(steps):.0f} months apart."
        )
    return cells


def _with_withdrawals(cells: pd.DataFrame, ends: list[str]) -> pd.DataFrame:
    """Infinity on the day after a period's last value stopped being valid, if it did."""
    last = cells.sort_values("edition").drop_duplicates("month", keep="last")
    until = last["row"].map(lambda row: dates.period_in(ends[row])).dropna()
    # A download's own last day closes the values that are still valid.
    if len(until) == len(last):
        until = until[until != max(until, key=day_number)]
    after = [dates.first_day(date) + timedelta(days=1) for date in until]
    days = [day_number(WrittenPeriod(day.year, None, day.month, day.day)) for day in after]
    return (
        pd.concat([cells, last.loc[until.index].assign(value=np.inf, edition=days)])
        if days
        else cells
    )


def _matrix(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Periods by edition, with no period left out. A period may repeat only with its value."""
    length = int(cells["length"].iloc[0])
    periods, values = cells["month"].to_numpy() // length, cells["value"].to_numpy()
    column, editions = pd.factorize(cells["edition"])
    span = pd.PeriodIndex.from_ordinals(
        range(periods.min(), periods.max() + 1), freq=_FREQUENCIES[length]
    )
    check_shape(table.name, len(span), len(span) * len(editions))
    place = (periods - periods.min()) * len(editions) + column
    order, rows = np.argsort(place, kind="stable"), cells["row"].to_numpy()
    for at in np.flatnonzero(np.diff(place[order]) == 0):
        first, second = order[at], order[at + 1]
        if values[first] != values[second]:
            raise table.repeat_error(rows[first], rows[second])
    matrix = np.full((len(span), len(editions)), np.nan)
    matrix.flat[place] = values
    return pd.DataFrame(matrix, span, editions)


def _trimmed(values: pd.Series) -> pd.Series:
    return values.loc[values.first_valid_index() : values.last_valid_index()]


def _listed(noun: str, names: list[str]) -> list[str]:
    if not names:
        return []
    shown = ", ".join(repr(name[:30]) for name in list(dict.fromkeys(names))[:4])
    count = f"The {noun}" if len(names) == 1 else f"{len(names)} {noun}s:"
    return [f"{count} {shown}{' and others' if len(set(names)) > 4 else ''}."]
