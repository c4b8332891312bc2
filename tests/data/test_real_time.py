"""Editions, quarters as vintages and as data, and first releases."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from harness._util.errors import InputError
from harness._util.files import write_atomically
from harness.data import DataFolder, OwnSeries, Target
from tests.data.samples import fred_md, workbook

GDP = Target(series="ROUTPUT", transform="growth", frequency="quarter")
MATRIX = [
    ["DATE", "ROUTPUT08Q4", "ROUTPUT09Q1", "ROUTPUT09Q2"],
    ["2008:Q1", 100, 100, 200],
    ["2008:Q2", 101, 101, 202],
    ["2008:Q3", 102, 103, 206],
    ["2008:Q4", "#N/A", 102, 200],
    ["2009:Q1", "#N/A", "#N/A", 198],
]


def compounded(new, old):
    return pytest.approx(100 * ((new / old) ** 4 - 1))


def by_name(values):
    return {str(period): value for period, value in values.items()}


@pytest.fixture
def matrix(folder):
    write_atomically(folder.file("real-time", "routputqvqd"), workbook({"routput": MATRIX}))
    return folder


def put(folder, month, **options):
    write_atomically(folder.file("fred-md", month), fred_md(month, **options))


@pytest.mark.parametrize(
    ("name", "month", "last"),
    [
        ("2009-01", "2009-01", "2008Q3"),
        ("2009-02", "2009-02", "2008Q4"),
        ("2009q1", "2009-01", "2008Q4"),
    ],
)
def test_a_vintage_sees_the_edition_of_its_time_without_fred_md(matrix, name, month, last):
    for series in ("ROUTPUT", "GDPC1"):
        vintage = matrix.vintage(name, series=[series])
        assert (vintage.name, vintage.month, vintage.real_time) == (name.upper(), month, True)
        assert str(vintage.series(series).index[-1]) == last
        assert vintage.provenance.startswith(f"Real-time data: {series} from the Philadelphia Fed")


def test_a_quarter_takes_fred_md_of_its_first_month(matrix):
    put(matrix, "2009-01")
    vintage = matrix.vintage("2009Q1", series=["ROUTPUT", "CPIAUCSL", "OILPRICEx"])
    assert str(vintage.history("CPIAUCSL").origin) == "2008-12"
    assert list(vintage.history("CPIAUCSL").panel) == ["CPIAUCSL", "OILPRICEx"]
    history = GDP.history(vintage)
    assert str(history.origin) == str(history.state.index[-1]) == "2008Q4"
    assert history.panel.iloc[-1].to_dict() == {"CPIAUCSL": 122, "OILPRICEx": 144, "ROUTPUT": 102}
    assert (history.transform, history.price_index) == ("growth", False)
    assert vintage.history("CPIAUCSL").price_index


def test_what_a_matrix_cannot_give_is_refused(matrix, tmp_path):
    with pytest.raises(InputError, match='frequency = "quarter"'):
        matrix.vintage("2009Q1", series=["ROUTPUT"]).history("ROUTPUT")
    with pytest.raises(InputError, match="first edition"):
        matrix.vintage("2008Q3", series=["ROUTPUT"])
    with pytest.raises(InputError, match="ends in 2009Q1"):
        GDP.history(matrix.vintage("2011Q1", series=["ROUTPUT"]))
    with pytest.raises(InputError, match="data fetch spf"):
        DataFolder(tmp_path / "empty").vintage("2009Q1", series=["ROUTPUT"])
    with pytest.raises(InputError, match="or a quarter"):
        matrix.vintage("2009Q5")


def test_a_first_release_takes_both_levels_from_one_edition(matrix):
    first = matrix.outcomes(GDP, "first-release")
    assert by_name(first.values) == {"2008Q4": compounded(102, 103), "2009Q1": compounded(198, 200)}
    assert (first.vintage, first.real_time) == ("first-release", True)
    later = matrix.outcomes(GDP, "2012-01")
    assert (later.vintage, later.values["2008Q4"]) == ("2009-05", compounded(200, 206))
    assert len(matrix.outcomes(GDP, "first-release", periods=["2009Q1", "2009Q2"]).values) == 1


def test_dated_outcomes_of_gdp_come_from_fred_qd_where_it_has_that_edition(matrix):
    rows = b"sasdate,GDPC1\nfactors,0\ntransform,5\n6/1/2008,9\n9/1/2008,10\n12/1/2008,11\n"
    write_atomically(matrix.file("fred-qd", "2009-03"), rows)
    dated = matrix.outcomes(GDP, "2009-03")
    assert dated.values["2008Q4"] == compounded(11, 10)
    assert dated.provenance == "Real-time data: GDPC1 from FRED-QD vintage 2009-03."
    assert matrix.outcomes(GDP, "latest").vintage == "2009-05"


def test_first_releases_of_fred_md_are_never_taken_from_a_later_vintage(folder):
    for month, start in (("2021-03", 100), ("2021-04", 200), ("2021-07", 300)):
        put(folder, month, start=start)
    level = Target(series="CPIAUCSL", transform="level")
    first = folder.outcomes(level, "first-release")
    assert by_name(first.values) == {"2021-02": 123, "2021-03": 223, "2021-06": 323}
    assert set(first.hashes) == {"2021-03.csv", "2021-04.csv", "2021-07.csv"}
    quarters = folder.outcomes(GDP.model_copy(update={"series": "CPIAUCSL"}), "first-release")
    assert quarters.values["2021Q1"] == compounded(222, 219)


def test_the_vintages_of_first_releases_are_downloaded(folder, publisher, capsys):
    put(folder, "2026-06")
    publisher.files["2026-02-md.csv"] = fred_md("2026-02", start=500)
    level = Target(series="CPIAUCSL", transform="level")
    first = folder.outcomes(level, "first-release", periods=["2026-01", "2026-03", "2026-05"])
    assert by_name(first.values) == {"2026-01": 523, "2026-05": 123}
    assert "only from the vintages on disk" in capsys.readouterr().err


def test_vintages_from_alfred_are_found_by_name_and_never_replace_fred_mds(folder):
    months = pd.period_range("2020-10", "2021-12", freq="M").to_timestamp()
    ends = {"20210215": 4, "20210315": 5, "20210415": 6, "20220115": 15}
    for name in ("PPIFIS", "CPIAUCSL"):
        columns = {f"{name}_{day}": pd.Series(500.0 + n, months[:n]) for day, n in ends.items()}
        table = pd.DataFrame(columns).rename_axis("observation_date")
        write_atomically(folder.file("alfred", name), table.to_csv().encode())
    put(folder, "2021-03")
    vintage = folder.vintage("2021-03", series=["CPIAUCSL", "ppifis"])
    assert (vintage.levels.iloc[-1].tolist(), vintage.real_time) == ([123, 505], True)
    first = folder.outcomes(Target(series="PPIFIS", transform="level"), "first-release")
    assert by_name(first.values) == {"2021-01": 504, "2021-02": 505, "2021-03": 506, "2021-12": 515}


def test_one_vintage_from_alfred_is_an_edition_too(folder):
    rows = b"observation_date,GDPC1_20090130\n2008-04-01,100\n2008-07-01,101\n2008-10-01,99\n"
    write_atomically(folder.file("alfred", "GDPC1"), rows)
    assert folder.vintage("2009Q1", series=["GDPC1"]).real_time
    with pytest.raises(InputError, match="first edition"):
        folder.vintage("2008Q4", series=["GDPC1"])


def test_revised_data_have_no_first_release(folder):
    with pytest.raises(InputError, match="no first releases"):
        folder.outcomes(Target(series="CPIAUCSL"), "first-release", "bls")


@pytest.fixture
def editions(tmp_path):
    months = pd.period_range("2019-01", "2021-03", freq="M")
    levels = pd.Series(100 * np.exp(0.002 * np.arange(27)), months.strftime("%Y:%m"))
    table = pd.DataFrame({"P20M4": levels[:15], "P21M4": levels}).rename_axis("DATE")
    table.to_csv(path := tmp_path / "prices.csv", na_rep="#N/A")
    return path


def test_a_users_file_with_editions_is_real_time(folder, editions):
    own = {"x": OwnSeries(path=editions)}
    vintage = folder.vintage("2021-04", own=own, series=["x"])
    np.testing.assert_allclose(vintage.history("x").inflation, [2.4] * 26)
    assert vintage.real_time
    assert vintage.provenance == "Real-time data: x from prices.csv, edition of 2021-04."
    assert str(folder.vintage("2020-05", "own", own).history("x").origin) == "2020-03"
    assert folder.newest("own", own) == "2021-04"
    first = folder.outcomes(Target(series="x"), "first-release", "own", own)
    assert first.values["2021-03"] == pytest.approx(2.4)


def test_a_year_old_edition_is_refused(folder, editions):
    for month, settings in (("2021-04", {"column": "P20M4"}), ("2021-03", {})):
        own = {"x": OwnSeries(path=editions, **settings)}
        with pytest.raises(InputError, match="ends in 2020-03"):
            folder.vintage(month, "own", own).shown("x", growth=True)


@pytest.mark.parametrize("repeated", [False, True])
def test_a_quarter_is_out_a_lag_after_its_last_month(folder, tmp_path, repeated):
    quarters = pd.period_range("2015Q1", "2021Q4", freq="Q")
    levels = pd.Series(110 * np.exp(0.006 * np.arange(28)), quarters, name="x")
    if repeated:
        levels = levels.repeat(3).set_axis(pd.period_range("2015-01", "2021-12", freq="M"))
    levels.rename_axis("date").to_csv(path := tmp_path / "x.csv")
    own = {"x": OwnSeries(path=path, lag=2, frequency="quarter" if repeated else None)}
    target = Target(series="x", frequency="quarter")
    for month, last in (("2021-04", "2020Q4"), ("2021-05", "2021Q1")):
        history = target.history(folder.vintage(month, "own", own))
        assert (str(history.origin), history.inflation.iloc[-1]) == (last, pytest.approx(2.4))
    assert folder.newest("own", own) == "2022-02"


def test_the_newest_vintage_is_downloaded_or_else_its_age_is_told(folder, publisher, capsys):
    with pytest.raises(InputError, match="could not be downloaded"):
        folder.newest()
    put(folder, "2021-04")
    assert folder.newest() == "2021-04"
    said = " ".join(capsys.readouterr().err.split())
    assert "could not be downloaded" in said and "newest data at hand are of 2021-04" in said
    month = str(pd.Period(date.today(), "M") - 1)
    publisher.files[f"{month}-md.csv"] = fred_md(month)
    assert folder.newest() == month
    assert not capsys.readouterr().err.count("at hand")


def test_growth_in_2008q4_as_first_published_and_now(shared_data):
    folder = DataFolder(shared_data)
    found = [folder.outcomes(GDP, which).values["2008Q4"] for which in ("first-release", "2026-02")]
    assert found == pytest.approx([-3.80, -8.47], abs=0.005)


@pytest.mark.parametrize(
    ("which", "rmse"),
    [
        ("2026-02", [1.739, 2.157, 2.285, 2.385, 2.438]),
        ("first-release", [1.296, 1.722, 1.894, 2.031, 2.049]),
    ],
)
def test_outcomes_give_the_spfs_known_errors_for_gdp(shared_data, which, rmse):
    outcomes = DataFolder(shared_data).outcomes(GDP, which).values
    medians = pd.read_excel(shared_data / "surveys/medianLevel.xlsx", "RGDP", engine="calamine")
    medians = medians[medians["YEAR"].between(2000, 2018)]
    surveys = pd.period_range("2000Q1", "2018Q4", freq="Q")
    for horizon, expected in enumerate(rmse):
        ratio = medians[f"RGDP{horizon + 2}"] / medians[f"RGDP{horizon + 1}"]
        errors = 100 * (ratio.to_numpy() ** 4 - 1) - outcomes[surveys + horizon].to_numpy()
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(expected, abs=0.005)
