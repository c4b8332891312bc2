"""Releases that came late, and downloads that never come."""

import socket

import pandas as pd
import pytest

from harness._util.files import write_atomically
from harness.data import DataFolder, OwnSeries, download
from harness.data.releases import fetched_series, lag_at

MONTHS = pd.period_range("2010-01", "2026-06", freq="M")
RISING = pd.Series(range(200, 200 + len(MONTHS)), MONTHS).rename_axis("observation_date")
# A series of each release on FRED, and one of the same release in FRED-MD.
IN_FRED_MD = {
    **{name: name for name in ("UNRATE", "PAYEMS", "INDPRO", "HOUST", "PERMIT", "PCEPI")},
    **{"CPILFESL": "CPIAUCSL", "PPIACO": "PPICMM", "RSAFS": "RETAILx", "BUSINV": "BUSINVx"},
    **{"TCU": "CUMFNS", "PI": "RPI", "FEDFUNDS": "FEDFUNDS"},
}


@pytest.mark.parametrize(
    ("name", "vintage", "last"),
    [
        ("HOUST", "2013-11", "2013-08"),
        ("RSAFS", "2019Q1", "2018-11"),
        ("PCE", "2019-02", "2018-11"),
        ("U6RATE", "2025-10", "2025-08"),
        ("PPIACO", "2025-12", "2025-09"),
        ("PPIACO", "2026-01", "2025-12"),
        ("GS10", "2025-11", "2025-10"),
    ],
)
def test_a_series_from_fred_waits_for_a_shutdown(folder, name, vintage, last):
    write_atomically(folder.file("series", name), RISING.rename(name).to_csv().encode())
    assert str(folder.vintage(vintage, "bls", also=[name]).series(name).last_valid_index()) == last


@pytest.mark.parametrize(("heading", "last"), [("UNRATE", "2025-08"), ("GDP", "2025-09")])
def test_a_users_file_waits_only_if_it_is_plainly_a_us_series(folder, cli, heading, last):
    RISING.rename(heading).to_csv("x.csv")
    vintage = folder.vintage("2025-10", "own", {"x": OwnSeries(path="x.csv")})
    assert str(vintage.series("x").index[-1]) == last
    assert f"to {last}." in cli("data show x.csv --vintage 2025-10").out


def test_the_bundled_indexes_wait_too(folder):
    assert "cut off after 2025-09" in folder.vintage("2025-11", "bls").provenance


def test_lags_around_the_shutdowns_are_those_of_fred_md(all_vintages):
    folder = DataFolder(all_vintages)
    spans = [("2013-09", "2014-01"), ("2018-12", "2019-04"), ("2025-09", "2026-04")]
    for month in (month for span in spans for month in pd.period_range(*span, freq="M")):
        vintage = folder.vintage(str(month), series=list(IN_FRED_MD.values()))
        for name, twin in IN_FRED_MD.items():
            usual = fetched_series(folder.file("series", name), None).lag
            real = month.ordinal - vintage.series(twin).last_valid_index().ordinal
            assert lag_at(str(month), usual, name) == max(real, usual), (month, name)


@pytest.mark.parametrize("item", ["PPIACO", "2021-04", "spf"])
def test_a_server_that_stalls_is_waited_for_once(cli, monkeypatch, item):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(download, "_stalled", {})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HARNESS_MIRROR", f"http://127.0.0.1:{silent.getsockname()[1]}")
        result = cli(f"data fetch {item}")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert result.status == 2
    assert "sent nothing" in result.err
    assert "Save it in a browser" in " ".join(result.err.split())
