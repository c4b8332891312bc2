from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness._util.errors import InputError
from harness.data import grid
from harness.data.table import read_table
from tests.data.samples import workbook

CLEAN = "date,cpi\n2021-01-01,999.5\n2021-02-01,\n2021-03-01,1001.25\n"
EXPECTED = pd.Series([999.5, np.nan, 1001.25], pd.period_range("2021-01", periods=3, freq="M"))


def read(content, column=None, **options):
    content = content.encode() if isinstance(content, str) else content
    table = read_table(content, "file", **options)
    return table.monthly([table.find(column)]).iloc[:, 0].rename(None)


SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "capitals": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "title": "Prices, monthly\nDownloaded,2024-01-15\n\n" + CLEAN,
    "Windows title": "Indice général\n".encode("cp1252") + CLEAN.encode(),
    "units row": CLEAN.replace("cpi\n", "cpi\n,index\n"),
    "footnote": CLEAN + "\nSource: simulated\n",
    "total": CLEAN + "Total,2000\n",
    "FRED's dot": CLEAN.replace(",\n", ",.\n"),
    "repeated row": CLEAN + "2021-01-01,999.5\n",
    "newest first": "date,cpi\n2021-03,1001.25\n2021-02,#N/A\n2021-01,999.5\n",
    "thousands": CLEAN.replace("1001.25", '"1,001.25"'),
    "German thousands": "date;cpi\n2021-01;999,5\n2021-02;\n2021-03;1.001,25\n",
    "row numbers": ",date,cpi\n0,2021-01,999.5\n1,2021-02,\n2,2021-03,1001.25\n3,,\n",
    "dates last": "cpi,date\n999.5,2021-01\n,2021-02\n1001.25,2021-03\n",
    "workbook": workbook(
        {
            "About": [["Simulated"]],
            "Data": [
                ["Prices"],
                [None, "Date", "CPI"],
                [None, datetime(2021, 1, 1), 999.5],
                [None, date(2021, 2, 1)],
                [None, date(2021, 3, 1), 1001.25],
            ],
        }
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_saved_gives_the_clean_result(form):
    pd.testing.assert_series_equal(read(SAVED[form], "cpi"), EXPECTED)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m",
        "%Y/%m/%d",
        "%Y%m",
        "%Y%m%d",
        "%YM%m",
        "%Y:%m",
        "%m/%Y",
        "%b-%y",
        "%B %Y",
        "%Y %b",
        "%d-%b-%Y",
        "%m/%d/%Y",
        "%d/%m/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%B %d, %Y",
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 0:00",
    ],
)
@pytest.mark.parametrize("day", ["start", "end"])
def test_date_spellings(spelling, day):
    months = pd.period_range("1959-01", periods=30, freq="M")
    rows = (f'"{m.to_timestamp(how=day):{spelling}}",{k}\n' for k, m in enumerate(months))
    assert read("date,x\n" + "".join(rows)).to_dict() == {m: k for k, m in enumerate(months)}


def test_a_month_left_out_is_missing():
    values = read(CLEAN.replace("2021-02-01,\n", "") + "2021-04-01,5\n")
    pd.testing.assert_series_equal(values.iloc[:3], EXPECTED)


def test_spreadsheet_day_counts_are_dates():
    pd.testing.assert_series_equal(read("Date,x\n44197,999.5\n44228,\n44256,1001.25\n"), EXPECTED)


def test_day_and_month_are_not_guessed():
    text = "date,x\n01/01/2021,999.5\n01/02/2021,\n01/03/2021,1001.25\n"
    with pytest.raises(InputError, match="could be 2021-01-02 or 2021-02-01"):
        read(text)
    pd.testing.assert_series_equal(read(text, order="day-first"), EXPECTED)
    with pytest.raises(InputError, match="not monthly"):
        read(text, order="month-first")


def test_a_doubtful_decimal_mark_is_settled_by_the_user_or_the_other_columns():
    text = 'date,x\n2021-01,"1,234"\n2021-02,"1,236"\n'
    with pytest.raises(InputError, match=r"row 2: '1,234' could be 1234 or 1\.234"):
        read(text)
    assert read(text, decimal=",").tolist() == [1.234, 1.236]
    assert read(text, decimal=".").tolist() == [1234, 1236]
    assert read("date;x;y\n2021-01;1.234;0,5\n2021-02;1.236;1\n", "x").tolist() == [1234, 1236]
    assert read("date;x\n2021-01;261,582\n2021-02;263,014\n").tolist() == [261.582, 263.014]


def test_signs_and_symbols():
    assert read("date,x\n2021-01,−1.5\n2021-02,(2.5)\n2021-03,3%\n").tolist() == [-1.5, -2.5, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column of dates"),
        ("<!DOCTYPE html><html>", "HTML page"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (CLEAN + "2021-0", "cut short"),
        (CLEAN + '2021-04-01,"10', "cut short"),
        (SAVED["workbook"][:900], "not a whole, readable workbook"),
        (CLEAN + "2021-01-01,5\n", "row 5 repeats 2021-01 with another value"),
        (CLEAN + "2021-03-08,5\n", "not monthly: it has both"),
        ("date,x\n2021Q1,1\n2021Q2,2\n", "3 months apart"),
        ("date,x\n" + "".join(f"{y}:{q},1\n" for y in range(2000, 2009) for q in "1234"), "most"),
        (CLEAN.replace("999.5", "999,5"), "row 2 has more values"),
        (CLEAN.replace("999.5", "about 9"), "row 2: 'about 9' under 'cpi' is not a number"),
        (CLEAN.replace("999.5", "inf"), "not a number"),
        (CLEAN.replace("2021-01-01", "2021-13-01"), "row 2: '2021-13-01' is not a date"),
        (CLEAN + "Aprl 2021,2000\n", "'Aprl 2021' is not a date"),
        ("date;x\n2021-01;261,5\n2021-02;261.582\n", "could be 261.582 or 261582"),
        ("date,x\n13/01/2021,1\n02/13/2021,2\n", "day first and the month first"),
        ("date,x,y\n2021-01,1,2\n2021-02,1,2\n", r"several columns \(x, y\)"),
        (workbook({n: [["d", "x"], [202101, 1], [202102, 2]] for n in "ab"}), "several sheets"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_gets_one_line_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(content)
    assert "\n" not in str(caught.value)


def test_limits(tmp_path, monkeypatch):
    with (path := tmp_path / "big.csv").open("wb") as file:
        file.truncate(grid.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 50 MB"):
        grid.read_bytes(path)
    with pytest.raises(InputError, match="limit of 200,000 rows"):
        read(CLEAN + ",\n" * grid.MAX_ROWS)
    monkeypatch.setattr(grid, "MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked, is over the limit"):
        read(SAVED["workbook"])


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=30),
    st.sampled_from([",{}", ',"{}"', "\t{}"]),
)
def test_numbers_survive_exactly(values, layout):
    months = pd.period_range("2000-01", periods=len(values), freq="M")
    rows = zip(["date", *months], ["x", *values], strict=True)
    assert read("".join(f"{m}{layout.format(v)}\n" for m, v in rows)).tolist() == values


@given(st.lists(st.tuples(st.integers(0, 60), st.text(',;"\n\r\t .-0e(é', max_size=3)), max_size=4))
def test_damage_gives_a_series_or_a_message_never_a_traceback(edits):
    text = CLEAN
    for at, insert in edits:
        text = text[:at] + insert + text[at + 1 :]
    with suppress(InputError):
        assert read(text).index.is_monotonic_increasing


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
def test_a_formula_that_failed_is_not_a_gap(error):
    def sheet(cell):
        rows = [["date", "cpi"], [202101, 999.5], [202102, cell], [202103, 1001.25]]
        return workbook({"Data": rows})

    with pytest.raises(InputError, match=f"row 3: '{error}' under 'cpi' is not a number"):
        read(sheet(error))
    pd.testing.assert_series_equal(read(sheet("#N/A")), EXPECTED)


def wide_table(cells, end="\n", between=""):
    """Thirty columns that hold their own number, and then one with `cells`."""
    rows = [["date", *(f"x{k}" for k in range(31))]]
    rows += [[f"2021-0{at}", *map(str, range(30)), cell] for at, cell in enumerate(cells, 1)]
    table = read_table("".join(",".join(row) + end + between for row in rows).encode(), "file")
    return table.monthly(table.columns[::-1])


@pytest.mark.parametrize("layout", [{}, {"end": "\r\n"}, {"between": "," * 31 + "\n"}])
@pytest.mark.parametrize("missing", ["", " ", ".", "NA"])
def test_a_wide_table_is_read_like_a_narrow_one(missing, layout):
    table = wide_table([" 999.5", missing, "1.00125e3"], **layout)
    pd.testing.assert_series_equal(table["x30"], EXPECTED, check_names=False)
    assert table.iloc[1, 1:].tolist() == list(range(30))[::-1]


@pytest.mark.parametrize("cells", [["True", "False"], ["1", "inf"], ["1", "2\r3"], ["1", "None!"]])
def test_a_wide_table_takes_no_text_for_a_number(cells):
    with pytest.raises(InputError, match="under 'x30' is not a number"):
        wide_table(cells)


def with_other_dates(header, cells, first=True):
    lines = zip([header, *cells], CLEAN.splitlines(), strict=True)
    return "".join(f"{a},{b}\n" if first else f"{b},{a}\n" for a, b in lines)


RELEASED = ["2021-02-12", "2021-03-12", "2021-04-12"]


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("realtime_start", RELEASED),
        ("Release Date", ["", *RELEASED[1:]]),
        ("Published", [*RELEASED[:2], ""]),
        ("Stand", ["2024-05-06"] * 3),
        ("end", ["2021-01-31", "2021-02-28", "2021-03-31"]),
    ],
)
def test_values_are_dated_by_the_month_observed(header, cells, first):
    pd.testing.assert_series_equal(read(with_other_dates(header, cells, first)), EXPECTED)


def test_dates_that_may_be_of_the_release_are_not_taken_for_the_months():
    with pytest.raises(InputError, match="both 'out' and 'date'"):
        read(with_other_dates("out", RELEASED))
    with pytest.raises(InputError, match="'release date' say when each value was published"):
        read(CLEAN.replace("date", "release date"))
