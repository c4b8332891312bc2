"""Doubts about what a series means: each is a sentence with the cause and the setting for it.

The thresholds are set so that the hyperinflations in the World Bank's and the BIS's price files
pass, as does every price index in FRED-MD. docs/checks.md has the figures.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.seasonal import is_seasonal
from analysis.transforms import periods_per_year
from harness.data.own import Meaning

_EARLIER_PERIOD_IS_100 = re.compile(
    r"(same|previous|prev\.|preceding|prior|last|corresponding|earlier|ago)\b[^=]{0,40}=\s*100",
    re.IGNORECASE,
)
_RATE = re.compile(
    r"(?<![\d.])(?<!\d )%|\bper ?cent|\bpct\b|\b(yoy|y/y|mom|m/m|pc1|pch|pca)\b|year.o(n|ver).year"
    r"|month.o(n|ver).month|(inflation|annual|monthly|growth) rate|rate of (change|inflation)",
    re.IGNORECASE,
)
_NOT_ADJUSTED = re.compile(r"\b(not|non|un)[ -]?(seasonally[ -])?adjusted|\bnsa\b|neither seas")
_ADJUSTED = re.compile(r"seasonally[ -](and \w+ )?adjusted|\b(sa|saar|sca)\b")

_LARGEST_RATE = 30
# A jump stands alone when it is this many times any other change within a year of it.
_ALONE = 6
_LARGE_RISE = np.log(1.15) - 1e-9
_UNSAID = Meaning()


def doubts(
    values: pd.Series,
    label: str = "",
    meaning: Meaning = _UNSAID,
    *,
    growth: bool = True,
    whole: pd.Series | None = None,
) -> list[str]:
    """Reasons to think that `values` is not a level whose growth can be taken.

    `label` is the series' heading. Without `growth`, the values are to be used as they stand, and
    only a misplaced decimal point matters. `whole` is the series before it was cut off at a
    vintage, which shows best what kind of series it is.
    """
    known = values.dropna()
    if len(known) < 2:
        return []
    if not growth or meaning.kind == "rate":
        # Near zero, a tenfold change is nothing unusual.
        return list(_jumps(known[known >= 1], meaning, rebasing=False))
    whole = known if whole is None else whole.dropna()
    if meaning.kind == "level" and (doubt := _other_kind(whole, label.replace("_", " "))):
        return [doubt]
    return [*_repeats(known, meaning), *_jumps(known[known > 0], meaning, rebasing=True)]


def says_adjusted(label: str) -> bool | None:
    """What a heading says of seasonal adjustment, or None if it says nothing."""
    words = label.replace("_", " ").lower()
    return False if _NOT_ADJUSTED.search(words) else True if _ADJUSTED.search(words) else None


def says_both_of_adjustment(label: str) -> bool:
    """Whether it speaks of adjusted and of unadjusted figures, as the title over both may."""
    rest, denials = _NOT_ADJUSTED.subn("", label.replace("_", " ").lower())
    return denials > 0 and bool(_ADJUSTED.search(rest))


def periods_of(months: tuple[str, ...], values: pd.Series) -> pd.PeriodIndex:
    """The periods of `values` in which the months of a setting fall."""
    return pd.PeriodIndex(months, freq="M").asfreq(pd.PeriodIndex(values.index).freqstr)


def linked(values: pd.Series, rebased: tuple[str, ...]) -> pd.Series:
    """An index with its earlier parts put on the newest base.

    The file cannot show the change in the first period of a new base, so that is taken to be the
    median change of the year before.
    """
    values = values.copy()
    for period in periods_of(rebased, values).sort_values():
        is_earlier = values.index < period
        old, new = values[is_earlier].dropna(), values[~is_earlier].dropna()
        if len(old) > 1 and len(new):
            usual = (old / old.shift()).iloc[-periods_per_year(values) :].median()
            values[is_earlier] *= new.iloc[0] / old.iloc[-1] / usual
    return values


def _other_kind(known: pd.Series, label: str) -> str | None:
    fix = (
        "Use the price index itself. If it is a rate that you mean to use as it stands, set kind = "
        '"rate"; if it is a level after all, set kind = "index".'
    )
    recent = known.iloc[-10 * periods_per_year(known) :]
    span = f"its recent values run from {recent.min():g} to {recent.max():g}"
    if _EARLIER_PERIOD_IS_100.search(label):
        return f"is an index on an earlier period = 100, which is a rate: see its heading. {fix}"
    if words := next(filter(_RATE.search, label.split("; ")), None):
        return f"is a rate, not an index: its heading says {words[:80]!r}. {fix}"
    if re.search(r"\d\s*=\s*100", label):  # A fixed base, as in 2015=100.
        return None
    if _moves_like_a_rate(recent.to_numpy()):
        return f"looks like a rate, not an index: {span}. {fix}"
    if _hovers_above_100(known):
        return (
            f"looks like an index on an earlier period = 100, which is a rate: {span}, "
            f"with no upward trend. {fix}"
        )
    return None


def _moves_like_a_rate(values: np.ndarray) -> bool:
    """Small numbers that are too restless or too coarse for an index, and do not keep rising."""
    if np.median(values) >= _LARGEST_RATE:
        return False
    if values.min() <= 0:
        return True
    changes = np.diff(np.log(values))
    rises, falls = np.sum(changes > 0), np.sum(changes < 0)
    if rises >= 12 and rises > 6 * falls:
        return False
    return bool(np.sqrt(np.mean(changes**2)) > 0.03 or _rounding(values) >= 0.1)


def _hovers_above_100(known: pd.Series) -> bool:
    """An index on a fixed base that stays just above 100 is still up on most years before."""
    year, values = periods_per_year(known), known.to_numpy()
    if len(values) < 1.5 * year + 2 or np.median(values) > 115 or values.min() < 90:
        return False
    # A change on the year before has no seasons, and one on the month before does not drift.
    if np.diff(values).std() < 0.4 * values.std() and is_seasonal(known):
        return False
    return bool(np.mean(values > 100) >= 0.7 and np.mean(values[year:] <= values[:-year]) >= 0.3)


def _repeats(known: pd.Series, meaning: Meaning) -> Iterator[str]:
    recent = known.iloc[-37:]
    coarse = _rounding(recent.to_numpy()) > 0.05 * recent.max()  # Too coarse to move each month.
    if meaning.frequency or periods_per_year(known) != 12 or coarse:
        return
    moved = pd.PeriodIndex(recent.index).month[1:][np.diff(recent) != 0]
    for months, period, fewest in ((12, "year", 2), (3, "quarter", 4)):
        often = len(moved) >= max(fewest, 0.6 * len(recent) / months)
        if often and len(set(moved % months)) == 1:
            yield (
                f"changes only once a {period}, so it looks like {period}ly data repeated for "
                f'each month. Set frequency = "{period}" or, if it is measured every month, '
                'frequency = "month".'
            )
            return


def _jumps(known: pd.Series, meaning: Meaning, *, rebasing: bool) -> Iterator[str]:
    values = known.to_numpy()
    changes = np.diff(np.log(values))
    settled = periods_of(meaning.shocks + meaning.rebased, known)
    # A move from 0.1 to 0.2 in a rounded index is no jump.
    large = (np.abs(changes) > 0.03) & (np.abs(np.diff(values)) > 2.5 * _rounding(values))
    year, told = periods_per_year(known), -2
    for at in np.flatnonzero(large).tolist():
        period = known.index[at + 1]
        month = period.asfreq("M", "start")
        if at == told + 1:  # The way back from a stray value.
            continue
        before, after = changes[max(at - year, 0) : at], changes[at + 1 : at + 1 + year]
        if _is_tenfold(changes[at], np.r_[before, after]):
            cause = "a misplaced decimal point or a change of units. Correct the file"
        elif rebasing and _is_stray(changes[at], before, after):
            cause = "a mistyped value, since it comes straight back. Correct the file"
        elif rebasing and (
            _is_new_base(changes[at], before, after, values[at + 1]) or _is_unheard_of(known, at)
        ):
            cause = f'a change of base. To link the two parts, set rebased = "{month}"'
        else:
            continue
        told = at
        if period not in settled:
            yield (
                f"goes from {values[at]:g} to {values[at + 1]:g} in {period}, which looks like "
                f'{cause}. If the jump is real, set shocks = "{month}".'
            )


def _is_tenfold(change: float, others: np.ndarray) -> bool:
    """By a power of ten, and not in a hyperinflation, where any factor can occur."""
    powers = change / np.log(10)
    calm = not len(others) or np.median(np.abs(others)) < 0.15
    return bool(calm and round(powers) != 0 and abs(powers - round(powers)) < 0.05)


def _is_stray(change: float, before: np.ndarray, after: np.ndarray) -> bool:
    comes_back = len(after) > 0 and abs(change + after[0]) < 0.2 * abs(change)
    return comes_back and abs(change) > 0.08 and _stands_alone(change, np.r_[before, after[1:]])


def _is_new_base(change: float, before: np.ndarray, after: np.ndarray, level: float) -> bool:
    """A lone step. A real shock of that size has an aftermath, once there is time to see one."""
    if not _stands_alone(change, np.r_[before, after]):
        return False
    if abs(level - 100) < 3:
        return not -0.03 < change < 0.12
    return not -0.05 < change < 0.3 if len(after) >= 3 else change < -0.16


def _is_unheard_of(known: pd.Series, at: int) -> bool:
    """A large rise that stands alone among its neighbours, and in the series' whole history."""
    # A rise over a gap is spread across the periods that are missing.
    changes = np.diff(np.log(known.to_numpy())) / np.diff(pd.PeriodIndex(known.index).asi8)
    if changes[at] < _LARGE_RISE:
        return False
    reach = max(periods_per_year(known), 3)
    near = np.r_[changes[max(at - reach, 0) : at], changes[at + 1 : at + 1 + reach]]
    # Where prices rise by a tenth in a period, they may as well double in the next.
    if not _stands_alone(changes[at], near) or near.max() > 0.1:
        return False
    # Not the largest of the others, or two changes of base would excuse each other.
    usual = np.quantile(np.abs(np.delete(changes, at)), 0.9, method="lower")
    return bool(changes[at] > _ALONE * usual)


def _stands_alone(change: float, others: np.ndarray) -> bool:
    return bool(len(others) >= 3 and abs(change) > _ALONE * np.abs(others).max())


def _rounding(values: np.ndarray) -> float:
    """The unit of the last decimal that the values are given to."""
    exact = (d for d in range(7) if np.allclose(values, values.round(d), rtol=1e-9, atol=0))
    return 10.0 ** -next(exact, np.inf)
