"""The answers to browse, as many as keep the page small."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, cycle

import numpy as np
import pandas as pd

from analysis.inference.gap import CELL
from harness.indicators import TextIndicators
from harness.report import style
from harness.report.cells import number
from harness.report.document import Block, Browser, Notice, Section
from harness.report.html import script_json
from harness.report.view import View

MAX_BYTES = 6_000_000
"""For answers and their prompts. Figures and tables have limits of their own."""
_LIST_COLOURS = {
    **{"hawkish": style.VERMILION, "dovish": style.BLUE, "1970s": style.INK},
    **{"uncertain": style.PURPLE, "certain": style.GREEN},
    **{"forward": style.SKY, "backward": style.ORANGE, "risk": style.GREY},
}
# Their colours are close to those of hawkish and dovish, so they differ in form too.
_UNDERLINED = ("forward", "backward")


def section(view: View, text: TextIndicators) -> Section:
    answers = view.run.answers.reset_index(drop=True)
    names = {
        "model": view.models,
        "persona": [name for name in view.keys if name in set(answers["persona"].unique())],
        "vintage": sorted(answers["vintage"].unique()),
        "variant": view.variants,
    }
    codes = pd.DataFrame({key: pd.Index(names[key]).get_indexer(answers[key]) for key in CELL})
    prompts, kept, room = _Prompts(view), {}, MAX_BYTES
    too_long = set()
    for row, entry in _entries(view, answers, codes, text):
        digest = str(entry["prompt"])
        if digest not in too_long and prompts.cost(digest) > room:
            too_long.add(digest)
        if digest not in too_long and (size := _bytes(entry) + prompts.cost(digest)) <= room:
            kept[row] = entry | {"prompt": prompts.add(digest)}
            room -= size
        elif room < MAX_BYTES / 100:
            break
    order = codes.assign(rep=answers["rep"]).sort_values(["variant", "vintage", "model", "rep"])
    pair = [name for name in view.study.gap or () if name in names["persona"]]
    spare = cycle(style.PALETTE)
    data = {
        **{f"{key}s": names[key] for key in ("model", "vintage", "variant")},
        "personas": [{"name": n, "colour": view.keys[n].colour} for n in names["persona"]],
        "pair": [names["persona"].index(n) for n in dict.fromkeys(pair + names["persona"])][:2],
        "lists": [
            {
                "name": name,
                "colour": _LIST_COLOURS.get(name) or next(spare),
                "filled": name not in _UNDERLINED,
            }
            for name in text.matches["side"].cat.categories
        ],
        "answers": [kept[row] for row in order.index if row in kept],
        "prompts": prompts.parts,
        "paragraphs": list(prompts.paragraphs),
    }
    blocks: list[Block] = [
        "Each row is one repetition of two personas, in separate calls. Highlighted words are the "
        "ones that the text indicators count; those in italics are negated, and count for the "
        "opposite side."
    ]
    if len(kept) < len(answers):
        blocks.append(
            Notice(
                f"To stay small, this page holds {len(kept):,} of the {len(answers):,} answers: "
                "the first repetitions of each cell, spread over the vintages. The findings, "
                "figures and tables are not limited to these. Every answer is in calls.jsonl."
            )
        )
    return Section("Read the answers", [*blocks, Browser(data)])


def _entries(
    view: View, answers: pd.DataFrame, codes: pd.DataFrame, text: TextIndicators
) -> Iterator[tuple[int, dict[str, object]]]:
    """Answers, the most wanted first: early repetitions, and vintages far from those taken."""
    turn = answers.sort_values("rep").groupby(CELL).cumcount().sort_index()
    # Steps of the golden ratio leave any first few vintages evenly spread.
    scatter = codes["vintage"] * (np.sqrt(5) - 1) / 2 % 1
    order = np.lexsort((codes["persona"], codes["model"], codes["variant"], scatter, turn))

    matches = text.matches.assign(side=text.matches["side"].cat.codes)
    marks = matches[["start", "end", "side", "negated"]].to_numpy(int)
    bounds = np.searchsorted(matches["answer"], np.arange(len(answers) + 1))
    ahead = view.run.forecasts[~view.run.forecasts["observed"]]
    values, places = ahead["value"].to_numpy(), ahead.groupby([*CELL, "rep"]).indices
    records, coded = answers.to_dict("records"), codes.to_numpy().tolist()
    for row in order.tolist():
        answer = records[row]
        months = view.run.manifest.vintages[answer["vintage"]].forecast_months
        path = values[places[tuple(answer[key] for key in (*CELL, "rep"))]]
        span = " to ".join(dict.fromkeys([months[0], months[-1]]))
        numbers = ", ".join(f"{value:g}".replace("-", "−") for value in path)
        yield (
            row,
            dict(zip(CELL, coded[row], strict=True))
            | {
                "rep": answer["rep"],
                "headline": number(answer["headline"]),
                "path": f"{span}: {numbers}{' (flagged as odd)' if answer['odd'] else ''}",
                "text": answer["reasoning"],
                "marks": marks[bounds[row] : bounds[row + 1]].tolist(),
                "prompt": answer["prompt"],
            },
        )


class _Prompts:
    """Prompts as lists of paragraphs, so that a table that many prompts share is stored once."""

    def __init__(self, view: View) -> None:
        self.paragraphs: defaultdict[str, int] = defaultdict(count().__next__)
        self.parts: list[list[int]] = []
        self._read, self._numbers = view.run.prompt, dict[str, int]()

    def cost(self, digest: str) -> int:
        if digest in self._numbers:
            return 0
        paragraphs = self._read(digest).split("\n\n")
        return 8 * len(paragraphs) + _bytes([p for p in paragraphs if p not in self.paragraphs])

    def add(self, digest: str) -> int:
        if digest not in self._numbers:
            self._numbers[digest] = len(self.parts)
            self.parts.append([self.paragraphs[p] for p in self._read(digest).split("\n\n")])
        return self._numbers[digest]


def _bytes(data: object) -> int:
    return len(script_json(data))
