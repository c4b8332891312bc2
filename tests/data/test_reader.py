"""The figures are made up. The layouts are those of statistical offices."""

import gzip
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness._util.errors import InputError
from harness.data.reader import read_panel, read_series
from harness.data.settings import TableSettings
from tests.data.samples import workbook, zipped

MONTHS = pd.period_range("2019-01", "2021-03", freq="M")
VALUES = {month: 100.25 + at for at, month in enumerate(MONTHS)}
YEARS = [2019, 2020, 2021]


def read(content, **settings):
    content = content.encode() if isinstance(content, str) else content
    return read_series(content, "file", TableSettings(**settings))


def down(line, months=MONTHS):
    """A line for each month. `line` is given the month's first day and its value."""
    return "".join(line(month.to_timestamp(), VALUES[month]) + "\n" for month in months)


def across(cell, mark=","):
    return down(cell).strip("\n").replace("\n", mark) + "\n"


def in_year(year):
    return [VALUES.get(pd.Period(f"{year}-{month}", "M"), "") for month in range(1, 13)]


def grid(heads, mark=","):
    rows = [["Year", *heads, "Annual"], *([year, *in_year(year), 5] for year in YEARS)]
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def comma(value):
    return str(value).replace(".", ",")


ENGLISH = [f"{month.to_timestamp():%b}" for month in MONTHS[:12]]
PLAIN = "date,cpi\n" + down(lambda d, v: f"{d:%Y-%m},{v}")
LONG = "AREA,UNIT,TIME_PERIOD,OBS_VALUE,OBS_STATUS,DECIMALS\n" + down(
    lambda d, v: f"RUR,index,{d:%Y-%m},{v},{'AP'[d.year // 2021]},2\nRUR,percent,{d:%Y-%m},2,A,1"
)
JAPANESE = (
    "類・品目,総合,食料\nGroup/Item,All items,Food\n類・品目符号,0001,0002\nウエイト,10000,2626\n"
)
LAYOUTS = {
    "months across": (
        '"Index"\n\n"Group",'
        + across(lambda d, v: f'"{d:%B %Y}"')
        + '"Total 2",'
        + across(lambda d, v: f'"{v}"')
        + "Food,"
        + across(lambda d, v: "7")
        + '\n1,"See <a href="notes.html">the notes</a>."\n',
        {"column": "total"},
    ),
    "years over months": (
        "Title\n;"
        + across(lambda d, v: f"{d.year}" if d.month == 1 else "", ";")
        + ";"
        + across(lambda d, v: f"{d:%B}", ";")
        + "CPI;"
        + across(lambda d, v: comma(v), ";"),
        {},
    ),
    "a row for each year": ("Made up\n\n" + grid(ENGLISH), {}),
    "months headed by number": (grid(range(1, 13)), {}),
    "a column for each year": (
        workbook({"Data": [[None, *YEARS], *zip(ENGLISH, *map(in_year, YEARS), strict=True)]}),
        {},
    ),
    "year and month code": (
        "Series ID,Year,Period,Label,Value\nX1,2018,M13,2018 Annual,9\n"
        + down(lambda d, v: f"X1,{d.year},M{d:%m},{d:%Y %b},{v}"),
        {},
    ),
    "annual averages among months": (
        "series_id\tyear\tperiod\tvalue\tfootnote_codes\n"
        + down(
            lambda d, v: (
                f"X1\t{d.year}\tM{d:%m}\t {v}\t" + f"\nX1\t{d.year}\tM13\t9\t" * (d.month > 11)
            )
        ),
        {},
    ),
    "month number and year": ("Month,Year,x\n" + down(lambda d, v: f"{d.month},{d.year},{v}"), {}),
    "years with a point": ("year,month,x\n" + down(lambda d, v: f"{d.year}.0,{d.month}.0,{v}"), {}),
    "names after the values": (
        across(lambda d, v: f"{d:%Y-%m}").replace("\n", ",Group\n")
        + across(lambda d, v: f"{v}").replace("\n", ",Total\n"),
        {"column": "Total"},
    ),
    "year beside January only": (
        ";;CPI\n" + down(lambda d, v: f"{d.year if d.month == 1 else ''};{d:%B};{comma(v)}"),
        {},
    ),
    "year as a heading": (
        "Period,x\n" + down(lambda d, v: f"{d.year},\n" * (d.month == 1) + f"{d:%b},{v}"),
        {},
    ),
    "stacked": (
        '"Title","Made up"\n"Release date","14-07-2021"\n"Notes",\n"2019","101"\n"2020","103"\n'
        '"2020 Q3","103"\n"2020 Q4","104"\n' + down(lambda d, v: f'"{d:%Y %b}","{v}"'),
        {},
    ),
    "rows of metadata": (
        PLAIN.replace("cpi\n", "cpi\nStart,2019-01-01\nEnd,2021-03-01\nCount,27\nWeight,10000\n"),
        {},
    ),
    "updated just above the data": (PLAIN.replace("cpi\n", "cpi\nlast update,2024-01-15\n"), {}),
    "long": (LONG, {"where": {"unit": "index"}}),
    "long, chosen by name": (LONG, {"column": "index"}),
    "long, with numbers for codes": (
        "item,date,value\n" + down(lambda d, v: f"1,{d:%Y%m},{v}\n2,{d:%Y%m},7"),
        {"where.item": 1},
    ),
    "newest first, with flags": (
        '"Libellé";"Indice";"Codes"\n"idBank";"001759970";""\n'
        '"Dernière mise à jour";"15/01/2024 08:45";""\n"Période";"";""\n'
        + down(lambda d, v: f'"{d:%Y-%m}";"{v}";"{"AP"[d.year // 2021]}"', MONTHS[::-1]),
        {},
    ),
    "labels and flags between tabs": (
        "freq,unit,geo\\TIME_PERIOD\t2018-12 \t"
        + across(lambda d, v: f"{d:%Y-%m} ", "\t")
        + "M,I15,SK\t: \t"
        + across(lambda d, v: f"{v} {'ep' * (d.month == 3)}", "\t")
        + "M,I15,AT\t: c\t"
        + across(lambda d, v: "7 ", "\t"),
        {"where": {"geo": "SK"}},
    ),
    "two spellings of the period": (
        "DATE,TIME PERIOD,HICP\n" + down(lambda d, v: f"{d:%Y-%m}-28,{d:%Y%b},{v}"),
        {},
    ),
    "kanji": (
        (JAPANESE + down(lambda d, v: f"{d.year}年{d.month}月,{v},***")).encode("cp932"),
        {"encoding": "cp932"},
    ),
    "time codes": (JAPANESE + down(lambda d, v: f"{d:%Y00%m%m},{v},7"), {"column": "All items"}),
    "day first, with a mark for missing": (
        "Banco\n\nTítulo,INPC\nPeriodicidad,Mensual\nFecha,SP1\n01/12/2018,N/E\n"
        + down(lambda d, v: f"{d:%d/%m/%Y},{v}"),
        {},
    ),
    "decimal months in a workbook": (
        workbook(
            {
                "D": [
                    ["Date", "P"],
                    *([float(f"{m.year}.{m.month:02}"), v] for m, v in VALUES.items()),
                ]
            }
        ),
        {},
    ),
    "provisional": (PLAIN.replace("2021-03,126.25", "2021-03 (p),126.25*"), {}),
    "one decimal comma": (PLAIN.replace("110.25", '" 110,25 "'), {}),
    "zeros for missing": (PLAIN.replace("cpi\n", "Index\n2018-11,0\n2018-12,0.0\n"), {}),
    "-999 for missing": (PLAIN.replace("cpi\n", "cpi\n2018-12,-999\n"), {}),
    "a column of flags after each month": (
        "TIME," + across(lambda d, v: f"{d:%Y-%m},") + "SK," + across(lambda d, v: f"{v},e"),
        {},
    ),
    "the name in each heading": (
        "group;"
        + across(lambda d, v: f"CPI (2015=100) {d:%YM%m}", ";")
        + "All;"
        + across(lambda d, v: comma(v), ";"),
        {},
    ),
    "year, month and day": ("year,month,day,x\n" + down(lambda d, v: f"{d:%Y,%m},1,{v}"), {}),
    "stray cells": (PLAIN.replace("110.25", "110.25,,see note,12") + "\n\n,3060\n", {}),
    "UTF-16": (PLAIN.encode("utf-16"), {"encoding": "utf-16"}),
    "zip": (zipped({"notes.csv": "a,b\nc,d\n", "values.csv": PLAIN}), {}),
    "gzip": (gzip.compress(PLAIN.encode()), {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_series(layout):
    content, settings = LAYOUTS[layout]
    published = read(content, **settings)
    assert published.values.to_dict() == VALUES
    assert published.editions is None


@pytest.mark.parametrize(
    "names",
    [
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "Ene Feb Mar Abr May Jun Jul Ago Sep Oct Nov Dic",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "jan fev março abr maio jun jul ago set out nov dez",
        "jan feb mrt apr mei jun jul aug sep okt nov dec",
        "1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月",
    ],
)
def test_months_in_other_languages(names):
    names = names.split()
    assert read(grid(names, ";")).values.to_dict() == VALUES
    spelled = down(lambda d, v: f"{d.year} {names[d.month - 1]};{v}")
    assert read("x;y\n" + spelled).values.to_dict() == VALUES


@pytest.mark.parametrize(
    "spell",
    [
        lambda q: f"{q.year}-T{q.quarter}",
        lambda q: f"{q.quarter}. Quartal {q.year}",
        lambda q: f"{q.year}:{q.quarter}",
        lambda q: f"{q.start_time:%Y-%m-%d}",
        lambda q: f"{q.end_time:%b-%Y}",
        lambda q: f"{q.start_time:%b}-{q.end_time:%b %Y}",
        lambda q: f"令和{q.year - 2018}年{q.start_time.month}-{q.end_time.month}月期",
        lambda q: f"{q.year},{q.quarter}",
    ],
)
def test_quarters(spell):
    quarters = {q: float(at) for at, q in enumerate(pd.period_range("2019Q1", "2021Q3", freq="Q"))}
    rows = "".join(f"{spell(q)},{value}\n" for q, value in quarters.items())
    header = "year,quarter,x\n" if rows.count(",") > len(quarters) else "date,x\n"
    assert read(header + rows).values.to_dict() == quarters


def test_longer_periods_are_reported_and_can_be_chosen():
    content = LAYOUTS["stacked"][0]
    assert "The values for quarters (2); periods=quarters reads those." in read(content).skipped
    assert read(content, periods="years").values.to_dict() == {
        pd.Period("2019", "Y"): 101,
        pd.Period("2020", "Y"): 103,
    }
    with pytest.raises(InputError, match="for months, not for years"):
        read(PLAIN, periods="years")


def test_the_label_has_the_series_own_words_and_not_its_neighbours():
    title = "Not seasonally adjusted\nIndex and percent changes\n"
    assert (
        read(title + LONG, column="index").label == "OBS_VALUE; RUR; index; Not seasonally adjusted"
    )


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (LONG, {}, "where.UNIT=index; where.UNIT=percent"),
        (LAYOUTS["months across"][0], {}, "column=Total 2; column=Food"),
        (LONG, {"where": {"UNITS": "index"}}, "Did you mean 'UNIT'"),
        (LONG, {"where": {"UNIT": "level"}}, "Known: index, percent"),
        (LAYOUTS["kanji"][0], {}, "set `encoding`"),
        (PLAIN.encode("utf-16"), {}, "set `encoding`"),
        (PLAIN.replace("110.25", "110 k"), {}, "row 12: '110 k' under 'cpi' is not a number"),
        (PLAIN.replace("2019-01", "2019-01 tbc"), {}, "row 2: '2019-01 tbc' is not a date"),
        (PLAIN + "2020-01,5\n", {}, "row 29 repeats 2020-01"),
        (PLAIN + "2021-03-08,5\n", {}, "not monthly: it has both"),
        (PLAIN.replace("2020-04", "Aprl 2020"), {}, "row 17: 'Aprl 2020' is not a date"),
        (LAYOUTS["year beside January only"][0].replace("March", "Marhc"), {}, "'Marhc' is not"),
        (
            LAYOUTS["months across"][0].replace("May 2019", "Mya 2019"),
            {"column": "total"},
            "column 6: 'Mya 2019'",
        ),
        ("d,x\n2021 Jan,1\nDec,2\nNov,3\nOct,4\n", {}, "row 4 needs its year"),
        ("d,x\n2019-01,1\n2019-07,2\n2019-09,3\n2019-11,4\n", {}, "2 months apart"),
        (workbook({n: [["d", n], [202101, 1], [202102, 2]] for n in "ab"}), {}, r"sheets \(a, b\)"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_doubtful_file_gets_the_cause(content, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **settings)


EDITIONS = {
    "by column": "DATE,P21M2,P21M4\n2020:12,1,1\n2021:01,2,2.5\n2021:02,#N/A,3\n",
    "by quarter and column": "DATE,P21Q1,P21M4\n2020:12,1,1\n2021:01,2,2.5\n2021:02,#N/A,3\n",
    "by day": "date\tP_20210210\tP_20210225\tP_20210410\n"
    "2020-12-01\t9\t1\t1\n2021-01-01\t9\t2\t2.5\n"
    "2021-02-01\t\t.\t3\n",
    "headed by dates": ",2021-02-10,2021-04-10\n2020-12,1,1\n2021-01,2,2.5\n2021-02,,3\n",
    "by row": "vintage,2020-12,2021-01,2021-02\n2021-02,1,2,\n2021-04,1,2.5,3\n",
    "long": "edition,period,value\n202102,2020-12,1\n202102,2021-01,2\n202104,2020-12,1\n"
    "202104,2021-01,2.5\n202104,2021-02,3\n",
    "validity": "date,P,realtime_start,realtime_end\n2020-12-01,1,2021-02-10,9999-12-31\n"
    "2021-01-01,2,2021-02-10,2021-04-09\n2021-01-01,2.5,2021-04-10,9999-12-31\n"
    "2021-02-01,3,2021-04-10,\n",
}


@pytest.mark.parametrize("layout", EDITIONS)
def test_a_vintage_sees_the_newest_edition_before_it(layout):
    published = read(EDITIONS[layout])
    assert list(map(str, published.editions.columns)) == ["2021-02", "2021-04"]
    assert published.as_of("2021-03").tolist() == [1, 2]
    assert published.as_of("2021-04").tolist() == published.values.tolist() == [1, 2.5, 3]
    with pytest.raises(InputError, match=r"first edition .* is of 2021-02"):
        published.as_of("2021-01")


def test_a_quarter_sees_its_middle_month_only_where_editions_are_dated_for_the_spf():
    assert read(EDITIONS["by column"]).as_of("2021Q1").tolist() == [1, 2]
    with pytest.raises(InputError, match="too late for vintage 2021Q1"):
        read(EDITIONS["by day"]).as_of("2021Q1")


def test_a_value_that_an_edition_drops_is_not_carried_into_it():
    assert read(EDITIONS["by column"].replace("12,1,1", "12,1,")).values.tolist() == [2.5, 3]
    withdrawn = EDITIONS["validity"].replace("10,9999-12-31", "10,2021-04-09", 1)
    assert read(withdrawn).values.tolist() == [2.5, 3]
    assert read(withdrawn).as_of("2021-03").tolist() == [1, 2]


def test_no_edition_holds_a_period_after_it():
    published = read(EDITIONS["by column"] + "2021:03,8,4\n")
    assert published.as_of("2021-02").tolist() == [1, 2]
    assert "projection" in published.skipped[0]


def test_one_edition_is_revised_data():
    named = read(EDITIONS["by column"], column="P21M2")
    assert (named.editions, named.values.tolist()) == (None, [1, 2])
    downloaded = "realtime_start,date,value\n" + down(lambda d, v: f"2026-02-26,{d:%Y-%m-%d},{v}")
    assert read(downloaded).editions is None


def test_a_panel_is_named_by_its_codes():
    rows = [
        f"{frequency},{place},{unit},"
        + across(lambda d, v, f=frequency: str(v) if f == "M:Monthly" else "").strip()
        + (",\n" if frequency == "M:Monthly" else ",5\n")
        for place in ("AA:Aland", "BB:Bland")
        for unit in ("628:Index", "771:Changes")
        for frequency in ("A:Annual", "M:Monthly")
    ]
    header = "Frequency,Area,Unit," + across(lambda d, v: f"{d:%Y-%m}").strip() + ",2019\n"
    panel = read_panel((header + "".join(rows)).encode(), "file")
    assert panel.to_dict() == {"AA": VALUES, "BB": VALUES}
    assert "628:Index" in panel.attrs["labels"]["BB"]
    assert list(read_panel(LONG.encode(), "file")) == ["index", "percent"]


TEXTS = [text for text, _ in LAYOUTS.values() if isinstance(text, str)] + list(EDITIONS.values())


@given(
    st.sampled_from(TEXTS),
    st.lists(st.tuples(st.integers(0, 150), st.text(',;"\n\t .-0:Q(é', max_size=3)), max_size=4),
)
def test_damage_gives_a_series_or_a_message_never_a_traceback(text, edits):
    for at, insert in edits:
        text = text[:at] + insert + text[at + 1 :]
    with suppress(InputError):
        assert read(text).values.index.is_monotonic_increasing


def test_the_real_panels(shared_data):
    bank, bis = (
        read_panel((shared_data / "international" / name).read_bytes(), name)
        for name in ("worldbank_hcpi_m.csv", "WS_LONG_CPI_csv_col.csv")
    )
    assert (bank.shape[1], bis.shape[1]) == (186, 60)
    assert bank.loc["2010-07", "ARG"] == 119.2
    assert not (bank.drop(columns="VGB") == 0).any(axis=None)
    assert bis.loc["2022-03", "US"] == 131.849002
