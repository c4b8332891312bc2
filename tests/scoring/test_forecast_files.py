"""A benchmark's file as its publisher lays it out. The figures are made up."""

import pytest

from harness import InputError
from harness.data.forecast_file import read_forecasts
from tests.data.samples import workbook
from tests.studies import write

HEADER = ["question", "vintage", "period", "value"]
ROWS = [["cpi", "2021-01", "2021-01", 1.2], ["cpi", "2021-02", "2021-02", 1.5]]


def values(path):
    return read_forecasts(path, {"cpi": "month"}).sort_values("vintage")["value"].tolist()


def test_the_last_forecast_of_a_month_counts(tmp_path):
    rows = [
        "cpi,2021-01-20,2021-01,1.3",
        "cpi,2021-01-04,2021-01,1.2",
        "cpi,2021-02-01,2021-02,1.5",
    ]
    path = write(tmp_path / "daily.csv", "\n".join([",".join(HEADER), *rows]))
    assert values(path) == [1.3, 1.5]
    write(path, path.read_text("utf-8") + "\ncpi,2021-01-20,2021-01,1.4")
    with pytest.raises(InputError, match="row 5: a second forecast"):
        values(path)


def test_the_sheet_with_the_four_columns_is_read(tmp_path):
    path, notes = tmp_path / "book.xlsx", [["name", "meaning"], ["cpi", "Made up"]]
    path.write_bytes(workbook({"Notes": notes, "cpi": [HEADER, *ROWS]}))
    assert values(path) == [1.2, 1.5]
    path.write_bytes(workbook({"old": [HEADER, *ROWS], "new": [HEADER, *ROWS]}))
    with pytest.raises(InputError, match=r"\(old, new\)\. Save the one that you mean"):
        values(path)


def test_a_file_of_several_tables_is_called_that(tmp_path):
    text = "INFLATION,,\nPERIOD,POINT,\n2021,1.1,\n,,\nJOBS,,\nPERIOD,POINT,T6\n2021,8.1,10\n"
    with pytest.raises(InputError, match="holds several tables"):
        values(write(tmp_path / "round.csv", text))
