"""The persona gap: what experience-based learning predicts, and what a run found."""

from typing import TYPE_CHECKING

import pandas as pd

from analysis.inference.gap import POOLED
from analysis.inflation import headline
from analysis.methods.learning import LEARNERS, learn
from harness.data.surveys import MissingDataError
from harness.indicators import text_indicators
from harness.replicate.inputs import YEAR, Findings, Inputs, Score
from harness.replicate.plots import over_time
from harness.report import style
from harness.report.document import Block, Figure, Table
from harness.report.prose import sentences
from harness.report.published import paper_gaps

if TYPE_CHECKING:
    from harness.api.run import Run

VINTAGES = ("2021-01", "2021-04", "2021-07", "2021-10")
CAREERS = {"experienced": "1970-01", "young": "2005-01"}


def learning(inputs: Inputs) -> Findings:
    rows = []
    for vintage in VINTAGES:
        inflation = inputs.history(vintage).inflation
        for variant in LEARNERS:
            means = {}
            for name, start in CAREERS.items():
                path = learn(inflation, 24, career_start=start, variant=variant).path
                means[name] = headline(inflation, path, vintage)
            gap = means["experienced"] - means["young"]
            rows.append({"variant": variant, "vintage": vintage, **means, "gap": gap})
    table = Table(
        "learning",
        "Malmendier-Nagel forecasts for careers from 1970 and 2005, in percent.",
        pd.DataFrame(rows).sort_values(["variant", "vintage"]),
        note="birth counts experience from birth, as Malmendier and Nagel do; career from the "
        "start of work, as the paper words it; career-even weights a career evenly. "
        "quarterly counts from birth and learns once a quarter, as in their estimates.",
    )
    return Findings([table])


def personas(inputs: Inputs) -> Findings:
    if (run := inputs.run) is None:
        command = "harness run --study paper; harness replicate --run runs/paper"
        raise MissingDataError("A run of the experiment", command)
    gaps, means = _first_variant(run, run.gaps), _first_variant(run, run.means)
    pooled = gaps[gaps["model"] == POOLED]
    means = means[means["model"] == POOLED]

    scores = {}
    for row in pooled.to_dict("records"):
        for key, name, bounds in (("gap", "gap", ""), ("gap-ahead", "gap_ahead", "ahead_")):
            low, high = row[f"{bounds}ci_low"], row[f"{bounds}ci_high"]
            note = f"95% interval {low:.2f} to {high:.2f}." if pd.notna(low) else ""
            scores[f"{key}-{row['vintage']}"] = Score(row[name], note)
    for family in ("claude", "gpt"):
        own = gaps[gaps["model"].str.contains(family, case=False)]
        scores |= {
            f"{family}-{vintage}": Score(float(rows["gap"].mean()), ", ".join(rows["model"]))
            for vintage, rows in own.groupby("vintage")
        }
    for row in means.to_dict("records"):
        scores[f"{row['persona']}-{row['vintage']}"] = Score(row["headline"])
    paths = _first_variant(run, run.paths).query("model == @POOLED")
    for row in paths.to_dict("records"):
        scores[f"{row['persona']}-{row['vintage']}-for-{row['month']}"] = Score(row["value"])
    december = paths[paths["month"].astype(str) == f"{YEAR}-12"].groupby("persona")["value"].mean()
    scores |= {f"{persona}-december": Score(mean) for persona, mean in december.items()}
    if len(known := pooled["gap"].dropna()):
        note = f"At {(known > 0).sum()} of {len(known)} vintages."
        scores["gap-positive"] = Score(float((known > 0).all()), note)
    ordering = _first_variant(run, run.ordering).query("model == @POOLED")["holds"]
    if len(ordering):
        note = f"At {ordering.sum()} of {len(ordering)} vintages."
        scores["neutral"] = Score(float(ordering.all()), note)

    table = pooled[["vintage", "gap", "ci_low", "ci_high", "gap_ahead"]]
    blocks: list[Block] = [
        f"From the run “{run.study.name}”, with {', '.join(run.answers['model'].unique())}. "
        "Its own report has the rest. The paper's models and prompts differ from these.",
        _figure(run, means, pooled),
        Table(
            "gaps",
            "The persona gap, pooled over models, in points.",
            table.assign(paper=table["vintage"].map(paper_gaps())),
            note="gap covers the year, so it shrinks as months are published. gap_ahead does not.",
        ),
    ]
    why = "The run has other models or prompts than the paper."
    scores = {key: Score(each.value, sentences(why, each.note)) for key, each in scores.items()}
    return Findings(blocks, scores | _text_scores(run))


def _first_variant(run: "Run", table: pd.DataFrame) -> pd.DataFrame:
    return table[table["variant"] == next(iter(run.study.variants))]


def _text_scores(run: "Run") -> dict[str, Score]:
    cells = _first_variant(run, text_indicators(run).cells).query("model == @POOLED")
    note = "Ours are our own, so the levels cannot be compared."
    scores = {
        f"{row['persona']}-{row['indicator']}-{row['vintage']}": Score(row["mean"], note)
        for row in cells.to_dict("records")
    }
    for (persona, indicator), rows in cells.groupby(["persona", "indicator"]):
        scores[f"{persona}-{indicator}"] = Score(rows["mean"].mean(), note)
    era = cells[cells["indicator"] == "mentions_1970s"].groupby("persona")["mean"].mean()
    if set(CAREERS) <= set(era.index):
        old, young = era["experienced"], era["young"]
        note = f"{old:.1f} against {young:.1f} per thousand words."
        scores["mentions-1970s"] = Score(float(old > 0 and old >= 2 * young), note)
    return scores


def _figure(run: "Run", means: pd.DataFrame, gaps: pd.DataFrame) -> Figure:
    def by_vintage(rows: pd.DataFrame, column: str) -> pd.Series:
        return pd.Series(rows[column].to_numpy(), pd.PeriodIndex(rows["vintage"], freq="M"))

    keys = style.persona_keys(run.personas)
    levels = [(keys[str(k)], by_vintage(rows, "headline")) for k, rows in means.groupby("persona")]
    paper = pd.DataFrame(paper_gaps().items(), columns=["vintage", "gap"])
    differences = [
        (style.Key("gap", marker="o"), by_vintage(gaps, "gap")),
        (style.Key("gap ahead", style.GREY, "s", "--"), by_vintage(gaps, "gap_ahead")),
        (style.Key("the paper's gap", style.PURPLE, "D", "", True), by_vintage(paper, "gap")),
    ]
    return Figure(
        "personas",
        "Mean forecasts and the persona gap, by vintage.",
        [over_time(levels, "Forecast", "Percent"), over_time(differences, "Gap", "Points")],
        [key for key, _ in (*levels, *differences)],
    )
