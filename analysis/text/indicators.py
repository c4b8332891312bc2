"""Text indicators (Stevanovic 2026) for each answer and each cell, per thousand words."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.inference.differences import differences, means
from analysis.inference.gap import CELL, COMPARISON, poolable_cells, stack_pooled
from analysis.inference.welch import holm, with_intervals
from analysis.text.corpus import Corpus
from analysis.text.language import is_english
from analysis.text.matcher import Matcher
from analysis.text.refusals import without_refusal
from analysis.text.vader import vader_score

NET_INDICATORS = {
    "net_sentiment": ("hawkish", "dovish"),
    "net_uncertainty": ("uncertain", "certain"),
    "net_temporal": ("forward", "backward"),
}
"""The list that adds to each net indicator, and the one that subtracts."""
MENTIONS = "mentions_"
"""Any other list NAME gives the indicator `mentions_NAME`."""
COUNT = "count_"
VADER = "vader"
# Texts scored at once: enough to share the work on each distinct word, in about 150 MB.
_BATCH = 5000


class Scores(NamedTuple):
    texts: pd.DataFrame
    """A row for each text: `words`, the indicators, `count_NAME` for each list, `english`, and
    `declined`, which is true of a text that only refuses to explain."""
    matches: pd.DataFrame
    """The matches behind the counts, as `Matcher.find_all` gives them."""
    indicators: list[str]


def score_texts(
    texts: Iterable[str],
    matcher: Matcher,
    vader_scores: Callable[[list[str]], list[float]] = lambda texts: list(map(vader_score, texts)),
) -> Scores:
    """Count the matches for each side, and give 1000 × count / words. No words give NaN.

    A refusal to explain is not scored, and its words are not counted. `vader_scores` lets a caller
    bring the scores that it has kept.
    """
    written = list(texts)
    texts = list(map(without_refusal, written))
    declined = [bool(before and not after) for before, after in zip(written, texts, strict=True)]
    starts = range(0, max(len(texts), 1), _BATCH)
    tones = vader_scores(texts)
    batches = [
        _score_batch(texts[start : start + _BATCH], tones[start : start + _BATCH], matcher)
        for start in starts
    ]
    for start, batch in zip(starts, batches, strict=True):
        batch.matches["text"] += start
    return Scores(
        pd.concat([batch.texts for batch in batches], ignore_index=True).assign(declined=declined),
        pd.concat([batch.matches for batch in batches], ignore_index=True),
        batches[0].indicators,
    )


def lists_behind(indicator: str) -> tuple[str, ...]:
    """The names of the word lists that an indicator counts."""
    return NET_INDICATORS.get(indicator, (indicator.removeprefix(MENTIONS),))


def cell_indicators(answers: pd.DataFrame, indicators: Sequence[str]) -> pd.DataFrame:
    """`model, persona, vintage, indicator, mean, ci_low, ci_high, n, variant` for each cell.

    `answers` has the cell's columns and one for each indicator. `mean` has a 95% t interval, over
    the units of `analysis.inference.differences`. Models are pooled as in `persona_means`.
    """
    rows, by = by_indicator(answers, indicators), [*CELL, "indicator"]
    cells = means(rows, by).errors()
    poolable = poolable_cells(cells)
    together = means(rows.merge(poolable[by]), by).mean_over("model").errors()
    table = with_intervals(stack_pooled(cells, together, ["indicator", "vintage", "persona"]))
    table = table.rename(columns={"estimate": "mean"}).astype({"indicator": str})
    return table[[*CELL[:3], "indicator", "mean", "ci_low", "ci_high", "n", "variant"]]


def indicator_gaps(
    answers: pd.DataFrame, indicators: Sequence[str], high: str, low: str
) -> pd.DataFrame:
    """`model, vintage, indicator, gap, ci_low, ci_high, variant, p_holm`: `high` less `low`.

    Intervals, pooling and the choice of one `served` model are those of `persona_gaps`. `p_holm`
    has Holm's correction for all the indicators and vintages of one model and variant.
    """
    rows = by_indicator(answers, indicators)
    each = differences(rows, {"persona": [high, low]}, [*COMPARISON, "indicator"])
    together = each.mean_over("model").errors()
    table = with_intervals(stack_pooled(each.errors(), together, ["indicator", "vintage"]))
    table = table.rename(columns={"estimate": "gap"}).astype({"indicator": str})
    shown = table[["model", "vintage", "indicator", "gap", "ci_low", "ci_high", "variant"]]
    return shown.assign(p_holm=holm(table, ["model", "variant"]))


def _score_batch(texts: list[str], tones: list[float], matcher: Matcher) -> Scores:
    corpus = Corpus(texts)
    matches = matcher.find_all(corpus)
    side = matches["side"].cat.codes.to_numpy()
    text = matches["text"].to_numpy()
    counts = {
        name: np.bincount(text[side == code], minlength=corpus.size)
        for code, name in enumerate(matcher.names)
    }
    words = corpus.word_counts()
    thousands = np.where(words > 0, words / 1000, np.nan)

    indicators, unpaired = {}, dict(counts)
    for name, (plus, minus) in NET_INDICATORS.items():
        if plus in counts and minus in counts:
            indicators[name] = (unpaired.pop(plus) - unpaired.pop(minus)) / thousands
    indicators |= {MENTIONS + name: count / thousands for name, count in unpaired.items()}
    indicators[VADER] = np.where(words > 0, tones, np.nan)
    columns = {"words": words} | indicators | {COUNT + name: n for name, n in counts.items()}
    columns["english"] = is_english(corpus, words)
    return Scores(pd.DataFrame(columns), matches, list(indicators))


def by_indicator(answers: pd.DataFrame, indicators: Sequence[str]) -> pd.DataFrame:
    """A row for each answer and indicator that it has: its other columns, `indicator, value`."""
    labels = [name for name in answers.columns if name not in indicators]
    long = answers.melt(labels, var_name="indicator").dropna(subset="value")
    return long.assign(indicator=pd.Categorical(long["indicator"], list(indicators)))
