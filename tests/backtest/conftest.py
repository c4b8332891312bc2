import pytest

from tests.backtest.simulated import write_vintages


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Simulated vintages 2000-01 to 2000-12 and 2001-07, which tests must not change."""
    return write_vintages(tmp_path_factory.mktemp("simulated"))


@pytest.fixture
def own_data(tmp_path):
    return write_vintages(tmp_path / "data")
