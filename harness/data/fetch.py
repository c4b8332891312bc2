"""Getting the publishers' files into the data folder."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
from filelock import FileLock

from harness._util.errors import InputError
from harness._util.periods import month_text
from harness.data.addresses import FRED_MD_PAGE, address, vintage_addresses
from harness.data.fred_md import FIRST_VINTAGE
from harness.data.grid import MAX_FILE_BYTES
from harness.data.layout import Layout
from harness.data.store import MAX_ARCHIVE_BYTES, Stored, require_writable, store, store_archive

_FIRST_VINTAGES = {"fred-md": FIRST_VINTAGE, "fred-qd": "2018-05"}
_SURVEYS = ("sce", "spf", "gscpi")


@dataclass(frozen=True)
class _Wanted:
    kind: str
    label: str
    path: Path
    addresses: Sequence[str]
    month: str | None = None


def fetch(folder: Layout, *items: str, replace: bool = False) -> Iterator[Stored]:
    """Download what is missing. Every item is checked before the first download.

    An item is a FRED-MD vintage (2021-04), a range (2021-01..2021-10), fred-qd:2026-02, sce, spf,
    gscpi, or the id of a FRED series (PPIACO).
    """
    wanted = {one.path: one for item in items for one in _parse(folder, item)}
    renew = {one.month for one in wanted.values() if replace and one.kind == "fred-md"}
    done: dict[str, Stored] = {}
    for one in wanted.values():
        place = one.path.relative_to(folder.path).as_posix()
        if place not in done and (replace or not one.path.is_file()):
            done |= {stored.name: stored for stored in _obtain(folder, one, renew, replace)}
        yield done.get(place, Stored(place, "already there"))


def fetch_vintage(folder: Layout, month: str) -> None:
    """Download a FRED-MD vintage unless it is there. Its whole archive is kept for next time."""
    list(fetch(folder, month))


def _parse(folder: Layout, item: str) -> list[_Wanted]:
    text = item.strip().lower()
    if text in _SURVEYS:
        return [_Wanted(text, f"The {text.upper()} file", folder.file(text), [address(text)])]
    if text in ("cbo", "fomc", "attention"):
        raise InputError(f"{text} has no fixed address. Save the file, then `harness data add` it.")
    if text in _FIRST_VINTAGES:
        raise InputError(f"Name a vintage of it, as in {text}:2026-02.")
    if re.fullmatch(r"[a-z]\w{0,59}", text, re.ASCII):
        name = text.upper()
        url = address("series", name=name)
        return [_Wanted("series", f"FRED series {name}", folder.file("series", name), [url])]
    kind = "fred-qd" if text.startswith("fred-qd:") else "fred-md"
    first, _, last = text.removeprefix(f"{kind}:").partition("..")
    first, last = (
        _possible(kind, month_text(month, "vintage")) for month in (first, last or first)
    )
    if first > last:
        raise InputError(f"The range {item} runs backwards.")
    return [
        _Wanted(
            kind,
            f"{kind.upper()} vintage {month}",
            folder.file(kind, month),
            vintage_addresses(month) if kind == "fred-md" else [address(kind, month=month)],
            month,
        )
        for month in map(str, pd.period_range(first, last, freq="M"))
    ]


def _possible(kind: str, month: str) -> str:
    if not _FIRST_VINTAGES[kind] <= month <= f"{date.today():%Y-%m}":
        raise InputError(
            f"There is no {kind.upper()} vintage {month}: "
            f"they run from {_FIRST_VINTAGES[kind]} to this month."
        )
    return month


def _obtain(folder: Layout, wanted: _Wanted, renew: set[str | None], replace: bool) -> list[Stored]:
    missing = f"{wanted.label} is not in {folder.path}"
    if folder.offline:
        raise InputError(f"{missing}, and nothing is downloaded offline. Use `harness data fetch`.")
    try:
        require_writable(folder)
    except InputError as error:
        raise error if replace else InputError(f"{missing}. {error}") from None
    folder.path.mkdir(parents=True, exist_ok=True)

    def is_wanted(month: str) -> bool:
        return month in renew or not folder.file("fred-md", month).is_file()

    # Workers that miss the same archive wait for one download.
    with FileLock(folder.path / ".download.lock"):
        if wanted.path.is_file() and not replace:
            return []
        return _try_addresses(folder, wanted, is_wanted, replace)


def _try_addresses(
    folder: Layout, wanted: _Wanted, is_wanted: Callable[[str], bool], replace: bool
) -> list[Stored]:
    from harness.data.download import DownloadError, download

    place = wanted.path.relative_to(folder.path).as_posix()
    stored: list[Stored] = []
    failures = []
    for url in wanted.addresses:
        try:
            archive = url.endswith(".zip")
            file = download(url, MAX_ARCHIVE_BYTES if archive else MAX_FILE_BYTES), "the download"
            if archive:
                stored += store_archive(folder, *file, replace=replace, wanted=is_wanted)
            else:
                stored.append(store(folder, *file, wanted.kind, wanted.month, replace=replace))
            if any(one.name == place for one in stored):
                return stored
            refused = (one.reason for one in stored if one.name == wanted.month)
            raise InputError(next(refused, "the download does not hold it"))
        except (DownloadError, InputError) as error:
            failures.append(f"{url} ({str(error).rstrip('.')})")
            if isinstance(error, DownloadError) and not error.answered:
                break
    others = f" or {len(failures) - 1} more" if len(failures) > 1 else ""
    page = f" from {FRED_MD_PAGE}" if wanted.month else ""
    raise InputError(
        f"{wanted.label} could not be downloaded from {failures[0]}{others}. "
        f"Save it in a browser{page}, then run `harness data add FILE`."
    )
