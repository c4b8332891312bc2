"""Getting the publishers' files into the data folder."""

from harness.data import fred_md
from harness.data.folder import DataFolder
from harness.errors import InputError


def fetch_vintage(folder: DataFolder, month: str) -> None:
    fred_md.require_possible(month)
    raise InputError(f"FRED-MD vintage {month} is not in {folder.path}.")
