"""The forecasting methods by name. Each is imported when it is first asked for.

Another package adds one through the entry-point group `persona_harness.methods`.
"""

from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name

from analysis.methods.base import Method, SettingError
from analysis.methods.chained import through_underlying
from analysis.methods.trending import through_changes

ENTRY_POINT_GROUP = "persona_harness.methods"
PAPER_METHODS = ("arma", "ic", "robust-ic", "similarity", "kernel", "ms-ar", "tvp-ar")
DEFAULT_METHODS = (*PAPER_METHODS, "last-year", "mn")
LIGHT_METHODS = (*DEFAULT_METHODS, "constant", "no-change")
"""Those that use the target and the state alone, and no other series or process."""
ML_METHODS = ("ridge", "lasso", "elastic-net", "random-forest", "neural-net")

_BUILT_IN = {
    **{name: f"{name.replace('-', '_')}:forecast" for name in (*LIGHT_METHODS, "analogue")},
    "pooled": "pooled:forecast",
    **{name: f"ml:{name.replace('-', '_')}" for name in ML_METHODS},
}


def method_names() -> list[str]:
    """The built-in methods, then those of installed plug-ins."""
    return list(dict.fromkeys([*_BUILT_IN, *_plug_ins()]))


def get_method(name: str) -> Method:
    """The function `method(history, horizon, **settings)` registered as `name`."""
    target = f"{__name__}.{_BUILT_IN[name]}" if name in _BUILT_IN else _plug_ins().get(name)
    if target is None:
        raise SettingError(f"Unknown method {name!r}. Known: {', '.join(method_names())}.")
    method: Method = resolve_name(target)
    if name in ("constant", "no-change"):  # Each gives one figure, in the target's own terms.
        return method
    is_model = name in _BUILT_IN and name != "last-year"
    return through_underlying(through_changes(method) if is_model else method)


def expand(names: Iterable[str]) -> list[str]:
    """`names` in order and once each, with "ml" standing for the five machine-learning models."""
    groups = (ML_METHODS if name == "ml" else (name,) for name in names)
    return list(dict.fromkeys(name for group in groups for name in group))


@cache
def _plug_ins() -> dict[str, str]:
    from importlib.metadata import entry_points

    found = entry_points(group=ENTRY_POINT_GROUP)
    return {entry.name: f"{entry.module}:{entry.attr or 'forecast'}" for entry in found}
