"""FRED-MD vintages, the BLS extract, users' own files and surveys, as pandas objects."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.data.names import DEFAULT_STATE

if TYPE_CHECKING:
    from harness.data.folder import DataFolder
    from harness.data.own import OwnSeries
    from harness.data.target import Target
    from harness.data.vintage import Vintage

__all__ = ["DEFAULT_STATE", "DataFolder", "OwnSeries", "Target", "Vintage"]

_MODULES = {"DataFolder": "folder", "OwnSeries": "own", "Target": "target", "Vintage": "vintage"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that reading a study does not load pandas.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
