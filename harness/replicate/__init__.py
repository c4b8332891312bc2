"""The paper's tables and figures, and a scorecard of its numbers beside ours."""
