"""Names that a study refers to before any data are read."""

import re
from typing import Literal

from harness._util.errors import InputError
from harness._util.periods import month_text

DEFAULT_STATE = "OILPRICEx"
"""The kernel's state variable: FRED-MD's oil price."""

LATEST, FIRST_RELEASE = "latest", "first-release"

SOURCES = ("fred-md", "bls", "own")

Transform = Literal["level", "change", "log-growth", "growth", "yearly"]
Frequency = Literal["month", "quarter", "year"]

# The BLS's and the Philadelphia Fed's names for series that FRED has.
_FRED_IDS = {
    **dict.fromkeys(("CUSR0000SA0", "PCPI"), "CPIAUCSL"),
    **dict.fromkeys(("CUSR0000SA0L1E", "PCPIX"), "CPILFESL"),
    **dict.fromkeys(("RUC", "LNS14000000"), "UNRATE"),
    "ROUTPUT": "GDPC1",
    "EMPLOY": "PAYEMS",
    "IPT": "INDPRO",
    "HSTARTS": "HOUST",
}


def fred_id(name: str) -> str:
    """FRED's id for a series that other publishers name otherwise. Any other name, in capitals."""
    return _FRED_IDS.get(name.upper(), name.upper())


def vintage_name(value: object) -> str:
    """A vintage as YYYY-MM or YYYYQn. A pandas period or a date will do."""
    if quarter := re.fullmatch(r"((?:19|20)[0-9]{2})[-: ]?[Qq]([1-4])", str(value).strip()):
        return f"{quarter[1]}Q{quarter[2]}"
    try:
        return month_text(value)
    except InputError:
        raise InputError(
            f"The vintage {str(value)!r} is not a month written as YYYY-MM, "
            "or a quarter such as 2009Q1."
        ) from None


def vintage_month(name: str) -> str:
    """The month of a vintage's name. That of a quarter is its first: 2009Q2 gives 2009-04."""
    year, is_quarter, quarter = name.partition("Q")
    return f"{year}-{3 * int(quarter) - 2:02d}" if is_quarter else name
