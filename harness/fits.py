"""Forecasts by method name, with the slow ones kept on disk."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import analysis.methods
from analysis.methods import ML_METHODS, get_method
from analysis.methods.base import Forecast, History
from harness.files import sha256, write_atomically


def cached_forecast(name: str, history: History, horizon: int, **settings: object) -> Forecast:
    """The method's forecast. A machine-learning fit runs once for each data, settings and code."""
    if name not in ML_METHODS:
        return get_method(name)(history, horizon, **settings)
    entry = cache_folder() / "fits" / f"{_key(name, history, horizon, settings)}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):  # Absent or damaged: fit again.
        return _decode(entry.read_bytes(), history.months_ahead(horizon))
    forecast = get_method(name)(history, horizon, **settings)
    with suppress(OSError):  # A full or read-only disk costs time, not the forecast.
        write_atomically(entry, _encode(forecast))
    return forecast


def cache_folder() -> Path:
    """`HARNESS_CACHE`, else the user's cache folder. Everything in it is safe to delete."""
    if chosen := os.environ.get("HARNESS_CACHE"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("persona-harness", appauthor=False)


def _key(name: str, history: History, horizon: int, settings: Mapping[str, object]) -> str:
    request = [name, horizon, settings, dict(history.transform_codes), _code_version()]
    text = json.dumps(request, sort_keys=True, default=lambda value: np.asarray(value).tolist())
    digest = hashlib.sha256(text.encode())
    for table in (history.inflation.to_frame("inflation"), history.panel):
        if table is not None:
            digest.update(repr((list(table.columns), list(map(str, table.index)))).encode())
            digest.update(table.to_numpy(dtype=float).tobytes())
    return digest.hexdigest()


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
