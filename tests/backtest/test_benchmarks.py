"""A run's benchmarks come from the same driver as a backtest's fits."""

import numpy as np
import pandas as pd
import pytest

from analysis.methods.base import History
from harness.fitting import schedule
from harness.parallel import workers
from harness.results.rivals import method_forecasts
from tests.backtest.simulated import VINTAGES, inflation, run


def places(vintages, horizons):
    rows = [("cpi", at, str(pd.Period(at) + ahead)) for at in vintages for ahead in horizons]
    return pd.DataFrame(rows, columns=["question", "vintage", "period"])


def history(question, vintage):
    return History(inflation(vintage).iloc[1:])  # A file of levels loses the first rate.


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_benchmark_is_the_backtests_forecast(data, monkeypatch, jobs):
    expected = run(data, "arma", horizon=3, jobs=1).forecasts
    monkeypatch.setattr(schedule, "WORTH_WORKERS_SECONDS", 0)
    with workers(None, jobs):
        table, problems = method_forecasts("arma", places(VINTAGES[:7], [0, 1, 2]), history)
    assert table["period"].tolist() == expected["month"].tolist()
    assert table["value"].tolist() == pytest.approx(expected["forecast"].tolist())
    assert table["se"].tolist() == pytest.approx(expected["se"].tolist())
    assert problems == []


def test_a_published_period_takes_its_value_and_one_before_the_data_has_none():
    known = history("cpi", "2000-01").inflation
    asked = places(["2000-01"], [-len(known) - 1, -len(known), -1])
    table, _ = method_forecasts("arma", asked, history)
    np.testing.assert_array_equal(table["value"], [np.nan, known.iloc[0], known.iloc[-1]])
    assert table["se"].isna().all()


def test_a_vintage_where_the_method_failed_has_no_value_and_is_named():
    def short_at_first(question, vintage):
        return History(inflation(vintage)["1998-02":])

    table, problems = method_forecasts("arma", places(VINTAGES[:2], [-1, 0]), short_at_first)
    assert table["value"].notna().tolist() == [False, False, True, True]
    assert problems[0].startswith("arma could not forecast cpi at 1 of 2 vintages. In 2000-01:")
