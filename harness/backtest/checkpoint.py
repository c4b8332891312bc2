"""Finished fits on disk, so that an interrupted backtest goes on where it stopped."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from analysis.methods import get_method
from harness._util.files import sha256
from harness.backtest import fitting
from harness.backtest.fitting import Fit, Task
from harness.fits import checked_forecast, history_hash, request_hash

FILE = "fits.jsonl"

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "statsmodels")


class Checkpoint:
    """An append-only file of fits, each under a hash of the data, settings and code behind it."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / FILE if folder else None
        self._stored: dict[str, Fit] = {}
        self._keys: dict[tuple[str, str], str] = {}
        if self._path and self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A kill can leave half a line.
                    key, fields = json.loads(line)
                    self._stored[key] = Fit(**fields)

    def find(self, task: Task) -> dict[str, Fit]:
        """The task's fits that are already done, by method. Call it before `keep`."""
        if self._path is None:
            return {}
        data = history_hash(task.history)
        found = {}
        for name, settings in task.methods.items():
            key = request_hash(data, task.vintage, task.horizon, name, settings, _code_hash(name))
            self._keys[task.vintage, name] = key
            if key in self._stored:
                found[name] = self._stored[key]
        return found

    def keep(self, fits: Iterable[Fit]) -> None:
        """Store the fits that succeeded. The others are tried again next time."""
        if self._path is None:
            return
        lines = [[self._keys[f.vintage, f.method], vars(f)] for f in fits if not f.failure]
        with self._path.open("ab") as file:
            # The newline comes first, to close a line that a kill cut short.
            file.write("".join(f"\n{json.dumps(line)}" for line in lines).encode())


@cache
def _code_hash(method: str) -> str:
    """Of the package that the method lives in, the code that calls it, and the libraries."""
    package = get_method(method).__module__.partition(".")[0]
    modules = {"analysis", package, fitting.__name__, checked_forecast.__module__}
    return sha256(repr([*map(source_hash, sorted(modules)), _library_versions()]))


@cache
def source_hash(name: str) -> str:
    """Of an imported module, or of every module in an imported package."""
    module = sys.modules[name]
    folders = getattr(module, "__path__", [])
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    texts = (file.read_text("utf-8", "replace") for file in files or [Path(str(module.__file__))])
    return sha256("\0".join(texts))


@cache
def _library_versions() -> list[str]:
    return [version(name) for name in _LIBRARIES]
