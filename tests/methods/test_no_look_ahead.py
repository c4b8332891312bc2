"""Whatever the files say about the months from a vintage on, its forecasts stay the same."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.methods import method_names
from analysis.methods.analogue_states import SERIES
from harness.compare import compare
from tests.methods.simulated import levels, write_vintage

LEVELS = levels(("CPIAUCSL", *SERIES), end="1992-12", start="1969-01")
QUICK = {
    "ml": {"folds": 2, "lags": 1, "components": 2},
    "lasso": {"penalties": 0.1},
    "elastic-net": {"penalties": 0.1, "l1_ratios": 0.5},
    "random-forest": {"trees": 3, "tuning_trees": 2},
    "neural-net": {"penalties": 1, "starts": 1, "units": 2},
    "tvp-ar": {"break_month": "1982-01"},
}


def paths(table, vintage, own_files):
    """Every method's forecast, from a folder that also holds later vintages of `table`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for later in (0, 1, 14):
            write_vintage(folder, str(vintage + later), table)
        # Other countries, for `pooled`: the price index at other paces, through the same months.
        (folder / "international").mkdir()
        countries = {f"C{n} index": table["CPIAUCSL"] ** (0.8 + n / 20) for n in range(8)}
        pd.DataFrame(countries).rename_axis("date").to_csv(
            folder / "international/worldbank_hcpi_m.csv"
        )
        series = {"series": "CPIAUCSL", "state": "OILPRICEx"}
        if own_files:
            for role, column in series.items():
                table[column].rename_axis("date").to_csv(folder / f"{column}.csv")
                series[role] = folder / f"{column}.csv"
        result = compare(
            str(vintage),
            methods=method_names(),
            horizon=2,
            settings=QUICK,
            data_dir=folder,
            jobs=1,
            **series,
        )
    assert result.not_run == {}
    return result.table.set_index("method")


def disturbed(first, seed):
    noise = np.exp(np.random.default_rng(seed).normal(0, 0.01, LEVELS.shape))
    return LEVELS * np.where((LEVELS.index >= first)[:, None], noise, 1)


@settings(max_examples=5)
@given(st.integers(0, 60), st.integers(0, 1000), st.booleans())
def test_nothing_after_the_vintage_matters(months, seed, own_files):
    vintage = pd.Period("1985-01") + months
    pd.testing.assert_frame_equal(
        paths(disturbed(vintage, seed), vintage, own_files),
        paths(LEVELS, vintage, own_files),
        check_exact=True,
    )


def test_the_last_published_month_matters_to_every_method():
    vintage = pd.Period("1988-07")
    before, after = (paths(table, vintage, True) for table in (LEVELS, disturbed(vintage - 1, 0)))
    assert (before["mean"] != after["mean"]).drop("constant").all()
