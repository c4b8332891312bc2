import io
import re

import pandas as pd
import pytest
from click.testing import CliRunner

from analysis.methods import DEFAULT_METHODS, last_year
from analysis.methods.base import Forecast
from analysis.methods.tvp_ar import one_step_forecasts
from harness._util.errors import HarnessError, InputError
from harness.cli.compare import compare as command
from harness.compare import compare, compare_history
from harness.data import DataFolder
from tests.methods.simulated import levels, write_vintage


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_vintage(tmp_path / "vintages", "2021-04", levels())
    for name, column in levels().items():
        column.rename("value").rename_axis("date").to_csv(f"{name.lower()}.csv")
    return lambda words: CliRunner().invoke(command, words.split())


def means(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col="method")["mean"]


def test_the_csv_is_the_table_alone_and_its_mean_is_that_of_its_months(cli):
    result = cli("--vintage 2021-04 --format csv")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == ["method", "mean", *(f"2021-{month:02d}" for month in range(1, 13))]
    assert tuple(table["method"]) == DEFAULT_METHODS
    assert table["mean"].to_numpy() == pytest.approx(table.iloc[:, 2:].mean(axis=1))
    assert table["2021-03"].nunique() == 1 < table["2021-04"].nunique()
    assert "Real-time" in result.stderr
    assert result.exit_code == 0


def test_a_fixed_horizon_has_no_published_months(cli):
    result = cli("--vintage 2021-04 --format csv --method arma --horizon 2")
    assert result.stdout.startswith("method,mean,2021-04,2021-05\narma,")


def test_quarters_are_averaged_then_transformed(cli):
    result = cli("--vintage 2021Q2 --frequency quarter --transform growth --format csv")
    table = pd.read_csv(io.StringIO(result.stdout), index_col="method")
    assert list(table) == ["mean", "2021Q1", "2021Q2", "2021Q3", "2021Q4"]
    assert tuple(table.index) == DEFAULT_METHODS
    prices = levels()["CPIAUCSL"]
    ratio = prices["2021-01":"2021-03"].mean() / prices["2020-10":"2020-12"].mean()
    assert table["2021Q1"].to_numpy() == pytest.approx(100 * (ratio**4 - 1))
    assert table["mean"].to_numpy() == pytest.approx(table.iloc[:, 1:].mean(axis=1))
    assert "Quarters up to 2021Q1 are published" in result.stderr


def test_a_year_is_forecast_from_whole_years_and_says_so(cli):
    result = cli("--vintage 2021-04 --frequency year --method arma --format csv")
    assert result.stdout.startswith("method,mean,2021\narma,")
    assert "runs to 2021-03, but the methods use only whole years" in result.stderr


def test_a_quarterly_file_keeps_its_frequency(cli):
    prices = levels()["CPIAUCSL"]
    prices.groupby(prices.index.asfreq("Q")).mean().rename_axis("date").to_csv("cpi.csv")
    words = "--vintage 2021-04 --method arma --method mn --horizon 2 --format csv"
    own = cli(f"{words} --series cpi.csv --set series.lag=1")
    assert own.stdout.startswith("method,mean,2021Q2,2021Q3\n")
    assert means(own).to_numpy() == pytest.approx(means(cli(f"{words} --frequency quarter")))


def test_the_unemployment_rate_gets_no_forecast_of_inflation(shared_data):
    target = {"transform": "level", "frequency": "quarter", "data_dir": shared_data}
    result = compare("2008Q3", "UNRATE", ["arma", "constant", "mn"], horizon=5, **target)
    assert list(result.not_run) == ["constant", "mn"]
    assert list(result.table)[2:] == ["2008Q3", "2008Q4", "2009Q1", "2009Q2", "2009Q3"]
    assert result.forecasts["arma"].path.between(5.3, 6).all()


def test_an_unknown_transform_is_named():
    with pytest.raises(InputError, match="Did you mean 'growth'"):
        compare("2021-04", source="bls", transform="grwth")


def test_a_method_that_cannot_run_says_why_and_the_others_run(cli):
    result = cli("--vintage 2021-04 --source bls")
    assert "kernel was not run. It needs a state variable" in result.stdout
    assert "similarity 6.17" in result.stdout
    assert "not real-time" in result.stdout
    assert result.exit_code == 0
    named = cli("--vintage 2021-04 --source bls --method kernel --method arma --format csv")
    assert list(means(named).index) == ["arma"]
    assert type(named.exception) is HarnessError


def test_a_doubtful_fit_is_starred(cli):
    result = cli("--vintage 2021-04 --method kernel --set kernel.bandwidth=0.05")
    assert re.search(r"kernel +-?[0-9.]+\*", result.stdout)
    assert "* kernel: The effective sample is only" in result.stdout


def test_constant_needs_no_fred_md(cli):
    result = cli("--vintage 1995-01 --series cpiaucsl.csv --method constant --format csv")
    assert means(result).to_dict() == {"constant": 2}


def test_own_files_give_what_the_same_series_give_from_the_source(cli):
    words = "--vintage 2021-04 --format csv --method kernel --method arma"
    own = cli(f"{words} --series cpiaucsl.csv --state oilpricex.csv --data-dir empty")
    assert means(own).to_numpy() == pytest.approx(means(cli(words)))
    assert "not real-time" in own.stderr
    lagged = cli(f"{words} --series cpiaucsl.csv --set series.lag=2")
    assert "ends in 2021-02" in lagged.stderr


def test_a_state_file_never_replaces_a_target_of_the_same_name(cli):
    words = "--vintage 2021-04 --format csv --method arma --series OILPRICEx"
    levels()["CPIAUCSL"].rename_axis("date").to_csv("OILPRICEx.csv")
    assert cli(f"{words} --state OILPRICEx.csv").stdout == cli(words).stdout != ""


def test_an_own_series_needs_no_fred_md(cli):
    result = cli("--vintage 1995-01 --series cpiaucsl.csv --format csv")
    assert set(DEFAULT_METHODS) - set(means(result).index) == {"kernel"}
    assert "The oil price could not be read" in result.stderr


def test_settings_reach_the_method(cli):
    result = cli("--vintage 2021-04 --method kernel --set kernel.bandwidth=30 --details")
    assert "bandwidth = 30," in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--method kernal", "Did you mean 'kernel'"),
        ("--series CPIAUCLS", "CPIAUCSL"),
        ("--series missing.csv", "missing.csv"),
        ("--state OILPRICEx --source bls", "Unknown series"),
        ("--horizon 0", "from 1 to 120"),
        ("--set bandwidth=3", "METHOD.NAME=VALUE"),
        ("--set kernel.bandwith=3", "Did you mean 'bandwidth'"),
        ("--set kernel.bandwidth=wide", "valid number"),
        ("--set ic.origin=1978", "ic: origin must be a month"),
        ("--method arma --set kernel.bandwidth=3", "not among the methods"),
        ("--set state.kind=rate", "does not name one"),
        ("--series cpiaucsl.csv --set series.lag=-1", "series.lag"),
        ("--vintage 2021-12 --series cpiaucsl.csv --set series.lag=0", "whole year"),
    ],
)
def test_bad_input_is_one_line_that_names_the_cause(cli, words, message):
    error = cli(f"--vintage 2021-04 {words}").exception
    assert isinstance(error, InputError)
    assert message in str(error)
    assert "\n" not in str(error)


def test_reference_values(shared_data):
    result = compare("2021-01", data_dir=shared_data)
    reference = {
        "arma": 3.505,
        "similarity": 6.300,
        "ic": 6.82,
        "robust-ic": 4.921,
        "ms-ar": 3.305,
        "tvp-ar": 1.92,
        "mn": 2.92,
    }
    assert result.means[list(reference)].to_dict() == pytest.approx(reference, abs=0.01)
    assert 7.4 < result.means["kernel"] < 7.9
    assert result.forecasts["kernel"].details["bandwidth"] == pytest.approx(21.7, abs=0.1)
    assert not result.flags
    for name, values in {
        "arma": (0.473, 0.869, -0.456),
        "similarity": (0.81, 0.913, -0.656),
    }.items():
        details = result.forecasts[name].details
        assert (details["alpha"], details["rho"], details["theta"]) == pytest.approx(
            values, abs=1e-3
        )


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("kernel", {"bandwidth": 23.18}, 7.819),
        ("kernel", {"bandwidth": 30}, 7.45),
        ("kernel", {"bandwidth": 50}, 6.13),
        ("ic", {"origin": "1978-01"}, 6.14),
    ],
)
def test_reference_values_under_other_settings(shared_data, name, settings, expected):
    result = compare("2021-01", methods=name, settings={name: settings}, data_dir=shared_data)
    assert result.means[name] == pytest.approx(expected, abs=0.01)


def test_the_recursive_tvp_reference_value(shared_data):
    history = DataFolder(shared_data).vintage("2022-01").history("CPIAUCSL")
    assert one_step_forecasts(history)["2021"].mean() == pytest.approx(6.25, abs=0.02)


def test_similarity_on_crude_materials_takes_the_interior_optimum(shared_data):
    result = compare("2021-01", "WPSID62", "similarity", data_dir=shared_data)
    assert result.means["similarity"] == pytest.approx(8.6, abs=0.05)
    assert not result.flags


def test_no_price_index_gets_a_sawtooth_or_a_fit_on_the_ma_bound(shared_data):
    vintage = DataFolder(shared_data).vintage("2021-01")
    indexes = vintage.history("CPIAUCSL").panel.filter(
        regex="^(CPI|CUSR|WPS|PPI|PCEPI)|RG3M086SBEA"
    )
    assert indexes.shape[1] == 19
    for name in indexes:
        methods = ["arma", "similarity", "robust-ic", "kernel"]
        result = compare_history(vintage.history(name), "2021-01", methods=methods)
        assert not result.not_run
        for method, forecast in result.forecasts.items():
            assert abs(forecast.details["theta"]) < 0.9985, (name, method)
            assert forecast.details["rho"] > -0.5, (name, method)


def test_tvp_ar_does_not_explode_in_the_summer_of_2021(shared_data):
    result = compare("2021-07", methods="tvp-ar", horizon=120, data_dir=shared_data)
    assert result.forecasts["tvp-ar"].path.abs().max() < 15
    assert "explosive, so those of 2021-0" in result.flags["tvp-ar"][0]


def test_a_fit_that_did_not_converge_gives_no_number(cli):
    words = "--vintage 2021-04 --source bls --horizon 1 --format csv --jobs 1"
    result = cli(f"{words} --method arma --method neural-net --set neural-net.max_steps=1")
    assert list(means(result).index) == ["arma"]
    assert "neural-net was not run. The fit did not converge" in result.stderr


def test_a_path_for_other_months_gives_no_number(monkeypatch):
    def late(history, horizon):
        return Forecast(pd.Series(2.0, history.months_ahead(horizon) + 1))

    monkeypatch.setattr(last_year, "forecast", late)
    result = compare("2021-04", methods="last-year", source="bls")
    assert result.means.empty
    assert result.not_run == {"last-year": "Its path is not the 9 months after the origin."}
