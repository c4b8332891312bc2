"""The report's section for reading the answers."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle

import numpy as np

from analysis.inference.gap import CELL
from harness.indicators import TextIndicators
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


def section(view: View, text: TextIndicators) -> Section:
    """The browser, with every answer or with as many as keep the page small."""
    packed, kept = pack(_records(view, text))
    total, spare = len(view.run.answers), cycle(style.PALETTE)
    data = {
        "models": view.models,
        "variants": view.variants,
        "personas": [(name, key.colour) for name, key in view.keys.items()],
        "lists": [
            (name, _LIST_COLOURS.get(name) or next(spare), name not in _UNDERLINED)
            for name in text.matches["side"].cat.categories
        ],
        "records": packed,
    }
    blocks: list[Block] = [
        f"Each card is one answer, from a call of its own. "
        f"Its figure is the {view.words.headline}. "
        "The search finds the answers that hold all of your words; put a phrase in quotation "
        "marks. Highlighted words are the ones that the text indicators count. Those in italics "
        "are negated, and count for the opposite side."
    ]
    if kept < total:
        blocks.append(
            Notice(
                f"To stay small, this page holds {kept:,} of the {total:,} answers: "
                "the first repetitions of each cell, spread over the vintages. The findings, "
                "figures and tables are not limited to these. Every answer is in calls.jsonl."
            )
        )
    return Section("Read the answers", [*blocks, Browser(data)])


def _records(view: View, text: TextIndicators) -> Iterator[Record]:
    """Answers, the most wanted first: early repetitions, and vintages far from those taken."""
    answers = view.run.answers.reset_index(drop=True)
    turn = answers.sort_values("rep").groupby(CELL).cumcount().sort_index()
    # Steps of the golden ratio leave any first few vintages evenly spread.
    scatter = answers["vintage"].factorize(sort=True)[0] * (np.sqrt(5) - 1) / 2 % 1

    matches = text.matches.assign(side=text.matches["side"].cat.codes)
    marks = matches[["start", "end", "side", "negated"]].to_numpy(int)
    bounds = np.searchsorted(matches["answer"], np.arange(len(answers) + 1))
    ahead = view.run.forecasts[~view.run.forecasts["observed"]]
    values, places = ahead["value"].to_numpy(), ahead.groupby([*CELL, "rep"]).indices
    rows, prompt = answers.to_dict("records"), lru_cache(1024)(view.run.prompt)
    for row in np.lexsort((scatter, turn)).tolist():
        answer = rows[row]
        place = tuple(answer[key] for key in (*CELL, "rep"))
        periods = view.periods_asked(answer["vintage"])
        span = " to ".join(dict.fromkeys([*periods[:1], *periods[-1:]]))
        path = ", ".join(f"{value:g}" for value in values[places[place]]).replace("-", "−")
        yield Record(
            **dict(zip((*CELL, "rep"), place, strict=True)),
            summary=f"{number(answer['headline'])}%",
            detail=f"{span}: {path}{' (flagged as odd)' if answer['odd'] else ''}",
            text=answer["reasoning"],
            conversation=[("user", prompt(answer["prompt"]))],
            marks=marks[bounds[row] : bounds[row + 1]].tolist(),
        )
