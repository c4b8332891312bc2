"""Answers that cannot be the quantity asked, and answers that can be but are doubtful.

`history` is always the target's own past, oldest first, in the units that were asked for.
"""

import math

import numpy as np

# In April 2020, US payrolls fell by ten times the span of all their monthly changes since 1959.
_SHOCK_IN_SPANS = 12
_SMALLEST_GROWTH_SPAN = 10.0
_NEAR_LEVEL = 0.8
_RECORD_MARGIN = 0.1
_STRAY_IN_SDS = 5
# A monthly rate that was not annualized is 12 times too small, and a fraction 100 times.
_TOO_SMALL = 5
# Respondents differ far more than repetitions do.
_FROM_OTHERS_IN_SDS, _FROM_OTHERS_IN_SIZES, _OTHER_UNITS = 10, 3, 20
_MAD_TO_SD = 1.4826


def possible_range(history: np.ndarray, level: float | None = None) -> tuple[float, float]:
    """The lowest and highest value that could be the quantity asked, even in a great shock.

    The range reaches twelve times the history's span beyond its records. When the target is a
    growth rate in percent, give the series' last published `level`. The range then stops short of
    it, unless the series has grown at rates so high that the two cannot be told apart.
    """
    known = history[np.isfinite(history)]
    if not known.any():
        return -math.inf, math.inf
    lowest, highest = float(known.min()), float(known.max())
    span = max(highest, 0.0) - min(lowest, 0.0)
    if level is not None:
        span = max(span, _SMALLEST_GROWTH_SPAN)
    low, high = lowest - _SHOCK_IN_SPANS * span, highest + _SHOCK_IN_SPANS * span
    if level is not None and _NEAR_LEVEL * level > highest + span:
        high = min(high, _NEAR_LEVEL * level)
    return low, high


def odd_answers(
    values: np.ndarray, history: np.ndarray, cells: np.ndarray | None = None
) -> np.ndarray:
    """Which answers are doubtful. `values` has a row for each, by period, and `cells` their cells.

    An answer is odd if it breaks the history's records by a tenth of their span, if it is so
    small that it looks like a fraction or a rate that was not annualized, or if it strays far
    from the rest of its cell. The last takes three answers, so that there is a majority.
    """
    known = history[np.isfinite(history)]
    odd = np.zeros(len(values), dtype=bool)
    usual_size = variation = 0.0
    if len(known):
        margin = _RECORD_MARGIN * np.ptp(known)
        odd |= ((values < known.min() - margin) | (values > known.max() + margin)).any(axis=1)
        # The smaller of the two, since a fall from a peak and a stay near zero are both plausible.
        usual_size = min(abs(np.median(known)), np.abs(known[-3:]).mean())
        variation = _robust_sd(known)
    usual_sizes = np.full(len(values), usual_size)
    cells = np.zeros(len(values), dtype=int) if cells is None else cells
    order = np.argsort(cells, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        if len(rows) < 3:
            continue
        means = values[rows].mean(axis=1)
        centre = np.median(means)
        # Repetitions can agree so closely that their own spread would make any dissent odd.
        reach = max(_STRAY_IN_SDS * _robust_sd(means), variation, abs(centre) / 2)
        odd[rows] |= np.abs(means - centre) > reach
        if abs(centre) > max(variation / 4, 2 * _robust_sd(means)):
            usual_sizes[rows] = max(usual_size, abs(centre))
    size = np.abs(values).max(axis=1)
    odd |= (size > 0) & (size < usual_sizes / _TOO_SMALL)
    return odd


def odd_among_others(
    values: np.ndarray, history: np.ndarray, arms: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Which answers are doubtful beside the others to the same question. It takes three answers.

    Beside all of them, those are twenty times too large or too small, such as 50,000 or 0.04 for
    4%. An arm or a persona may well differ by less. So a lesser stray is judged within its own arm,
    and only if it has too few repetitions to be judged by those.
    """
    means, sizes = values.mean(axis=1), np.abs(values).max(axis=1)
    known = history[np.isfinite(history)]
    variation = _robust_sd(known) if len(known) else 0.0

    def strays(rows: np.ndarray, in_sizes: float) -> np.ndarray:
        own, usual = means[rows], sizes[rows & (sizes > 0)]
        if len(usual) < 3:
            return np.zeros(len(own), dtype=bool)
        reach = max(_FROM_OTHERS_IN_SDS * _robust_sd(own), in_sizes * np.median(usual), variation)
        return np.asarray(np.abs(own - np.median(own)) > reach)

    odd = strays(np.ones(len(values), dtype=bool), _OTHER_UNITS)
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    for arm in np.unique(arms):
        rows = arms == arm
        odd[rows] |= strays(rows, _FROM_OTHERS_IN_SIZES) & (counts[cell[rows]] < 3)
    if len(values) >= 3 and (centre := abs(np.median(means))) > _robust_sd(means) / 2:
        odd |= (sizes > 0) & (sizes < centre / _OTHER_UNITS)
    return odd


def _robust_sd(values: np.ndarray) -> float:
    return _MAD_TO_SD * float(np.median(np.abs(values - np.median(values))))
