"""The top of the replication's page: what was done, what came out, and which figures differ."""

import pandas as pd

from harness.replicate.scorecard import DIFFERS, summary
from harness.replicate.years import YEAR
from harness.report.document import Block, Bullets, Table
from harness.report.finding import THE_FINDING, THE_LIMIT, THE_QUESTION
from harness.report.prose import listed, sentences

_ROWS_SHOWN = 7
_AFTER_A_NUMBER = {"percent": "%", "points": " points", "standard deviations": " s.d."}
_QUESTION = (
    f"The paper argues that forecasters missed the inflation of {YEAR} by giving too little "
    "weight to the 1970s. We estimated its models again on public data. Do its numbers come out?"
)
_LIMIT = (
    "We worked from the paper's main text, without its appendix or code, so some settings are our "
    "own. That a number comes out again does not show that the method works in other years."
)


def opening(card: pd.DataFrame) -> list[Block]:
    """The question, the finding, the figures that differ and the main limit."""
    finding = sentences(_main_result(card.set_index("key")), summary(card))
    blocks: list[Block] = [Bullets([(THE_QUESTION, _QUESTION), (THE_FINDING, finding)])]
    if len(differing := card[card["verdict"] == DIFFERS]):
        blocks.append(_table(differing))
    return [*blocks, Bullets([(THE_LIMIT, _LIMIT)])]


def _main_result(card: pd.DataFrame) -> str:
    main = card.loc[["realized", "arma", "similarity"]]
    if main["ours"].isna().any():
        return "The main forecasts could not be made, so this page cannot say."
    realized, arma, similarity = main["ours"]
    verdict = "differs" if (main["verdict"] == DIFFERS).any() else "comes out again"
    return (
        f"The main result {verdict}. Prices rose by {realized:.1f}% in {YEAR}. From January's "
        f"data, a standard model (arma) forecasts {arma:.1f}%, and the same model estimated on "
        f"1973 to 1980 forecasts {similarity:.1f}%."
    )


def _table(differing: pd.DataFrame) -> Table:
    unit = differing["unit"].map(_AFTER_A_NUMBER).fillna("")
    frame = pd.DataFrame(
        {
            "figure": differing["figure"],
            "paper": differing["paper_text"] + unit,
            "ours": differing["ours_text"] + unit,
            "why": differing["cause"],
        }
    )
    more = [f"“{topic}”" for topic in differing["topic"].iloc[_ROWS_SHOWN:].unique()]
    return Table(
        "differences",
        "The figures that differ from the paper.",
        frame,
        {name: name.capitalize() for name in frame.columns},
        note=f"The rows after the first {_ROWS_SHOWN} are on {listed(more)}." if more else "",
        max_rows=_ROWS_SHOWN,
    )
