"""The text indicators of a run."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.inference.gap import CELL
from analysis.population.groups import EVERYONE
from analysis.text import indicators
from harness import wordlists
from harness._util.errors import InputError
from harness._util.files import user_path
from harness.results.answers import ONLY_TURN
from harness.results.results import Results
from harness.tone import vader_scores


@dataclass(frozen=True)
class TextIndicators:
    """The tables of docs/reference/text.md."""

    names: list[str]
    """The indicators, the paper's four first and VADER's score last."""
    texts: list[str]
    """What was scored, for each of `run.answers`."""
    answers: pd.DataFrame
    """For each of `run.answers`: its cell, `rep, words`, the indicators, `count_LIST, english,
    declined`."""
    cells: pd.DataFrame
    """`model, persona, vintage, indicator, mean, ci_low, ci_high, n, variant`. A population
    is the one persona "all"."""
    gaps: pd.DataFrame | None
    """`model, vintage, indicator, gap, ci_low, ci_high, variant, p_holm`, if there is a pair."""
    matches: pd.DataFrame
    """`answer, start, end, wordlist, side, negated, entry, phrase` for each match, in order.

    `answer` is a position in `run.answers`, and `phrase` is its text from `start` to `end`.
    """
    phrases: pd.DataFrame
    """`persona, side, phrase, negated, count, wordlist, entry, variant`, the commonest first."""
    wordlists: pd.DataFrame
    """`wordlist, entries, built_in, sha256` of the lists used."""


def text_indicators(run: Results, folder: Path | str | None = None) -> TextIndicators:
    """Score the reasoning of every answer.

    The lists are those in `folder`'s `wordlists/` if it is given, then the run folder's own
    `wordlists/`, then those kept with the run, then the built-in ones. Reasoning that is not in
    English is scored only by lists of the user's own.

    The questions of one turn share their reasoning, so it is scored once. By default that is the
    turn of the first question. `run.question(name)` chooses another or, for a question that is
    answered in words, those words. A study without explanations has only such answers to score.
    """
    study = run.study
    with_text = list(study.questions) if study.is_explained else study.questions_in_words
    if not with_text or (run.focus and run.focus not in with_text):
        raise InputError(
            'There is no text to score, since the study has explanation = "none" and '
            f"{f'{run.focus!r} is not' if run.focus else 'no question is'} answered in words."
        )
    run = run.question(run.focus or with_text[0])
    if folder is not None and not (user_path(folder) / wordlists.FOLDER).is_dir():
        raise InputError(f"{folder} has no {wordlists.FOLDER}/ folder in it.")
    lists = wordlists.load(*filter(None, [folder]), run.path, run.path / "data")
    labels = run.answers[[*CELL, "rep"]].reset_index(drop=True)
    texts = _texts(run)
    scores = indicators.score_texts(texts, lists.matcher, vader_scores)
    answers, used = labels.join(scores.texts), _provenance(lists)
    own = set(used.loc[~used["built_in"], "wordlist"])
    for name in scores.indicators:
        if own.isdisjoint(indicators.lists_behind(name)):
            answers[name] = answers[name].where(answers["english"])
    matches = scores.matches.rename(columns={"text": "answer"})
    spans = zip(*(matches[name].tolist() for name in ("answer", "start", "end")), strict=True)
    matches["phrase"] = pd.Categorical([texts[i][start:end] for i, start, end in spans])
    rows, pair = run.by_persona.join(answers[scores.indicators]), run.study.gap
    personas = labels["persona"].where(labels["persona"].isin(run.respondents.named), EVERYONE)
    return TextIndicators(
        names=scores.indicators,
        texts=texts,
        answers=answers,
        cells=indicators.cell_indicators(rows, scores.indicators),
        gaps=indicators.indicator_gaps(rows, scores.indicators, *pair) if pair else None,
        matches=matches,
        phrases=_phrase_counts(matches, labels.assign(persona=personas)),
        wordlists=used,
    )


def _texts(run: Results) -> list[str]:
    if run.asked.answer != "text":
        return run.answers["reasoning"].fillna("").tolist()
    return run.answers[[*CELL, "rep"]].merge(last_answers(run), how="left")["text"].tolist()


def last_answers(run: Results) -> pd.DataFrame:
    """The `text` of each of one question's `answers`, with its cell and `rep`."""
    rows = run.answer_table[run.answer_table["question"] == run.name]
    last = [turn.name or ONLY_TURN for turn in run.study.turns if run.name in turn.ask][-1]
    rows = rows.assign(variant=rows["condition"])[rows["turn"] == last]
    rows = rows.drop_duplicates([*CELL, "rep"], keep="last")
    return rows[[*CELL, "rep", "text"]].astype(dict.fromkeys(CELL, str))


def _phrase_counts(matches: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    cells = labels[["persona", "variant"]].astype("category").iloc[matches["answer"]]
    # On a categorical column, this looks at each distinct phrase once.
    phrases = matches["phrase"].map(lambda phrase: " ".join(phrase.lower().split()))
    rows = matches.assign(phrase=phrases.astype(str)).join(cells.reset_index(drop=True))
    keys = ["variant", "persona", "side", "phrase", "negated", "wordlist", "entry"]
    counts = rows.groupby(keys, observed=True).size().reset_index(name="count")
    counts = counts.sort_values("count", ascending=False, kind="stable", ignore_index=True)
    counts = counts.astype({name: str for name in keys if name != "negated"})
    return counts[[*keys[1:5], "count", *keys[5:], "variant"]]


def _provenance(lists: wordlists.WordLists) -> pd.DataFrame:
    built_in = wordlists.load().hashes
    rows = [
        (name, len(used.entries), used.sha256 == built_in.get(name), used.sha256)
        for name, used in lists.lists.items()
    ]
    return pd.DataFrame(rows, columns=["wordlist", "entries", "built_in", "sha256"])
