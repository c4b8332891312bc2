"""Forecasts by method name: checked before they are shown, and kept on disk if slow."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import analysis.methods
from analysis.methods import ML_METHODS, get_method
from analysis.methods.base import CannotForecastError, Forecast, History, SettingError
from harness._util.errors import InputError
from harness._util.files import sha256, user_path, write_atomically


def checked_forecast(
    name: str, history: History, horizon: int, settings: Mapping[str, object]
) -> Forecast:
    """A forecast that may stand in a table, where a number can be copied without its notes."""
    try:
        forecast = cached_forecast(name, history, horizon, **settings)
    except SettingError as error:
        raise InputError(f"{name}: {error}") from None
    if failures := [flag for flag in forecast.flags if "did not converge" in flag]:
        raise CannotForecastError(" ".join(failures))
    if not forecast.path.index.equals(history.months_ahead(horizon)):
        raise CannotForecastError(f"Its path is not the {horizon} months after the origin.")
    if not np.isfinite(forecast.path.to_numpy(dtype=float)).all():
        raise CannotForecastError("Its path has missing or infinite values.")
    return forecast


def cached_forecast(name: str, history: History, horizon: int, **settings: object) -> Forecast:
    """The method's forecast. A machine-learning fit runs once for each data, settings and code."""
    if name not in ML_METHODS:
        return get_method(name)(history, horizon, **settings)
    data = history_hash(replace(history, state=None))
    key = request_hash(data, name, horizon, settings, _code_version())
    entry = cache_folder() / "fits" / f"{key}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):  # Absent or damaged: fit again.
        return _decode(entry.read_bytes(), history.months_ahead(horizon))
    forecast = get_method(name)(history, horizon, **settings)
    with suppress(OSError):  # A full or read-only disk costs time, not the forecast.
        write_atomically(entry, _encode(forecast))
    return forecast


def cache_folder() -> Path:
    """`HARNESS_CACHE`, else the user's cache folder. Everything in it is safe to delete."""
    if chosen := os.environ.get("HARNESS_CACHE"):
        return user_path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("persona-harness", appauthor=False)


def history_hash(history: History) -> str:
    """Of the values that methods see, so it follows the files and the way they are read."""
    digest = hashlib.sha256(repr(dict(history.transform_codes)).encode())
    for table in (history.inflation, history.state, history.panel):
        if table is not None:
            digest.update(repr(table.shape).encode())
            digest.update(table.index.astype("int64").to_numpy().tobytes())
            digest.update(table.to_numpy(dtype=float).tobytes())
    if history.panel is not None:
        digest.update(repr(history.panel.columns.tolist()).encode())
    return digest.hexdigest()


def request_hash(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=_plain))


def _plain(setting: object) -> object:
    """An array's values in full, since its repr is abridged."""
    values = np.asarray(setting)
    return repr(values.tolist()) if values.dtype == object else values.tolist()


@cache
def _code_version() -> list[str]:
    from importlib.metadata import version

    methods = Path(analysis.methods.__file__).parent
    sources = [methods / "sample.py", *sorted(methods.glob("ml/*.py"))]
    libraries = ("numpy", "scipy", "scikit-learn")
    return [sha256(path.read_bytes()) for path in sources] + [version(name) for name in libraries]


def _encode(forecast: Forecast) -> str:
    details = dict(forecast.details)
    return json.dumps({"path": forecast.path.tolist(), "flags": forecast.flags, "details": details})


def _decode(content: bytes, months: pd.PeriodIndex) -> Forecast:
    stored = json.loads(content)
    path = pd.Series(list(stored["path"]), index=months, dtype=float)
    return Forecast(path, tuple(stored["flags"]), dict(stored["details"]))
