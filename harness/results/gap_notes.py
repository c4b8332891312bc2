"""What must be said beside a run's gaps, in the terminal and in the report alike."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from analysis.inference.gap import (
    CELL,
    COMPARISON,
    POOLED,
    compared,
    neutral_ordering,
    persona_means,
)
from analysis.inference.gap_tests import welch_tests
from analysis.inference.narrowing import NOT_COMPARABLE
from analysis.inference.unvarying import FEWEST_UNITS
from analysis.inference.welch import ALPHA, CANNOT_TELL, ROUNDING
from harness.results.diagnostics import GAP, Diagnostics
from harness.results.results import Results
from harness.results.words import Words
from harness.study.contrasts import is_of_personas

_MAX_LISTED = 4
_NO_FINDING = (CANNOT_TELL, NOT_COMPARABLE)
# They take every test twice, and serve the page, the terminal and the notebook.
_ON_ODD = WeakKeyDictionary[Results, list[str]]()


def gap_notes(diagnostics: Diagnostics) -> list[str]:
    """Sentences on served models, repetitions that agree, and what odd answers change."""
    if diagnostics.run not in _ON_ODD:
        _ON_ODD[diagnostics.run] = list(_odd(diagnostics))
    return [*_served(diagnostics), *_identical(diagnostics), *_ON_ODD[diagnostics.run]]


def missing_contrasts(diagnostics: Diagnostics) -> Iterator[str]:
    """Why each named contrast that has no result has none."""
    study = diagnostics.run.study
    for name, named in study.contrasts.items():
        personas = diagnostics.personas_of(name)
        is_elsewhere = not is_of_personas(study, named) or (study.factor and named.variants)
        if is_elsewhere or name in set(diagnostics.contrasts["contrast"]):
            continue
        present = {*study.personas, *diagnostics.run.respondents.shown}
        if absent := [persona for persona in personas if persona not in present]:
            why = f"the study's `personas` lack {' and '.join(absent)}"
        elif len(personas) < (1 if named.variants else 2):
            why = "it needs two `personas`, or one persona and two `variants`"
        else:
            why = "no one served model has answered in all of its cells"
        yield f"The contrast {name} cannot be computed: {why}."


def _served(diagnostics: Diagnostics) -> Iterator[str]:
    pair = diagnostics.run.study.pair
    answers = diagnostics.answers[diagnostics.answers["persona"].isin(pair)]
    used = compared(answers, *pair)
    for label, own in answers.groupby("model") if "served" in answers else ():
        if len(names := own["served"].replace("", "one without a name").unique()) < 2:
            continue
        kept = used[used["model"] == label]
        text = (
            f"{label} covers {len(names)} served models ({', '.join(names)}). Each gap is computed "
            f"within one, which leaves out {len(own) - len(kept):,} of {len(own):,} answers."
        )
        before, after = (t.groupby(COMPARISON[1:])["persona"].nunique() for t in (own, kept))
        if len(lost := before[before > after].index.unique("vintage")):
            text += f" Different models answered as the two personas in {_some(list(lost), ', ')}"
            text += ", so it has no gap there."
        yield text


def agreeing_models(diagnostics: Diagnostics) -> list[str]:
    """Those with a gap for which neither persona's repetitions differ."""
    pair = compared(diagnostics.answers, *diagnostics.run.study.pair)
    spreads = pair.astype({"headline": float}).groupby(CELL, observed=True)["headline"].std()
    agreeing = (spreads < ROUNDING).groupby(COMPARISON, observed=True).sum()
    return list(agreeing[agreeing == 2].index.unique("model"))


def _identical(diagnostics: Diagnostics) -> Iterator[str]:
    if models := agreeing_models(diagnostics):
        yield (
            f"Where the repetitions of {', '.join(models)} do not differ, the test rests on their "
            f"number alone, and takes {FEWEST_UNITS} or more. A temperature of 0, a fixed seed or "
            "a server's cache can make them the same, and other settings may then give another gap."
        )


def _odd(kept: Diagnostics) -> Iterator[str]:
    if not (count := int(kept.answers["odd"].sum())):
        return
    odd = "the odd answer" if count == 1 else f"the {count:,} odd answers"
    if changes := list(_gap_changes(kept)):
        yield f"Leaving out {odd} changes the result: {_some(changes, '; ')}."
    pooled = kept if kept.run.pooled is kept.run else Diagnostics(kept.run.pooled)
    before, after = _verdicts(pooled), _verdicts(Diagnostics(pooled.run, keep_odd=False))
    if changed := [topic for topic in before if before[topic] != after[topic]]:
        yield f"Leaving out {odd} changes the report's verdict on {', and on '.join(changed)}."


def _gap_changes(kept: Diagnostics) -> Iterator[str]:
    def tests(answers: pd.DataFrame) -> pd.DataFrame:
        each = welch_tests(answers, *study.pair)
        pooled = welch_tests(answers[answers["model"].isin(pool)], *study.pair)
        return pd.concat([each[each["model"] != POOLED], pooled[pooled["model"] == POOLED]])

    study, pool = kept.run.study, kept.run.manifest.pool
    before, after = tests(kept.answers), tests(kept.answers[~kept.answers["odd"]])
    digits = Words(kept.run).digits
    both = before.merge(after, "left", on=COMPARISON, suffixes=("", "_without"))
    for row in both.to_dict("records"):
        old, new, clear = row["gap"], row["gap_without"], row["p_holm_without"] < ALPHA
        effects = []
        if np.sign(round(old, digits)) != np.sign(round(new, digits)):
            effects.append("changes sign")
        if (row["p_holm"] < ALPHA) != clear:
            effects.append(f"can {'then' if clear else 'no longer'} be told from zero")
        change = f"goes from {old:z.{digits}f} to {new:z.{digits}f}, so it {' and '.join(effects)}"
        if effects and not (len(pool) == 1 and row["model"] == POOLED):
            whose = "the pooled gap" if row["model"] == POOLED else f"the gap of {row['model']}"
            where = row["vintage"]
            if len(study.variants) > 1:
                where += f" ({row['variant']})"
            yield f"{whose} in {where} {'has nothing left to rest on' if np.isnan(new) else change}"


def _verdicts(diagnostics: Diagnostics) -> dict[str, set[tuple[object, ...]]]:
    """By topic, the rows in which a test finds something, and what it finds."""

    def significant(table: pd.DataFrame, value: str, p: str, *keys: str) -> pd.DataFrame:
        found = table[table[p] < ALPHA]
        return found[[*COMPARISON, *keys]].assign(positive=found[value] > 0)

    contrasts = diagnostics.contrasts
    contrasts = contrasts[
        (contrasts["contrast"] != GAP) | contrasts["between_variants"].astype(bool)
    ]
    high, low = diagnostics.run.study.pair
    order = neutral_ordering(persona_means(diagnostics.answers), high, "neutral", low)
    tables = {
        "the order of the personas": order[[*COMPARISON, "holds"]],
        "narrowing": diagnostics.narrowing[["model", "variant", "period", "measure", "finding"]],
        "leakage": diagnostics.leakage.query("series != 'persona'")[
            ["model", "variant", "series", "scale", "finding"]
        ],
        "contrasts": significant(contrasts, "gap", "p_holm", "contrast"),
        "wordings": significant(diagnostics.wording_gaps, "gap", "p"),
        "cohorts": significant(diagnostics.cohort_slopes, "per_decade", "p_holm"),
    }
    for topic in ("narrowing", "leakage"):
        tables[topic] = tables[topic][~tables[topic]["finding"].isin(_NO_FINDING)]
    return {topic: set(table.itertuples(index=False, name=None)) for topic, table in tables.items()}


def _some(items: list[str], separator: str) -> str:
    more = len(items) - _MAX_LISTED
    if more > 0:
        items = [*items[:_MAX_LISTED], f"and {more:,} more"]
    return separator.join(items)
