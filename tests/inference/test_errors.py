import pandas as pd
import pytest

from analysis.inference.gap import monthly_paths
from analysis.scoring.errors import outcome_errors


def test_errors_need_every_outcome():
    rows = [
        ("a", "e", "2021-11", "base", rep, month, value + (rep if month > "2021-10" else 0))
        for rep in (-1, 1)
        for month, value in {"2021-10": 5.0, "2021-11": 3.0, "2021-12": 2.0}.items()
    ]
    columns = ["model", "persona", "vintage", "variant", "rep", "month", "value"]
    given = pd.DataFrame(rows, columns=columns).assign(observed=lambda t: t["month"] == "2021-10")
    outcomes = pd.Series([4.0, 6.0, 6.0], pd.period_range("2021-10", periods=3, freq="M"))
    paths = monthly_paths(given)
    row = outcome_errors(paths, outcomes).iloc[0]
    assert [row.error, row.error_ahead, row.rmse] == pytest.approx([-2, -3.5, 12.5**0.5])
    assert outcome_errors(paths, outcomes[:2])[["error", "rmse"]].isna().all(axis=None)


def test_last_december_counts_only_in_a_fixed_horizon():
    paths = pd.DataFrame({"month": ["2020-12", "2021-01"], "value": [9.0, 1.0], "observed": False})
    paths = paths.assign(model="a", persona="e", vintage="2021-01", variant="base")
    outcomes = pd.Series(0.0, pd.period_range("2020-12", periods=2, freq="M"))
    assert [outcome_errors(paths, outcomes, h)["error"].item() for h in (None, 2)] == [1, 5]
