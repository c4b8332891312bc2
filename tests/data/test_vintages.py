import hashlib
import io

import numpy as np
import pandas as pd
import pytest

from harness._util.errors import InputError
from harness._util.files import write_atomically
from harness.data import DataFolder, OwnSeries
from tests.data.samples import fred_md


def put(folder, month, content=None, **options):
    write_atomically(folder.file("fred-md", month), content or fred_md(month, **options))


def own_file(tmp_path, values, start="2020-12", **options):
    months = pd.period_range(start, periods=len(values), freq="M")
    pd.Series(values, months, name="x").to_csv(path := tmp_path / "mine.csv")
    return {"mine": OwnSeries(path=path, **options)}


def test_a_vintage_is_real_time_and_ends_the_month_before(folder):
    put(folder, "2021-04")
    vintage = folder.vintage("2021-04")
    history = vintage.history("cpiaucsl")
    assert str(history.origin) == "2021-03"
    assert history.inflation.iloc[-1] == pytest.approx(1200 * np.log(123 / 122))
    assert history.state.iloc[-1] == pytest.approx(1200 * np.log(146 / 144))
    assert vintage.history("CPIAUCSL", "UNRATE").state.iloc[-1] == 169
    assert vintage.transform_codes == {"CPIAUCSL": 6, "OILPRICEx": 6, "UNRATE": 2}
    assert vintage.hashes == {"2021-04.csv": hashlib.sha256(fred_md("2021-04")).hexdigest()}
    assert vintage.real_time
    assert list(folder.vintage("2021-04", series=["UNRATE"]).levels) == ["UNRATE"]
    with pytest.raises(InputError, match="Did you mean 'CPIAUCSL'"):
        vintage.series("CPIAUSCL")


def test_a_resaved_vintage_is_the_same(folder):
    put(folder, "2021-04")
    clean = folder.vintage("2021-04")
    lines = fred_md("2021-04").lower().replace(b",", b";").splitlines()
    put(folder, "2021-04", b"My copy\r\n" + b";remark\r\n".join(lines))
    pd.testing.assert_frame_equal(folder.vintage("2021-04").levels, clean.levels)


@pytest.mark.parametrize(("last", "cause"), [("2021-04", "leak"), ("2020-12", "too early")])
def test_a_file_that_is_not_its_vintage_is_refused(folder, last, cause):
    put(folder, "2021-04", last=last)
    with pytest.raises(InputError, match=cause):
        folder.vintage("2021-04", series=["CPIAUCSL"])


def test_old_names_and_units_become_todays(folder):
    put(folder, "2010-01", names=["PPIFGS", "CLAIMSx"])
    vintage = folder.vintage("2010-01", series=["WPSFD49207", "CLAIMSx"])
    assert vintage.levels.iloc[0].to_dict() == {"WPSFD49207": 100, "CLAIMSx": 100_000}
    assert vintage.series("PPIFGS").name == "WPSFD49207"


def test_a_missing_last_level_moves_the_origin_back(folder):
    content = fred_md("2021-04").replace(b"3/1/2021,123", b"3/1/2021,")
    put(folder, "2021-04", content.replace(b"1/1/2021,121", b"1/1/2021,"))
    vintage = folder.vintage("2021-04")
    history = vintage.history("CPIAUCSL")
    assert history.origin == history.state.index[-1] == history.panel.index[-1]
    assert str(history.origin) == "2021-02"
    assert vintage.interpolated("CPIAUCSL") == ["2021-01"]


def test_bls_is_cut_off_and_never_real_time(folder):
    vintage = folder.vintage("2021-04", "bls")
    last = [round(vintage.growth(name).iloc[-1], 2) for name in vintage.levels]
    assert last == [6.28, 2.95, 0.93, 55.48, 2.58, 3.41, 3.00, 9.98]
    assert not vintage.real_time
    assert "not real-time" in vintage.provenance
    assert vintage.history("CPILFESL").state is None
    assert folder.latest("bls").interpolated("CPIAUCSL") == ["2025-10"]
    with pytest.raises(InputError, match="extract ends in"):
        folder.vintage("2031-01", "bls")


def test_bls_joins_fred_md_only_by_name(folder):
    put(folder, "2021-04")
    assert "CPILFESL" not in folder.vintage("2021-04")
    mixed = folder.vintage("2021-04", also=["CPILFESL"])
    assert str(mixed.history("CPILFESL").origin) == "2021-03"
    assert not mixed.real_time
    assert "UNRATE" in mixed


@pytest.mark.parametrize(("lag", "last"), [(0, "2021-04"), (1, "2021-03"), (3, "2021-01")])
def test_an_own_series_needs_no_fred_md_and_is_cut_off(folder, tmp_path, lag, last):
    own = own_file(tmp_path, range(100, 112), lag=lag)
    vintage = folder.vintage("2021-04", own=own, series=["mine"])
    assert str(vintage.history("mine").origin) == str(vintage.levels.index[-1]) == last
    assert (vintage.source, vintage.real_time) == ("own", False)
    assert str(folder.latest(own=own, series=["mine"]).levels.index[-1]) == "2021-11"


def test_a_rate_is_a_state_as_it_stands_and_never_a_target(folder, tmp_path):
    level = folder.vintage("2021-04", "bls", own_file(tmp_path, [1, -0.5, 2, 3]))
    with pytest.raises(InputError, match=r"-0\.5 in 2021-01"):
        level.history("CPIAUCSL", "mine")
    rate = folder.vintage("2021-04", "bls", own_file(tmp_path, [1, -0.5, 2, 3], kind="rate"))
    assert rate.history("CPIAUCSL", "mine").state.dropna().tolist() == [1, -0.5, 2, 3]
    with pytest.raises(InputError, match="is a rate"):
        rate.history("mine")


@pytest.mark.parametrize(
    ("values", "start", "cause"),
    [
        ([1, None, None, 2, None, None, 3], "2020-09", "not monthly"),
        ([1, 2, 3], "2015-01", "73 months before"),
        ([1, 2, 3], "2022-01", "too late"),
    ],
)
def test_an_unusable_own_series(folder, tmp_path, values, start, cause):
    with pytest.raises(InputError, match=cause):
        folder.vintage("2021-04", "own", own_file(tmp_path, values, start)).history("mine")


def test_bls_gives_the_numbers_in_the_pilot_prompts(folder, shared_data):
    prompts = list((shared_data.parent / "pilot" / "prompts").glob("*.txt"))
    assert len(prompts) == 12
    for prompt in prompts:
        shown = pd.read_csv(io.StringIO(prompt.read_text("utf-8").split("\n\n")[3]), index_col=0)
        vintage = folder.vintage(prompt.name[:7], "bls")
        ours = np.column_stack([vintage.growth(name).iloc[-24:] for name in vintage.levels])
        np.testing.assert_allclose(ours, shown, atol=0.005)


def test_published_figures(shared_data):
    folder = DataFolder(shared_data)
    assert round(folder.vintage("2021-01").history("CPIAUCSL").state.iloc[-1], 1) == 166.2
    assert round(folder.latest().inflation("CPIAUCSL")["2021"].mean(), 2) == 6.93
    assert str(folder.vintage("2025-11").history("CPIAUCSL").origin) == "2025-09"


@pytest.mark.parametrize("month", ["2008-07", "2021-01"])
def test_the_whole_panel_agrees_with_pandas(shared_data, month):
    folder = DataFolder(shared_data)
    theirs = pd.read_csv(folder.file("fred-md", month), skiprows=[1], index_col=0).dropna(how="all")
    ratio = folder.vintage(month).levels.to_numpy() / theirs.replace(0, np.nan).to_numpy()
    assert set(np.round(ratio[~np.isnan(ratio)], 9)) == {1e-3, 1, 1e3}
    assert np.isnan(ratio).sum() == theirs.replace(0, np.nan).isna().sum().sum()


def test_every_vintage_loads_and_no_series_jumps_in_units(all_vintages):
    folder, before = DataFolder(all_vintages), None
    assert len(folder.available()) == 321
    for month in folder.available():
        vintage = folder.vintage(month)
        assert vintage.levels.index[-1] + 1 == pd.Period(month, "M")
        assert vintage.history("CPIAUCSL").state is not None
        if before is not None:
            ratio = vintage.levels.loc[before.name] / before
            assert not ((ratio > 100) | ratio.between(0.0005, 0.002)).any(), month
        before = vintage.levels.iloc[-6].where(lambda row: row > 0)


def test_a_vintage_that_gave_no_series_is_not_named_as_a_source(folder):
    put(folder, "2021-04")
    core = folder.vintage("2021-04", series=["CPILFESL"])
    assert core.provenance.startswith("Revised data, not real-time: BLS")
    assert "FRED-MD" not in core.provenance
