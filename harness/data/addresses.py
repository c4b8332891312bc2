"""Where the publishers serve their files."""

import os
from datetime import date
from urllib.parse import urlsplit

_ST_LOUIS = "https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md"
_NEW_YORK = "https://www.newyorkfed.org/medialibrary"

ADDRESSES = {
    "fred-md": _ST_LOUIS + "/monthly/{month}-md.csv",
    "fred-md to 2014": _ST_LOUIS + "/historical_fred-md.zip",
    "fred-md from 2015": _ST_LOUIS + "/historical-vintages-of-fred-md-2015-01-to-{year}-12.zip",
    "fred-qd": _ST_LOUIS + "/quarterly/{month}-qd.csv",
    "sce": _NEW_YORK + "/interactives/sce/sce/downloads/data/frbny-sce-data.xlsx",
    "gscpi": _NEW_YORK + "/research/interactives/gscpi/downloads/gscpi_data.xlsx",
    "spf": "https://www.philadelphiafed.org/-/media/FRBP/Assets/Surveys-And-Data"
    "/survey-of-professional-forecasters/data-files/files/Individual_CPI.xlsx",
    "series": "https://fred.stlouisfed.org/graph/fredgraph.csv?id={name}",
}
FRED_MD_PAGE = "https://www.stlouisfed.org/research/economists/mccracken/fred-databases"

_NEWEST_KNOWN_ARCHIVE = 2025


def address(key: str, **fields: object) -> str:
    """The publisher's address, on the host in HARNESS_MIRROR when that is set."""
    url = ADDRESSES[key].format(**fields)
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
