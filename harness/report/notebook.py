"""A run as a notebook shows it: its main tables, and what must be read with them."""

import pandas as pd

from analysis.inference.gap import POOLED
from harness._util.notebook import display
from harness.report.prose import counted
from harness.results.results import Results

_LABELS = ("question", "variant", "model", "vintage", "persona")


def run_html(run: Results) -> str:
    """It fits no method and draws no figure, so that showing a run is quick."""
    own = run if run.focus else run.pooled
    tables = {}
    if not own.study.has_many_respondents:
        means = own.means.rename(columns={"headline": "mean"})
        caption = "The gap between {} and {}, with its 95% interval.".format(*own.study.pair)
        tables[caption] = _brief(own, own.gaps, "gap", "ci_low", "ci_high")
        tables["Each persona's mean answer."] = _brief(own, means, "mean", "sd", "n")
    answered, asked = run.cells[["answered", "asked"]].sum()
    title = f"Run of {run.study.name}: {answered:,} of {counted(asked, 'answer')}"
    return display(title, tables, [*run.problems, *run.caveats, f"The folder is {run.path}."])


def _brief(run: Results, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Without a variant that never varies, or pooled rows that repeat a single model's."""
    if len(run.study.models) == 1:
        table = table[table["model"] != POOLED]
    constant = ["variant"] * (len(run.study.variants) == 1)
    return table[[name for name in (*_LABELS, *columns) if name in table and name not in constant]]
