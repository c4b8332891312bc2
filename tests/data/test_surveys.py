import numpy as np
import pandas as pd
import pytest

from analysis import surveys as measures
from harness import wordlists
from harness._util.errors import InputError
from harness.data import DataFolder, Target, spf, spf_files, surveys
from tests.data import samples


@pytest.fixture(scope="module")
def published(shared_data):
    return DataFolder(shared_data)


@pytest.mark.parametrize(
    ("read", "command"),
    [
        (surveys.sce, "fetch sce"),
        (surveys.spf, "fetch spf"),
        (surveys.gscpi, "fetch gscpi"),
        (surveys.cbo, "add FILE --as cbo --vintage 2021-02"),
        (surveys.fomc_statements, "add FILE --as fomc"),
        (surveys.attention, "add FILE --as attention"),
        (surveys.output_and_prices, "fetch fred-qd:2026-02"),
    ],
)
def test_a_missing_file_names_its_command(folder, read, command):
    with pytest.raises(surveys.MissingDataError, match=f"`harness data {command}`"):
        read(folder)


def test_simulated_files():
    assert measures.age_gap(surveys.parse_sce(samples.sce(), "f")).tolist() == [1, 2]
    forecasts = spf_files.individual_cpi(samples.spf(), "f")["CPI2"]
    assert measures.spf_by_quarter(forecasts).loc["2021Q1"].tolist() == [3, 2.5, 3, 4]
    assert np.isnan(measures.spf_year_mean(forecasts, 2021))
    prices = surveys.parse_cbo(samples.cbo(), "f")
    assert measures.fourth_quarter_inflation(prices, 2021) == pytest.approx(2)
    assert surveys.parse_attention(samples.TRENDS, "f")["inflation"].tolist() == [1.5, 30]
    assert surveys.parse_fomc(samples.FOMC, "f").iloc[-1] == "Prices rose;\n\njobs, too."


def test_fomc_wording_leaves_out_asset_prices_and_the_vote():
    text = (
        "Inflation and energy prices rose, as did stock prices and jobs. Voting for the inflation"
    )
    matcher = wordlists.load(names=measures.FOMC_LISTS.values()).matcher
    wording = measures.fomc_wording(pd.Series([text]), matcher).iloc[0]
    assert wording.tolist() == pytest.approx([11, 2000 / 11, 1000 / 11, 2 / 3])


def test_spf(published):
    forecasts = surveys.spf(published)["CPI2"]
    assert round(measures.spf_year_mean(forecasts, 2021), 3) == 3.893
    spread = measures.spf_by_quarter(forecasts)["iqr"].round(2)
    assert [spread[q] for q in ("2021Q1", "2021Q3", "2021Q4")] == [1.39, 2.27, 1.25]


def test_sce(published):
    expected = surveys.sce(published)
    assert expected.loc["2021-02", ["over_60", "under_40"]].round(2).tolist() == [4.00, 2.96]
    gap = measures.age_gap(expected)["2021"]
    assert (round(gap.max(), 2), str(gap.idxmax())) == (1.96, "2021-09")
    assert measures.age_gap(surveys.sce(published, "uncertainty"))["2021"].mean() < 0


def test_gscpi_cbo_and_statements(published):
    pressure = surveys.gscpi(published)
    assert round(pressure["2020-12"], 2) == 1.67
    assert str(pressure[pressure > 4].index[0]) == "2021-11"
    assert round(measures.fourth_quarter_inflation(surveys.cbo(published), 2021), 1) == 1.9
    assert len(surveys.fomc_statements(published)["2021"]) == 8


@pytest.mark.parametrize("when", [[2021, None], [2021, 5], [None, 1]])
def test_an_spf_forecast_without_its_survey_is_not_dropped_or_misplaced(when):
    rows = [["YEAR", "QUARTER", "ID", "CPI2"], [2021, 1, 1, 2.0], [*when, 2, 9.0]]
    with pytest.raises(InputError, match="row 3 has no year and quarter"):
        spf_files.individual_cpi(samples.workbook({"CPI": rows}), "f")


def test_an_spf_row_with_neither_a_survey_nor_a_forecast_is_passed_over():
    rows = [["YEAR", "QUARTER", "ID", "CPI2"], [2021, None, 1, "#N/A"], [2021, 1, 2, 9.0]]
    assert spf_files.individual_cpi(samples.workbook({"CPI": rows}), "f")["CPI2"].tolist() == [9]


def test_the_spf_is_scored_from_a_file_with_a_title_and_never_without_one_of_its_rows(folder):
    target = Target(series="UNRATE", transform="level", frequency="quarter")
    header = ["year", "quarter", *(f"unemp{n}" for n in range(1, 7))]
    rows = [["Medians"], [], header, [2021, 1, 7, 6, 5, 4, 3, 2]]
    path = folder.file("spf").with_name("medianLevel.xlsx")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(samples.workbook({"UNEMP": rows}))
    found = spf.forecasts(folder, target).set_index("period")["value"]
    assert (found["2021Q1"], found["2022Q1"]) == (6, 2)
    path = path.with_name("Median_UNEMP_Level.xlsx")
    path.write_bytes(samples.workbook({"UNEMP": [*rows, [2021, 5, 1, 1, 1, 1, 1, 1]]}))
    with pytest.raises(InputError, match="row 5 has no year and quarter"):
        spf.forecasts(folder, target)


def test_the_cbo_workbook_is_read_in_any_letter_case():
    rows = [["", "units", "2020q4", "2021q4"], ["ALL URBAN CONSUMERS (CPI-U)", "", 200, 204]]
    prices = surveys.parse_cbo(samples.workbook({"Quarterly": rows}), "f")
    assert measures.fourth_quarter_inflation(prices, 2021) == pytest.approx(2)
