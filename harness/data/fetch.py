"""Getting the publishers' files into the data folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from filelock import FileLock

from harness._util.errors import InputError
from harness._util.periods import month_text
from harness.data import alfred, store
from harness.data.addresses import FRED_MD_PAGE, address, linked_addresses, vintage_addresses
from harness.data.fred_md import FIRST_VINTAGE
from harness.data.grid import MAX_FILE_BYTES
from harness.data.layout import Layout
from harness.data.store import Stored

_FIRST_VINTAGES = {"fred-md": FIRST_VINTAGE, "fred-qd": "2018-05"}
_SPF_VARIABLES = ("cpi", "corecpi", "unemp", "tbill", "rgdp")
# The built-in studies' data: GDP's editions, FRED-MD for the prompts, and the outcomes.
_WITH_THE_SPF = ("routputqvqd", "2026-02", "fred-qd:2026-02")
_SPF_VINTAGES = "2000-01..2025-12"


@dataclass(frozen=True)
class _Wanted:
    kind: str
    label: str
    path: Path
    addresses: Sequence[str]
    month: str | None = None
    heading: str = ""
    """For one of ALFRED's vintages, its column in the file."""
    in_bundle: bool = False
    """It comes with others, which are still fetched if it fails."""
    listed: bool = True

    def is_held(self) -> bool:
        return self.heading in alfred.held(self.path) if self.heading else self.path.is_file()


def fetch(folder: Layout, *items: str, replace: bool = False) -> Iterator[Stored]:
    """Download what is missing. Every item is checked before the first download.

    An item is a FRED-MD vintage (2021-04), a range (2021-01..2021-10), fred-qd:2026-02, sce, gscpi,
    spf, one of its variables (spf:cpi), a Philadelphia Fed matrix (pcpiMvMd), ALFRED's vintages of
    a series (alfred:GDPC1:2009-01..2009-12), bis, worldbank, or the id of a FRED series (PPIACO).
    """
    wanted = {(one.path, one.heading): one for item in items for one in _parse(folder, item)}
    renew = {one.path for one in wanted.values() if replace}
    done: dict[str, Stored] = {}
    gave_up = False
    for one in wanted.values():
        place = one.path.relative_to(folder.path).as_posix()
        if one.heading:
            done.pop(place, None)
        if place not in done and (replace or not one.is_held()) and (one.listed or not gave_up):
            _require_downloads(folder, one, replace)
            try:
                done |= {stored.name: stored for stored in _obtain(folder, one, renew)}
            except InputError as error:
                if not one.in_bundle:
                    raise
                gave_up = gave_up or not one.listed
                done[place] = Stored(place, "refused", str(error))
        stored = done.get(place, Stored(place, "already there"))
        if one.listed or stored.reason:
            yield changed(stored, name=f"{place}, {one.heading}") if one.heading else stored


def fetch_vintage(folder: Layout, month: str) -> None:
    """Download a FRED-MD vintage unless it is there. Its whole archive is kept for next time."""
    list(fetch(folder, month))


def _parse(folder: Layout, item: str) -> list[_Wanted]:
    text = item.strip().lower()
    prefix, _, rest = text.partition(":")
    if text == "spf":
        return _spf_bundle(folder)
    if text in ("sce", "gscpi"):
        return [_Wanted(text, f"The {text.upper()} file", folder.file(text), [address(text)])]
    if text in store.PANELS:
        return [
            _Wanted(text, f"The {text} CPI file", folder.path / store.PANELS[text], [address(text)])
        ]
    if prefix == "spf" and re.fullmatch(r"\w{1,20}", rest, re.ASCII):
        url = address("spf") if rest == "cpi" else address("spf individual", name=rest)
        return [_spf_file(folder, f"Individual_{rest.upper()}.xlsx", url)]
    if prefix == "alfred":
        return _alfred_vintages(folder, rest)
    if matrix := re.fullmatch(r"([a-z0-9]{1,20})([qm])v([qm])d", text):
        path = store.matrix_path(folder, *matrix.groups())
        return [_Wanted("real-time", path.name, path, [address("matrix", name=text)])]
    if text in ("cbo", "fomc", "attention"):
        raise InputError(f"{text} has no fixed address. Save the file, then `harness data add` it.")
    if text in _FIRST_VINTAGES:
        raise InputError(f"Name a vintage of it, as in {text}:2026-02.")
    if re.fullmatch(r"[a-z]\w{0,59}", text, re.ASCII):
        name = text.upper()
        url = address("series", name=name)
        return [_Wanted("series", f"FRED series {name}", folder.file("series", name), [url])]
    kind = "fred-qd" if prefix == "fred-qd" else "fred-md"
    return [
        _Wanted(
            kind,
            f"{kind.upper()} vintage {month}",
            folder.file(kind, month),
            vintage_addresses(month) if kind == "fred-md" else [address(kind, month=month)],
            month,
        )
        for month in _months(text.removeprefix(f"{kind}:"), kind.upper(), _FIRST_VINTAGES[kind])
    ]


def _months(text: str, source: str, earliest: str) -> list[str]:
    """A month, or a range of them, in which `source` can have had a vintage."""
    first, _, last = text.partition("..")
    first, last = (month_text(month, "vintage") for month in (first, last or first))
    for month in (first, last):
        if not earliest <= month <= f"{date.today():%Y-%m}":
            raise InputError(
                f"There is no {source} vintage {month}: they run from {earliest} to this month."
            )
    if first > last:
        raise InputError(f"The range {text} runs backwards.")
    return list(map(str, pd.period_range(first, last, freq="M")))


def _spf_file(folder: Layout, name: str, url: str) -> _Wanted:
    return _Wanted("spf", f"The SPF's {name}", folder.file("spf").with_name(name), [url])


def _spf_bundle(folder: Layout) -> list[_Wanted]:
    items = [*(f"spf:{variable}" for variable in _SPF_VARIABLES), *_WITH_THE_SPF]
    files = [one for item in items for one in _parse(folder, item)]
    for name in ("prob.xlsx", "medianLevel.xlsx"):
        files.insert(
            len(_SPF_VARIABLES), _spf_file(folder, name, address("spf summary", name=name))
        )
    # A survey sees the vintage of its quarter's first month.
    files += [changed(one, listed=False) for one in _parse(folder, _SPF_VINTAGES)[::3]]
    return [changed(one, in_bundle=True) for one in files]


def _alfred_vintages(folder: Layout, text: str) -> list[_Wanted]:
    """A month's vintage is the series as it stood on that month's last day, or today."""
    name, _, months = text.upper().partition(":")
    if not (re.fullmatch(r"\w{1,60}", name, re.ASCII) and months):
        raise InputError("Name a series and its vintages, as in alfred:GDPC1:2009-01..2009-12.")
    ends = (pd.Period(month, "M").end_time.date() for month in _months(months, "ALFRED", "1927-01"))
    return [
        _Wanted(
            "real-time",
            f"ALFRED's {name} of {day}",
            store.alfred_path(folder, name),
            [address("alfred", name=name, day=day)],
            heading=f"{name}_{day:%Y%m%d}",
        )
        for day in (min(end, date.today()) for end in ends)
    ]


def _require_downloads(folder: Layout, wanted: _Wanted, replace: bool) -> None:
    missing = f"{wanted.label} is not in {folder.path}"
    if folder.offline:
        raise InputError(f"{missing}, and nothing is downloaded offline. Use `harness data fetch`.")
    try:
        store.require_writable(folder)
    except InputError as error:
        raise error if replace else InputError(f"{missing}. {error}") from None
    folder.path.mkdir(parents=True, exist_ok=True)


def _obtain(folder: Layout, wanted: _Wanted, renew: set[Path]) -> list[Stored]:
    """Try each address in turn. `renew` has the files that may be overwritten."""
    from harness.data.download import DownloadError, download

    place = wanted.path.relative_to(folder.path).as_posix()
    stored: list[Stored] = []
    failures = []
    # Workers that miss the same archive wait for one download.
    with FileLock(folder.path / ".download.lock"):
        if wanted.is_held() and wanted.path not in renew:
            return []
        for url in _addresses(wanted):
            is_archive = bool(wanted.month) and urlsplit(url).path.lower().endswith(".zip")
            try:
                content = download(url, store.MAX_ARCHIVE_BYTES if is_archive else MAX_FILE_BYTES)
                stored += _keep(folder, wanted, content, is_archive, renew)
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


def _addresses(wanted: _Wanted) -> Iterator[str]:
    """The known addresses and then, for a vintage, those that the publisher's page links."""
    from harness.data.download import DownloadError, download

    yield from wanted.addresses
    if wanted.month:
        with suppress(DownloadError):
            page = download(address("page"), MAX_FILE_BYTES, page=True).decode(errors="replace")
            links = linked_addresses(page, wanted.kind, wanted.month)
            yield from (url for url in links if url not in wanted.addresses)


def _keep(
    folder: Layout, wanted: _Wanted, content: bytes, is_archive: bool, renew: set[Path]
) -> list[Stored]:
    def is_wanted(month: str) -> bool:
        return (path := folder.file(wanted.kind, month)) in renew or not path.is_file()

    replace = wanted.path in renew
    if is_archive:
        return list(
            store.store_archive(folder, content, "the download", replace=replace, wanted=is_wanted)
        )
    name = f"the download of {wanted.path.name}"
    return [
        store.store(
            folder, content, name, wanted.kind, wanted.month, replace=replace, at=wanted.path
        )
    ]
