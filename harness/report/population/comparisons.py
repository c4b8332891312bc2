"""The model beside the respondents' real answers, and beside learning from experience."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.population.describe import summary
from analysis.population.groups import CELL, grouped
from harness.report import style
from harness.report.cells import number
from harness.report.document import Block, Figure, Panel
from harness.report.finding import Finding, Rank, Reported
from harness.report.looks import REAL_ANSWERS
from harness.report.panels import LEARNING, with_intervals
from harness.report.population import people
from harness.report.population.focus import (
    Focus,
    dots_figure,
    group_names,
    overall,
    pick,
    table,
)
from harness.report.prose import counted, estimate, sentences
from harness.report.view import INTERVAL, rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIDES = ["value", "human"]
_MAX_POINTS = 500
_SHOWN_SHARES = (0.025, 0.975)


def humans_section(focus: Focus) -> Reported | None:
    """The verdict on the model as a stand-in, with distributions and group gaps."""
    humans = focus.run.humans
    if humans.empty:
        return None
    leading = people.leading(focus)
    everyone = overall(leading)
    results = list(filter(None, people.in_brief(focus, everyone)))
    is_one = (everyone["n"] > 0).sum() == 1
    blocks: list[Block] = [] if is_one else [sentences(*results)]
    blocks += people.across_questions(focus, everyone)
    for name in focus.questions(everyone[everyone["n"] > 0]):
        compared = pick(leading[leading["n"] > 0], question=name)
        for place, own in enumerate(people.each_model(focus, compared)):
            row = overall(own).iloc[0]
            scope = people.where(focus, own, [name], model=True)
            left_out = _left_out(row, bool(focus.study.questions[name].choices))
            verdict = sentences(people.verdict(focus, row), people.earlier_waves(focus, row))
            in_full = sentences(verdict, people.figures(focus, row), left_out)
            blocks.append(sentences(in_full, people.where(focus, own, [name])))
            if is_one:
                results = [sentences(in_full, scope), *people.not_compared(everyone)]
            if place == 0 and pd.notna(row["difference"]):
                blocks.append(sentences(_middles(row), _every_model(focus, row)))
                blocks += _human_figures(focus, row, own, scope)
    columns = {
        **{"model_mean": "Model mean", "human_mean": "Real mean", "difference": "Bias"},
        **{"sd_ratio": "Ratio of spreads", "distance": "Distance", "correlation": "Correlation"},
        "regression_correlation": "By regression",
    }
    note = "The regression predicts the real answers from the facts in their descriptions."
    blocks.append(table("humans", "The model and the real answers.", humans, columns, note))
    findings = [Finding(people.STAND_IN, result, Rank.PEOPLE) for result in results]
    return Reported(people.STAND_IN.rstrip("."), blocks, findings)


def _every_model(focus: Focus, row: pd.Series) -> str:
    if focus.is_single:
        return ""
    own = pick(focus.run.beside_real[row["question"]], variant=row["variant"], turn=row["turn"])
    own = own.assign(value=own["value"] - own["human"]).dropna(subset="value")
    return f"Over the whole run, the model’s mean less the people’s is {focus.pooled_mean(own)}"


def ranks_are_linked(row: pd.Series) -> bool:
    """Whether the rank correlation in a row of `humans` can be told from zero."""
    return bool(row["rank_correlation_ci_low"] > 0 or row["rank_correlation_ci_high"] < 0)


def _middles(row: pd.Series) -> str:
    """The figures that extreme answers do not sway."""
    link = ""
    if pd.notna(row["rank_correlation"]):
        noise = pd.notna(row["rank_correlation_ci_low"]) and not ranks_are_linked(row)
        doubt = ", which cannot be told from zero" if noise else ""
        link = (
            "The correlation between the ranks of the two is "
            f"{estimate(row, 'rank_correlation', 'rank_correlation_')}{doubt}."
        )
    return sentences(
        f"The model’s median is {number(row['model_median'])} and that of the real answers is "
        f"{number(row['human_median'])}. Their interquartile ranges are "
        f"{number(row['model_iqr'])} and {number(row['human_iqr'])}.",
        link,
    )


def _left_out(row: pd.Series, is_choice: bool) -> str:
    if not row["n_left_out"]:
        return ""
    count = counted(row["n_left_out"], "real answer")
    text = f"Every comparison leaves out {count} that no model could give."
    if is_choice:
        return text
    return (
        f"{text} The people’s mean is {number(row['human_mean'])} without them, and "
        f"{number(row['human_mean_all'])} with them."
    )


def _human_figures(
    focus: Focus, row: pd.Series, groups: pd.DataFrame, scope: str
) -> Iterator[Figure]:
    question = row["question"]
    pairs = focus.run.beside_real[question].dropna(subset=_SIDES)
    pairs = _answers_behind(focus, pairs, row)
    ends = pairs[_SIDES].quantile(list(_SHOWN_SHARES))
    low, high = float(ends.to_numpy().min()), float(ends.to_numpy().max())
    limits = low - 0.05 * (high - low or 1), high + 0.05 * (high - low or 1)
    stem, axis = focus.name("humans", question), focus.axis(question, "mean")
    keys = list(focus.looks.of("model", [row["model"], REAL_ANSWERS.label]).values())
    shares = partial(_draw_shares, pairs, keys, limits)
    yield Figure(
        stem,
        f"The model’s answers to “{question}” and the real ones.",
        [
            Panel(shares, "Distributions", axis, "Share at or below"),
            Panel(
                partial(_draw_pairs, pairs, keys[0], limits),
                "Person by person",
                f"Real: {axis}",
                f"Model: {axis}",
            ),
        ],
        keys,
        context=focus.context(question),
        note=sentences(
            "The axes leave out the most extreme answers.",
            f"The dots are a random {_MAX_POINTS} answers." if len(pairs) > _MAX_POINTS else "",
            scope,
        ),
    )
    if len(groups) > 1:
        sides = [
            groups.set_axis(groups.columns.str.removeprefix(side), axis=1).assign(model=key.label)
            for side, key in zip(("model_", "human_"), keys, strict=True)
        ]
        both = pd.concat([side.filter(regex="^(by|group|model$|mean|gap)") for side in sides])
        measures = {"Mean": ("mean", "mean_"), "Gap from the base": ("gap", "gap_")}
        caption = f"Mean answers to “{question}” in each group"
        yield dots_figure(
            focus,
            question,
            f"{stem}_by_group",
            caption,
            both,
            group_names(both),
            "model",
            measures,
            zero=True,
            note=scope,
        )


def _draw_shares(
    pairs: pd.DataFrame, keys: list[style.Key], limits: tuple[float, float], axes: "Axes"
) -> None:
    grid = np.linspace(*limits, 300)
    for column, key in zip(_SIDES, keys, strict=True):
        below = np.bincount(grid.searchsorted(pairs[column]), pairs["weight"], len(grid) + 1)
        axes.step(grid, below.cumsum()[:-1] / below.sum(), where="post", markevery=50, **key.style)
    axes.set(xlim=limits, ylim=(0, 1.02))


def _draw_pairs(
    pairs: pd.DataFrame, key: style.Key, limits: tuple[float, float], axes: "Axes"
) -> None:
    some = pairs.sample(min(len(pairs), _MAX_POINTS), random_state=0)
    axes.plot(limits, limits, color=style.GREY, linewidth=0.8)
    axes.plot(some["human"], some["value"], ".", color=key.colour, alpha=0.4, markeredgewidth=0)
    axes.set(xlim=limits, ylim=limits)


def experience_section(focus: Focus) -> Reported | None:
    """Answers by birth, against the Malmendier-Nagel forecast."""
    slopes = focus.run.experience
    if slopes.empty:
        return None
    blocks: list[Block] = [
        "In the model of Malmendier and Nagel (MN), people forecast from the inflation that they "
        "have seen since birth. φ is the slope of the answers on those forecasts: 1 if generations "
        "differ as MN say, and 0 if the two are unrelated. Anything else that goes with age also "
        "moves φ, so it does not show that the model learns from experience."
    ]
    for name in focus.questions(slopes):
        for row in rows(overall(pick(focus.baseline(slopes, name), model=focus.model))):
            text = f"The slope φ of “{name}” on Malmendier-Nagel forecasts is "
            text += f"{estimate(row, 'phi')}."
            if pd.isna(row["phi"]):
                text = f"The Malmendier-Nagel forecasts of “{name}” differ too little for a slope."
            elif pd.notna(row["human_phi"]):
                text += f" For the real answers it is {estimate(row, 'human_phi', 'human_phi_')}."
            scope = focus.baseline_scope(name)
            answers = _answers_behind(focus, focus.run.learned, row)
            blocks += [sentences(text, scope), _births_figure(focus, row, answers, scope)]
    columns = {
        "mean": "Mean",
        "mn_min": "Lowest MN",
        "mn_max": "Highest MN",
        "phi": "φ",
        **INTERVAL,
    }
    blocks.append(table("experience", "The slope on MN forecasts.", slopes, columns))
    return Reported("Learning from experience", blocks)


def _births_figure(focus: Focus, row: pd.Series, answers: pd.DataFrame, note: str) -> Figure:
    question, key = row["question"], focus.looks.of("model", [row["model"]])[row["model"]]
    born = pd.Series(style.years(answers["born"]), answers.index)
    decades = grouped((born // 10).groupby(answers["member"]).first()).to_frame("decade")
    x, means = (
        summary(answers.assign(value=values), decades).iloc[1:]
        for values in (born, answers["value"])
    )

    def draw(axes: "Axes") -> None:
        axes.vlines(x["mean"], means["ci_low"], means["ci_high"], key.colour, linewidth=1)
        axes.plot(x["mean"], means["mean"], **key.style)
        learned = answers["mn"].groupby(born).first()
        axes.plot(learned.index, learned, **LEARNING.style)
        axes.locator_params(axis="x", integer=True)

    intervals = with_intervals(means["mean"], means["ci_low"], means["ci_high"])
    return Figure(
        focus.name("experience", question),
        f"The mean answer to “{question}” by decade of birth{intervals}.",
        [Panel(draw, "", "Year of birth", focus.axis(question, "mean"))],
        [key, LEARNING],
        wide=True,
        note=note,
        context=focus.context(question),
    )


def _answers_behind(focus: Focus, answers: pd.DataFrame, row: pd.Series) -> pd.DataFrame:
    """Those of the cell that a row of results is about."""
    own = pick(answers, **{key: row[key] for key in CELL})
    own = focus.run.respondents.without_outsiders(own[own["weight"] > 0])
    return own.assign(weight=own["weight"] / own.groupby("unit")["weight"].transform("size"))
