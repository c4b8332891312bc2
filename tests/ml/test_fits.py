from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

from analysis.methods import get_method
from analysis.methods.base import CannotForecastError
from harness import fits
from harness.fits import cached_forecast
from tests.ml.simulated import simulated_history

HISTORY = simulated_history()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def fitted(monkeypatch):
    """The names of the methods that really ran."""
    names = []

    def counted(name):
        return lambda *given, **settings: names.append(name) or get_method(name)(*given, **settings)

    monkeypatch.setattr(fits, "get_method", counted)
    return names


def assert_same(one, other):
    pd.testing.assert_series_equal(one.path, other.path, check_exact=True)
    assert (one.flags, one.details) == (other.flags, other.details)


def test_a_second_call_gives_the_same_forecast_without_fitting(fitted):
    first = cached_forecast("ridge", HISTORY, 2)
    assert_same(cached_forecast("ridge", simulated_history(), 2), first)
    assert first.flags and fitted == ["ridge"]


def test_any_change_in_data_settings_or_code_fits_again(fitted, monkeypatch):
    revised = HISTORY.panel.copy()
    revised.iloc[100, 3] += 1e-9
    later = {"inflation": HISTORY.inflation.copy(), "panel": HISTORY.panel.copy()}
    for table in later.values():
        table.index += 1
    for history in (
        HISTORY,
        replace(HISTORY, panel=revised),
        replace(HISTORY, inflation=HISTORY.inflation + 1e-9),
        replace(HISTORY, transform_codes={**HISTORY.transform_codes, "s1": 6}),
        replace(HISTORY, **later),
    ):
        cached_forecast("ridge", history, 1)
    cached_forecast("lasso", HISTORY, 1)
    cached_forecast("ridge", HISTORY, 2)
    cached_forecast("ridge", HISTORY, 1, lags=2)
    monkeypatch.setattr(fits, "_code_hash", lambda name: ["another"])
    cached_forecast("ridge", HISTORY, 1)
    assert len(fitted) == 9


@pytest.mark.parametrize("damage", [b"", b'{"path": [1.0', b"\xff\x00", b"[]", b'{"path": [1.0]}'])
def test_a_damaged_entry_is_replaced(folder, fitted, damage):
    first = cached_forecast("ridge", HISTORY, 2)
    (entry,) = folder.rglob("*.jsonl")
    entry.write_bytes(damage)
    for _ in range(2):
        assert_same(cached_forecast("ridge", HISTORY, 2), first)
    assert len(fitted) == 2


def test_a_cache_that_cannot_be_written_does_not_fail_the_forecast(folder):
    folder.write_bytes(b"a file where the folder should be")
    assert_same(cached_forecast("ridge", HISTORY, 1), get_method("ridge")(HISTORY, 1))


def test_concurrent_writers_leave_one_whole_entry(folder, fitted):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached_forecast("ridge", HISTORY, 1), range(4)))
    fitted.clear()
    for result in results:
        assert_same(result, cached_forecast("ridge", HISTORY, 1))
    assert not fitted and len(list((folder / "fits").iterdir())) == 1


def test_cheap_methods_and_failures_leave_nothing(folder):
    cached_forecast("last-year", HISTORY, 2)
    with pytest.raises(CannotForecastError):
        cached_forecast("ridge", replace(HISTORY, panel=None), 2)
    assert not folder.exists()


def test_the_default_folder_is_the_users_cache(monkeypatch):
    monkeypatch.delenv("HARNESS_CACHE")
    assert fits.cache_folder().is_absolute() and "persona-harness" in fits.cache_folder().parts
