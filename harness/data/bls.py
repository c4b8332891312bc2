"""The bundled extract of BLS consumer price indexes (CPI-U, seasonally adjusted)."""

from harness._util.files import BUILTIN

EXTRACT = BUILTIN / "vintages" / "bls-cpi.csv"

SERIES = {
    "CUSR0000SA0": "CPI, all items",
    "CUSR0000SA0L1E": "CPI, all items less food and energy",
    "CUSR0000SAF1": "CPI, food",
    "CUSR0000SA0E": "CPI, energy",
    "CUSR0000SACL1E": "CPI, commodities less food and energy",
    "CUSR0000SAS": "CPI, services",
    "CUSR0000SAH1": "CPI, shelter",
    "CUSR0000SETA02": "CPI, used cars and trucks",
}

FRED_NAMES = {"CPIAUCSL": "CUSR0000SA0", "CPILFESL": "CUSR0000SA0L1E"}
