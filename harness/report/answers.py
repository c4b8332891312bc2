"""The report's section for reading the answers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import cycle

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from harness.indicators import TextIndicators, last_answers
from harness.report import style
from harness.report.browser import Record, pack
from harness.report.cells import number
from harness.report.document import Block, Browser, Notice, Section
from harness.report.view import View

_LIST_COLOURS = {
    **{"hawkish": style.VERMILION, "dovish": style.BLUE, "1970s": style.INK},
    **{"uncertain": style.PURPLE, "certain": style.GREEN},
    **{"forward": style.SKY, "backward": style.ORANGE, "risk": style.GREY},
}
# Their colours are close to those of hawkish and dovish, so they differ in form too.
_UNDERLINED = ("forward", "backward")


Trial = tuple[str, str, str, str, int]
Scored = Sequence[tuple[View, TextIndicators]]


def section(views: Sequence[View], texts: Scored) -> Section:
    """The browser, with every conversation or with as many as keep the page small."""
    answered = [each for each in views if each.variants]
    view = answered[0]
    sides: list[str] = list(texts[0][1].matches["side"].cat.categories) if texts else []
    trials = pd.concat(each.run.answers[[*CELL, "rep"]] for each in answered).drop_duplicates()
    packed, kept = pack(_records(views, texts, trials.reset_index(drop=True)))
    total, spare = len(trials), cycle(style.PALETTE)
    data = {
        "models": view.models,
        "variants": view.variants,
        "personas": [(name, key.colour) for name, key in view.keys.items()],
        "lists": [
            (name, _LIST_COLOURS.get(name) or next(spare), name not in _UNDERLINED)
            for name in sides
        ],
        "records": packed,
    }
    unit = "one conversation" if view.study.turns[1:] else "one answer, from a call of its own"
    figure = ""
    if first := next((each for each in views if each.run.asked.is_numeric), None):
        which = f" in “{first.run.name}”" * (len(views) > 1)
        figure = f" Its figure is the {first.words.headline}{which}."
    reading = (
        "The search finds the answers that hold all of your words; put a phrase in quotation "
        "marks. Highlighted words are the ones that the text indicators count. Those in italics "
        "are negated, and count for the opposite side."
    )
    if not texts:
        reading = "The study asked for no explanations, so there are no text indicators."
    blocks: list[Block] = [f"Each card is {unit}.{figure} {reading}"]
    if kept < total:
        blocks.append(
            Notice(
                f"To stay small, this page holds {kept:,} of the {total:,} answers: "
                "the first repetitions of each cell, spread over the vintages. The findings, "
                "figures and tables are not limited to these. Every answer is in calls.jsonl."
            )
        )
    return Section("Read the answers", [*blocks, Browser(data)])


def _records(views: Sequence[View], texts: Scored, trials: pd.DataFrame) -> Iterator[Record]:
    """Answers, the most wanted first: early repetitions, and vintages far from those taken."""
    run = views[0].run
    turn = trials.sort_values("rep").groupby(CELL).cumcount().sort_index()
    # Steps of the golden ratio leave any first few vintages evenly spread.
    scatter = trials["vintage"].factorize(sort=True)[0] * (np.sqrt(5) - 1) / 2 % 1
    figures = [_figures(v, named=len(views) > 1) for v in views if v.run.asked.answer != "text"]
    passages = [_passages(text) for _, text in texts]
    leads = [f"{view.run.name}: " * (view.run.asked.answer == "text") for view, _ in texts]
    hashes = dict(zip(_trials(run.answers), run.answers["prompt"], strict=True))
    is_one_message, prompt = (
        not (run.study.turn or run.study.system or run.study.memory),
        lru_cache(1024)(run.prompt),
    )
    for trial in _trials(trials.iloc[np.lexsort((scatter, turn))]):
        said = [each[trial] for each in figures if trial in each]
        text, marks = "", []
        for lead, each in zip(leads, passages, strict=True):
            if trial not in each:
                continue
            passage, own = each[trial]
            text += "\n\n" * bool(text) + lead
            marks += (own + np.array([len(text), len(text), 0, 0])).tolist()
            text += passage
        yield Record(
            *trial,
            summary=next((summary for summary, _ in said if summary), ""),
            detail=" · ".join(detail for _, detail in said if detail),
            text=text,
            conversation=[("user", prompt(hashes[trial]))]
            if is_one_message
            else run.conversation(*trial),
            marks=marks,
        )


def _trials(table: pd.DataFrame) -> list[Trial]:
    return list(table[[*CELL, "rep"]].itertuples(index=False, name=None))


def _passages(text: TextIndicators) -> dict[Trial, tuple[str, np.ndarray]]:
    """Each text with its highlights."""
    matches = text.matches.assign(side=text.matches["side"].cat.codes)
    marks = matches[["start", "end", "side", "negated"]].to_numpy(int)
    each = np.split(marks, np.searchsorted(matches["answer"], np.arange(1, len(text.texts))))
    return dict(zip(_trials(text.answers), zip(text.texts, each, strict=True), strict=True))


def _figures(view: View, *, named: bool) -> dict[Trial, tuple[str, str]]:
    """Each answer to one question in a few characters, and in full."""
    run, found = view.run, {}
    lead = f"{run.name}, " if run.asked.series else f"{run.name}: "
    if run.asked.answer == "choice":
        rows = last_answers(run)
        choices = zip(_trials(rows), rows["text"], strict=True)
        return {trial: ("", lead * named + choice) for trial, choice in choices}
    # Every trial has its periods in a row, in the order of the answers.
    values = iter(run.forecasts.loc[~run.forecasts["observed"], "value"].tolist())
    each = zip(_trials(run.answers), run.answers["headline"], run.answers["odd"], strict=True)
    for trial, headline, is_odd in each:
        periods = view.periods_asked(trial[2])
        path = ", ".join(f"{next(values):.7g}" for _ in periods or [""]).replace("-", "−")
        if periods:
            path = f"{' to '.join(dict.fromkeys([periods[0], periods[-1]]))}: {path}"
        detail = (lead * named + path) * bool(named or periods) + " (flagged as odd)" * is_odd
        found[trial] = number(headline, view.digits) + view.words.sign, detail
    return found
