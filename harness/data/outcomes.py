"""What a target turned out to be."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median_low
from typing import Self

import pandas as pd

from analysis.transforms import PANDAS_FREQUENCY
from harness.data.names import FIRST_RELEASE
from harness.data.target import Target
from harness.data.vintage import Vintage


@dataclass(frozen=True)
class Outcomes:
    """A target's values by period, and where they came from."""

    values: pd.Series
    vintage: str
    """The month of the edition that they were read from, or "first-release"."""
    source: str
    real_time: bool
    provenance: str
    hashes: Mapping[str, str]
    interpolated: list[str]

    @classmethod
    def shown_by(cls, vintage: Vintage, target: Target) -> Self:
        """The outcomes according to one vintage. A period must have ended before its edition."""
        values, part = target.values(vintage), vintage.part(target.series)
        if part.real_time:
            values = values[pd.PeriodIndex(values.index).asfreq("M") < pd.Period(part.dated, "M")]
        return cls(
            values,
            vintage.edition,
            vintage.source,
            vintage.real_time,
            vintage.provenance,
            vintage.hashes,
            vintage.interpolated(target.series),
        )


def first_releases(
    target: Target,
    periods: Iterable[pd.Period],
    editions_for: Callable[[pd.Period], Iterable[str]],
    load: Callable[[str], Vintage],
    where: str,
) -> Outcomes:
    """Each period's value in the first edition that has it.

    Both levels of a growth rate thus come from one edition. `editions_for` gives the months of the
    editions in which a period may first appear, oldest first, and `load` gives one of them.
    """

    @cache
    def shown(month: str) -> Outcomes | None:
        vintage = load(month)
        return Outcomes.shown_by(vintage, target) if target.series in vintage else None

    first: dict[pd.Period, Outcomes] = {}
    for period in periods:
        for edition in map(shown, editions_for(period)):
            if edition is None:  # By the time that the series is added, it has been revised.
                break
            if period in edition.values.index:
                first[period] = edition
                break
    frequency, used = PANDAS_FREQUENCY[target.frequency], first.values()
    # A gap matters to the period that it falls in, and to the change in the next.
    gaps = {
        gap
        for period, edition in first.items()
        for gap in edition.interpolated
        if pd.Period(gap).asfreq(frequency) in (period - 1, period)
    }
    provenance = f"Real-time data: each value of {target.series} as first released, in {where}."
    if any("adjusted by STL" in edition.provenance for edition in used):
        provenance += " Each edition is seasonally adjusted by STL."
    values = [edition.values.get(period) for period, edition in first.items()]
    return Outcomes(
        pd.Series(values, pd.PeriodIndex(list(first), freq=frequency), float, target.series),
        FIRST_RELEASE,
        next((edition.source for edition in used), ""),
        True,
        provenance,
        {name: digest for edition in used for name, digest in edition.hashes.items()},
        sorted(gaps),
    )


def unbroken_runs(editions: Sequence[str]) -> Callable[[pd.Period], Iterator[str]]:
    """For a period, the editions of a file from its end on, up to where the file skips some.

    After a skip, or in a file that begins late, a first release cannot be told from a revision.
    """
    months = [pd.Period(edition, "M").ordinal for edition in editions]
    usual_step = max(3, median_low([b - a for a, b in pairwise(months)] or [0]))

    def editions_for(period: pd.Period) -> Iterator[str]:
        end = period.asfreq("M").ordinal
        for at in range(bisect_left(months, end), len(months)):
            after_skip = at == 0 or months[at] - months[at - 1] > usual_step
            if after_skip and months[at] > end + 1:
                return
            yield editions[at]

    return editions_for
