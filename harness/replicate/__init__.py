"""The paper's tables and figures, and a scorecard of its numbers beside ours."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.replicate.paper import replicate

__all__ = ["replicate"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that a run's report can read the published figures cheaply.
    if name != "replicate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from harness.replicate.paper import replicate

    return replicate
