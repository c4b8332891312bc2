import pytest
from click.testing import CliRunner

from harness._util.errors import InputError
from harness.cli.data import data
from tests.data.test_reader import EDITIONS, LAYOUTS, LONG


def show(path, options=""):
    arguments = ["show", str(path), *(options.split("|") if options else [])]
    return CliRunner().invoke(data, arguments)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "prices.csv").write_text(text, encoding="utf-8")
        return path

    return save


def test_it_says_what_was_understood(saved):
    shown = show(saved(LAYOUTS["stacked"][0].replace("105.25", ".."))).stdout
    assert "26 monthly values, from 2019-01 to 2021-03. There is none for 2019-06." in shown
    assert "not real-time" in shown
    assert "2021-03 126.25" in shown
    assert "Skipped: The values for years (2)" in shown


def test_several_series_are_listed_with_the_setting_for_each(saved):
    result = show(saved(LONG))
    assert isinstance(result.exception, InputError)
    assert "--set where.UNIT=index" in result.stderr


def test_a_doubt_is_reported_and_changes_nothing(saved):
    result = show(saved(LONG), "--set|where.UNIT=percent|--format|csv")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[:2] == ["period,value", "2019-01,2"]
    assert "Doubt:" in result.stderr


def test_a_vintage_picks_an_edition_or_cuts_off(saved):
    shown = show(saved(EDITIONS["long"]), "--vintage|2021-03").stdout
    assert "Real-time data, with 2 editions from 2021-02 to 2021-04" in shown
    assert "This is the edition of 2021-02" in shown
    cut = show(saved(LONG), "--set|column=index|--set|lag=2|--vintage|2020Q1|--format|csv")
    assert cut.stdout.splitlines()[-1] == "2019-11,110.25"


@pytest.mark.parametrize(
    ("file", "options", "count", "last"),
    [
        ("agencies/bls_year_by_month.xlsx", "", 338, "2018-02,248.991"),
        ("agencies/ons_exchange_rate.csv", "", 344, "2025-08,1.345"),
        ("agencies/statcan_cpi.csv", "|--set|column=All-items", 47, "2025-11,165.4"),
        ("agencies/destatis_cpi.csv", "|--set|column=Consumer price index", 366, "2021-06,109.1"),
        ("agencies/oecd_china_cpi.csv", "|--set|where.UNIT_MEASURE=IX", 241, "2025-01,115.5617"),
        ("agencies/boc_cpi.csv", "|--set|column=V41690914", 373, "2026-01,166.2"),
        ("agencies/abs_cpi_quarterly.xlsx", "|--set|column=A2325846C", 299, "2023Q1,132.6"),
        ("real-time/pcpiMvMd.xlsx", "|--vintage|2021-04", 891, "2021-03,264.793"),
        ("real-time/ROUTPUTQvQd.xlsx", "|--vintage|2009-01", 247, "2008Q3,11720"),
        ("real-time/ROUTPUTQvQd.xlsx", "|--vintage|2009Q1", 248, "2008Q4,11599.4"),
        ("real-time/alfred_GDPC1_vintages.txt", "|--vintage|2009-01", 248, "2008Q4,11599.4"),
        (
            "real-time/oecd_slovak_production_editions.csv",
            "|--vintage|2009-01",
            239,
            "2008-11,152.3",
        ),
    ],
)
def test_the_publishers_own_files(shared_data, file, options, count, last):
    lines = show(shared_data / file, "--format|csv" + options).stdout.splitlines()
    assert (len(lines) - 1, lines[-1]) == (count, last)
