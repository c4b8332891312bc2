"""A run as a notebook shows it: its main tables, and what must be read with them."""

import pandas as pd

from analysis.inference.gap import POOLED
from analysis.population.groups import EVERYONE
from harness._util.notebook import display
from harness.report.prose import counted
from harness.results.population import PopulationResults

_LABELS = ("question", "variant", "model", "vintage", "turn", "persona")


def run_html(run: PopulationResults) -> str:
    """It fits no method and draws no figure, so that showing a run is quick."""
    own, tables = run.pooled, {}
    if own.is_survey:
        everyone = _everyone(own.summary())
        columns = ["mean", "ci_low", "ci_high", "median", "sd", "n"]
        tables["The weighted answers, with the mean's 95% interval."] = _brief(everyone, *columns)
        shares = _everyone(own.shares)
        tables["The share of each choice."] = _brief(shares, "period", "choice", "share", "n")
    if own.study.control:
        columns = ["effect", "ci_low", "ci_high", "learning_rate", "n"]
        tables[f"Each arm against {own.study.control}."] = _brief(own.effects, *columns)
    if not own.study.has_many_respondents:
        means = own.means.rename(columns={"headline": "mean"})
        caption = "The gap between {} and {}, with its 95% interval.".format(*own.study.pair)
        tables[caption] = _brief(own.gaps, "gap", "ci_low", "ci_high")
        tables["Each persona's mean answer."] = _brief(means, "mean", "sd", "n")
    answered, asked = run.cells[["answered", "asked"]].sum()
    title = f"Run of {run.study.name}: {answered:,} of {counted(asked, 'answer')}"
    return display(title, tables, [*run.problems, *run.caveats, f"The folder is {run.path}."])


def _everyone(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["by"] == EVERYONE]


def _brief(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Without pooled rows that repeat a single model's, or the name of an only variant."""
    if table["model"].nunique() <= 2:
        table = table[table["model"] != POOLED]
    shown = table.filter([*_LABELS, *columns])
    return shown.drop(columns="variant") if set(table.get("variant", ())) == {"base"} else shown
