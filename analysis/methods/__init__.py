"""The forecasting methods by name. Each is imported when it is first asked for.

Another package adds one through the entry-point group `persona_harness.methods`.
"""

from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name

from analysis.methods.base import Method, SettingError

ENTRY_POINT_GROUP = "persona_harness.methods"
ML_METHODS = ("ridge", "lasso", "elastic-net", "random-forest", "neural-net")
DEFAULT_METHODS = (
    "arma",
    "ic",
    "robust-ic",
    "similarity",
    "kernel",
    "ms-ar",
    "tvp-ar",
    "last-year",
    "mn",
)

_BUILT_IN = {
    **{name: f"{__name__}.{name.replace('-', '_')}:forecast" for name in DEFAULT_METHODS},
    **{name: f"{__name__}.{name}:forecast" for name in ("constant", "analogue")},
    **{name: f"{__name__}.ml:{name.replace('-', '_')}" for name in ML_METHODS},
}


def method_names() -> list[str]:
    """The built-in methods, then those of installed plug-ins."""
    return list(dict.fromkeys([*_BUILT_IN, *_plug_ins()]))


def get_method(name: str) -> Method:
    """The function `method(history, horizon, **settings)` registered as `name`."""
    target = _BUILT_IN.get(name) or _plug_ins().get(name)
    if target is None:
        raise SettingError(f"Unknown method {name!r}. Known: {', '.join(method_names())}.")
    method: Method = resolve_name(target)
    return method


def expand(names: Iterable[str]) -> list[str]:
    """`names` in order and once each, with "ml" standing for the five machine-learning models."""
    groups = (ML_METHODS if name == "ml" else (name,) for name in names)
    return list(dict.fromkeys(name for group in groups for name in group))


@cache
def _plug_ins() -> dict[str, str]:
    from importlib.metadata import entry_points

    found = entry_points(group=ENTRY_POINT_GROUP)
    return {entry.name: f"{entry.module}:{entry.attr or 'forecast'}" for entry in found}
