import importlib

import pandas as pd
import pytest

import analysis.methods
from harness import fits
from harness._util.errors import InputError
from tests.backtest.simulated import run, write_vintage


def assert_same(first, second):
    for name, table in first.tables().items():
        pd.testing.assert_frame_equal(table, second.tables()[name], check_exact=True)


def test_an_interrupted_backtest_goes_on_to_the_same_result(data, tmp_path):
    def interrupt(done, total):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(data, out=tmp_path, jobs=1, progress=interrupt)
    log = tmp_path / "fits.jsonl"
    log.write_bytes(log.read_bytes()[:-40])
    resumed = run(data, out=tmp_path)
    assert resumed.reused == 5
    assert_same(resumed, run(data))
    assert run(data, out=tmp_path).reused == 14


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"horizon": 6}, 0),
        ({"series": "OILPRICEx"}, 0),
        ({"settings": {"arma": {"ar": 2}}}, 7),
        ({"last": "2000-09"}, 14),
        ({"outcomes": "2000-12"}, 14),
    ],
)
def test_only_fits_of_the_same_request_are_reused(data, tmp_path, change, reused):
    run(data, out=tmp_path)
    again = run(data, out=tmp_path, **change)
    assert again.reused == reused
    assert_same(again, run(data, **change))


def test_a_changed_file_is_fitted_again(own_data, tmp_path):
    run(own_data, out=tmp_path / "out")
    write_vintage(own_data, "2000-04", lambda table: table**2)
    again = run(own_data, out=tmp_path / "out")
    assert again.reused == 12
    assert_same(again, run(own_data))


def test_a_plug_in_whose_code_changed_is_fitted_again(data, tmp_path, monkeypatch):
    def install(level):
        (tmp_path / "flat_method.py").write_text(
            "import pandas as pd\nfrom analysis.methods.base import Forecast\n"
            f"forecast = lambda past, n: Forecast(pd.Series({level}, past.months_ahead(n)))\n",
            encoding="utf-8",
        )
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("flat_method"))
        # What a new process would start with.
        fits.source_hash.cache_clear()
        fits._code_hash.cache_clear()
        return run(data, "flat", out=tmp_path / "out", jobs=1)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(analysis.methods, "_plug_ins", lambda: {"flat": "flat_method:forecast"})
    assert [install(2.0).reused, install(2.0).reused] == [0, 7]
    assert set(install(3.25).means["forecast"]) == {3.25}


def test_another_kind_of_run_is_not_overwritten(data, tmp_path):
    (tmp_path / "manifest.json").write_text("{}", encoding="utf-8")
    with pytest.raises(InputError, match="not a backtest's"):
        run(data, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]
