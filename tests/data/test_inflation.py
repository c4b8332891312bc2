import numpy as np
import pandas as pd
import pytest

from analysis import inflation
from analysis.transforms import filled, transformed


def monthly(start, values):
    return pd.Series(values, pd.period_range(start, periods=len(values), freq="M"), dtype=float)


def test_an_inner_gap_is_spread_and_the_ends_are_dropped():
    levels = monthly("2025-07", np.exp([np.nan, 0, 0.01, np.nan, 0.05, np.nan]))
    expected = monthly("2025-09", [12, 24, 24])
    spread = transformed(filled(levels, logs=True), "log-growth").dropna()
    pd.testing.assert_series_equal(spread, expected)


@pytest.mark.parametrize(
    ("origin", "vintage", "horizon", "first", "ahead", "published"),
    [
        ("2020-12", "2021-01", None, "2021-01", 12, 0),
        ("2021-03", "2021-04", None, "2021-04", 9, 3),
        ("2020-11", "2021-01", None, "2020-12", 13, 0),
        ("2021-03", "2021-04", 18, "2021-04", 18, 0),
    ],
)
def test_months(origin, vintage, horizon, first, ahead, published):
    months = inflation.forecast_months(origin, vintage, horizon)
    assert (str(months[0]), len(months)) == (first, ahead)
    assert len(inflation.published_months(origin, vintage, horizon)) == published


def test_headline_fills_in_published_months_only_for_the_calendar_year():
    history, path = monthly("2020-12", [99, 6, 6, 6]), monthly("2021-04", [2] * 9)
    assert inflation.headline(history, path, "2021-04", None) == 3
    assert inflation.headline(history, path, "2021-04", 9) == 2
    assert np.isnan(inflation.headline(history, path.iloc[:-1], "2021-04", None))
