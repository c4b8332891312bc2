"""What inflation would have been without the demand shocks of 2021."""

from analysis import svar
from harness.data.surveys import output_and_prices
from harness.replicate.findings import Findings, Score
from harness.replicate.inputs import Inputs
from harness.replicate.plots import REALIZED, Lines, chart
from harness.report.document import Panel, Table
from harness.report.style import BLUE, Key

_WITHOUT = Key("without demand shocks, 2021Q2 to 2021Q4", BLUE, "o")


def counterfactual(inputs: Inputs) -> Findings:
    """The fall in peak inflation, on Giannone and Primiceri's sample and on two longer ones."""
    levels = output_and_prices(inputs.folder)
    ours, moderation, whole = (
        svar.without_demand(svar.estimate(levels["output"], levels["prices"], sample=(q, "2019Q4")))
        for q in ("1997Q1", "1984Q1", "1960Q1")
    )
    paths, (low, high) = ours.paths, ours.peak_band
    longer = moderation.peak_reduction, whole.peak_reduction
    note = (
        f"Ours starts in 1997 (68% band {low:.1f} to {high:.1f}). Longer samples give "
        f"{longer[0]:.2f} from 1984 and {longer[1]:.2f} from 1960. Inflation is year over year."
    )
    lines = Lines({REALIZED: paths["actual"], _WITHOUT: paths["counterfactual"]}, band=paths)
    figure = chart(
        "counterfactual",
        "CPI inflation in a sign-restricted VAR of output and prices, estimated before the "
        "pandemic on revised data. The band holds 68% of the posterior.",
        Panel(lines, y_label="CPI inflation, % on a year before"),
    )
    frame = paths.reset_index(names="quarter")
    said = on_the_peak(ours)
    table = Table(
        "counterfactual", "The paths by quarter, in percent.", frame, note=said, folded=True
    )
    return Findings([said, figure, table], {"svar": Score(ours.peak_reduction, note, longer)})


def on_the_peak(result: svar.Counterfactual) -> str:
    """The fall in the peak, and why it cannot be read off the median path."""
    actual, drawn = result.paths["actual"].max(), result.paths["counterfactual"].max()
    return (
        f"Without the demand shocks, inflation peaks at {actual - result.peak_reduction:.2f}% "
        f"instead of {actual:.2f}%, a fall of {result.peak_reduction:.2f} points. That is the "
        "median over the model's draws, each at its own peak. The path shows each quarter's "
        f"median, whose top ({drawn:.2f}%) can be lower, because the draws peak in different "
        "quarters."
    )
