"""What the kernel's forecast rests on: which years, and which bandwidth."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.methods import kernel
from analysis.methods.arma.model import Arma
from analysis.methods.base import History
from harness.compare import Comparison
from harness.replicate.inputs import Score
from harness.replicate.plots import between

PAPER_BANDWIDTH = 23.18
"""A setting, like the paper's windows. `kernel` itself chooses its own."""
FIXED = "kernel-fixed"
_FOLDS = 5


def kernel_scores(result: Comparison) -> dict[str, Score]:
    """The bandwidth under two schemes, and whether the forecast rests on the 1970s.

    It does if leaving out 1973 to 1980 removes over half of what the kernel adds to `arma`.
    """
    history, means = result.history, result.means
    episode = between(result.weights[FIXED], 1973, 1980)
    rest = kernel.forecast(_without(history, episode.index), 12, bandwidth=PAPER_BANDWIDTH)
    lost, added = means[FIXED] - rest.path.mean(), means[FIXED] - means["arma"]
    ours = float(result.forecasts["kernel"].details["bandwidth"])
    blocked = min(np.geomspace(ours, 40 * ours, 12), key=lambda b: _blocked_loss(history, b))
    return {
        "bandwidth": Score(
            ours,
            f"Ours leaves out single months. Leaving out {_FOLDS} blocks gives {blocked:.0f}, "
            f"which forecasts {kernel.forecast(history, 12, bandwidth=blocked).path.mean():.2f}.",
            [blocked],
        ),
        "kernel-1970s": Score(
            float(lost > added / 2 > 0),
            f"Without 1973 to 1980, its forecast goes from {means[FIXED]:.2f} to "
            f"{rest.path.mean():.2f}. Those years have {episode.sum():.0%} of the weight.",
        ),
    }


def _blocked_loss(history: History, bandwidth: float) -> float:
    """The kernel-weighted squared one-step error, each block's from a fit that leaves it out."""
    weights = kernel.forecast(history, 1, bandwidth=bandwidth).weights
    assert weights is not None
    inflation, loss = history.inflation[weights.index].to_numpy(), 0.0
    # The last month is in no block: its state is the one that the others are compared with.
    for block in np.array_split(np.arange(len(weights) - 1), _FOLDS):
        fit = kernel.forecast(_without(history, weights.index[block]), 1, bandwidth=bandwidth)
        alpha, rho, theta = (float(fit.details[name]) for name in ("alpha", "rho", "theta"))
        errors = Arma(alpha, (rho,), theta).residuals(inflation)[block]
        loss += float(weights.to_numpy()[block] @ errors**2)
    return loss


def _without(history: History, months: pd.Index) -> History:
    """The kernel gives no weight to a month without a state."""
    assert history.state is not None
    return replace(history, state=history.state.mask(history.state.index.isin(months)))
