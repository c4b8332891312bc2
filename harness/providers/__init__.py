"""One small module for each API. An SDK is imported only when a call is about to be made."""

from functools import cache
from importlib.metadata import entry_points

from harness._util.errors import unknown
from harness.providers.base import Provider
from harness.providers.services import APIS, SERVICES

_PLUG_INS = "persona_harness.providers"


@cache
def provider_names() -> list[str]:
    """Every name that can stand before the colon in `PROVIDER:ID`."""
    return sorted({*APIS, *SERVICES, *entry_points(group=_PLUG_INS).names})


@cache
def get_provider(name: str) -> Provider:
    """The provider of that name. A plug-in keeps its name when a service takes the same one."""
    if name not in provider_names():
        raise unknown("provider", name, provider_names())
    if name in APIS:
        return APIS[name]
    plug_ins = [entry.load()() for entry in entry_points(group=_PLUG_INS, name=name)]
    return plug_ins[0] if plug_ins else SERVICES[name]
