"""The report's section on what the reasoning says."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from analysis.inference.welch import ALPHA
from analysis.text.indicators import MENTIONS, NET_INDICATORS, VADER
from harness.indicators import TextIndicators, text_indicators
from harness.report.document import Block, Bullets, Figure, Panel, Section, Table
from harness.report.panels import Line, draw_by_vintage, line_limits, with_intervals
from harness.report.prose import counted, left_out, listed_months, sentences, share, span
from harness.report.style import shorten
from harness.report.view import INTERVAL, PAPER_PAIR, View, in_order

TITLE = "What the reasoning says"
MAX_INDICATORS = 10
_MAX_QUOTE = 500

_ERA = MENTIONS + "1970s"
_TITLES = {
    "net_sentiment": "Net sentiment",
    "net_uncertainty": "Net uncertainty",
    "net_temporal": "Net temporal orientation",
    _ERA: "References to the 1970s",
    MENTIONS + "risk": "Risks named",
    VADER: "VADER score",
}
_PAPER_VINTAGES = ["2021-01", "2021-04", "2021-07", "2021-10"]
# Stevanovic (2026), as its text gives them: experienced, young.
_PAPER = {
    "net_sentiment": ("−2.8 in January to +4.7 in July", "−10 to −4"),
    "net_uncertainty": ("16 to 17", "about 22 in April and July"),
    "net_temporal": ("+19 falling to +14", "20 to 23"),
    _ERA: ("2 to 3 times the young persona’s", None),
}


def scored(views: Sequence[View]) -> list[tuple[View, TextIndicators]]:
    """Each text once: the reasoning of each turn, and each answer in words."""
    sources: dict[tuple[str, str], View] = {}
    for view in views:
        if view.run.asked.answer == "text":
            sources["text", view.run.name] = view
        elif view.study.is_explained:
            sources.setdefault(("turn", _turn(view)), view)
    return [(view, text_indicators(view.run)) for view in sources.values() if view.variants]


def _turn(view: View) -> str:
    return [turn.name for turn in view.study.turns if view.run.name in turn.ask][-1]


def section(view: View, text: TextIndicators, *, is_first: bool = True) -> Section:
    """The indicators by persona, their differences, and the paper's where they compare."""
    heading, blocks = TITLE if is_first else f"{TITLE} in turn “{_turn(view)}”", list[Block]()
    if view.run.asked.answer == "text":
        heading, blocks = f"What the answers to “{view.run.name}” say", _examples(view, text)
    if text.cells.empty:
        nothing = "No answer has any reasoning in English to score."
        return Section(heading, [*blocks, sentences(nothing, *_left_out(text.answers))])
    cells = view.rows(text.cells, view.model)
    blocks.append(_introduction(view, text))
    if view.study.gap and text.gaps is not None and len(gaps := view.rows(text.gaps)):
        blocks += [
            Bullets(list(_findings(gaps, *view.study.gap))),
            "The tests are at the 5% level, corrected for the number of indicators and vintages. "
            "A persona’s own description may supply the words that it then uses.",
        ]
    if not cells.empty:
        blocks.append(_figure(view, cells, text.names))
    return Section(heading, [*blocks, *_beside_the_paper(view, cells), *_tables(view, text)])


def _examples(view: View, text: TextIndicators) -> list[Block]:
    firsts = view.rows(view.run.by_persona, None).drop_duplicates("persona")["persona"]
    quotes = []
    for row, name in zip(firsts.index, firsts, strict=True):
        if name in view.featured:
            speaker = f"{name}:" if view.words.has_personas else ""
            quotes.append((speaker, f"“{shorten(text.texts[row], _MAX_QUOTE)}”"))
    first = "Each persona’s first answer" if view.words.has_personas else "The first answer"
    return [f"The question was {view.words.subject} {first} follows.", Bullets(quotes)]


def title(indicator: str) -> str:
    return _TITLES.get(indicator) or f"Mentions of {indicator.removeprefix(MENTIONS)}"


def _defined(indicator: str) -> str:
    sides = NET_INDICATORS.get(indicator)
    return title(indicator) + (f" ({sides[0]} less {sides[1]})" if sides else "")


def _digits(indicator: str) -> int:
    return 2 if indicator == VADER else 1


def _introduction(view: View, text: TextIndicators) -> str:
    answers = view.rows(text.answers, None)
    scored = answers.loc[answers[text.names].notna().any(axis=1), "words"]
    length = f" of {scored.mean():,.0f} words on average" if len(scored) else ""
    return sentences(
        "Phrases from word lists are counted per thousand words, in "
        f"{counted(len(scored), 'answer')}{length}. "
        "A negated phrase, such as “not transitory”, counts for the opposite side. VADER is a "
        "general score of tone from −1 to 1, averaged over sentences; it does not measure "
        "hawkishness.",
        "The built-in lists were written for talk about prices and monetary policy."
        if not view.run.asked.is_data_target
        else "",
        *_left_out(answers),
        view.scope,
    )


def _left_out(answers: pd.DataFrame) -> Iterator[str]:
    reasons = {
        "for declining to explain": answers["declined"],
        "for having no reasoning": (answers["words"] == 0) & ~answers["declined"],
        "of VADER and the built-in lists for not being in English": ~answers["english"],
    }
    for reason, holds in reasons.items():
        if holds.any():
            yield f"Answers left out {reason}: {holds.sum():,}."


def _findings(gaps: pd.DataFrame, high: str, low: str) -> Iterator[str]:
    """A direction is stated only where a test shows it."""
    for indicator, rows in gaps.groupby("indicator", sort=False):
        name, gap, clear = str(indicator), rows["gap"].round(9), rows["p_holm"] < ALPHA
        counts = {"higher": (clear & (gap > 0)).sum(), "lower": (clear & (gap < 0)).sum()}
        if not gap.any():
            yield f"{_defined(name)}: the same for {high} and {low}."
            continue
        verdict = " and ".join(
            f"{side} for {high} than for {low}"
            + (f" at {share(count, len(rows))} vintages" if len(rows) > 1 else "")
            for side, count in counts.items()
            if count
        )
        if rows["p_holm"].isna().all():
            verdict = "cannot be tested without repetitions that differ"
        yield (
            f"{_defined(name)}: {verdict or f'no clear difference between {high} and {low}'}. "
            f"The difference is {span(gap, _digits(name), signed=True)}."
        )


def _figure(view: View, cells: pd.DataFrame, indicators: list[str]) -> Figure:
    keys = [view.keys[name] for name in view.featured]
    scored = in_order(indicators, cells["indicator"])

    def panel(name: str) -> Panel:
        table = cells[cells["indicator"] == name].set_index("vintage")
        lines = []
        for persona, key in zip(view.featured, keys, strict=True):
            own = table[table["persona"] == persona]
            lines.append(Line(key, own["mean"], (own["ci_low"], own["ci_high"])))
        draw = partial(draw_by_vintage, lines, view.vintages, line_limits(lines, 0))
        unit = "Sentence score, −1 to 1" if name == VADER else "Per thousand words"
        return Panel(draw, title(name), "Vintage", unit)

    panels = [panel(name) for name in scored[:MAX_INDICATORS]]
    shown = left_out(personas=(keys, view.personas), indicators=(panels, scored))
    drawn = cells[cells["indicator"].isin(scored[:MAX_INDICATORS])]
    drawn = drawn[drawn["persona"].isin(view.featured)]
    intervals = with_intervals(drawn["mean"], drawn["ci_low"], drawn["ci_high"])
    by_persona = " by persona" if len(keys) > 1 else ""
    caption = f"Mean text indicators{by_persona}{intervals}."
    note = sentences(view.scope, shown)
    return Figure("text_indicators", caption, panels, keys, height=2.2, note=note)


def _beside_the_paper(view: View, cells: pd.DataFrame) -> list[Table]:
    shared = cells[cells["vintage"].isin(_PAPER_VINTAGES)]
    means = shared.groupby(["indicator", "persona"])["mean"]
    wanted = {(name, persona) for name in _PAPER for persona in PAPER_PAIR}
    if not (view.asks_the_papers_question(view.variant) and wanted <= set(means.indices)):
        return []
    rows = [
        (title(name), persona, span(means.get_group((name, persona)), 1), published)
        for name, figures in _PAPER.items()
        for persona, published in zip(PAPER_PAIR, figures, strict=True)
    ]
    table = Table(
        "text_paper",
        "Text indicators beside those of Stevanovic (2026), per thousand words.",
        pd.DataFrame(rows, columns=["indicator", "persona", "this_run", "paper"]),
        {"indicator": "Indicator", "persona": "Persona", "this_run": "This run", "paper": "Paper"},
        note=(
            f"This run’s range of means over {listed_months(sorted(set(shared['vintage'])))}. "
            "The word lists are not the paper’s, so compare the order of personas, not the levels. "
            "Words that only name a risk are not counted as uncertainty here."
        ),
    )
    return [table]


def _tables(view: View, text: TextIndicators) -> Iterator[Table]:
    def table(name: str, caption: str, frame: pd.DataFrame, shown: str, **more: str) -> Table:
        columns = {column: column.capitalize() for column in shown.split()} | more
        digits = {key: 2 for key in columns if key != "p_holm"}
        return view.table(f"text_{name}", caption, frame, columns, digits=digits, folded=True)

    caption = "Text indicators for each cell."
    yield table("cells", caption, text.cells, "indicator n mean", **INTERVAL)
    if text.gaps is not None and not text.gaps.empty:
        caption = "Differences in text indicators between the two personas of Δ."
        yield table("gaps", caption, text.gaps, "indicator gap", **INTERVAL, p_holm="p, Holm")
    titles = {name: title(name) for name in text.names[:MAX_INDICATORS]}
    yield table("answers", "Text indicators for each answer.", text.answers, "rep words", **titles)
    caption = "The phrases behind the counts, and the side that each counted for."
    yield table("phrases", caption, text.phrases, "side phrase negated count")
    caption = "The word lists used, with the hash of their entries."
    columns = {
        "wordlist": "List",
        "entries": "Entries",
        "built_in": "Built in",
        "sha256": "SHA-256",
    }
    yield Table("text_wordlists", caption, text.wordlists, columns, folded=True)
