"""What inflation would have been without the demand shocks of 2021."""

from typing import TYPE_CHECKING

from analysis import svar
from harness.data.surveys import output_and_prices
from harness.replicate.inputs import Findings, Inputs, Score, labelled
from harness.replicate.plots import REALIZED, over_time, years
from harness.report import style
from harness.report.document import Figure, Panel, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Giannone and Primiceri's, the Great Moderation, and all the data before the pandemic.
SAMPLES = [(first, "2019Q4") for first in ("1997Q1", "1984Q1", "1960Q1")]
_WITHOUT = style.Key("without demand shocks, 2021Q2 to 2021Q4", style.BLUE, "o")


def counterfactual(inputs: Inputs) -> Findings:
    levels = output_and_prices(inputs.folder)
    result, *others = (
        svar.without_demand(svar.estimate(levels["output"], levels["prices"], sample=sample))
        for sample in SAMPLES
    )
    listed = [
        f"{r.peak_reduction:.2f} from {s[:4]}"
        for r, (s, _) in zip(others, SAMPLES[1:], strict=True)
    ]
    paths = result.paths
    lines = over_time([(REALIZED, paths["actual"]), (_WITHOUT, paths["counterfactual"])])

    def draw(axes: "Axes") -> None:
        band = paths["low"], paths["high"]
        axes.fill_between(years(paths.index), *band, color=style.BLUE, alpha=0.15, linewidth=0)
        lines.draw(axes)

    low, high = result.peak_band
    score = Score(
        result.peak_reduction,
        f"Ours starts in {SAMPLES[0][0][:4]} (68% band {low:.1f} to {high:.1f}). Longer samples "
        f"give {' and '.join(listed)}. Inflation is year over year.",
        [other.peak_reduction for other in others],
    )
    figure = Figure(
        "counterfactual",
        "CPI inflation in a sign-restricted VAR of output and prices, estimated before the "
        "pandemic on revised data. The band holds 68% of the posterior.",
        [Panel(draw, y_label="Year over year, percent")],
        [REALIZED, _WITHOUT],
    )
    frame = labelled(paths, "quarter")
    table = Table("counterfactual", "The paths by quarter, in percent.", frame, folded=True)
    return Findings([figure, table], {"svar": score})
