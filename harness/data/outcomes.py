"""What a target turned out to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from harness.data.target import Target
from harness.data.vintage import Vintage


@dataclass(frozen=True)
class Outcomes:
    """A target's values by period, and where they came from."""

    values: pd.Series
    vintage: str
    """The edition that they were read from."""
    source: str
    real_time: bool
    provenance: str
    hashes: Mapping[str, str]
    interpolated: list[str]

    @classmethod
    def shown_by(cls, vintage: Vintage, target: Target) -> Self:
        """The outcomes according to one vintage."""
        return cls(
            target.values(vintage),
            vintage.month,
            vintage.source,
            vintage.real_time,
            vintage.provenance,
            vintage.hashes,
            vintage.interpolated(target.series),
        )
