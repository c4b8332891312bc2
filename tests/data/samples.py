"""Simulated files in the publishers' layouts."""

import io
import zipfile

import openpyxl
import pandas as pd


def fred_md(vintage, *, last=None, names=("CPIAUCSL", "OILPRICEx", "UNRATE"), start=100):
    """Two years in which the k-th series rises by k a month from `start`."""
    months = pd.period_range(end=last or pd.Period(vintage, "M") - 1, periods=24, freq="M")
    codes = ["2" if name == "UNRATE" else "6" for name in names]
    lines = [["sasdate", *names], ["Transform:", *codes]]
    for step, month in enumerate(months):
        values = [str(start + step * k) for k in range(1, len(names) + 1)]
        lines.append([f"{month.month}/1/{month.year}", *values])
    return "".join(",".join(line) + "\n" for line in [*lines, [""] * len(lines[0])]).encode()


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sce():
    ages = ["Age Under 40", "Age 40-60", "Age Over 60"]
    rows = [["Source: Survey of Consumer Expectations"], ["Title"], [], [None, *ages, *ages]]
    rows += [[202101, 3, 3.5, 4, 9, 9, 9], [202102, 3, 4, 5, 9, 9, 9]]
    return workbook({"Inflation expectations Demo": rows})


def spf():
    rows = [
        ["YEAR", "QUARTER", "ID", "INDUSTRY", "CPI1", "CPI2"],
        [1968, 4, 1, "#N/A", "#N/A", "#N/A"],
    ]
    return workbook({"CPI": rows + [[2021, 1, k, 1, 0, k] for k in (1, 2, 3, 6)]})


def spf_sheets(*variables, individual=True):
    ids = ["ID", "INDUSTRY"] if individual else []
    rows = {v: [["YEAR", "QUARTER", *ids, f"{v}1", f"{v}2"]] for v in variables}
    return workbook({v: [*top, [2021, 1, *[1] * len(ids), 2, 3]] for v, top in rows.items()})


def matrix():
    rows = [["DATE", "ROUTPUT20Q4", "ROUTPUT21Q1"], ["2020:Q3", 10, 11], ["2020:Q4", "#N/A", 12]]
    return workbook({"ROUTPUT": rows})


def gscpi():
    rows = [["Date", "GSCPI"], [None, None, "A logo"], ["31-Jan-2021", -0.5], ["28-Feb-2021", 1.5]]
    return workbook({"Overview": [["About"]], "Monthly": rows})


def cbo():
    header = ["", "", "Units", "2020Q4", "2021Q4"]
    cpi = ["", "Consumer Price Index, All Urban Consumers (CPI-U)", "1982-84=100", 200, 204]
    return workbook({"1. Quarterly": [["www.cbo.gov"], header, cpi]})


FRED_QD = (
    b"sasdate,GDPC1,CPIAUCSL\nfactors,0,1\ntransform,5,6\n2025-09-01,10,20\n2025-12-01,11,21\n"
)
FRED_SERIES = b"observation_date,PPIACO\n2021-01-01,100\n2021-02-01,101\n2021-03-01,103\n"
FOMC = b'Date,Text\n2021-03-17,"Prices rose;\n\njobs, too."\n2021-01-27,Employment fell.\n'
TRENDS = b"Category: All\n\nWeek,inflation\n2021-01-03,<1\n2021-01-10,2.5\n2021-02-07,30\n"
BIS = b"Frequency,Reference area,Unit of measure,2021-01,2021-02\n"
BIS += b"M,AA:A,628,1,2\nM,BB:B,628,3,4\n"
WORLD_BANK = workbook(
    {
        "hcpi_m": [["Country Code", "IMF Country Code", 202101, 202102], ["AAA", 1, 100, 101]],
        "hcpi_a": [["Country Code", "IMF Country Code", 2020, 2021], ["AAA", 1, 100, 101]],
    }
)
