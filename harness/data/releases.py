"""When the series that people fetch from FRED are published. FRED's files do not say."""

import re
from pathlib import Path

from harness._util.errors import InputError
from harness.data.own import OwnSeries

# FRED ids, the months until publication, and whether the publisher adjusts them for the seasons.
# A release that sometimes slips into the next month has the longer lag, so that nothing leaks.
_RELEASES = (
    (r"CPI[A-Z]{3}SL|C[UW]SR0000\w+|WPS\w+|PPIFIS|PPIFES", 1, True),
    (r"CPI[A-Z]{3}NS|C[UW]UR0000\w+|WPU\w+|PCU\w+|PPIACO|PPIIDC|PPIENG", 1, False),
    (r"CES\d{10}|LNS\d{8}|PAYEMS|UNRATE|U6RATE|CIVPART|EMRATIO|AHETPI", 1, True),
    (r"CEU\d{10}|LNU\d{8}|PAYNSA|UNRATENSA", 1, False),
    (r"INDPRO|TCU|RSAFS|RSXFS|HOUST|PERMIT|GDP|GDPC1|GDPDEF", 1, True),
    (r"FEDFUNDS|GS\d+|TB\dMS|AAA|BAA|WTISPLC|MCOILWTICO|MCOILBRENTEU|MICH|UMCSENT", 1, None),
    (r"JTS\w+|PCEPI|PCEPILFE|PCE|PI|DSPIC96|BOPGSTB|BUSINV|TOTALSL|CSUSHPISA", 2, True),
    (r"JTU\w+|CSUSHPINSA", 2, False),
)


def fetched_series(path: Path, month: str | None) -> OwnSeries:
    """How to read a series fetched from FRED. Without a `month` it is not cut off."""
    for ids, lag, adjusted in _RELEASES:
        if re.fullmatch(ids, path.stem):
            return OwnSeries(path=path, lag=lag, adjusted=adjusted)
    if month is None:
        return OwnSeries(path=path)
    raise InputError(
        f"It is not known how many months {path.stem} takes to be published, so vintage {month} "
        f"could show a figure that was not out yet. Give its lag: --series {path} --set "
        f"series.lag=2, or in a study data.own.{path.stem} = {{ path = '{path}', lag = 2 }}."
    )
