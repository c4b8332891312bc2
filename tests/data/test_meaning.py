"""Series that are not what they are taken for, and real shocks that must pass all the same."""

import numpy as np
import pandas as pd
import pytest

from harness._util.errors import InputError
from harness._util.files import write_atomically
from harness.data import DataFolder, OwnSeries
from harness.data.meaning import doubts, says_adjusted

MONTHS = pd.period_range("2015-01", "2021-12", freq="M")
STEADY = pd.Series(110 * np.exp(0.002 * np.arange(len(MONTHS))), MONTHS)
NOISE = np.random.default_rng(0).normal(0, 1, len(MONTHS))
NOISY = STEADY * np.exp(0.001 * NOISE.cumsum())
WINTER_SALES = np.where(MONTHS.month.isin([1, 7]), 0.99, 1)


def scaled(values, factor, first, last=None):
    values = values.copy()
    values[first:last] *= factor
    return values


@pytest.fixture
def load(folder, tmp_path):
    def vintage(values, label="x", month="2021-04", **settings):
        values.rename(label).to_csv(path := tmp_path / "x.csv")
        own = {"x": OwnSeries(path=path, **settings)}
        return folder.vintage(month, "own", own) if month else folder.latest("own", own)

    return vintage


FAULTS = {
    "rates by their heading": (STEADY, "Prices (% change on a year earlier)", "is a rate"),
    "rates": (STEADY * 0 + (2.4 + 0.2 * NOISE).round(2), "x", "like a rate"),
    "flat rates": (STEADY * 0 + 2.4, "x", "like a rate"),
    "fractions": (STEADY * 0 + 0.024 + 0.002 * NOISE, "x", "like a rate"),
    "monthly rates": (STEADY * 0 + 0.2 + 0.3 * NOISE, "x", "like a rate"),
    "last year by its heading": (STEADY, "CPI, same month last year = 100", "earlier period"),
    "last year = 100": (STEADY * 0 + 102.4 + 0.2 * NOISE, "x", "earlier period"),
    "last month = 100": (STEADY * 0 + 100.2 + 0.1 * NOISE, "x", "earlier period"),
    "rebased": (scaled(NOISY, 0.7, "2020-07"), "x", 'rebased = "2020-07"'),
    "rebased upwards": (scaled(NOISY, 1.5, "2020-07"), "x", 'rebased = "2020-07"'),
    "rebased last": (scaled(NOISY, 0.7, "2021-03"), "x", 'rebased = "2021-03"'),
    "rebased from 104": (scaled(NOISY / NOISY["2021-02"] * 104, 1 / 1.04, "2021-02"), "x", "base"),
    "decimal point": (scaled(NOISY, 10, "2020-07", "2020-07"), "x", "2020-07.*decimal point"),
    "decimal point last": (scaled(NOISY, 10, "2021-03", "2021-03"), "x", "decimal point"),
    "decimal point first": (scaled(NOISY, 0.1, "2015-01", "2015-01"), "x", "decimal point"),
    "swapped digits": (scaled(NOISY, 1.2, "2020-07", "2020-07"), "x", "mistyped"),
    "quarters": (STEADY.groupby(MONTHS.asfreq("Q")).transform("mean"), "x", "once a quarter"),
    "years": (STEADY.groupby(MONTHS.year).transform("mean"), "x", "once a year"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_number_is_made_from_a_series_that_means_something_else(load, fault):
    values, label, cause = FAULTS[fault]
    vintage = load(values, label)
    assert len(vintage.doubts("x")) == 1
    for use in (vintage.history, vintage.inflation, lambda name: vintage.shown(name, True)):
        with pytest.raises(InputError, match=cause):
            use("x")


@pytest.mark.parametrize(
    ("fault", "setting"),
    [
        ("rates by their heading", {"kind": "index"}),
        ("last year = 100", {"kind": "index"}),
        ("rebased", {"shocks": "2020-07"}),
        ("decimal point", {"shocks": ["2020-07"]}),
        ("quarters", {"frequency": "month"}),
    ],
)
def test_the_setting_that_a_refusal_names_lets_the_values_through(load, fault, setting):
    values, label, _ = FAULTS[fault]
    assert f"{next(iter(setting))} = " in load(values, label).doubts("x")[0]
    rates = load(values, label, adjusted=True, **setting).inflation("x")
    np.testing.assert_allclose(rates, 1200 * np.log(values[:"2021-03"]).diff()[1:], atol=1e-9)


def test_a_rebased_index_is_linked_and_the_month_flagged(load):
    vintage = load(scaled(STEADY, 0.7, "2020-07"), rebased="2020-07")
    np.testing.assert_allclose(vintage.inflation("x"), 2.4)
    assert vintage.interpolated("x") == ["2020-07"]


def test_a_fault_after_the_vintage_does_not_matter(load):
    vintage = load(scaled(STEADY, 0.7, "2021-06"), rebased="2021-06")
    np.testing.assert_allclose(vintage.shown("x", growth=False), STEADY[:"2021-03"])
    assert load(scaled(STEADY, 10, "2021-06")).doubts("x") == []


@pytest.mark.parametrize("factor", [1.03, 1.1, 1.14, 0.98, 0.96])
@pytest.mark.parametrize("month", ["2020-07", "2021-03"])
def test_a_tax_change_or_a_lockdown_passes(load, factor, month):
    vintage = load(scaled(NOISY, factor, month))
    assert vintage.adjustment("x") == "none"
    assert vintage.inflation("x")[month] == pytest.approx(2.4 + 1200 * np.log(factor), abs=4)


@pytest.mark.parametrize("factor", [1.15, 1.3])
@pytest.mark.parametrize("month", ["2015-02", "2018-07", "2021-03"])
def test_a_lone_large_rise_is_refused_until_a_setting_says_what_it_is(load, factor, month):
    values = scaled(STEADY, factor, month)
    with pytest.raises(InputError, match=f'rebased = "{month}".*shocks = "{month}"'):
        load(values).history("x")
    kept = load(values, shocks=month).inflation("x")
    assert kept[month] == pytest.approx(2.4 + 1200 * np.log(factor))


def test_a_linked_rise_leaves_the_inflation_around_it(load):
    linked = load(scaled(STEADY, 1.3, "2018-07"), rebased="2018-07").inflation("x")
    np.testing.assert_allclose(linked, 2.4)


@pytest.mark.parametrize(("code", "period"), [("Q", "2018Q1"), ("Y", "2018")])
def test_a_lone_rise_is_found_among_quarters_and_years(code, period):
    values = scaled(NOISY, 1.3, "2018-01").groupby(MONTHS.asfreq(code)).mean()
    (doubt,) = doubts(values)
    assert f" in {period}, " in doubt


def test_two_lone_rises_do_not_excuse_each_other():
    assert len(doubts(scaled(scaled(NOISY, 1.3, "2016-07"), 1.3, "2019-07"))) == 2


def test_a_rise_passes_after_a_restless_history_or_across_a_gap():
    restless = STEADY * np.exp(0.04 * NOISE * (MONTHS.year < 2018))
    assert doubts(scaled(restless, 1.2, "2020-07")) == []
    assert len(doubts(scaled(STEADY, 1.2, "2020-07"))) == 1
    gapped = STEADY**3 / 110**2
    gapped["2017-01":"2019-12"] = np.nan
    assert gapped["2020-01"] / gapped["2016-12"] > 1.2
    assert doubts(gapped) == []


def test_a_column_as_it_stands_is_checked_for_decimal_points_only(load):
    rates = STEADY * 0 + (4 + 0.2 * NOISE).round(1)
    assert load(rates, "Unemployment, %").shown("x", growth=False).iloc[-1] == rates["2021-03"]
    with pytest.raises(InputError, match="decimal point"):
        load(scaled(STEADY, 10, "2020-07", "2020-07")).shown("x", growth=False)


def test_a_series_that_has_ended_is_refused_unless_its_lag_is_that_long(load):
    vintage = load(STEADY[:"2020-03"])
    for use in (vintage.history, lambda name: vintage.shown(name, False)):
        with pytest.raises(InputError, match=r"ends in 2020-03, 13 months before.*lag"):
            use("x")
    assert str(load(STEADY[:"2020-03"], lag=12).history("x").origin) == "2020-03"


@pytest.mark.parametrize("first", ["2015-01", "2019-01"])
def test_winter_sales_are_taken_out_of_a_target_and_its_outcomes(load, first):
    values = (STEADY * WINTER_SALES)[first:].round(3)
    for month in ("2021-04", None):
        vintage = load(values, month=month)
        assert vintage.adjustment("x") == "stl"
        assert "adjusted by STL" in vintage.provenance
        np.testing.assert_allclose(vintage.inflation("x"), 2.4, atol=0.05)
        shown = 1200 * np.log(vintage.shown("x", growth=True)).diff().dropna()
        np.testing.assert_allclose(shown, vintage.inflation("x"))


def test_adjustment_uses_nothing_after_the_vintage(load):
    values = NOISY * WINTER_SALES
    cut, changed = load(values[:"2021-03"]), load(scaled(values, 1.02, "2021-04", "2021-07"))
    pd.testing.assert_series_equal(cut.inflation("x"), changed.inflation("x"))


def test_the_setting_overrides_the_heading_which_overrides_the_test(load):
    seasonal, unadjusted = STEADY * WINTER_SALES, "CPI (not seasonally adjusted)"
    assert load(NOISY).adjustment("x") == "none"
    assert load(NOISY, unadjusted).adjustment("x") == "stl"
    assert load(NOISY, adjusted=False).adjustment("x") == "stl"
    as_it_is = load(seasonal, unadjusted, adjusted=True)
    assert (as_it_is.adjustment("x"), "STL" in as_it_is.provenance) == ("published", False)
    assert as_it_is.inflation("x")["2021-01"] == pytest.approx(-9.66, abs=0.01)
    assert load(seasonal["2020-01":], unadjusted).adjustment("x") == "none"
    with pytest.raises(InputError, match="needs 2 years"):
        load(seasonal["2020-01":], adjusted=False).inflation("x")


@pytest.mark.parametrize(
    ("label", "said"),
    [
        ("CPI, seasonally adjusted", True),
        ("cpi_sa", True),
        ("CPI (NSA)", False),
        ("Unadjusted index", False),
        ("Not Seasonally Adjusted", False),
        ("USA", None),
    ],
)
def test_what_a_heading_says_of_adjustment(label, said):
    assert says_adjusted(label) is said


def test_only_a_target_is_adjusted_in_a_prompt(folder, tmp_path):
    (STEADY * WINTER_SALES).rename("x").to_csv(path := tmp_path / "x.csv")
    vintage = folder.vintage("2021-04", "bls", {"x": OwnSeries(path=path)}, ["CPIAUCSL", "x"])
    pd.testing.assert_series_equal(vintage.shown("x", growth=True), vintage.series("x"))


def test_bundled_series_are_adjusted_only_when_asked(folder):
    assert folder.vintage("2021-04", "bls").adjustment("CPIAUCSL") == "published"
    asked = folder.vintage("2021-04", "bls", adjusted={"CPIAUCSL": False})
    assert asked.adjustment("CPIAUCSL") == "stl"
    assert "adjusted by STL" in asked.provenance


def test_a_series_from_fred_has_its_real_lag_or_asks_for_it(folder):
    for name in ("JTSJOL", "PPIFIS", "OBSCURE"):
        write_atomically(folder.file("series", name), STEADY.rename(name).to_csv().encode())
    vintage = folder.vintage("2021-04", "bls", also=["JTSJOL", "PPIFIS"])
    assert str(vintage.series("JTSJOL").last_valid_index()) == "2021-02"
    assert str(vintage.series("PPIFIS").last_valid_index()) == "2021-03"
    with pytest.raises(InputError, match=r"series\.lag="):
        folder.vintage("2021-04", "bls", also=["OBSCURE"])
    assert folder.latest("bls", also=["OBSCURE"]).series("OBSCURE").count() == len(STEADY)


def test_settings_reach_a_file_from_the_command_line(cli):
    (scaled(STEADY, 0.7, "2020-07") * WINTER_SALES).rename("x").to_csv("x.csv")
    words = "compare --vintage 2021-04 --method last-year --series x.csv"
    assert cli(words).status == 2
    result = cli(f"{words} --set series.rebased=2020-07 --set series.adjusted=false")
    assert "adjusted by STL" in result.out + result.err


@pytest.mark.parametrize("column", ["CPIAUCSL", "CPILFESL", "UNRATE", "DFF"])
def test_freds_percent_changes_are_refused(folder, shared_data, column):
    own = {"x": OwnSeries(path=shared_data / "agencies/fred_percent_changes.csv", column=column)}
    with pytest.raises(InputError, match="like a rate"):
        folder.vintage("2021-04", "own", own).history("x")


def test_the_slovak_index_loses_its_januaries(folder, shared_data):
    own = {"x": OwnSeries(path=shared_data / "agencies/eurostat_slovak_hicp.csv")}
    vintage = folder.vintage("2021-04", "own", own)
    raw, adjusted = vintage.growth("x")["2011":], vintage.inflation("x")["2011":]
    by_month = [rates.groupby(rates.index.month).mean().std() for rates in (raw, adjusted)]
    assert by_month[1] < 0.6 < 2.5 < by_month[0]
    assert adjusted[:"2020"].mean() == pytest.approx(raw[:"2020"].mean(), abs=0.1)


@pytest.mark.parametrize("month", ["2008-07", "2021-01", "2026-02"])
def test_fred_mds_price_indexes_raise_no_doubt_and_stay_as_published(shared_data, month):
    vintage = DataFolder(shared_data).vintage(month)
    prices = vintage.levels.filter(regex="^(WPS|PPI|CPI|CUSR|PCEPI|D[DNS]..RG|OILPRICE)")
    assert prices.shape[1] >= 15
    for name, values in prices.items():
        assert doubts(values) == doubts(values[:"2020-04"]) == []
        assert vintage.adjustment(name) != "stl"
    assert vintage.adjustment("PPICMM") == "none"


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("worldbank_hcpi_m.csv", ["BGR", "BRA", "RUS", "TUR", "ZWE", "ISR", "COD", "SSD", "SAU"]),
        ("WS_LONG_CPI_csv_col.csv", [f"M:{code}:628" for code in ("AR", "PE", "RS", "BG", "PL")]),
    ],
)
def test_hyperinflations_pass_as_they_happen(shared_data, file, rows):
    table = pd.read_csv(shared_data / "international" / file, encoding="latin-1", dtype=str)
    table.index = table["Time Period" if "Time Period" in table else "Country Code"]
    table = table.filter(regex=r"^\d{4}-?\d\d$")
    months = pd.PeriodIndex([f"{name[:4]}-{name[-2:]}" for name in table], freq="M")
    for row in rows:
        whole = pd.Series(table.loc[row].str.replace(",", ".").to_numpy(float), months)
        whole = whole[whole > 0]
        for end in [*np.log(whole).diff().nlargest(3).index, whole.index[-1]]:
            assert doubts(whole[:end], whole=whole) == [], (row, end)
