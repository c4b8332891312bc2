"""Gaps between any two personas, and how a gap changes between variants of the prompt."""

from collections.abc import Sequence

import pandas as pd

from analysis.inference.differences import Estimates, differences, pooled
from analysis.inference.gap import MEASURES, POOLED, stack_pooled
from analysis.inference.welch import ALPHA, SECOND_CHANCE, holm

Pair = tuple[str, str]
COLUMNS = [
    *("model", "vintage", "gap", "ci_low", "ci_high", "p", "p_holm"),
    *("gap_ahead", "ahead_ci_low", "ahead_ci_high", "se", "df", "variant"),
]


def contrast(
    answers: pd.DataFrame,
    personas: Sequence[str],
    variants: Pair | None = None,
    apart: Sequence[str] = (),
) -> pd.DataFrame:
    """The first persona less the second, in each variant or as the first variant less the second.

    One persona alone stands for its own mean, which shows what a variant does to its forecast.

    There is a row for each vintage and one, with vintage "all", for their mean. A difference
    between variants uses only the models and vintages that have all four cells. `p_holm`
    corrects across the vintages and their mean: effects of opposite sign cancel in the mean, as
    leakage does when surprises go both ways, so neither is enough alone. Each group of the columns
    `apart` has a contrast of its own.
    """
    table, ahead = (
        _estimates(answers, personas, variants, value, apart) for value in MEASURES.values()
    )
    table = table.assign(gap=table["estimate"], gap_ahead=ahead["estimate"])
    table = table.join(ahead[["ci_low", "ci_high"]].add_prefix("ahead_"))
    # The mean of one vintage is that vintage, not a second test.
    family = [*apart, "model", "variant"]
    repeated = (table["vintage"] == POOLED) & (table.groupby(family)["p"].transform("size") == 2)
    adjusted = holm(table[~repeated], family).reindex(table.index)
    return table.assign(p_holm=adjusted.mask(repeated, table["p"]))[[*apart, *COLUMNS]]


def differs(table: pd.DataFrame) -> bool | None:
    """Whether one contrast differs from zero anywhere. None if nothing could be tested."""
    p = table["p_holm"]
    return None if p.isna().all() else bool((p < ALPHA).any())


def differing_models(table: pd.DataFrame) -> list[str]:
    """Those for which one contrast differs from zero, where it does not when they are pooled.

    That is a second chance for a false alarm, so all the models share a level of 2%.
    """
    smallest = table[table["model"] != POOLED].groupby("model")["p_holm"].min()
    return [str(model) for model in smallest.index[smallest * smallest.count() < SECOND_CHANCE]]


def may_halve(gap: pd.DataFrame, change: pd.DataFrame) -> bool:
    """Whether there is a clear gap, and the interval of its mean change allows for losing half."""
    mean, size = change.iloc[-1], gap["gap"].iloc[-1]
    largest_loss = -mean["ci_low"] if size > 0 else mean["ci_high"]
    return bool(differs(gap) and largest_loss > abs(size) / 2)


def placebo_contrasts(answers: pd.DataFrame, high: str, low: str, placebos: Pair) -> pd.DataFrame:
    """The pooled contrasts that `placebo_verdict` reads, each under its `role`."""
    pairs = {"gap": (high, low), "between": placebos} | {name: (name, low) for name in placebos}
    pairs |= {f"gap − {name}": (high, name) for name in placebos}
    table = pd.concat(contrast(answers, pair).assign(role=role) for role, pair in pairs.items())
    return table[table["model"] == POOLED]


def placebo_verdict(contrasts: pd.DataFrame, placebos: Pair) -> str:
    """Which of two placebo personas moves the forecast, in one variant's `placebo_contrasts`.

    The verdict is a placebo's name, or "untested", "no gap", "both", "neither", "against" (the
    one that moves the forecast moves it the other way), or "alike" (the two cannot be told apart).
    """
    roles = {role: contrasts[contrasts["role"] == role] for role in ("gap", "between", *placebos)}
    gap, effects = roles["gap"], {name: roles[name] for name in placebos}
    if None in map(differs, [gap, *effects.values()]):
        return "untested"
    if not differs(gap):
        return "no gap"
    moved = [name for name, effect in effects.items() if differs(effect)]
    # The last row is the mean over vintages.
    alike = [name for name in moved if effects[name]["gap"].iloc[-1] * gap["gap"].iloc[-1] > 0]
    if len(alike) < len(moved):
        return "against"
    if len(moved) != 1:
        return "both" if moved else "neither"
    # One effect passing a test that the other fails does not show that the two differ.
    return moved[0] if differs(roles["between"]) else "alike"


def falls_short(contrasts: pd.DataFrame, placebo: str) -> bool:
    """Whether the interval of the mean gap less that placebo's effect leaves some of the gap."""
    gap, rest = (contrasts[contrasts["role"] == r].iloc[-1] for r in ("gap", f"gap − {placebo}"))
    return bool(rest["p"] < ALPHA and rest["gap"] * gap["gap"] > 0)


def contrasted(
    rows: pd.DataFrame, personas: Sequence[str], variants: Pair | None, within: Sequence[str] = ()
) -> Estimates:
    """The contrast in `value` for each model and vintage, and each group of `within`."""
    between: dict[str, Sequence[str]] = {}
    within = [*within, "model", "vintage"]
    if len(personas) > 1:
        between["persona"] = personas
    else:
        rows = rows[rows["persona"].isin(personas)]
    if variants:
        between["variant"] = variants
    else:
        within.append("variant")
    return differences(rows, between, within)


def _estimates(
    answers: pd.DataFrame,
    personas: Sequence[str],
    variants: Pair | None,
    value: str,
    apart: Sequence[str],
) -> pd.DataFrame:
    rows = answers.assign(value=answers[value])
    table = pooled(contrasted(rows, personas, variants, apart), least=1)
    if variants:
        table["variant"] = " − ".join(variants)
    is_pooled = table["model"] == POOLED
    return stack_pooled(table[~is_pooled], table[is_pooled], ["vintage"])
