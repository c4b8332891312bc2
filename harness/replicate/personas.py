"""The persona gap: what experience-based learning predicts, and what a run found."""

import pandas as pd

from analysis.inference.gap import POOLED
from analysis.inflation import headline
from analysis.methods.learning import LEARNERS, learn
from harness.api.run import Run
from harness.data.surveys import MissingDataError
from harness.indicators import text_indicators
from harness.replicate.findings import Findings, Score
from harness.replicate.inputs import Inputs
from harness.replicate.plots import chart, over_time
from harness.replicate.years import YEAR
from harness.report import style
from harness.report.document import Block, Figure, Table
from harness.report.prose import listed
from harness.report.published import paper_gaps

VINTAGES = ("2021-01", "2021-04", "2021-07", "2021-10")
CAREERS = {"experienced": "1970-01", "young": "2005-01"}


def learning(inputs: Inputs) -> Findings:
    """The gap between two learners with the personas' careers (Malmendier and Nagel 2016)."""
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
    """The first variant of the user's run, pooled over its models, beside the paper's."""
    if (run := inputs.run) is None:
        command = "harness run --study paper; harness replicate --run runs/paper"
        raise MissingDataError("A run of the experiment", command)
    gaps, means, paths, ordering, text = (
        table[(table["variant"] == next(iter(run.study.variants))) & (table["model"] == POOLED)]
        for table in (run.gaps, run.means, run.paths, run.ordering, text_indicators(run).cells)
    )
    december = paths[paths["month"].astype(str) == f"{YEAR}-12"]
    scores = {
        **_mean_scores(means, "headline", "{persona}-{vintage}"),
        **_mean_scores(paths, "value", "{persona}-{vintage}-for-{month}"),
        **_mean_scores(december, "value", "{persona}-december"),
        **_mean_scores(text, "mean", "{persona}-{indicator}-{vintage}"),
        **_mean_scores(text, "mean", "{persona}-{indicator}"),
        **_gap_scores(run, gaps),
    }
    claims = {"gap-positive": gaps["gap"].dropna() > 0, "neutral": ordering["holds"]}
    for key, holds in claims.items():
        if len(holds):
            scores[key] = Score(float(holds.all()), f"At {holds.sum()} of {len(holds)} vintages.")
    if all(f"{name}-mentions_1970s" in scores for name in CAREERS):
        old, young = (scores[f"{name}-mentions_1970s"].value for name in CAREERS)
        note = f"{old:.1f} against {young:.1f} per thousand words."
        scores["mentions-1970s"] = Score(float(old > 0 and old >= 2 * young), note)

    table = gaps[["vintage", "gap", "ci_low", "ci_high", "gap_ahead"]]
    blocks: list[Block] = [
        f"From the run “{run.study.name}”, with {', '.join(run.answers['model'].unique())}. "
        "Its own report has the rest. The paper's models and prompts differ from these.",
        _figure(run, means, gaps),
        Table(
            "gaps",
            "The persona gap, pooled over models, in points.",
            table.assign(paper=table["vintage"].map(paper_gaps())),
            note="gap covers the year, so it shrinks as months are published. gap_ahead does not.",
        ),
    ]
    return Findings(blocks, scores)


def _mean_scores(table: pd.DataFrame, column: str, key: str) -> dict[str, Score]:
    """The mean of `column` over the rows that fill in `key` alike."""
    keys = [key.format_map(row) for _, row in table.iterrows()]
    return {str(name): Score(mean) for name, mean in table[column].groupby(keys).mean().items()}


def _gap_scores(run: Run, pooled: pd.DataFrame) -> dict[str, Score]:
    scores = {}
    for row in pooled.to_dict("records"):
        for key, name, bounds in (("gap", "gap", ""), ("gap-ahead", "gap_ahead", "ahead_")):
            low, high = row[f"{bounds}ci_low"], row[f"{bounds}ci_high"]
            note = f"95% interval {low:.2f} to {high:.2f}." if pd.notna(low) else ""
            scores[f"{key}-{row['vintage']}"] = Score(row[name], note)
    gaps = run.gaps[run.gaps["variant"].isin(pooled["variant"])]
    for family in ("claude", "gpt"):
        own = gaps[gaps["model"].str.contains(family, case=False)]
        for month, rows in own.groupby("vintage"):
            scores[f"{family}-{month}"] = Score(rows["gap"].mean(), f"{listed(rows['model'])}.")
    return scores


def _figure(run: Run, means: pd.DataFrame, gaps: pd.DataFrame) -> Figure:
    def by_vintage(rows: pd.DataFrame, column: str) -> pd.Series:
        return pd.Series(rows[column].to_numpy(), pd.PeriodIndex(rows["vintage"], freq="M"))

    keys = style.persona_keys(run.personas)
    levels = {keys[str(k)]: by_vintage(rows, "headline") for k, rows in means.groupby("persona")}
    paper = pd.DataFrame(paper_gaps().items(), columns=["vintage", "gap"])
    differences = {
        style.Key("gap", marker="o"): by_vintage(gaps, "gap"),
        style.Key("gap ahead", style.GREY, "s", "--"): by_vintage(gaps, "gap_ahead"),
        style.Key("the paper's gap", style.PURPLE, "D", "", True): by_vintage(paper, "gap"),
    }
    panels = (
        over_time(levels, "Forecast"),
        over_time(differences, "Gap", "Gap in forecasts, percentage points"),
    )
    return chart("personas", "Mean forecasts and the persona gap, by vintage.", *panels)
