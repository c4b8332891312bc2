"""Whether the model is any use as a stand-in for the people who gave real answers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.inference.welch import ALPHA, ROUNDING, SECOND_CHANCE
from analysis.population.groups import CELL
from analysis.population.likeness import FEWEST_FOR_REGRESSION
from harness.report.cells import number
from harness.report.population.focus import Focus, overall, pick
from harness.report.prose import counted, estimate, in_words, listed, sentences, share
from harness.report.view import in_order, rows
from harness.results.people import like_real

STAND_IN = "Beside the real answers."
MOST_MODELS = 6
_MOST_NAMES = 4
MUCH = 1.25
"""A ratio by which leaving out the odd answers changes a figure enough to be told."""
_MUCH_IN_CORRELATION = 0.1


def latest(results: pd.DataFrame, count: str) -> pd.DataFrame:
    """For each model and question, the rows of the last vintage at which anyone is compared."""
    keys = [results["model"], results["question"]]
    place = results["vintage"].astype(str).rank(method="dense")
    place += len(results) * (results[count] > 0).groupby([*keys, results["vintage"]]).transform(
        "any"
    )
    return results[place == place.groupby(keys).transform("max")]


def leading(focus: Focus) -> pd.DataFrame:
    """The rows of `humans` that the verdicts rest on."""
    return latest(like_real(focus.run.humans, focus.study, focus.run.turns_of), "n")


def where(focus: Focus, results: pd.DataFrame, questions: list[str], *, model: bool = False) -> str:
    """What these rows cover, where the run has more than that."""
    arms = [
        f"arm “{arm}”" if arm in focus.study.arms else "all arms"
        for arm in results["variant"].unique()
    ]
    turn, vintages = f"turn “{results['turn'].iloc[0]}”", sorted(results["vintage"].unique())
    parts = {
        f"model “{results['model'].iloc[0]}”": model and len(focus.models) > 1,
        f"the vintage {' or '.join(map(in_words, vintages))}": len(focus.vintages) > 1,
        " or ".join(arms): len(focus.study.arms) > 1,
        turn if results["turn"].nunique() == 1 else "each question’s first turn": any(
            len(focus.run.turns_of[question]) > 1 for question in questions
        ),
    }
    covered = [part for part, applies in parts.items() if applies]
    return f"This is for {listed(covered)}." if covered else ""


def named(questions: pd.Series | list[str]) -> str:
    return listed(dict.fromkeys(f"“{name}”" for name in questions), _MOST_NAMES)


def the_model(focus: Focus, row: pd.Series) -> str:
    return f"model “{row['model']}”" if len(focus.models) > 1 else "model"


def without_odd(focus: Focus, stem: str, row: pd.Series) -> pd.Series | None:
    """The same row of the table `stem` without the model's odd answers, if it has any."""
    table = focus.run.people_without_odd.get(stem)
    if table is None or table.empty:
        return None
    same = pick(table, **{key: row[key] for key in (*CELL, "by")})
    return same.iloc[0] if len(same) else None


def faults(row: pd.Series, level: float = ALPHA) -> dict[str, str]:
    """The ways in which the model clearly differs from the people, in a row of `humans`."""
    found = {}
    if row["difference_p"] < level:
        found["mean"] = f"its mean is clearly too {'high' if row['difference'] > 0 else 'low'}"
    if pd.notna(row.get("n_chose")):
        if row["shares_p"] < level:
            found["shares"] = "its shares of the choices clearly differ from theirs"
    elif row["spread_p"] < level:
        found["spread"] = (
            f"its answers clearly vary too {'much' if row['sd_ratio'] > 1 else 'little'}"
        )
    return found


def verdict(focus: Focus, row: pd.Series) -> str:
    """On one row of `humans`, in a sentence."""
    model = the_model(focus, row)
    who = f"the {counted(row['n'], 'respondent')} with a real answer to “{row['question']}”"
    if found := faults(row):
        return f"The {model} does not answer like {who}: {listed(found.values())}."
    if row.filter(["difference_p", "spread_p", "shares_p"]).isna().all():
        if row["distance"] == 0:
            return f"The {model} gives exactly the answers of {who}."
        return f"The {model} is compared with {who}, with too little variation for a test."
    tested = "shares of the choices" if pd.notna(row.get("n_chose")) else "mean or spread"
    return (
        f"The {model} does not clearly differ in its {tested} from {who}, which does not show "
        "that it can stand in for them."
    )


def earlier_waves(focus: Focus, row: pd.Series) -> str:
    """Where the model clearly differs before the last wave, though not in it."""
    if faults(row):
        return ""
    humans = overall(like_real(focus.run.humans, focus.study, focus.run.turns_of))
    own = pick(humans, model=row["model"], question=row["question"])
    earlier = own[(own["vintage"] != row["vintage"]) & (own["n"] > 0)]
    count = sum(bool(faults(each, SECOND_CHANCE / len(earlier))) for each in rows(earlier))
    if not count:
        return ""
    where = f"{share(count, len(earlier))} earlier waves" if len(earlier) > 1 else "the wave before"
    return f"In {where}, though, it clearly differs from the people."


def figures(focus: Focus, row: pd.Series) -> str:
    """Those behind the `verdict`."""
    shown = _unfair(focus, [row["question"]])
    return sentences(shown, _bias(row), _spread(row), _distance(row), _link(row), _odd(focus, row))


def _unfair(focus: Focus, names: list[str]) -> str:
    respondents, questions = focus.run.respondents, focus.study.questions
    shown = [n for n in names if respondents.real_column(questions[n]) in respondents.described]
    if not shown:
        return ""
    return f"The model was shown the real answer to {named(shown)}, so that is no fair test of it."


def _odd(focus: Focus, row: pd.Series, *, is_named: bool = False) -> str:
    """What the model's odd answers change, if that is the verdict or much in a figure."""
    other = without_odd(focus, "humans", row)
    if other is None or not other["n"]:
        return ""
    before, after = faults(row), faults(other)
    ratios = sorted([row["sd_ratio"], other["sd_ratio"]])
    if not (
        before != after
        or ratios[1] > MUCH * ratios[0]
        or abs(row["difference"] - other["difference"]) > other["difference_se"] > 0
        or abs(row["correlation"] - other["correlation"]) > _MUCH_IN_CORRELATION
    ):
        return ""
    to = f" to “{row['question']}”" if is_named else ""
    changed = f"Then {listed(after.values())}." if after else "It then does not clearly differ."
    return sentences(
        f"Without the odd answers{to}, {_main_figures(other)}.", changed if before != after else ""
    )


def _main_figures(row: pd.Series) -> str:
    said = {
        "difference": "its bias is {}",
        "sd_ratio": "its spread is {} times theirs",
        "distance": "the distance is {}",
        "correlation": "the correlation is {}",
    }
    known = row[list(said)].dropna()
    return listed(said[str(name)].format(number(value)) for name, value in known.items())


def _bias(row: pd.Series) -> str:
    if pd.isna(row["difference"]):
        return ""
    mean = "Its mean"
    if pd.notna(row.get("n_chose")):
        mean = "On the scores that the study gives the choices, its mean"
    return (
        f"{mean} is {number(row['model_mean'])} and theirs is {number(row['human_mean'])}, so its "
        f"bias is {estimate(row, 'difference', 'difference_')}."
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
    reached = row["regression_correlation"]
    regression = f"regression on the facts in their descriptions reaches {number(reached)}."
    if pd.isna(row["correlation"]):
        if pd.isna(row["sd_ratio"]):
            return ""
        return sentences(
            "Its answers do not vary, so they cannot follow each person.",
            f"The correlation of a {regression}" if pd.notna(reached) else "",
        )
    if pd.notna(reached):
        return f"{said}, where a {regression}"
    if row["n"] < FEWEST_FOR_REGRESSION:
        return f"{said}. They are too few for a regression to set beside it."
    return f"{said}."


def in_brief(focus: Focus, everyone: pd.DataFrame) -> Iterator[str]:
    """The opening for several questions or models, from the `leading` rows for everyone."""
    compared = everyone[everyone["n"] > 0]
    yield from not_compared(everyone)
    if compared.empty:
        return
    questions = in_order(focus.study.questions, compared["question"])
    for own in each_model(focus, compared):
        row, is_one = own.iloc[0], len(own) == 1
        yield _one_question(focus, row) if is_one else _several_questions(focus, own)
        yield earlier_waves(focus, row) if is_one else ""
        changes = (_odd(focus, each, is_named=not is_one) for each in rows(own))
        yield next(filter(None, changes), "")
    yield other_models(compared)
    yield _unfair(focus, questions)
    yield where(focus, compared, questions)


def not_compared(everyone: pd.DataFrame) -> Iterator[str]:
    counts = everyone.groupby("question", sort=False)["n"].max()
    if names := list(counts.index[counts == 0]):
        yield f"No real answer to {named(names)} can be compared with the model’s."


def _one_question(focus: Focus, row: pd.Series) -> str:
    found = faults(row)
    said = "does not clearly differ from"
    if found:
        said = f"clearly differs in its {listed(found)} from"
    elif row.filter(["difference_p", "spread_p", "shares_p"]).isna().all():
        said = "is compared with"
    who = f"the {counted(row['n'], 'respondent')} with a real answer to “{row['question']}”"
    return f"The {the_model(focus, row)} {said} {who}: {_main_figures(row)}{_yardstick(row)}."


def _yardstick(row: pd.Series) -> str:
    if row[["correlation", "regression_correlation"]].isna().any():
        return ""
    return f", where a regression reaches {number(row['regression_correlation'])}"


def _several_questions(focus: Focus, own: pd.DataFrame) -> str:
    differ = [row["question"] for row in rows(own) if faults(row, ALPHA / len(own))]
    count = " to ".join(dict.fromkeys(f"{n:,}" for n in (own["n"].min(), own["n"].max())))
    people = f"the {count} {'respondent' if count == '1' else 'respondents'} with real answers"
    said = f"does not clearly differ from {people} on any of {len(own):,} questions"
    if differ:
        said = f"clearly differs from {people} on {len(differ):,} of {len(own):,} questions"
        said += f" ({named(differ)})"
    columns = ["sd_ratio", "correlation", "regression_correlation"]
    # Answers that never vary follow nobody, and must not drop out of the median.
    own = own.assign(correlation=own["correlation"].mask(own["sd_ratio"] < ROUNDING, 0))
    # A bias and a distance have each question's own unit.
    typical = own[columns].median().reindex([*columns, "difference", "distance"], fill_value=np.nan)
    if typical[columns[:2]].notna().any():
        said += f", and typically {_main_figures(typical)}{_yardstick(typical)}"
    return f"The {the_model(focus, own.iloc[0])} {said}."


def across_questions(focus: Focus, everyone: pd.DataFrame) -> Iterator[str]:
    """How often each model's own interval is right about people, from the `leading` rows."""
    for own in each_model(focus, everyone.dropna(subset="model_mean_ci_low")):
        held = own["human_mean"].between(own["model_mean_ci_low"], own["model_mean_ci_high"])
        if len(own) > 1:
            yield (
                f"The 95% interval of the {the_model(focus, own.iloc[0])} holds the people’s mean "
                f"for {held.sum():,} of {len(own):,} questions."
            )


def each_model(focus: Focus, results: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows of those models that the opening has room for."""
    for model in in_order(focus.models, results["model"])[:MOST_MODELS]:
        yield pick(results, model=model)


def other_models(results: pd.DataFrame) -> str:
    """Of those that `each_model` leaves out."""
    more = results["model"].nunique() - MOST_MODELS
    return f"The table has {counted(more, 'more model')}." if more > 0 else ""
