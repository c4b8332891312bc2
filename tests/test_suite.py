"""The suite's own safeguards."""

import pytest

from harness._util.errors import InputError
from harness.data import DataFolder
from tests.folders import SHARED


def test_a_missing_vintage_is_not_fetched_into_the_publishers_files(shared_data):
    assert not shared_data.resolve().is_relative_to(SHARED.resolve())
    with pytest.raises(InputError, match="read-only"):
        DataFolder(shared_data).vintage("2003-02")
    assert not list(shared_data.glob(".*"))
