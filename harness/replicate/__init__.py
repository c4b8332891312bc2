"""The paper's tables and figures, and a scorecard of its numbers beside ours."""

from harness.replicate.paper import replicate

__all__ = ["replicate"]
