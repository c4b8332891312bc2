"""The SPF's files. The publisher's own are checked against an independent computation."""

import numpy as np
import pandas as pd
import pytest

from harness._util.errors import InputError
from harness.data import DataFolder, spf
from harness.data.target import Target


def quarterly(series, transform):
    return Target(series=series, transform=transform, frequency="quarter")


def write_survey(folder, variable, answer, surveys, name=None):
    """Three forecasters, one apart. `answer(survey, horizon)` is the middle one's."""
    rows = [
        [at.year, at.quarter, who, *(answer(at, ahead) + who - 2 for ahead in range(-1, 5))]
        for at in pd.PeriodIndex(surveys, freq="Q")
        for who in (1, 2, 3)
    ]
    columns = ["YEAR", "QUARTER", "ID", *(f"{variable}{n}" for n in range(1, 7))]
    (folder / "surveys").mkdir(parents=True, exist_ok=True)
    path = folder / "surveys" / (name or f"Individual_{variable}.xlsx")
    pd.DataFrame(rows, columns=columns).to_excel(path, sheet_name=variable, index=False)
    return DataFolder(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, surveys = tmp_path_factory.mktemp("spf"), pd.period_range("2018Q1", "2019Q2", freq="Q")
    write_survey(path, "RGDP", lambda _, ahead: 100 * 1.01**ahead, surveys, "individual_rgdp.xlsx")
    return write_survey(path, "CPI", lambda at, ahead: 10 * at.quarter + ahead, surveys)


@pytest.mark.parametrize(
    ("target", "period", "value"),
    [
        (quarterly("CPIAUCSL", "growth"), "2019Q1", 41),
        (quarterly("cusr0000sa0", "log-growth"), "2018Q4", 100 * np.log(1.40)),
        (
            quarterly("CPIAUCSL", "yearly"),
            "2018Q4",
            100 * ((1.19 * 1.29 * 1.39 * 1.40) ** 0.25 - 1),
        ),
        (quarterly("GDPC1", "growth"), "2018Q4", 100 * (1.01**4 - 1)),
        (quarterly("GDPC1", "yearly"), "2019Q3", 100 * (1.01**4 - 1)),
    ],
)
def test_a_median_takes_the_targets_form(folder, target, period, value):
    table = spf.forecasts(folder, target).set_index(["vintage", "period"])
    assert table.loc[("2018Q4", period), "value"] == pytest.approx(value)


@pytest.mark.parametrize(
    "target",
    [
        Target(series="CPIAUCSL"),
        quarterly("GDPC1", "level"),
        quarterly("UNRATE", "growth"),
        quarterly("M2SL", "growth"),
        Target(series="CPIAUCSL", transform="yearly", frequency="year"),
    ],
)
def test_a_quantity_that_the_survey_does_not_ask_is_refused(folder, target):
    with pytest.raises(InputError, match="does not forecast"):
        spf.forecasts(folder, target)


@pytest.mark.parametrize(
    ("vintage", "survey"),
    [
        ("2018Q3", "2018Q2"),
        ("2018-07", "2018Q2"),
        ("2018-08", "2018Q2"),
        ("2018-09", "2018Q3"),
        ("2019-03", "2018Q4"),  # A government shutdown delayed the first survey of 2019.
        ("2019Q2", "2019Q1"),
    ],
)
def test_a_vintage_sees_only_a_survey_that_was_out(folder, vintage, survey):
    medians = spf.previous_medians(folder, quarterly("CPIAUCSL", "growth"), vintage)
    first = pd.Period(survey)
    assert medians.name == survey
    assert medians.to_dict() == pytest.approx({first + n: 10 * first.quarter + n for n in range(5)})


def test_an_old_or_absent_file_names_the_command_that_gets_it(folder):
    with pytest.raises(InputError, match=r"from 2020Q4.*data fetch spf"):
        spf.previous_medians(folder, quarterly("CPIAUCSL", "growth"), "2021Q1")
    with pytest.raises(InputError, match=r"Individual_UNEMP.*data fetch spf"):
        spf.forecasts(folder, quarterly("UNRATE", "level"))


def test_the_published_dispersion_of_2021(shared_data):
    table = spf.forecasts(DataFolder(shared_data), quarterly("CPIAUCSL", "growth"))
    spread = table.query("horizon == 0").set_index("vintage")["iqr"]
    assert spread[["2021Q1", "2021Q3", "2021Q4"]].tolist() == pytest.approx(
        [1.39, 2.27, 1.25], abs=0.005
    )


def test_the_file_of_medians_stands_in_for_the_individual_ones(shared_data, tmp_path):
    (tmp_path / "surveys").mkdir()
    name = "surveys/medianLevel.xlsx"
    (tmp_path / name).write_bytes((shared_data / name).read_bytes())
    target = Target(series="UNRATE", transform="level", frequency="year")
    medians, individual = (
        spf.forecasts(DataFolder(path), target).query("'2000' < vintage < '2020'")
        for path in (tmp_path, shared_data)
    )
    assert medians["value"].tolist() == pytest.approx(individual["value"].tolist(), abs=0.001)
    assert medians["iqr"].isna().all()
    assert medians[["vintage", "period"]].iloc[1].tolist() == ["2000Q1", "2001"]


def test_bins_run_upwards_and_add_up_to_wider_ones(shared_data):
    target, folder = quarterly("CPILFESL", "yearly"), DataFolder(shared_data)
    ten, two = (
        spf.probabilities(folder, target, edges).query("vintage == '2024Q2' and period == '2024Q4'")
        for edges in (spf.CORE_EDGES, (3.0,))
    )
    assert ten.iloc[-1][["low", "value"]].tolist() == pytest.approx([4, 0.05558], abs=1e-5)
    assert two["value"].tolist() == pytest.approx([ten["value"][:7].sum(), ten["value"][7:].sum()])
