"""Where the publishers serve their files."""

import html
import os
import re
from datetime import date
from urllib.parse import urljoin, urlsplit

_ST_LOUIS = "https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md"
_NEW_YORK = "https://www.newyorkfed.org/medialibrary"
_PHILADELPHIA = "https://www.philadelphiafed.org/-/media/frbp/assets/surveys-and-data"
_SPF = _PHILADELPHIA + "/survey-of-professional-forecasters"
FRED_MD_PAGE = "https://www.stlouisfed.org/research/economists/mccracken/fred-databases"

ADDRESSES = {
    "fred-md": _ST_LOUIS + "/monthly/{month}-md.csv",
    "fred-md to 2014": _ST_LOUIS + "/historical_fred-md.zip",
    "fred-md from 2015": _ST_LOUIS + "/historical-vintages-of-fred-md-2015-01-to-{year}-12.zip",
    "fred-qd": _ST_LOUIS + "/quarterly/{month}-qd.csv",
    "sce": _NEW_YORK + "/interactives/sce/sce/downloads/data/frbny-sce-data.xlsx",
    "gscpi": _NEW_YORK + "/research/interactives/gscpi/downloads/gscpi_data.xlsx",
    "spf": "https://www.philadelphiafed.org/-/media/FRBP/Assets/Surveys-And-Data"
    "/survey-of-professional-forecasters/data-files/files/Individual_CPI.xlsx",
    "spf individual": _SPF + "/data-files/files/individual_{name}.xlsx",
    "spf summary": _SPF + "/historical-data/{name}",
    "matrix": _PHILADELPHIA + "/real-time-data/data-files/xlsx/{name}.xlsx",
    "series": "https://fred.stlouisfed.org/graph/fredgraph.csv?id={name}",
    "alfred": "https://alfred.stlouisfed.org/graph/alfredgraph.csv?id={name}&vintage_date={day}",
    "bis": "https://data.bis.org/static/bulk/WS_LONG_CPI_csv_col.zip",
    "worldbank": "https://thedocs.worldbank.org/en/doc"
    "/1ad246272dbbc437c74323719506aa0c-0350012021/original/Inflation-data.xlsx",
    "page": FRED_MD_PAGE,
}

_NEWEST_KNOWN_ARCHIVE = 2025


def address(key: str, **fields: object) -> str:
    """The publisher's address, on the host in HARNESS_MIRROR when that is set."""
    return _mirrored(ADDRESSES[key].format(**fields))


def _mirrored(url: str) -> str:
    if mirror := os.environ.get("HARNESS_MIRROR"):
        parts = urlsplit(url)
        return mirror.rstrip("/") + url.removeprefix(f"{parts.scheme}://{parts.netloc}")
    return url


def vintage_addresses(month: str) -> list[str]:
    """Where a FRED-MD vintage may be, likeliest first. The archive is renamed each year."""
    year = int(month[:4])
    if year < 2015:
        return [address("fred-md to 2014")]
    known = _NEWEST_KNOWN_ARCHIVE
    editions = [known, *range(known + 1, date.today().year), known - 1]
    archives = [address("fred-md from 2015", year=last) for last in editions if last >= year]
    single = address("fred-md", month=month)
    return [*archives, single] if year <= known else [single, *archives]


def linked_addresses(page: str, kind: str, month: str) -> list[str]:
    """The links on the publisher's page that may hold a vintage of "fred-md" or "fred-qd".

    Single files come before archives. Links that leave the publisher's site are not followed.
    """
    year, singles, archives = int(month[:4]), [], []
    for link in re.findall(r"""href\s*=\s*["']([^"'\s\[\]]+)""", page, re.IGNORECASE):
        parts = urlsplit(url := urljoin(FRED_MD_PAGE, html.unescape(link)))
        folder, _, name = parts.path.lower().rpartition("/")
        is_mirror = parts.netloc == urlsplit(address("page")).netloc
        if not (is_mirror or f".{parts.hostname}".endswith(".stlouisfed.org")):
            continue
        if ("qd" in name or folder.endswith("quarterly")) != (kind == "fred-qd"):
            continue
        years = [int(found) for found in re.findall(r"(?:19|20)\d\d", name)]
        if re.search(rf"{year}\D+{month[5:]}(?!\d).*\.csv$", name):
            singles.append(_mirrored(url))
        elif re.search(r"(md|qd|vintage).*\.zip$", name) and (
            min(years) <= year <= max(years) if years else kind == "fred-qd" or year < 2015
        ):
            archives.append(_mirrored(url))
    return list(dict.fromkeys([*singles, *archives]))
