"""Files enter the data folder here: recognized, checked, and never silently replaced."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import pandas as pd

from harness._util.errors import InputError
from harness._util.files import write_atomically
from harness._util.periods import read_period
from harness.data import alfred, fred_md, spf_files, surveys
from harness.data.grid import (
    MAX_FILE_BYTES,
    ZIP_SIGNATURE,
    check_size,
    grids,
    is_archive,
    is_workbook,
    read_bytes,
)
from harness.data.layout import DATED_KINDS, Layout
from harness.data.reader import read_panel, read_series
from harness.data.settings import TableSettings
from harness.data.table import read_table

MAX_ARCHIVE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_MEMBERS = 5_000

PANELS = {
    "bis": "international/WS_LONG_CPI_csv_col.csv",
    "worldbank": "international/Inflation-data.xlsx",
}

_PARSERS: dict[str, Callable[[bytes, str], object]] = {
    "sce": surveys.parse_sce,
    "gscpi": surveys.parse_gscpi,
    "cbo": surveys.parse_cbo,
    "fomc": surveys.parse_fomc,
    "attention": surveys.parse_attention,
}
# What the first rows of each kind hold, in lower case, with | between cells. First match wins.
_SIGNS = {
    "fred-qd": r"\bsasdate\|.*\bgdpc1\b",
    "fred-md": r"\bsasdate\||^transform:?\|",
    "sce": r"survey of consumer expectations",
    "spf": r"^year\|quarter\|(id\||[a-z]+\d\|)",
    "gscpi": r"\bgscpi\b",
    "cbo": r"\bcbo\.gov\b",
    "fomc": r"^date\|(.*\|)?text\b",
    "attention": r"^category: ",
    "bis": r"reference area\|.*unit of measure.*\|\d{4}-\d\d\|",
    "worldbank": r"^country code\|imf country code\|",
    "real-time": r"^(observation_)?date\|(\w+_\d{8}|\w+\d\d[qm]\d\d?\|\w+\d\d[qm]\d\d?)\b",
    "series": r"^(observation_)?date\|\w+$",
}


@dataclass(frozen=True)
class Stored:
    name: str
    """Its place in the data folder or, for a refused member of an archive, its vintage."""
    outcome: Literal["added", "replaced", "already there", "refused"]
    reason: str = ""


def add(
    folder: Layout,
    path: Path,
    kind: str | None = None,
    month: str | None = None,
    *,
    replace: bool = False,
) -> list[Stored]:
    """Copy in a data file, or each vintage in a zip. A bad member does not stop the others."""
    require_writable(folder)
    content = read_bytes(path, MAX_ARCHIVE_BYTES)
    if not _holds_vintages(content, str(path)):
        return [store(folder, content, str(path), kind, month, replace=replace)]
    if month:
        raise InputError(f"{path} is an archive, whose members are named by vintage already.")
    return list(store_archive(folder, content, str(path), replace=replace))


def store(
    folder: Layout,
    content: bytes,
    name: str,
    kind: str | None = None,
    month: str | None = None,
    *,
    replace: bool = False,
    at: Path | None = None,
) -> Stored:
    """Check one file and write it to its place, which must be `at` if that is given.

    Without a `kind`, its content says what it is.
    """
    check_size(name, len(content), MAX_FILE_BYTES)
    kind = kind or _recognize(content, name)
    is_alfred = kind == "real-time" and not is_workbook(content)
    if is_alfred:
        series, vintages = alfred.vintages_in(content, name)
        path = alfred_path(folder, series)
        replace = replace and bool({*vintages.columns} & {*alfred.held(path)})
        content = alfred.gathered(path, vintages, name, replace=replace)
    else:
        content = _only_table(content, name) if kind == "bis" and is_archive(content) else content
        path = _checked_place(folder, content, name, kind, month)
    place = path.relative_to(folder.path).as_posix()
    if at not in (None, path):
        raise InputError(f"{name} holds {path.name} instead.")
    if path.is_file() and read_bytes(path) == content:
        return Stored(place, "already there")
    exists = path.is_file() and (replace or not is_alfred)
    if exists and not replace:
        raise InputError(f"{path} exists and differs from {name}. Use --replace to overwrite it.")
    try:
        write_atomically(path, content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return Stored(place, "replaced" if exists else "added")


def store_archive(
    folder: Layout,
    content: bytes,
    name: str,
    *,
    replace: bool = False,
    wanted: Callable[[str], bool] = bool,
) -> Iterator[Stored]:
    """Store the members whose vintage is `wanted`. Their names never choose a path."""
    archive = _open_zip(content, name)
    members = [(m, month) for m in archive.infolist() if (month := _vintage_of(m.filename))]
    if not members:
        raise InputError(f"{name} holds no vintage named like 2021-04.csv.")
    for member, month in members:
        if not wanted(month):
            continue
        label = f"{member.filename} in {name}"
        try:
            yield store(
                folder, _unpack(archive, member, label), label, None, month, replace=replace
            )
        except InputError as error:
            yield Stored(month, "refused", str(error))


def alfred_path(folder: Layout, series: str) -> Path:
    """Where ALFRED's vintages of a series are gathered."""
    return folder.path / "real-time" / f"{series}.csv"


def matrix_path(folder: Layout, series: str, editions: str, periods: str) -> Path:
    """The place of a Philadelphia Fed matrix. `editions` and `periods` are each Q or M."""
    path = folder.path / "real-time" / f"{series.upper()}{editions.upper()}v{periods.upper()}d.xlsx"
    # The publisher's own capitals vary.
    return next((p for p in path.parent.glob("*") if p.name.lower() == path.name.lower()), path)


def require_writable(folder: Layout) -> None:
    """Refuse a data folder that cannot be written to, before any work is done for it."""
    nearest = next(path for path in (folder.path, *folder.path.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"The data folder cannot be {folder.path}: {nearest} is a file.")
    # The mode counts too, since an administrator may write anywhere.
    marked = nearest.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    if not (os.access(nearest, os.W_OK) and (marked or os.name == "nt")):
        raise InputError(
            f"The data folder {folder.path} is read-only. "
            "Choose another with --data-dir or HARNESS_DATA."
        )


def _recognize(content: bytes, name: str) -> str:
    for grid in grids(content, name):
        top = "\n".join("|".join(grid.row(i)).strip("|") for i in range(min(grid.height, 10)))
        for kind, sign in _SIGNS.items():
            if re.search(sign, top.lower(), re.MULTILINE):
                return kind
    raise InputError(
        f"Cannot tell what {name} holds. Say so with --as ({', '.join(_SIGNS)}). "
        "A series of your own needs no adding: name its file in the study."
    )


def _checked_place(folder: Layout, content: bytes, name: str, kind: str, month: str | None) -> Path:
    """Where the file belongs, once it has been read in full without an error."""
    month = month or _month_in_name(Path(name).name)
    if kind == "fred-md":
        month = month or str(read_table(content, name).last_month() + 1)
        if "CPIAUCSL" not in fred_md.read_vintage(content, name, month, None).known:
            raise InputError(f"{name} is not a FRED-MD vintage: it has no CPIAUCSL.")
        return folder.file(kind, month)
    if kind == "series":
        series = str(read_series(content, name).values.name)
        if not re.fullmatch(r"\w{1,60}", series, re.ASCII):
            raise InputError(f"{name}: head the column with letters and digits, not {series!r}.")
        return folder.file(kind, series.upper())
    if kind == "real-time":
        matrix = read_series(content, name)
        if matrix.editions is None or not re.fullmatch(
            r"\w+", series := str(matrix.values.name), re.ASCII
        ):
            raise InputError(f"{name} has no columns of editions, headed like ROUTPUT09Q1.")
        is_quarterly = (pd.PeriodIndex(matrix.editions.columns).month % 3 == 2).all()
        periods = pd.PeriodIndex(matrix.values.index).freqstr[0]
        return matrix_path(folder, series, "Q" if is_quarterly else "M", periods)
    if kind in PANELS:
        read_panel(content, name, TableSettings(sheet="hcpi_m" if is_workbook(content) else None))
        path = folder.path / PANELS[kind]
        # A sheet that was saved as CSV is not the workbook.
        return (
            path.with_name(Path(name).name)
            if kind == "worldbank" and not is_workbook(content)
            else path
        )
    if kind == "spf":
        return folder.file(kind).with_name(spf_files.publishers_name(content, name))
    if not month and kind in DATED_KINDS:
        raise InputError(f"The name {name} does not say its month. Add --vintage YYYY-MM.")
    if month and kind == "fred-qd":
        surveys.parse_fred_qd(content, name, month)
        return folder.file(kind, month)
    _PARSERS[kind](content, name)
    return folder.file(kind, month if month and kind in DATED_KINDS else Path(name).stem)


def _month_in_name(name: str) -> str | None:
    """As in 2021-04.csv, 2026-02-md.csv and FRED-MD_2024m03.csv."""
    found = re.findall(r"(?<!\d)\d{4}[-_m]\d\d?(?!\d|-\d\d)", name.lower())
    return next((f"{p.year}-{p.month:02d}" for p in map(read_period, found) if p), None)


def _holds_vintages(content: bytes, name: str) -> bool:
    """Whether it is a zip of FRED-MD or FRED-QD vintages. A workbook is a zip too."""
    files = _open_zip(content, name).namelist() if content.startswith(ZIP_SIGNATURE) else []
    return any(map(_vintage_of, files))


def _vintage_of(member: str) -> str | None:
    file = PurePosixPath(member)
    is_data = file.suffix.lower() == ".csv" and not file.name.startswith(".")
    return _month_in_name(file.name) if is_data else None


def _only_table(content: bytes, name: str) -> bytes:
    archive = _open_zip(content, name)
    if len(members := [m for m in archive.infolist() if m.filename.lower().endswith(".csv")]) != 1:
        raise InputError(f"{name} does not hold exactly one CSV file.")
    return _unpack(archive, members[0], name)


def _open_zip(content: bytes, name: str) -> zipfile.ZipFile:
    with suppress(zipfile.BadZipFile):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if len(members := archive.infolist()) > MAX_MEMBERS:
            raise InputError(f"{name} is over the limit of {MAX_MEMBERS:,} files.")
        check_size(f"{name}, unpacked,", sum(m.file_size for m in members), MAX_UNPACKED_BYTES)
        return archive
    raise InputError(f"{name} is not a whole zip file. Download it again.")


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, label: str) -> bytes:
    check_size(label, member.file_size, MAX_FILE_BYTES)
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {label}: {error}.") from None
