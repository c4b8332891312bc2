"""A flaw outside the chosen series neither stops it nor colours it. The figures are made up."""

import pandas as pd
import pytest

from harness._util.errors import InputError
from harness.data import DataFolder, OwnSeries, grid
from harness.data.fred_md import read_vintage
from harness.data.meaning import doubts, says_adjusted
from harness.data.panel import Panel
from harness.data.table import read_table
from tests.data.samples import fred_md, workbook, zipped
from tests.data.test_reader import ENGLISH, MONTHS, PLAIN, VALUES, across, down, read
from tests.data.test_reader import grid as by_year

WIDE = "date,cpi,other,remarks\n" + down(lambda d, v: f"{d:%Y-%m},{v},7.5,")
LONG = "status,area,date,value\n" + down(
    lambda d, v: f"{'AP'[d.year > 2020 and d.month > 2]},X,{d:%Y-%m},{v}\nA,Y,{d:%Y-%m},7.5"
)
ROWS = [["date", "cpi"], *([str(month), value] for month, value in VALUES.items())]
LIST = (
    '"SERIES"\n"id","label","description"\n"P0","Percent change","Not in the table"\n'
    '"P1","Prices","Prices (seasonally adjusted)"\n'
    '"P2","Prices, Percentage Change","Prices, Percentage Change (unadjusted)"\n'
)
LISTED = '"date","P1","P2"\n' + down(
    lambda d, v: f'"{d:%Y-%m-%d}","{100 * 1.002 ** (v - 100.25)}",2.4'
)
CPI, X = {"column": "cpi"}, {"where": {"area": "X"}}

ELSEWHERE = {
    "a month twice": (PLAIN.replace("2019-04,", "2019-04-30,103.25\n2019-04-01,"), {}),
    "a month twice, with notes": (
        WIDE.replace("110.25,7.5,", "110.25,7.5,checked") + "2019-04,103.25,7.5,checked\n",
        CPI,
    ),
    "a month twice for another column": (WIDE + "2019-04-30,,9.5,\n", CPI),
    "text in another column": (WIDE.replace("110.25,7.5", "110.25,#REF!"), CPI),
    "a split number in a later column": (WIDE.replace("110.25,7.5,", "110.25,7,5,1"), CPI),
    "a split note": (WIDE.replace("110.25,7.5,", "110.25,7.5,see notes 1,2"), CPI),
    "a bad date for another column": (WIDE.replace("2020-01", "2019-13,,9.5,\n2020-01"), CPI),
    "a table's number": ("61111-0002\n" + PLAIN, {}),
    "a numbered footnote": (PLAIN + "1.1,Provisional\n", {}),
    "a footnote with an open quote": (PLAIN + '"Source: made up\n', {}),
    "a title with an open quote": ('"Prices\n' + PLAIN, {}),
    "two notes with an open quote": (
        WIDE.replace("105.25,7.5,", '105.25,7.5,"new').replace("110.25,7.5,", '110.25,7.5,"old'),
        CPI,
    ),
    "a note of several lines": (WIDE.replace("105.25,7.5,", '105.25,7.5,"see\nnotes 1, 2"'), CPI),
    "dates as notes": (
        "date,cpi,notes\n" + down(lambda d, v: f"{d:%Y-%m},{v},{d.year + 2}-{d:%m}-09"),
        {},
    ),
    "a slip in a second column of dates": (
        "end,date,cpi\n"
        + down(lambda d, v: f"{d:%Y-%m}-28,{d:%Y-%m},{v}").replace("2019-06-28", "2009-06-28"),
        {},
    ),
    "another series' text": (LONG.replace("Y,2020-01,7.5", "Y,2020-01,tbc"), X),
    "another series' bad date": (LONG.replace("Y,2020-01", "Y,2020-13"), X),
    "another series' lost date": (LONG.replace("Y,2020-01", "Y,"), {"column": "X"}),
    "another series' split number": (LONG.replace("Y,2020-01,7.5", "Y,2020-01,7,5"), X),
    "another series' repeat": (LONG + "P,Y,2020-01,9.5\n", X),
    "another series given twice": (LONG + down(lambda d, v: f"P,Y,{d:%Y-%m},9.5"), {"column": "X"}),
    "a broken annual row": (PLAIN + "2019,#DIV/0!\n2020,117\n", {}),
    "a broken quarter's column": (
        by_year([*ENGLISH, "Q1"]).replace(",5\n", ",#DIV/0!,5\n"),
        {},
    ),
    "text among projections": (PLAIN + "2021-04,tbc\n", {"last_actual": "2021-03"}),
    "a log on another sheet": (
        workbook({"Log": [["date", "what"], *([str(m), "new"] for m in MONTHS)], "Data": ROWS}),
        {},
    ),
    "unreadable files in a zip": (
        zipped({"a.txt": "Read me".encode("utf-16"), "b.txt": "<html>", "c.csv": PLAIN}),
        {},
    ),
}


@pytest.mark.parametrize("flaw", ELSEWHERE)
def test_a_flaw_elsewhere_does_not_stop_a_series(flaw):
    content, settings = ELSEWHERE[flaw]
    assert read(content, **settings).values.to_dict() == VALUES


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (PLAIN + "2019-04-30,9\n", {}, r"different values \(row 5 and row 29\)"),
        (WIDE + "2019-04,9,7.5,revised\n", CPI, "row 29 repeats 2019-04 .* row 5.*`where`"),
        (LONG + "P,X,2020-01,9.5\n", X, "row 56 repeats 2020-01"),
        (LONG.replace("X,2021-03", "X,2021-13"), X, "row 54: '2021-13' is not a date"),
        (LONG.replace("X,2020-01", ",2020-13"), X, "row 26: '2020-13' is not a date"),
        (LONG.replace("110.25", "110,25"), X, "row 22 has more values"),
        (WIDE.replace("110.25,7.5,", "110,25,7.5,1"), {"column": "other"}, "row 12 has more"),
        (PLAIN + "2019,#DIV/0!\n2020,117\n", {"periods": "years"}, "row 29: '#DIV/0!'"),
        (PLAIN.replace("110.25", "tbc") + "2019,x1\n", {}, "row 12: 'tbc'.*`decimal`"),
        (zipped({"a.csv": PLAIN.encode("utf-16"), "b.csv": "a,b\n"}), {}, "a.csv.*`encoding`"),
        (zipped({"a.csv": PLAIN + '2021-04,"1', "b.csv": PLAIN}), {}, "several sheets.*`sheet`"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_the_same_flaw_in_the_series_itself_is_refused(content, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **settings)


def test_a_sheet_over_the_limit_stops_only_its_own_table(monkeypatch):
    monkeypatch.setattr(grid, "MAX_ROWS", 150)
    filler = [["words"]] * 200
    assert read(workbook({"Notes": filler, "Data": ROWS})).values.to_dict() == VALUES
    with pytest.raises(InputError, match="sheet 'Data' is over the limit"):
        read(workbook({"Notes": [["words"]], "Data": ROWS + filler}))


def test_a_slip_in_another_column_does_not_choose_the_decimal_mark():
    text = "date,notes,other,x\n" + down(lambda d, v: f'{d:%Y-%m},"1,2",{v},"1,234"')
    assert set(read(text.replace("100.25", '"100,25"'), column="x").values) == {1234}
    with pytest.raises(InputError, match=r"could be 1234 or 1\.234"):
        read("date,notes,x\n" + down(lambda d, v: f'{d:%Y-%m},"1,2","1,234"'), column="x")


def test_a_repeated_month_is_merged_in_a_publishers_table():
    table = read_table((WIDE + "2019-04-30,,7.5,\n2019-05-31,104.25,,\n").encode(), "file")
    months = table.monthly([1, 2])
    assert (months["cpi"].to_dict(), set(months["other"])) == (VALUES, {7.5})


def test_fred_md_may_repeat_a_column_that_is_not_used():
    content = fred_md("2021-04", names=("CPIAUCSL", "UNRATE", "UNRATE"))
    assert list(read_vintage(content, "file", "2021-04", ["CPIAUCSL"]).levels) == ["CPIAUCSL"]
    with pytest.raises(InputError, match="two columns for UNRATE"):
        read_vintage(content, "file", "2021-04", ["UNRATE"])


def test_a_panel_leaves_out_the_series_that_it_cannot_read(tmp_path):
    values = across(lambda d, v: str(v))
    rows = [f"AA,Aland,{values}", f"BB,Bland,{values.replace('110.25', 'tbc')}"]
    rows += [f"CC,Cland,{values}"] * 2
    path = tmp_path / "panel.csv"
    path.write_text("code,name," + across(lambda d, v: f"{d:%Y-%m}") + "".join(rows))
    panel = Panel.read(OwnSeries(path=path), "log-growth")
    assert {name: one.levels.to_dict() for name, one in panel.series.items()} == {"AA": VALUES}
    assert "column 13: 'tbc'" in panel.left_out["BB"]
    assert "several series named CC" in panel.left_out["CC"]


@pytest.mark.parametrize("between", ["", "\n", '\n"OBSERVATIONS"\n'])
def test_a_list_above_the_table_describes_each_series_by_its_own_line(between):
    text = LIST + between + LISTED
    index, rate = read(text, column="Prices"), read(text, column="P2")
    assert index.values.name == "P1"
    assert (doubts(index.values, index.label), says_adjusted(index.label)) == ([], True)
    assert "Percentage Change" in doubts(rate.values, rate.label)[0]
    assert says_adjusted(rate.label) is False


def test_a_list_is_found_when_the_dates_do_not_come_first():
    text = "label,id\nPrices,P1\nPercent change,P2\n\nP1,date,P2\n"
    text += down(lambda d, v: f"{v},{d:%Y-%m},2.4")
    assert read(text, column="P1").label == "P1; Prices"


def test_a_listed_index_is_forecast_and_a_listed_rate_is_refused(cli, tmp_path):
    (path := tmp_path / "prices.csv").write_text(f"{LIST}\n{LISTED}")
    words = f"compare --vintage 2021-04 --method last-year --series {path} --set series.column="
    assert "2.40" in cli(words + "P1").out
    assert f"(Read from {path}.)" in cli(words + "P2").err


NOTE = "A price index measures changes in prices. Its percent change is in another row."
OUTLOOK = "ISO,Subject,Subject Notes,Units," + across(lambda d, v: f"{d:%Y-%m}")
IN_A_ROW = across(lambda d, v: str(v))
WORDS = {
    "a note beside it": (f"{OUTLOOK}AAA,Prices,{NOTE},Index,{IN_A_ROW}", {}, None),
    "notes that differ more than names": (
        OUTLOOK
        + "".join(
            f"{place},{name},{place}'s {name} in percent below,Index,{IN_A_ROW}"
            for place in ("AAA", "BBB")
            for name in ("Prices", "Wages")
        ),
        {"where": {"ISO": "AAA", "Subject": "Prices"}},
        None,
    ),
    "a sentence under any heading": (
        "date,value,about\n" + down(lambda d, v: f"{d:%Y-%m},{v},{NOTE}"),
        {},
        None,
    ),
    "a sentence above": (f"{NOTE}\n{PLAIN}", {}, None),
    "a note above": (f"Note:,percent changes are not seasonally adjusted\n{PLAIN}", {}, None),
    "a title with a comma": (f"Prices,index and percent change\n{WIDE}", CPI, None),
    "a title against the unit": (f"Index and percent change\nUnit,Index\n{PLAIN}", {}, None),
    "a title about another series": (f"other: seasonally adjusted\n{WIDE}", CPI, None),
    "a title about both": (f"Seasonally adjusted and unadjusted\n{WIDE}", CPI, None),
    "a title against the heading": (
        "Not seasonally adjusted unless marked\n" + WIDE.replace("cpi", "cpi_sa"),
        {"column": "cpi_sa"},
        True,
    ),
    "a title over a country called SA": (
        "Not seasonally adjusted\n" + LONG.replace("X", "SA"),
        {"column": "SA"},
        False,
    ),
    "a neighbour's unit": (
        "date,change,cpi,x,x\n,%,,,\n" + down(lambda d, v: f"{d:%Y-%m},2,{v},1,1"),
        CPI,
        None,
    ),
}


@pytest.mark.parametrize("words", WORDS)
def test_words_about_something_else_do_not_colour_a_series(words):
    content, settings, adjusted = WORDS[words]
    published = read(content, **settings)
    assert published.values.to_dict() == VALUES
    assert doubts(published.values, published.label) == []
    assert says_adjusted(published.label) is adjusted


@pytest.mark.parametrize(
    "content",
    [
        f"Annual percent change\n{PLAIN}",
        f"Units,Percent\n{WIDE}",
        f"cpi,monthly\nUnits,Percent,Percent\n{WIDE}",
    ],
    ids=["title", "unit", "units under a title that names it"],
)
def test_a_rate_is_still_known_by_its_own_words(content):
    published = read(content, **CPI)
    assert "is a rate" in doubts(published.values, published.label)[0]


def test_a_note_does_not_make_a_zero_a_price():
    published = read(f"{OUTLOOK}AAA,Prices,{NOTE},Index,{IN_A_ROW.replace('100.25', '0')}")
    assert published.values.index[0] == pd.Period("2019-02", "M")


def test_the_bank_of_canadas_adjusted_index_is_left_as_published(shared_data, tmp_path):
    def vintage(column):
        own = {"x": OwnSeries(path=shared_data / "agencies/boc_cpi.csv", column=column)}
        return DataFolder(tmp_path).vintage("2021-04", "own", own)

    adjusted, raw = vintage("V41690914"), vintage("Total CPI")
    assert (adjusted.doubts("x"), adjusted.adjustment("x")) == ([], "published")
    assert (raw.doubts("x"), raw.adjustment("x")) == ([], "stl")
    assert "is a rate" in vintage("STATIC_TOTALCPICHANGE").doubts("x")[0]
