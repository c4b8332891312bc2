"""`variance.csv`: the shares of each question's variance."""

import pandas as pd

from analysis.inference.served import one_served
from analysis.inference.variance import OTHER, RESPONDENT, variance_shares
from harness.results.answers import level_column
from harness.results.effects import in_last_turn
from harness.results.population import PopulationResults

COLUMNS = ["question", "source", "share"]
_PLACE = ["model", "vintage"]


def variance_table(run: PopulationResults, *, keep_odd: bool = True) -> pd.DataFrame:
    """For the pooled models' answers, in the last turn that asks each question."""
    rows = in_last_turn(run.respondents.without_outsiders(run.whole_answers), run.turns_of)
    rows = rows[rows["model"].isin(run.manifest.pool) & (keep_odd | ~rows["odd"])]
    rows = one_served(rows, ["question", "model", "vintage"], ["condition"])
    if not run.study.documents:
        # The unit of inference may be a whole meeting.
        rows = rows.assign(unit=rows["persona"])
    factors = {level_column(name): name for name in run.study.factor}
    sources, found = [*factors, RESPONDENT, *_PLACE, OTHER], []
    for question, own in rows.groupby("question", observed=True):
        shares = variance_shares(own, [*factors, *_PLACE], ["variant"])
        shares[[column for column in factors if own[column].nunique() < 2]] = float("nan")
        found += [(question, factors.get(source, source), shares[source]) for source in sources]
    return pd.DataFrame(found, columns=COLUMNS).astype({"share": float})
