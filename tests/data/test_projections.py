"""Projections, and periods that have not ended, are neither outcomes nor data."""

from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from harness._util.errors import InputError
from harness.data import OwnSeries, Target
from harness.data.reader import read_panel, read_series
from harness.data.settings import TableSettings

YEARLY = Target(series="x", transform="level", frequency="year")
ACROSS = "name,2019,2020,2021,2022,2023"
VALUES = "x,1.5,2.5,3.5,4.5,5.5"


def down(heading, actual, projected):
    marks = [actual] * 3 + [projected] * 2
    return heading + "".join(f"\n{2019 + n},{n + 1.5}{mark}" for n, mark in enumerate(marks))


MARKED = {
    "the IMF's column": f"{ACROSS},Estimates Start After\n{VALUES},2021",
    "its year as an amount": f'{ACROSS},Estimates Start After\n{VALUES},"2,021.00"',
    "its fiscal year": f"LATEST_ACTUAL_ANNUAL_DATA,{ACROSS}\nFY2021/22,{VALUES}",
    "its column in a long file": down("year,x,Estimates Start After", ",2021", ",2021"),
    "a status": down("year,x,OBS_STATUS", ",A", ",F"),
    "a label": down("year,x,type", ",Actual", ",Forecast"),
    "a flag": down("year,x", "", " f"),
    "a note on the year": "year,x\n2019,1.5\n2020,2.5\n2021,3.5\n2022 (proj.),4.5\n2023 (f),5.5",
    "a spanning heading": f",Actual,,,Projections,\n{ACROSS}\n{VALUES}",
}


def own(tmp_path, text, **settings):
    (path := tmp_path / "x.csv").write_text(text)
    return {"x": OwnSeries(path=path, kind="rate", **settings)}


def by_name(values):
    return {str(period): value for period, value in values.items()}


@pytest.mark.parametrize("mark", MARKED)
def test_what_a_file_marks_is_no_outcome_and_is_not_shown(folder, tmp_path, mark):
    series, actual = own(tmp_path, MARKED[mark]), {"2019": 1.5, "2020": 2.5, "2021": 3.5}
    assert by_name(folder.outcomes(YEARLY, "latest", "own", series).values) == actual
    assert by_name(folder.vintage("2023-06", "own", series).shown("x", growth=False)) == actual
    with pytest.raises(InputError, match=r"ends in 2021.*from 2022 on are projections"):
        folder.vintage("2025-06", "own", series).shown("x", growth=False)


@pytest.mark.parametrize(
    "text",
    [
        down("year,x,sex", ",M", ",F"),
        down("year,x,status", ",R", ",F"),
        down("year,x,OBS_STATUS", ",A", ",P"),
        down("year,x", "", " p"),
        down("year,x,type", ",Forecast", ",Forecast"),
        down("year,x", " (f)", ""),
        f"{ACROSS},Estimates Start After\n{VALUES},n/a",
    ],
)
def test_other_marks_leave_the_values(text):
    assert read_series(text.encode(), "x.csv").values.tolist() == [1.5, 2.5, 3.5, 4.5, 5.5]


def test_each_series_of_a_panel_has_its_own_last_actual():
    text = f"{ACROSS},Estimates Start After\n{VALUES},2021\ny,1.1,2.1,3.1,4.1,5.1,2022"
    assert read_panel(text.encode(), "x.csv").count().to_dict() == {"x": 3, "y": 4}


@pytest.mark.parametrize(("last", "count"), [(2020, 2), ("2022-06", 3), ("2022Q4", 4), (2023, 5)])
def test_the_setting_overrides_the_file(last, count):
    content = MARKED["the IMF's column"].encode()
    assert len(read_series(content, "x.csv", TableSettings(last_actual=last)).values) == count
    with pytest.raises(InputError, match="only projections"):
        read_series(content, "x.csv", TableSettings(last_actual=2000))


@pytest.mark.parametrize(("code", "frequency"), [("M", "month"), ("Q", "quarter"), ("Y", "year")])
def test_a_period_that_has_not_ended_is_left_out_with_a_doubt(
    folder, tmp_path, cli, capsys, code, frequency
):
    now = pd.Period(date.today(), code)
    values = pd.Series(2.5, pd.period_range(now - 5, now + 2), name="x").rename_axis("date")
    series, target = (
        own(tmp_path, values.to_csv()),
        YEARLY.model_copy(update={"frequency": frequency}),
    )
    for which in ("latest", f"{now.year + 5}-01"):
        assert folder.outcomes(target, which, "own", series).values.index[-1] == now - 1
    assert "Set last_actual" in capsys.readouterr().err
    assert folder.vintage(f"{now.year + 5}-01", "own", series).series("x").index[-1] == now - 1
    show = "data show x.csv --set kind=rate"
    assert f"Doubt: the series has values up to {now + 2}, which has not ended" in cli(show).out
    assert "Doubt" not in cli(f"{show} --set last_actual={now - 2}").out


def test_a_december_outlook_is_not_its_years_first_release(folder, tmp_path):
    text = "date,x_20201201,x_20210301\n2018,1.5,1.5\n2019,2.5,2.5\n2020,9.5,3.5\n2021,9.5,9.5"
    series = own(tmp_path, text)
    assert by_name(folder.outcomes(YEARLY, "first-release", "own", series).values) == {"2020": 3.5}
    assert str(folder.vintage("2020-12", "own", series).series("x").index[-1]) == "2019"


def test_a_month_is_no_outcome_in_its_own_edition(folder, tmp_path):
    text = "date,x_20210215,x_20210315\n2020-12,1.5,1.5\n2021-01,2.5,2.5\n"
    text += "2021-02,9.5,3.5\n2021-03,,9.5"
    series, target = own(tmp_path, text), Target(series="x", transform="level")
    for which in ("first-release", "latest"):
        values = folder.outcomes(target, which, "own", series).values
        assert by_name(values["2021":]) == {"2021-01": 2.5, "2021-02": 3.5}


def test_a_run_is_scored_on_actual_years_only(cli, server):
    years, rates = range(2010, 2027), [3.0, 4.0, 5.0, 3.5] * 3 + [4.5] + [2.0] * 4
    Path("outlook.csv").write_text(
        f"ISO,{','.join(map(str, years))},Estimates Start After\n"
        f"AAA,{','.join(map(str, rates))},2022\n",
        encoding="utf-8",
    )
    Path("study.toml").write_text(
        """
        vintages = ["2022-06", "2024-06"]
        models = ["openai:gpt-6.2-sol"]
        personas = []
        reps = 1
        data = { source = "own", own.x = { path = "outlook.csv", kind = "rate" } }
        question.x = { series = "x", transform = "level", frequency = "year", horizons = [0, 1] }
    """,
        encoding="utf-8",
    )
    assert "2022,4.50\n2023,\n" in cli("prompt --study study.toml --vintage 2024-06").out
    assert cli("run --study study.toml --out out --no-report").status == 0
    assert cli("score out --against last-year").status == 0
    scores = pd.read_csv("out/results/scores.csv").query("forecaster == 'last-year'")
    assert scores["n"].tolist() == [1, 0]
    assert scores["rmse"].iloc[0] == pytest.approx(4.5 - 3.5)
    assert "projection from 2023 on" in cli("data show outlook.csv --set kind=rate").out
