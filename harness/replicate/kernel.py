"""What the kernel's forecast rests on: which years, and which bandwidth."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.methods import kernel
from analysis.methods.arma.model import Arma
from analysis.methods.base import History
from harness.compare import Comparison
from harness.replicate.findings import Score
from harness.replicate.inputs import FIXED, PAPER_BANDWIDTH
from harness.replicate.plots import chart, over_time
from harness.replicate.years import between
from harness.report import style
from harness.report.document import Block, Table

_KEYS = {
    "similarity": style.Key("similarity", style.VERMILION),
    "kernel": style.Key("kernel", style.GREEN),
    "mn": style.Key("learner born in 1948", style.PURPLE),
    "arma": style.Key("arma", style.BLUE),
}
_FOLDS = 5


def weights(result: Comparison) -> list[Block]:
    """The weight that the kernel and the other methods give to each past month and decade."""
    shares = 100 * result.weights
    lines = {key: shares[name].cumsum() for name, key in _KEYS.items() if name in shares}
    caption = (
        "The methods differ in the weight that they give each past month. "
        "A line is steep where its method looks."
    )
    table = shares.groupby(lambda month: f"{month.year // 10}0s").sum().reset_index(names="decade")
    return [
        chart("weights", caption, over_time(lines, unit="Cumulative weight, percent"), wide=True),
        Table("weights", "Weight by decade, percent.", table, digits=1),
    ]


def scores(result: Comparison) -> dict[str, Score]:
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
            f"Ours leaves out single months, and forecasts {means['kernel']:.2f}. Leaving out "
            f"{_FOLDS} blocks gives {blocked:.0f}, "
            f"which forecasts {kernel.forecast(history, 12, bandwidth=blocked).path.mean():.2f}.",
            [blocked],
            "The paper does not give its scheme.",
        ),
        "kernel-1970s": Score(
            float(lost > added / 2 > 0),
            f"Without 1973 to 1980, its forecast goes from {means[FIXED]:.2f} to "
            f"{rest.path.mean():.2f}. Those years have {episode.sum():.0%} of the weight.",
        ),
    }


def _blocked_loss(history: History, bandwidth: float) -> float:
    """The kernel-weighted squared one-step error, each block's from a fit that leaves it out."""
    shares = kernel.forecast(history, 1, bandwidth=bandwidth).weights
    assert shares is not None
    inflation, loss = history.inflation[shares.index].to_numpy(), 0.0
    # The last month is in no block: its state is the one that the others are compared with.
    for block in np.array_split(np.arange(len(shares) - 1), _FOLDS):
        fit = kernel.forecast(_without(history, shares.index[block]), 1, bandwidth=bandwidth)
        alpha, rho, theta = (float(fit.details[name]) for name in ("alpha", "rho", "theta"))
        errors = Arma(alpha, (rho,), theta).residuals(inflation)[block]
        loss += float(shares.to_numpy()[block] @ errors**2)
    return loss


def _without(history: History, months: pd.Index) -> History:
    """The kernel gives no weight to a month without a state."""
    assert history.state is not None
    return replace(history, state=history.state.mask(history.state.index.isin(months)))
