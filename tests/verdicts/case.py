"""One row of the table of verdicts: made-up answers with a known truth, and how often it fires.

Each other module of this folder lists its own in `CASES`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

MOST_FALSE_ALARMS = 0.07
FEWEST_FOUND = 0.90


@dataclass(frozen=True)
class Case:
    verdict: str
    """What the report says when it fires, such as "an arm raised the answers"."""
    design: str
    """The built-in study or example whose shape and size the answers have."""
    answers: str
    """Such as "noisy", "skewed" or "persistent"."""
    is_true: bool
    """Whether there is something to find. If not, firing is a false alarm."""
    rate: Callable[[np.random.Generator, int], float]
    """The share of this many simulated runs in which the product's own code gives the verdict."""
    quick: int = 40
    """How many runs CI makes. With 0, only the script does."""
    fewest_found: float = FEWEST_FOUND
    """Where the design is known to miss 90%, the floor that CI holds it to. The table marks it."""
