"""A survey's main results as text for the terminal."""

import pandas as pd

from analysis.population.groups import CELL, EVERYONE
from harness._util.output import table_text
from harness.results import people
from harness.results.population import PopulationResults

_MAX_ROWS = 24
_INTERVAL = {"ci_low": "95% from", "ci_high": "to"}


def survey_block(run: PopulationResults, stem: str) -> str:
    """The start of one of the study's tables, for all respondents together, or nothing."""
    summary = {"n": "n", "mean": "mean", **_INTERVAL, "median": "median", "sd": "sd"}
    rates = {"learning_rate": "learning rate", "learning_rate_se": "its se"}
    effects = {"n": "n", "effect": "effect", **_INTERVAL, "huber": "Huber", **rates}
    humans = {"n": "n", "difference": "bias", "sd_ratio": "sd ratio", "distance": "distance"}
    humans |= {"correlation": "correlation", "regression_correlation": "by regression"}
    combined = {"n_human": "real", "humans": "alone", "estimate": "combined", **_INTERVAL}
    shares = {"choice": "choice", "share": "share", **_INTERVAL}
    blocks = {
        "summary": ("Weighted answers", summary),
        "shares": ("Shares of the choices", shares),
        "balance": ("The share who say up, less down", {"balance": "balance", **_INTERVAL}),
        "effects": (f'Effects against "{run.study.control}"', effects),
        "humans": ("Beside the real answers", humans),
        "combined": ("Estimates for people", combined | {"worth": "worth"}),
        "experience": ("The slope on Malmendier-Nagel forecasts", {"phi": "slope", **_INTERVAL}),
    }
    tables = run.population_tables
    if "humans" in tables and tables["humans"]["n_left_out"].any():
        left_out = {
            "human_mean": "real mean",
            "n_left_out": "left out",
            "human_mean_all": "with those",
        }
        blocks["humans"] = blocks["humans"][0], blocks["humans"][1] | left_out
    if "nonresponse" in tables and tables["nonresponse"]["missing"].any():
        counts = {name: name for name in ("asked", "failed", "pending")}
        title = "Missing answers, which can bias these results"
        blocks["nonresponse"] = title, counts | {"missing": "share missing"}
    if stem not in blocks or not len(tables.get(stem, ())):
        return ""
    title, columns = blocks[stem]
    table = tables[stem]
    if stem == "humans":
        table = people.like_real(table, run.study, run.turns_of)
    if stem == "combined":
        table = table[people.is_trusted(table)]
        table = table.assign(worth=table["worth"].map("{:,.0f}".format, na_action="ignore"))
    return _block(f"{title} (results/{stem}.csv)", table, columns, run) if len(table) else ""


def _block(title: str, table: pd.DataFrame, columns: dict[str, str], run: PopulationResults) -> str:
    if "by" in table:
        table = table[(table["by"] == EVERYONE) | table["group"].isin(run.respondents.outsiders)]
    differ = {key for key in (*CELL, "group") if key in table and table[key].nunique() > 1}
    always = {"question", "variant"} if "effect" in table else {"question"}
    labels = [key for key in (*CELL, "group") if key in table and key in differ | always]
    shown = table[[*labels, *columns]].head(_MAX_ROWS).rename(columns=columns)
    text = f"{title}\n{table_text(shown)}"
    if more := len(table) - len(shown):
        text += f"\n... and {more:,} more rows"
    return text
