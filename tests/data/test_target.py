import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from harness._util.errors import InputError
from harness._util.files import write_atomically
from harness.data import DataFolder, OwnSeries, Target
from tests.data.samples import fred_md


@pytest.fixture
def vintage(folder):
    """CPIAUCSL is 100 in 2019-06 and rises by 1 a month, to 123 in 2021-05."""
    write_atomically(folder.file("fred-md", "2021-06"), fred_md("2021-06"))
    return folder.vintage("2021-06")


@pytest.mark.parametrize(
    ("transform", "frequency", "first", "last", "value"),
    [
        ("level", "month", "2019-06", "2021-05", 123),
        ("level", "quarter", "2019Q3", "2021Q1", 120),
        ("level", "year", "2020", "2020", 112.5),
        ("change", "quarter", "2019Q4", "2021Q1", 3),
        ("log-growth", "month", "2019-07", "2021-05", 1200 * np.log(123 / 122)),
        ("log-growth", "quarter", "2019Q4", "2021Q1", 400 * np.log(120 / 117)),
        ("growth", "quarter", "2019Q4", "2021Q1", 100 * ((120 / 117) ** 4 - 1)),
        ("yearly", "month", "2020-06", "2021-05", 100 * (123 / 111 - 1)),
        ("yearly", "quarter", "2020Q3", "2021Q1", 100 * (120 / 108 - 1)),
    ],
)
def test_months_are_averaged_then_transformed(vintage, transform, frequency, first, last, value):
    values = Target(series="cpiaucsl", transform=transform, frequency=frequency).values(vintage)
    assert [str(period) for period in values.index[[0, -1]]] == [first, last]
    assert values.iloc[-1] == pytest.approx(value)


def test_the_default_target_is_the_papers(vintage):
    ours, papers = Target(series="CPIAUCSL").history(vintage), vintage.history("CPIAUCSL")
    pd.testing.assert_series_equal(ours.state, papers.state)
    pd.testing.assert_series_equal(
        Target(series="CPIAUCSL").values(vintage), vintage.inflation("CPIAUCSL")
    )


def test_a_quarterly_history_has_a_quarterly_state_and_panel(vintage):
    history = Target(series="UNRATE", transform="level", frequency="quarter").history(vintage)
    assert str(history.origin) == str(history.panel.index[-1]) == "2021Q1"
    assert history.panel.iloc[-1].tolist() == [120, 140, 160]
    assert history.state.iloc[-1] == pytest.approx(400 * np.log(142 / 136))


def test_a_rate_has_no_growth_and_too_short_a_series_no_history(vintage):
    with pytest.raises(InputError, match=r'is a rate.*transform = "level"'):
        Target(series="UNRATE", transform="yearly").values(vintage)
    with pytest.raises(InputError, match="too few values"):
        Target(series="CPIAUCSL", frequency="year").history(vintage)


def own(tmp_path, values):
    months = pd.period_range(end="2021-03", periods=len(values), freq="M")
    pd.Series(values, months, name="x").to_csv(path := tmp_path / "x.csv")
    return {"x": OwnSeries(path=path)}


def test_a_users_rate_passes_as_a_level_but_not_as_a_growth_rate(folder, tmp_path):
    vintage = folder.vintage("2021-04", "own", own(tmp_path, [3.5, 4.4, 14.8, None, 11.0, -0.5]))
    target = Target(series="x", transform="level", frequency="quarter")
    assert target.values(vintage).tolist() == pytest.approx([22.7 / 3, (12.9 + 11 - 0.5) / 3])
    with pytest.raises(InputError, match="like a rate"):
        Target(series="x", transform="growth").values(vintage)


def test_a_change_on_the_year_before_is_left_as_published(folder, tmp_path):
    levels = 110 * np.exp(0.002 * np.arange(48)) * np.tile([0.99, 1, 1, 1, 1, 1], 8)
    yearly, series = Target(series="x", transform="yearly"), own(tmp_path, levels)
    outcomes = folder.outcomes(yearly, "latest", "own", series)
    np.testing.assert_allclose(outcomes.values, 100 * np.expm1(0.024))
    assert "STL" not in outcomes.provenance
    assert yearly.adjustment(folder.latest("own", series)) == "none"
    assert "STL" in folder.outcomes(Target(series="x"), "latest", "own", series).provenance


def test_outcomes_name_their_edition(shared_data):
    folder, cpi = DataFolder(shared_data), Target(series="CPIAUCSL")
    latest, dated = folder.outcomes(cpi), folder.outcomes(cpi, "2022-01")
    assert (latest.vintage, latest.interpolated) == ("2026-02", ["2025-10"])
    assert [round(one.values["2021"].mean(), 2) for one in (latest, dated)] == [6.93, 6.88]
    assert len(folder.outcomes(cpi, "2022-01", periods=["2021-12", "2022-01"]).values) == 1


def test_a_target_can_be_declared_without_pandas():
    code = "import sys, harness.data.target; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
