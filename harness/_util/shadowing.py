"""Many users keep an `analysis.py` of their own, which Python would take for our package."""

import sys
from importlib.util import find_spec
from pathlib import Path

_OURS = Path(__file__).resolve().parents[2]


def guard_analysis() -> None:
    """Under `python -m harness`, take the working folder off the path; else name the cause."""
    # While `python -m` is importing the package, argv[0] is "-m".
    if sys.argv[:1] == ["-m"] and {"harness", "-mharness"} & set(sys.orig_argv):
        here = Path.cwd().resolve()
        if here != _OURS:
            sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    found = find_spec("analysis") if "analysis" not in sys.modules else None
    origin = found.origin if found else getattr(sys.modules.get("analysis"), "__file__", None)
    if origin and not (Path(origin).parent / "methods" / "base.py").is_file():
        raise ImportError(
            f"{origin} hides persona-harness's own `analysis` package. "
            "Rename it, or work from another folder."
        )
