"""Whether the model is any use as a stand-in, and what can be said of people with its help."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.welch import ALPHA
from analysis.population.combined import FEWEST
from analysis.population.groups import CELL
from analysis.population.likeness import FEWEST_FOR_REGRESSION
from harness.report.cells import number
from harness.report.document import Block
from harness.report.finding import Finding, Rank, Reported
from harness.report.population.focus import (
    MAX_QUESTIONS,
    Focus,
    group_names,
    is_clear,
    overall,
    pick,
    table,
)
from harness.report.prose import counted, estimate, in_words, listed, sentences
from harness.report.view import INTERVAL, in_order, rows

STAND_IN, FOR_PEOPLE = "Beside the real answers.", "The estimate for people."
ASSUMPTION = (
    "This assumes that those with a real answer are a random part of all the respondents. It does "
    "not assume that the model is right."
)
_NOT_RANDOM = 0.01
"""The level of the test of that assumption, which every question repeats."""
_MOST_MODELS = 3
_MOST_CHOICES = 4


def leading(focus: Focus, results: pd.DataFrame, count: str) -> pd.DataFrame:
    """Each model's rows for one question where they are most like the real answers.

    That is the first turn that asks, the control or the first arm, and the latest vintage at which
    anyone is compared.
    """
    arms = in_order([focus.variant, *focus.study.arms], results["variant"])
    arm = next(iter(arms), results["variant"].iloc[0])
    own = pick(results, variant=arm, turn=results["turn"].iloc[0])
    compared = own[own[count] > 0]
    dated = (compared if len(compared) else own).astype({"model": str, "vintage": str})
    latest = dated.groupby("model")["vintage"].max()
    return own[own["vintage"].astype(str) == own["model"].astype(str).map(latest)]


def where(focus: Focus, row: pd.Series, question: str) -> str:
    """What a row covers, where the run has more than that."""
    arms = "all arms" if row["variant"] not in focus.study.arms else f"arm “{row['variant']}”"
    parts = {
        f"model “{row['model']}”": len(focus.models) > 1,
        f"the vintage {in_words(row['vintage'])}": len(focus.vintages) > 1,
        arms: len(focus.study.arms) > 1,
        f"turn “{row['turn']}”": len(focus.run.turns_of[question]) > 1,
    }
    named = [part for part, applies in parts.items() if applies]
    return f"This is for {listed(named)}." if named else ""


def faults(row: pd.Series) -> dict[str, str]:
    """The ways in which the model clearly differs from the people, in a row of `humans`."""
    found = {}
    if row["difference_p"] < ALPHA:
        found["mean"] = f"its mean is clearly too {'high' if row['difference'] > 0 else 'low'}"
    if pd.notna(row.get("n_chose")):
        if row["shares_p"] < ALPHA:
            found["shares"] = "its shares of the choices clearly differ from theirs"
    elif row["spread_p"] < ALPHA:
        found["spread"] = (
            f"its answers clearly vary too {'much' if row['sd_ratio'] > 1 else 'little'}"
        )
    return found


def verdict(focus: Focus, row: pd.Series) -> str:
    """On one row of `humans`, in a sentence."""
    model = f"model “{row['model']}”" if len(focus.models) > 1 else "model"
    who = f"the {counted(row['n'], 'respondent')} with a real answer to “{row['question']}”"
    if found := faults(row):
        return f"The {model} does not answer like {who}: {listed(found.values())}."
    if row.filter(["difference_p", "spread_p", "shares_p"]).isna().all():
        return f"The {model} is compared with {who}. There is too little variation for a test."
    tested = "shares of the choices" if pd.notna(row.get("n_chose")) else "mean or spread"
    return (
        f"The {model} does not clearly differ in its {tested} from {who}, which does not show "
        "that it can stand in for them."
    )


def figures(focus: Focus, row: pd.Series) -> str:
    """Those behind the `verdict`."""
    question, respondents = focus.study.questions[row["question"]], focus.run.respondents
    shown = ""
    if respondents.real_column(question) in respondents.described:
        shown = "The model was shown the real answer, so this is no fair test of it."
    return sentences(shown, _bias(row), _spread(row), _distance(row), _link(row))


def _bias(row: pd.Series) -> str:
    if pd.isna(row["difference"]):
        return ""
    mean = "mean score" if pd.notna(row.get("n_chose")) else "mean"
    return (
        f"Its {mean} is {number(row['model_mean'])} and theirs is {number(row['human_mean'])}, so "
        f"its bias is {estimate(row, 'difference', 'difference_')}."
    )


def _spread(row: pd.Series) -> str:
    if pd.isna(row["sd_ratio"]):
        return "The real answers do not vary."
    spread = "spread" if pd.isna(row["difference"]) else "standard deviation"
    return f"Its {spread} is {number(row['sd_ratio'])} times theirs."


def _distance(row: pd.Series) -> str:
    said = f"The distance between the two distributions is {number(row['distance'])}"
    if pd.isna(row.get("n_chose")):
        return f"{said} (Wasserstein, in the answers’ unit)."
    said += " (total variation, from 0 to 1)."
    if not row["share_difference"]:
        return said
    return (
        f"{said} Its share of “{row['furthest_choice']}” is furthest from theirs, by "
        f"{number(row['share_difference'], signed=True)}."
    )


def _link(row: pd.Series) -> str:
    said = f"Person by person, its correlation with them is {number(row['correlation'])}"
    if pd.isna(row["correlation"]):
        said = "One side’s answers do not vary, so there is no correlation"
    if pd.notna(reached := row["regression_correlation"]):
        return f"{said}, where a regression on the personas’ own columns reaches {number(reached)}."
    if row["n"] < FEWEST_FOR_REGRESSION:
        return f"{said}. They are too few for a regression to set beside it."
    return f"{said}."


def across_questions(focus: Focus, humans: pd.DataFrame) -> Iterator[str]:
    """Where the questions are too many for a verdict on each."""
    everyone = overall(humans)
    if everyone["question"].nunique() <= MAX_QUESTIONS:
        return
    each = [leading(focus, own, "n") for _, own in everyone.groupby("question", observed=True)]
    compared = pd.concat(each).query("n > 0")
    for model in in_order(focus.models, compared["model"])[:_MOST_MODELS]:
        own = pick(compared, model=model)
        means = own.dropna(subset="model_mean_ci_low")
        held = means["human_mean"].between(means["model_mean_ci_low"], means["model_mean_ci_high"])
        who = f"model “{model}”" if len(focus.models) > 1 else "the model"
        yield sentences(
            f"Over {counted(len(own), 'question')} with real answers, the spread of {who} is "
            f"typically {number(own['sd_ratio'].median())} times the people’s, and the median "
            f"correlation is {number(own['correlation'].median())}.",
            f"Its own 95% interval holds the people’s mean for {held.sum():,} of {len(held):,}."
            if len(held)
            else "",
        )


def each_model(focus: Focus, results: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows of those models that the opening has room for."""
    for model in in_order(focus.models, results["model"])[:_MOST_MODELS]:
        yield pick(results, model=model)


def combined_section(focus: Focus) -> Reported | None:
    """The estimates for people, where only some respondents have a real answer."""
    every = focus.run.combined
    if every.empty:
        return None
    pairs = zip(every["question"], every["choice"], strict=True)
    names = pd.Series(
        [name.removesuffix(f".{choice}") if choice else name for name, choice in pairs]
    )
    said: list[str] = []
    for name in in_order(focus.study.questions, names)[:MAX_QUESTIONS]:
        first, *_ = each_model(focus, leading(focus, every[names == name], "n_human"))
        said.append(_for_people(focus, name, first))
    if said := list(filter(None, said)):
        said.append(ASSUMPTION)
    columns = {
        **{"n": "Real answers", "n_model": "Model alone", "humans": "People alone"},
        **{"humans_se": "Its s.e.", "estimate": "Combined", "se": "Its s.e.", **INTERVAL},
        "worth": "Worth",
    }
    shown = every.assign(n=every["n_human"], worth=every["worth"].round().astype("Int64"))
    note = "“Worth” is the number of people whose real answers alone would be as precise."
    blocks: list[Block] = [
        "The combined estimate starts from the mean of the real answers. It then corrects that "
        "mean by how the model’s answers for the other respondents differ from its answers for "
        "these. The closer the model follows the people, the more that correction counts. With "
        f"fewer than {FEWEST} respondents on either side, the real answers stand alone.",
        *(said or [ASSUMPTION]),
        table("combined", "Estimates for people.", shown, columns, note),
    ]
    gaps = shown.dropna(subset="gap").filter(regex=f"^({'|'.join(CELL)}|by|group|base|n)$|gap")
    if len(gaps):
        columns = {"n": "Real answers", "base": "Base", "humans_gap": "People alone"}
        columns |= {"humans_gap_se": "Its s.e.", "gap": "Combined", "gap_se": "Its s.e."}
        columns |= {f"gap_{end}": heading for end, heading in INTERVAL.items()}
        note = "A gap is a group’s estimate less that of the base group of its column."
        blocks.append(table("combined_gaps", "Gaps between groups of people.", gaps, columns, note))
    findings = [Finding(FOR_PEOPLE, text, Rank.PEOPLE) for text in said]
    return Reported("Estimates for people", blocks, findings)


def _for_people(focus: Focus, name: str, own: pd.DataFrame) -> str:
    everyone = overall(own)
    if everyone["n_model"].max() < FEWEST:
        return ""
    # Of a choice, the score or else the commonest choice leads.
    shares = everyone[everyone["choice"] != ""].nlargest(_MOST_CHOICES, "estimate")
    first = pd.concat([pick(everyone, choice=""), shares]).iloc[0]
    subject = "mean score" if len(shares) else "mean answer"
    if first["choice"]:
        subject, shares = f"share of “{first['choice']}”", shares.iloc[1:]
    if pd.isna(first["ci_low"]):
        return ""
    basis = (
        f"That combines {counted(first['n_human'], 'real answer')}, which alone give "
        f"{number(first['humans'])}, with the model’s answers for {first['n_model']:,} more "
        "respondents."
    )
    if not first["model_weight"]:
        basis = (
            f"That rests on the {counted(first['n_human'], 'real answer')} alone, since they are "
            "too few, or the model’s answers too alike, for the model to add anything."
        )
    others = [f"{number(row['estimate'])} for “{row['choice']}”" for row in rows(shares)]
    worth = ""
    if first["model_weight"] and pd.notna(first["worth"]):
        people = min(first["worth"], first["n_human"] + first["n_model"])
        worth = f"The two together are worth about {people:,.0f} people."
    doubt = ""
    if is_not_random(first):
        doubt = (
            "The model’s answers for those with a real answer clearly differ from its answers for "
            "the others, so they are probably no random part, and this estimate may be biased."
        )
    return sentences(
        f"For people, the {subject} for “{name}” is {estimate(first, 'estimate')}.",
        basis,
        worth,
        f"Among the shares are {listed(others)}." if others else "",
        _gaps(pick(own, question=first["question"])),
        doubt,
        where(focus, first, name),
    )


def is_not_random(row: pd.Series) -> bool:
    return bool(row["random_p"] < _NOT_RANDOM)


def clear_gaps(groups: pd.DataFrame) -> pd.DataFrame:
    """Those of one question's rows of `combined` that pass Holm's correction, clearest first."""
    return groups[is_clear(groups, "gap_p")].sort_values("gap_p")


def _gaps(groups: pd.DataFrame) -> str:
    if not (tested := groups["gap_p"].count()):
        return ""
    if (clear := clear_gaps(groups)).empty:
        return "No gap between groups of people can be told from noise."
    first = clear.iloc[0]
    return (
        f"Of {counted(tested, 'gap')} between groups of people, {len(clear):,} can be told from "
        f"noise. The clearest is “{group_names(clear).iloc[0]}” less “{first['base']}”, which is "
        f"{estimate(first, 'gap', 'gap_')}."
    )
