"""Forecasts by method name: checked before they are shown, and kept on disk if slow."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.methods import ML_METHODS, get_method
from analysis.methods.base import (
    CannotForecastError,
    Forecast,
    History,
    SettingError,
    Status,
    Underlying,
)
from harness._util.errors import InputError
from harness._util.files import sha256, user_path

FILE = "fits.jsonl"
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "statsmodels")


@dataclass(frozen=True)
class FitCache:
    """An append-only file of fits, each under its `fit_key`. Processes may share one."""

    path: Path

    @cached_property
    def stored(self) -> dict[str, dict[str, Any]]:
        """What the file held when it was first read."""
        if not self.path.exists():
            return {}
        stored = {}
        for line in self.path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A kill can leave half a line.
                key, fields = json.loads(line)
                stored[key] = dict(fields)
        return stored

    def add(self, fits: Mapping[str, Mapping[str, object]]) -> None:
        """Append `fits` in one write. The newline comes first, to close a line cut short."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write("".join(f"\n{json.dumps(fit)}" for fit in fits.items()).encode())


def checked_forecast(
    name: str, history: History, horizon: int, settings: Mapping[str, object]
) -> Forecast:
    """A forecast that may stand in a table, where a number can be copied without its notes."""
    try:
        forecast = cached_forecast(name, history, horizon, **settings)
    except SettingError as error:
        raise InputError(f"{name}: {error}") from None
    if forecast.status is Status.NOT_CONVERGED:
        raise CannotForecastError(next(iter(forecast.flags), "The fit did not converge."))
    if not forecast.path.index.equals(history.months_ahead(horizon)):
        periods = f"{horizon} {history.frequency}s"
        raise CannotForecastError(f"Its path is not the {periods} after the origin.")
    if not np.isfinite(forecast.path.to_numpy(dtype=float)).all():
        raise CannotForecastError("Its path has missing or infinite values.")
    return forecast


def cached_forecast(name: str, history: History, horizon: int, **settings: object) -> Forecast:
    """The method's forecast. A machine-learning fit runs once for each data, settings and code."""
    if name not in ML_METHODS:
        return get_method(name)(history, horizon, **settings)
    fits = FitCache(cache_folder() / "fits" / FILE)
    key = fit_key(name, history_hash(replace(history, state=None)), horizon, settings)
    with suppress(OSError, ValueError, KeyError, TypeError):  # Absent or damaged: fit again.
        kept = fits.stored[key]
        path = pd.Series(kept["path"], history.months_ahead(horizon), dtype=float)
        return Forecast(path, tuple(kept["flags"]), kept["details"], status=Status[kept["status"]])
    fresh = get_method(name)(history, horizon, **settings)
    kept = {"path": fresh.path.tolist(), "flags": fresh.flags, "details": dict(fresh.details)}
    with suppress(OSError):  # A full or read-only disk costs time, not the forecast.
        fits.add({key: {**kept, "status": fresh.status.name}})
    return fresh


def cache_folder() -> Path:
    """`HARNESS_CACHE`, else the user's cache folder. Everything in it is safe to delete."""
    if chosen := os.environ.get("HARNESS_CACHE"):
        return user_path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("persona-harness", appauthor=False)


def history_hash(history: History | Underlying) -> str:
    """Of all that methods see, so it follows the files and the way they are read."""
    parts: list[object] = []
    for part in vars(history).values():
        if isinstance(part, pd.Series | pd.DataFrame):
            arrays = part.index.astype("int64").to_numpy(), part.to_numpy(dtype=float)
            parts += [part.index.dtype, *(names.tolist() for names in part.axes[1:])]
            parts += [sha256(array.tobytes()) for array in arrays]
        elif isinstance(part, History | Underlying):
            parts.append(history_hash(part))
        else:
            parts.append(part)
    return sha256(repr(parts))


def fit_key(name: str, *request: object) -> str:
    """A hash of the method's name, the `request` made of it, and the code that answers."""
    return sha256(json.dumps([name, request, _code_hash(name)], sort_keys=True, default=_plain))


def _plain(setting: object) -> object:
    """An array's values in full, since its repr is abridged."""
    values = np.asarray(setting)
    return repr(values.tolist()) if values.dtype == object else values.tolist()


@cache
def _code_hash(method: str) -> list[str]:
    """Of the package that the method lives in, the code that calls it, and the libraries."""
    from importlib.metadata import version

    modules = {"analysis", __name__, get_method(method).__module__.partition(".")[0]}
    return [*map(source_hash, sorted(modules)), *map(version, _LIBRARIES)]


@cache
def source_hash(name: str) -> str:
    """Of an imported module, or of every module in an imported package."""
    module = sys.modules[name]
    folders = getattr(module, "__path__", [])
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    texts = (file.read_text("utf-8", "replace") for file in files or [Path(str(module.__file__))])
    return sha256("\0".join(texts))
