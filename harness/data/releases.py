"""When the main U.S. series are published. Files of today's values do not say."""

import re
from collections.abc import Mapping
from pathlib import Path

from harness._util.errors import InputError
from harness.data.names import vintage_month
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

_LATE_HOUSING = {
    **dict.fromkeys(("2013-10", "2019-01", "2019-02", "2025-10", "2026-02", "2026-03"), 2),
    **{"2025-11": 3, "2025-12": 4, "2026-01": 3},
}
_LATE_CENSUS = (
    *("2019-01", "2019-02", "2019-03"),
    *("2025-10", "2025-11", "2025-12", "2026-01", "2026-02"),
)
# The lag at each vintage at which a release was late, nearly always after a government shutdown.
# FRED-MD's vintages show these. It has neither trade, which is given the delays of the Census
# Bureau's inventories, nor GDP, whose delays are ALFRED's and, from 2025, those of spending.
_DELAYS: Mapping[str, Mapping[str, int]] = {
    r"CPI[A-Z]{3}(SL|NS)|C[UW][SU]R0000\w+": {"2025-11": 2},
    r"WP[SU](FD|ID)?\d\w*|PCU\w*\d\w*|PPI(FIS|FES|ACO|IDC|ENG)": {
        **dict.fromkeys(("2004-02", "2004-03", "2025-10", "2025-11"), 2),
        "2025-12": 3,
    },
    r"CE[SU]\d{10}|LN[SU]\d{8}|PAY(EMS|NSA)|UNRATE(NSA)?|U6RATE|CIVPART|EMRATIO|AHETPI": {
        "2025-10": 2,
        "2025-11": 2,
    },
    r"JT[SU]\w+": {"2025-11": 3},
    r"INDPRO|TCU": {"2025-10": 2, "2025-11": 3},
    r"RSAFS|RSXFS": dict.fromkeys(_LATE_CENSUS, 2),
    r"BUSINV|BOPGSTB": dict.fromkeys(_LATE_CENSUS, 3),
    r"HOUST": _LATE_HOUSING | {"2013-11": 3},
    r"PERMIT": _LATE_HOUSING,
    r"PCEPI|PCEPILFE|PCE|PI|DSPIC96": dict.fromkeys(("2019-02", "2025-11", "2025-12"), 3),
    r"GDP|GDPC1|GDPDEF": {
        **dict.fromkeys(("1996-01", "2013-10", "2019-01", "2025-10", "2026-01"), 2),
        "2025-11": 3,
    },
}
# In a user's file, these headings may be any country's.
_PLAIN_WORDS = ("GDP", "GDPDEF", "PCE", "PI", "PERMIT")


def ids_in(label: str) -> list[str]:
    """What may be the ids of a series, among the things that its file says of it."""
    return [word for word in label.split("; ") if word not in _PLAIN_WORDS]


def lag_at(vintage: str, usual: int, *ids: str) -> int:
    """The months until publication at one vintage, of a series that goes by any of `ids`."""
    delays = [
        late.get(vintage_month(vintage), 0)
        for pattern, late in _DELAYS.items()
        if any(re.fullmatch(pattern, name) for name in ids)
    ]
    return max([usual, *delays])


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
