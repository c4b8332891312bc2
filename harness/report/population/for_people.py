"""What can be said of people, from the real answers of some and the model's for all."""

from collections.abc import Iterator

import pandas as pd

from analysis.population.combined import FEWEST
from analysis.population.groups import CELL
from harness.report.cells import number
from harness.report.document import Block
from harness.report.finding import Finding, Rank, Reported
from harness.report.population import people
from harness.report.population.focus import (
    MAX_QUESTIONS,
    Focus,
    group_names,
    is_clear,
    overall,
    pick,
    table,
)
from harness.report.prose import counted, estimate, listed, sentences
from harness.report.view import INTERVAL, in_order, rows
from harness.results.people import asked_as, is_trusted, why_not_random

FOR_PEOPLE = "The estimate for people."
ASSUMPTION = (
    "This assumes that those with a real answer are a random part of all the respondents. It does "
    "not assume that the model is right."
)
_MOST_CHOICES = 4


def combined_section(focus: Focus) -> Reported | None:
    """The estimates for people, where only some respondents have a real answer."""
    every = focus.run.combined
    if every.empty:
        return None
    every = every.assign(asked=asked_as(every), is_trusted=is_trusted(every))
    leading = people.latest(every, "n_human")
    trusted = leading[leading["is_trusted"]]
    doubt = _doubt(focus, every, leading[~leading["is_trusted"]])
    leads = _leads(focus, trusted)
    in_full = [_in_full(focus, first, trusted) for first in rows(leads)]
    said = in_full[:1] if len(leads) <= 1 else list(_in_brief(focus, leads))
    said = [doubt, *said, ASSUMPTION if said else ""]
    blocks: list[Block] = [
        "The combined estimate starts from the mean of the real answers. It then corrects that "
        "mean by how the model’s answers for the other respondents differ from its answers for "
        "these. The closer the model follows the people, the more that correction counts. With "
        f"fewer than {FEWEST} respondents on either side, the real answers stand alone.",
        *filter(None, [doubt, *in_full[: 2 * MAX_QUESTIONS], ASSUMPTION]),
        *_tables(focus, every),
    ]
    findings = [Finding(FOR_PEOPLE, text, Rank.PEOPLE) for text in said if text]
    return Reported("Estimates for people", blocks, findings)


def _tables(focus: Focus, every: pd.DataFrame) -> Iterator[Block]:
    doubt = ""
    if len(doubted := every[~every["is_trusted"]]):
        when = f" in {listed(doubted['vintage'].unique())}" if len(focus.vintages) > 1 else ""
        doubt = (
            f"The real answers to {people.named(doubted['asked'])}{when} do not look like a random "
            "part, so those rows need not hold for people."
        )
    columns = {
        **{"n": "Real answers", "n_model": "Further respondents", "humans": "People alone"},
        **{"humans_se": "Its s.e.", "estimate": "Combined", "se": "Its s.e.", **INTERVAL},
        "worth": "Worth",
    }
    shown = every.assign(n=every["n_human"], worth=every["worth"].round().astype("Int64"))
    note = "“Worth” is the number of people whose real answers alone would be as precise."
    yield table("combined", "Estimates for people.", shown, columns, sentences(note, doubt))
    gaps = shown.dropna(subset="gap").filter(regex=f"^({'|'.join(CELL)}|by|group|base|n)$|gap")
    if len(gaps):
        columns = {"n": "Real answers", "base": "Base", "humans_gap": "People alone"}
        columns |= {"humans_gap_se": "Its s.e.", "gap": "Combined", "gap_se": "Its s.e."}
        columns |= {f"gap_{end}": heading for end, heading in INTERVAL.items()}
        note = "A gap is a group’s estimate less that of the base group of its column."
        caption = "Gaps between groups of people."
        yield table("combined_gaps", caption, gaps, columns, sentences(note, doubt))


def _doubt(focus: Focus, every: pd.DataFrame, doubted: pd.DataFrame) -> str:
    if doubted.empty:
        return ""
    first, names = doubted.iloc[0], in_order(focus.study.questions, doubted["asked"])
    why = why_not_random(pick(every, asked=first["asked"], vintage=first["vintage"]))
    others = f" The same goes for {people.named(names[1:])}." if names[1:] else ""
    return (
        f"The {counted(first['n_human'], 'respondent')} with a real answer to “{first['asked']}” "
        f"do not look like a random part of all: {why}. So there is no estimate for people here, "
        f"and no verdict on gaps between groups.{others}"
    )


def _leads(focus: Focus, trusted: pd.DataFrame) -> pd.DataFrame:
    """A row for each question and model. Of a choice, the score or else the commonest leads."""
    everyone = overall(trusted)
    found = []
    for name in in_order(focus.study.questions, everyone["asked"]):
        for _, own in pick(everyone, asked=name).groupby("model", sort=False):
            first = pd.concat([pick(own, choice=""), _shares(own)]).iloc[0]
            if own["n_model"].max() >= FEWEST and pd.notna(first["ci_low"]):
                found.append(first.name)
    return everyone.loc[found]


def _shares(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["choice"] != ""].nlargest(_MOST_CHOICES, "estimate")


def _claim(focus: Focus, row: pd.Series) -> str:
    subject = "mean score" if focus.study.questions[row["asked"]].choices else "mean answer"
    if row["choice"]:
        subject = f"share of “{row['choice']}”"
    return f"the {subject} for “{row['asked']}” is {estimate(row, 'estimate')}"


def _in_full(focus: Focus, first: pd.Series, trusted: pd.DataFrame) -> str:
    own = pick(trusted, asked=first["asked"], model=first["model"])
    real = counted(first["n_human"], "real answer")
    basis = f"That rests on the {real} alone. The model adds nothing, since {first['why_alone']}."
    if first["model_weight"]:
        basis = (
            f"That combines {real}, which alone give {number(first['humans'])}, with the model’s "
            f"answers for {first['n_model']:,} more respondents."
        )
        if pd.notna(first["worth"]):
            basis += f" The two together are worth about {_worth(first)}."
    shares = [
        f"{number(row['estimate'])} for “{row['choice']}”"
        for row in rows(_shares(overall(own)))
        if row["choice"] != first["choice"]
    ]
    share = "The share of people is" if not first["choice"] else "It is"
    return sentences(
        f"For people, {_claim(focus, first)}.",
        f"{share} {listed(shares)}." if shares else "",
        basis,
        _odd(focus, first),
        _gaps(pick(own, question=first["question"])),
        people.where(focus, own, [first["asked"]], model=True),
    )


def _in_brief(focus: Focus, leads: pd.DataFrame) -> Iterator[str]:
    """A sentence for each model, on the first question."""
    name = leads["asked"].iloc[0]
    for own in people.each_model(focus, pick(leads, asked=name)):
        row = own.iloc[0]
        real = counted(row["n_human"], "real answer")
        basis = f"from {real} alone, since {row['why_alone']}"
        if row["model_weight"]:
            basis = f"from {real} and the model’s for {row['n_model']:,} more respondents"
            basis += f", together worth about {_worth(row)}" if pd.notna(row["worth"]) else ""
        who = f"With model “{row['model']}”" if len(focus.models) > 1 else "For people"
        yield sentences(f"{who}, {_claim(focus, row)}, {basis}.", _odd(focus, row))
    yield people.other_models(leads)
    yield people.where(focus, pick(leads, asked=name), [name])
    if more := overall(focus.run.combined).pipe(asked_as).nunique() - 1:
        yield f"The table has {counted(more, 'more question')}."


def _worth(row: pd.Series) -> str:
    """The figure can exceed the number of respondents, by chance or through unequal weights."""
    return f"{min(row['worth'], row['n_human'] + row['n_model']):,.0f} people"


def _odd(focus: Focus, row: pd.Series) -> str:
    other = people.without_odd(focus, "combined", row)
    if other is None or pd.isna(other["worth"]):
        return ""
    less, more = sorted([row["worth"], other["worth"]])
    if more > people.MUCH * less or abs(row["estimate"] - other["estimate"]) > other["se"]:
        return (
            f"Without the odd answers, the estimate is {estimate(other, 'estimate')}, and is "
            f"worth about {_worth(other)}."
        )
    return ""


def clear_gaps(groups: pd.DataFrame) -> pd.DataFrame:
    """Those of one question's rows of `combined` that pass Holm's correction, clearest first."""
    return groups[is_clear(groups, "gap_p")].sort_values("gap_p")


def _gaps(groups: pd.DataFrame) -> str:
    if not (tested := groups["gap_p"].count()):
        return ""
    clear = clear_gaps(groups)
    if tested == 1:
        row = groups.dropna(subset="gap_p")
        told = "can" if len(clear) else "cannot"
        return f"The gap of {_gap(row)}, and {told} be told from noise."
    corrected = f"After Holm’s correction for testing {tested:,} gaps between groups of people"
    if clear.empty:
        return f"{corrected}, none can be told from noise."
    which = "The clearest is the gap of" if len(clear) > 1 else "It is the gap of"
    return f"{corrected}, {len(clear):,} can be told from noise. {which} {_gap(clear, ', which')}."


def _gap(rows: pd.DataFrame, link: str = "") -> str:
    first, name = rows.iloc[0], group_names(rows).iloc[0]
    return f"“{name}” less “{first['base']}”{link} is {estimate(first, 'gap', 'gap_')}"
