"""The errors that users see as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

INTERRUPTED = "Interrupted. Run again to resume."


class HarnessError(Exception):
    """The work could not be finished (exit status 1)."""


class InputError(HarnessError):
    """A flag, file or setting is wrong (exit status 2)."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the likely one or the choices."""
    choices = sorted(known)
    if close := get_close_matches(name, choices, n=1):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {close[0]!r}?")
    listed = ", ".join(choices[:12]) + (", ..." if len(choices) > 12 else "")
    return InputError(f"Unknown {kind} {name!r}. Known: {listed or 'none'}.")
